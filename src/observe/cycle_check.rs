//! Checking a concurrent cycle against marks of the verifier's own.

use super::Reachable;
use crate::error::{Result, ensure};
use crate::mutator::Pause;
use crate::object::ObjectRef;
use crate::space::Space;

/// Old objects that must be live after the remark.
#[derive(Default)]
pub struct CycleCheck {
    /// Those that were reachable when a snapshot was taken.
    snapshot: Vec<ObjectRef>,
}

impl CycleCheck {
    pub fn after_start(&mut self, pause: &Pause) {
        self.snapshot.clear();
        if pause.space().snapshot.is_active() {
            self.snapshot
                .extend(Reachable::find(pause).objects().filter(|object| object.header().is_old()));
        }
    }

    /// `reachable` was found just before the remark.
    pub fn after_remark(&mut self, space: &Space, reachable: &Reachable) -> Result<()> {
        reachable.check()?;
        for object in std::mem::take(&mut self.snapshot) {
            ensure!(
                space.live.get(object.address()),
                "the cycle did not mark the object at {:#x}, which was reachable when it started: \
                 a reference on the way to it was overwritten without a write barrier",
                object.address()
            );
        }
        Ok(())
    }
}
