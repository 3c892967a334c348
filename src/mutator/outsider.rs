//! What a thread that is not attached, such as the attach listener, can ask of the world.
//!
//! 1. It waits only so long for a pause, since a host that is idle may never poll.
//! 2. A shared mutator cannot be stopped. It is interrupted and left the work as an errand, which
//!    it runs at its next safepoint or before its next pause. There is one outsider, so one errand.

use super::safepoint::NUDGE;
use super::{Mutator, Pause, World};
use crate::os::ThreadId;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

/// What a mutator is suspended for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspension {
    Blocking,
    Waiting,
    Collecting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadState {
    Running,
    /// Running, though a pause has asked it to stop.
    HoldingUp,
    Suspended(Suspension),
    Shared,
}

/// Why there was no pause.
pub enum Refusal {
    /// The host may not have set the encoding yet.
    NeverAttached,
    StillRunning(ThreadId),
    /// Another pause has not ended.
    Busy,
    SharedIsIdle,
    Freed,
}

pub(super) enum Errand {
    Left(*mut (dyn FnMut(&Pause) + Send)),
    /// The heap is being freed, so no safepoint will come.
    Declined,
}

// SAFETY: the closure is `Send`.
unsafe impl Send for Errand {}

impl World {
    /// Stops no one, so it answers while a pause is held up.
    pub fn thread_states(&self) -> Vec<(ThreadId, ThreadState)> {
        let state = |mutator: &Mutator| match mutator.suspended.load(SeqCst) {
            _ if mutator.is_shared => ThreadState::Shared,
            true => ThreadState::Suspended(mutator.suspension.load()),
            false if self.gate.is_closed() => ThreadState::HoldingUp,
            false => ThreadState::Running,
        };
        self.gate.map_mutators(|mutator| (mutator.thread(), state(mutator)))
    }

    /// Runs `work` in a pause, if one can start by the deadline.
    pub fn pause_for_outsider(
        &self,
        deadline: Instant,
        work: &mut (dyn FnMut(&Pause) + Send),
    ) -> Result<(), Refusal> {
        if !self.gate.has_admitted.load(SeqCst) {
            return Err(Refusal::NeverAttached);
        }
        loop {
            if let Some(shared) = self.gate.shared() {
                return self.leave_errand(shared, deadline, work);
            }
            let unless_shared = |pause: &Pause| self.gate.shared().is_none().then(|| work(pause));
            match self.pause_by(Some(deadline), unless_shared) {
                Some(Ok(Some(()))) => return Ok(()),
                Some(Err(thread)) => return Err(Refusal::StillRunning(thread)),
                _ if Instant::now() > deadline => return Err(Refusal::Busy),
                _ => std::thread::sleep(NUDGE),
            }
        }
    }

    fn leave_errand(
        &self,
        shared: &Mutator,
        deadline: Instant,
        work: &mut (dyn FnMut(&Pause) + Send),
    ) -> Result<(), Refusal> {
        // SAFETY: only the lifetime changes, and the errand is gone before this returns.
        let work = unsafe {
            std::mem::transmute::<&mut (dyn FnMut(&Pause) + Send), *mut (dyn FnMut(&Pause) + Send)>(
                work,
            )
        };
        self.errand.lock().unwrap().get_or_insert(Errand::Left(work));
        loop {
            let mut errand = self.errand.lock().unwrap();
            match *errand {
                None => return Ok(()),
                Some(Errand::Declined) => return Err(Refusal::Freed),
                Some(_) if Instant::now() <= deadline => shared.interrupt(),
                Some(_) => break *errand = None,
            }
            drop(errand);
            std::thread::sleep(NUDGE);
        }
        Err(Refusal::SharedIsIdle)
    }

    /// Called by the thread that is using the shared mutator.
    pub(super) fn run_errand(&self) {
        let mut errand = self.errand.lock().unwrap();
        let Some(Errand::Left(work)) = *errand else { return };
        // SAFETY: the thread that left it waits for this lock.
        if self.pause_by(None, unsafe { &mut *work }).is_some() {
            *errand = None;
        }
    }

    /// Sends away the thread that waits for an errand, and any that comes later.
    pub fn decline_errands(&self) {
        *self.errand.lock().unwrap() = Some(Errand::Declined);
    }
}
