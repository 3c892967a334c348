//! Holding a world still across `fork`, which copies only the thread that calls it.
//!
//! A lock that another thread has at that moment stays taken in the child. So attached threads are
//! stopped as for a pause, background steps are kept out, and every other use of a heap's locks goes
//! through `without_fork`.
//!
//! A fork does not wait for ever for a thread that never polls, since the child may only exec. It
//! goes ahead, and the child's copy of that world is torn: it refuses every call.

use super::attachment::{forget_vanished, on_this_thread};
use super::safepoint::{self, is_in_pause};
use super::{Mutator, World};
use crate::error::{Result, ensure};
use crate::os;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{MutexGuard, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(5);

static FORK: RwLock<()> = RwLock::new(());

/// Runs `body`, which may take any lock but must not wait at a gate, with no fork meanwhile.
#[inline(always)]
pub fn without_fork<R>(body: impl FnOnce() -> R) -> R {
    // A fork waits for a pause anyway.
    let _no_fork = (!is_in_pause()).then(|| FORK.read());
    body()
}

/// As `without_fork`, but does nothing if a fork is waiting.
pub fn try_without_fork<R>(body: impl FnOnce() -> R) -> Option<R> {
    FORK.try_read().ok().map(|_no_fork| body())
}

/// Waits for every `without_fork` to end. Only once every world is stopped.
pub fn begin_fork() -> RwLockWriteGuard<'static, ()> {
    FORK.write().unwrap()
}

/// Runs `stop_all`, which must return with every world stopped, while this thread is suspended.
/// The thread then goes on, though its gates are closed.
pub fn stop_for_fork<R>(stop_all: impl FnOnce() -> R) -> R {
    safepoint::suspended(|frame| {
        let result = stop_all();
        for mutator in on_this_thread().filter(|mutator| mutator.suspended_by.get() == frame) {
            mutator.suspended_by.set(0);
            mutator.suspended.store(false, SeqCst);
        }
        result
    })
}

/// A world that this thread has tried to stop.
pub struct Stopped<'a> {
    world: &'a World,
    /// `None` once the gate is to stay closed.
    mutators: Option<Vec<&'a Mutator>>,
    /// Only if they all stopped.
    no_steps: Option<RwLockWriteGuard<'a, ()>>,
    list: Option<MutexGuard<'a, Vec<usize>>>,
}

impl World {
    /// Only inside `stop_for_fork`.
    pub fn stop(&self) -> Stopped<'_> {
        let mutators = loop {
            match self.gate.close() {
                Some(mutators) => break mutators,
                None => self.gate.wait_until_open(),
            }
        };
        let has_stopped = self.gate.await_stop(&mutators, Some(Instant::now() + PATIENCE)).is_ok();
        let no_steps = has_stopped.then(|| self.space.turns.exclude_steps());
        Stopped { world: self, mutators: Some(mutators), no_steps, list: None }
    }

    #[inline(always)]
    pub fn check_not_torn(&self) -> Result<()> {
        ensure!(
            !self.is_torn.load(Relaxed),
            "this child cannot use the heap: when it was forked, an attached thread neither reached \
             a safepoint nor was inside tn_call_blocking"
        );
        Ok(())
    }
}

impl Stopped<'_> {
    pub fn is_whole(&self) -> bool {
        self.no_steps.is_some()
    }

    /// Keeps threads from attaching. Comes last, since `without_fork` may read the list.
    pub fn seal(&mut self) {
        self.list = Some(self.world.gate.list());
    }

    /// # Safety
    /// Only in the child, which has no other thread.
    pub unsafe fn forget_other_threads(&mut self) {
        let world = self.world;
        let is_own = |mutator: &Mutator| on_this_thread().any(|own| std::ptr::eq(own, mutator));
        if !self.is_whole() {
            world.is_torn.store(true, Relaxed);
            self.mutators = None;
            return world.own_mutator().into_iter().for_each(Mutator::suspend_for_good);
        }
        let stays = |mutator: &Mutator| mutator.is_shared || is_own(mutator);
        for mutators in self.mutators.iter_mut() {
            mutators.retain(|mutator| stays(mutator));
            mutators.iter().for_each(|mutator| mutator.thread.store(os::thread_id(), Relaxed));
        }
        // SAFETY: the list holds mutators that are attached, and the caller's promise.
        unsafe {
            for list in self.list.iter_mut() {
                list.extract_if(.., |&mut address| !stays(&*(address as *const Mutator)))
                    .for_each(|address| forget_vanished(address as *mut Mutator));
                world.gate.attached.store(list.len(), Relaxed);
            }
            os::reset_in_child(&world.errand, None);
        }
    }
}

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        self.list = None;
        self.mutators.iter().for_each(|mutators| self.world.gate.open(mutators));
    }
}
