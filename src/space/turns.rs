//! Keeping background work and pauses apart. A pause never waits for more than one step.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{RwLock, RwLockWriteGuard};

#[derive(Default)]
pub struct Turns {
    lock: RwLock<()>,
    /// The lock alone would let a busy reader take it again before a sleeping writer woke.
    pause_is_waiting: AtomicBool,
}

impl Turns {
    /// Waits until no step is under way.
    pub fn exclude_steps(&self) -> RwLockWriteGuard<'_, ()> {
        self.pause_is_waiting.store(true, Relaxed);
        let alone = self.lock.write().unwrap();
        self.pause_is_waiting.store(false, Relaxed);
        alone
    }

    /// Runs `step` outside any pause, unless one is waiting.
    pub fn for_step<R>(&self, step: impl FnOnce() -> R) -> Option<R> {
        let _shared = (!self.pause_is_waiting.load(Relaxed)).then(|| self.lock.read())?;
        Some(step())
    }
}
