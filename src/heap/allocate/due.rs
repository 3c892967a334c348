//! Collections that wait for a host which has set a due hook.

use super::{OVERHEAD_LIMIT, Order, stress_depth};
use crate::collector::{Cause, Depth, Request};
use crate::error::Result;
use crate::heap::Heap;
use crate::mutator::{Mutator, Pause, Shortage};
use crate::object::ObjectRef;
use std::sync::atomic::Ordering::Relaxed;

impl Heap {
    /// Tells the host that a collection is due, and says whether that leaves it to the host.
    pub(in crate::heap) fn puts_off_collection(&self) -> bool {
        self.registry().due_hook.call()
    }

    /// Allocates without collecting, past the budgets if need be.
    pub(super) fn overdraw(&self, order: Order) -> Result<Option<ObjectRef>> {
        let stressed = self.count_stress().is_some();
        let within_budget = self.try_allocate(order, false).unwrap_or(None);
        if stressed || within_budget.is_none() || order.mutator.is_interrupted() {
            self.puts_off_collection();
        }
        let object =
            within_budget.map_or_else(|| self.try_allocate(order, true), |made| Ok(Some(made)));
        if !matches!(object, Ok(Some(_))) {
            self.registry().due_hook.refused_bytes.fetch_max(order.size, Relaxed);
        }
        object
    }

    pub(crate) fn collect_due(&self, mutator: &Mutator, full: bool) -> Result<()> {
        let space = self.space();
        let in_pause = |pause: &Pause| {
            let bytes = self.registry().due_hook.refused_bytes.swap(0, Relaxed);
            let (depth, cause) = self.what_is_due();
            let depth = if full && depth == Depth::Young { Depth::Full } else { depth };
            let has_room = || space.max_bytes - space.supply().pool.used_bytes() >= bytes;
            self.collect_until(pause, Request::new(depth, cause, bytes), |futile| {
                !futile && has_room()
            })
        };
        // Another thread's collection will do for a young one, but its fork or dump will not.
        let epoch = space.epoch.load(Relaxed);
        let outcome = loop {
            let outcome = self.world.pause(in_pause);
            if outcome.is_some() || !full && space.epoch.load(Relaxed) != epoch {
                break outcome;
            }
        };
        match outcome {
            Some(Err(true)) => {
                Err(mutator.run_out(Shortage::TN_OOM_OVERHEAD_LIMIT, 0, OVERHEAD_LIMIT))
            }
            _ => Ok(()),
        }
    }

    fn what_is_due(&self) -> (Depth, Cause) {
        let space = self.space();
        if self.stress_interval != 0 {
            (stress_depth(space.epoch.load(Relaxed) as usize + 1), Cause::Stress)
        } else if space.klass_table.bytes() > self.metaspace_threshold.load(Relaxed) {
            (Depth::Full, Cause::Metadata)
        } else if self.registry().external.growth() > space.eden.capacity() {
            (Depth::Young, Cause::ExternalMemory)
        } else if self.born_old.load(Relaxed) != 0
            && space.old_bytes() > space.old_limit.load(Relaxed)
            && !self.marks_concurrently()
        {
            (Depth::Full, Cause::AllocationFailure)
        } else {
            (Depth::Young, Cause::AllocationFailure)
        }
    }
}
