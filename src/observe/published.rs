//! The heaps that have something to do at exit. No other heap is on any list.
//!
//! 1. The list belongs to one process. A forked child starts a new one, and never takes the
//!    parent's locks.
//! 2. A heap is used from here only under its entry's lock, which freeing it waits for.

use super::{Observers, Stats};
use crate::error::Result;
use crate::os;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Mutex, Once, RwLock};

/// What observers ask of a heap, from any thread.
pub trait Observed {
    fn observers(&self) -> &Observers;

    fn stats(&self) -> Stats;
}

/// A heap, until it is freed.
pub(super) struct Entry(RwLock<Option<*const dyn Observed>>);

// SAFETY: a heap may be used from any thread.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    pub fn with<R>(&self, read: impl FnOnce(&dyn Observed) -> R) -> Option<R> {
        let heap = self.0.read().unwrap();
        // SAFETY: the promise made to `Publication::new`.
        heap.map(|heap| read(unsafe { &*heap }))
    }
}

#[derive(Default)]
pub(super) struct Process {
    id: u32,
    /// Oldest first.
    heaps: Mutex<Vec<Arc<Entry>>>,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

impl Process {
    fn current() -> &'static Self {
        let (known, id) = (PROCESS.load(Acquire), std::process::id());
        // SAFETY: a `Process` is never freed.
        if let Some(process) = unsafe { known.as_ref() }.filter(|process| process.id == id) {
            return process;
        }
        let new = Box::into_raw(Box::new(Self { id, ..Self::default() }));
        let _ = PROCESS.compare_exchange(known, new, AcqRel, Acquire);
        Self::current()
    }

    pub fn heaps(&self) -> Vec<Arc<Entry>> {
        self.heaps.lock().unwrap().clone()
    }
}

extern "C" fn at_exit() {
    for entry in Process::current().heaps() {
        entry.with(|heap| heap.observers().say_last_words(&heap.stats()));
    }
}

/// Keeps a heap on the list until it is dropped.
pub struct Publication {
    process: &'static Process,
    entry: Arc<Entry>,
}

impl Publication {
    /// # Safety
    /// `heap` must stay where it is until the result is dropped.
    pub unsafe fn new(heap: &(dyn Observed + 'static)) -> Result<Option<Self>> {
        if !heap.observers().has_last_words() {
            return Ok(None);
        }
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| os::at_exit(at_exit));
        let entry = Arc::new(Entry(RwLock::new(Some(heap))));
        let process = Process::current();
        process.heaps.lock().unwrap().push(entry.clone());
        Ok(Some(Self { process, entry }))
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        if self.process.id != std::process::id() {
            return;
        }
        self.process.heaps.lock().unwrap().retain(|other| !Arc::ptr_eq(other, &self.entry));
        self.entry.with(|heap| heap.observers().say_last_words(&heap.stats()));
        *self.entry.0.write().unwrap() = None;
    }
}
