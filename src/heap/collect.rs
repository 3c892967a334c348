//! Running a collection, and telling the observers about it.

use super::Heap;
use crate::collector::{Cause, Depth, Request};
use crate::error::fatal;
use crate::mutator::Pause;
use crate::observe::{self, Event};
use std::sync::atomic::Ordering::Relaxed;

impl Heap {
    pub(crate) fn collect_explicitly(&self, full: bool) {
        if self.given.disable_explicit != Some(true) {
            self.stop_and_collect(
                if full { Depth::Compacting } else { Depth::Young },
                Cause::Explicit,
            );
        }
    }

    pub(super) fn stop_and_collect(&self, depth: Depth, cause: Cause) {
        while self
            .world
            .pause(|pause| self.collect(pause, Request { depth, cause, bytes: 0 }))
            .is_none()
        {}
    }

    /// Runs the collection that the policy chooses for `request`, and any that must follow it.
    pub(super) fn collect(&self, pause: &Pause, request: Request) {
        let (space, (collector, log)) = (self.space(), &mut *self.collector.lock().unwrap());
        let verify = |wanted: Option<bool>, when: &str, id: u64| {
            if wanted == Some(true) {
                observe::verify(pause)
                    .unwrap_or_else(|fault| fatal(format!("verifying {when} GC({id}): {fault}")));
            }
        };
        let mut next = collector.choose(space, request);
        while let Some(request) = next {
            let before = self.stats();
            let id = before.collections();
            verify(self.given.verify_before, "before", id);
            let outcome = collector.collect(pause, request);
            space.epoch.fetch_add(1, Relaxed);
            verify(self.given.verify_after, "after", id);

            next = outcome.sequel.map(|cause| Request { depth: Depth::Full, cause, ..request });
            let sizes = collector.sizes();
            let event = Event {
                id,
                request,
                outcome,
                used_before: before.used as usize,
                used_after: space.old_bytes() + sizes.survivor_used,
                capacity: sizes.capacity,
                duration: pause.end_lap(),
            };
            log.record(&event);
            let mut stats = self.stats.lock().unwrap();
            stats.record(&event);
            stats.set_sizes(&sizes);
            stats.allocated = before.allocated;
            stats.worker_threads = collector.worker_threads() as u64;
            self.born_old.store(0, Relaxed);
        }
    }
}
