//! The process's heaps, which `fork` must find.
//!
//! 1. A fork holds `CHANGING` throughout, so no heap is freed under it. A thread waits for that
//!    lock only while suspended.
//! 2. It holds `HEAPS` only once every heap there is stopped, so a running thread may wait for that.

use super::Heap;
use crate::error::{Result, ensure};
use crate::mutator::{self, Stopped, without_fork};
use crate::os;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, RwLockWriteGuard};

static CHANGING: Mutex<()> = Mutex::new(());
/// Their addresses.
static HEAPS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// What the forking thread holds, in the order of letting go.
struct Fork {
    _calendar: MutexGuard<'static, ()>,
    _alone: RwLockWriteGuard<'static, ()>,
    worlds: BTreeMap<usize, Stopped<'static>>,
    heaps: MutexGuard<'static, BTreeSet<usize>>,
    _changing: MutexGuard<'static, ()>,
}

thread_local! {
    static FORK: Cell<Option<ManuallyDrop<Fork>>> = const { Cell::new(None) };
}

/// Registered at load time, so that the host's own handlers run outside these and may use its heaps.
/// The priority puts it before the constructors of a host that is linked statically.
#[used]
#[unsafe(link_section = ".init_array.00099")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn register() {
        os::around_fork(before_fork, in_parent, in_child);
    }
    register
};

/// # Safety
/// The address must be in `HEAPS`, and `CHANGING` held while the result is used.
unsafe fn heap_at(address: usize) -> &'static Heap {
    // SAFETY: the caller's promise.
    unsafe { &*(address as *const Heap) }
}

extern "C" fn before_fork() {
    // A child of a callback can only exec.
    if mutator::is_in_pause() {
        return;
    }
    let fork = mutator::stop_for_fork(|| {
        let (_changing, mut worlds) = (CHANGING.lock().unwrap(), BTreeMap::new());
        loop {
            let heaps = HEAPS.lock().unwrap();
            if heaps.len() == worlds.len() {
                let _alone = mutator::begin_fork();
                worlds.values_mut().for_each(Stopped::seal);
                return Fork { _calendar: os::hold_calendar(), _alone, worlds, heaps, _changing };
            }
            let addresses = heaps.clone();
            drop(heaps);
            for address in addresses {
                // SAFETY: both hold.
                worlds.entry(address).or_insert_with(|| unsafe { heap_at(address) }.world.stop());
            }
        }
    });
    FORK.set(Some(ManuallyDrop::new(fork)));
}

extern "C" fn in_parent() {
    drop(FORK.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    let Some(mut fork) = FORK.take().map(ManuallyDrop::into_inner) else { return };
    for (&address, world) in &mut fork.worlds {
        if !world.is_whole() {
            fork.heaps.remove(&address);
        }
        // SAFETY: this is the child, and it still holds `CHANGING`.
        unsafe {
            let heap = heap_at(address);
            world.forget_other_threads();
            if !world.is_whole() {
                continue;
            }
            heap.driver
                .lock()
                .unwrap()
                .collector
                .workers()
                .inspect(|workers| workers.forget_helpers());
            heap.background.as_ref().inspect(|background| background.forget_threads());
        }
    }
}

impl Heap {
    pub(crate) fn create(options: &str) -> Result<*mut Self> {
        ensure!(!mutator::is_in_pause(), "{}", mutator::IN_PAUSE);
        let heap = without_fork(|| Self::new(options))?;
        let mut heaps = HEAPS.lock().unwrap();
        if heaps.is_empty() {
            mutator::watch_for_thread_exits(true)?;
        }
        let heap = Box::into_raw(heap);
        heaps.insert(heap as usize);
        Ok(heap)
    }

    /// The pointer is not followed unless it is a heap's.
    pub(crate) fn destroy(heap: *mut Self) -> Result<()> {
        ensure!(!mutator::is_in_pause(), "{}", mutator::IN_PAUSE);
        let changing = CHANGING
            .try_lock()
            .unwrap_or_else(|_| mutator::blocking(0, || CHANGING.lock().unwrap()));
        let is_listed = HEAPS.lock().unwrap().contains(&(heap as usize));
        ensure!(is_listed, "{heap:p} is not a heap, or is already free");
        // SAFETY: both hold.
        unsafe { heap_at(heap as usize) }.world.detach_last_thread()?;
        let mut heaps = HEAPS.lock().unwrap();
        heaps.remove(&(heap as usize));
        if heaps.is_empty() {
            *heaps = BTreeSet::new();
            mutator::watch_for_thread_exits(false)?;
        }
        drop((heaps, changing));
        // SAFETY: `create` made the box, no thread is attached, and no list has it.
        drop(unsafe { Box::from_raw(heap) });
        Ok(())
    }
}
