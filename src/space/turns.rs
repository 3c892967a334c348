//! Keeping background work and pauses apart. A pause never waits for more than one step.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Default)]
pub struct Turns {
    lock: RwLock<()>,
    /// The lock alone would let a busy reader take it again before a sleeping writer woke.
    pause_is_waiting: AtomicBool,
}

impl Turns {
    /// Runs `pause` once no step is under way.
    pub fn for_pause<R>(&self, pause: impl FnOnce() -> R) -> R {
        self.pause_is_waiting.store(true, Relaxed);
        let _alone = self.lock.write();
        self.pause_is_waiting.store(false, Relaxed);
        pause()
    }

    /// Runs `step` outside any pause, unless one is waiting.
    pub fn for_step<R>(&self, step: impl FnOnce() -> R) -> Option<R> {
        let _shared = (!self.pause_is_waiting.load(Relaxed)).then(|| self.lock.read())?;
        Some(step())
    }
}
