//! Running collections, and telling the observers about them.

use super::Heap;
use super::overhead::Overhead;
use crate::collector::{Cause, Collector, Depth, Request};
use crate::error::{Result, ensure, fatal};
use crate::mutator::Pause;
use crate::observe::{self, CycleCheck, Event, Publication, Reachable};
use crate::trace::{Background, Phase, Workers};
use std::sync::atomic::Ordering::Relaxed;

/// What only a pause uses.
pub(super) struct Driver {
    pub collector: Box<dyn Collector>,
    pub overhead: Overhead,
    /// Set while the heap is nearly full: the next mark clears soft references older than this.
    pub soft_cutoff: usize,
    pub cycle_check: CycleCheck,
}

/// The cutoff that clears the oldest soft reference, and one in `share` of them all.
fn cutoff_for(stamps: &mut [usize], share: usize) -> usize {
    let last = (stamps.len() / share).saturating_sub(1);
    if stamps.is_empty() { 0 } else { *stamps.select_nth_unstable(last).1 + 1 }
}

impl Heap {
    pub(crate) fn collect_explicitly(&self, full: bool) {
        if self.given.disable_explicit != Some(true) {
            self.stop_and_collect(
                if full { Depth::Compacting } else { Depth::Young },
                Cause::Explicit,
            );
            self.publication.iter().for_each(Publication::refresh);
        }
    }

    /// Does about `work` tasks of a concurrent cycle, or its next pause, and says whether there is
    /// more of it. A collector that has no cycles collects fully.
    pub(crate) fn step(&self, work: usize) -> bool {
        let Some(background) =
            self.background.as_ref().filter(|_| self.given.disable_explicit != Some(true))
        else {
            self.collect_explicitly(true);
            return false;
        };
        // A background thread may have ended the cycle that the last call left under way.
        let was_idle = background.cycle.phase() == Phase::Idle;
        if was_idle && self.is_stepping.swap(false, Relaxed) {
            return false;
        }
        // If the cycle ends meanwhile, this call must not start another.
        let wants_pause = || {
            background.cycle.awaits_pause(self.space())
                && (was_idle || background.cycle.phase() != Phase::Idle)
        };
        if !background.step(self.space(), work.max(1)) {
            let pause = |pause: &Pause| {
                wants_pause()
                    .then(|| self.collect(pause, Request::new(Depth::Step, Cause::Explicit, 0)))
            };
            match wants_pause() {
                _ if self.is_disabled() => return false,
                true => _ = self.world.pause(pause),
                false => std::thread::yield_now(), // To whoever has the work.
            }
        }
        let goes_on = background.cycle.phase() != Phase::Idle;
        self.is_stepping.store(goes_on, Relaxed);
        goes_on
    }

    pub(crate) fn disable(&self) {
        self.disabled.fetch_add(1, Relaxed);
    }

    pub(crate) fn enable(&self) -> Result<()> {
        ensure!(
            self.disabled.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok(),
            "tn_collect_enable was called without a tn_collect_disable"
        );
        Ok(())
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.disabled.load(Relaxed) != 0
    }

    /// Whether it is worth stopping the world in order to collect.
    pub(super) fn can_collect(&self) -> bool {
        !self.is_disabled() && self.kind != crate::options::CollectorKind::Epsilon
    }

    pub(super) fn stop_and_collect(&self, depth: Depth, cause: Cause) {
        self.world.own_pause(|pause| self.collect(pause, Request::new(depth, cause, 0)));
    }

    /// Collects ever more deeply until `enough`: as asked, then any regions that await evacuation, then
    /// fully, then compacting, then clearing more and more soft references. `enough` is told, and a failure says, whether the overhead limit is
    /// exceeded.
    pub(super) fn collect_until(
        &self,
        pause: &Pause,
        mut request: Request,
        mut enough: impl FnMut(bool) -> bool,
    ) -> std::result::Result<(), bool> {
        let mut share = 8;
        loop {
            let fulls = self.stats.lock().unwrap().full_collections;
            let mut soft_stamps = self.collect(pause, request);
            let exceeded = self.driver.lock().unwrap().overhead.is_exceeded();
            let swept_more = || {
                self.background
                    .as_ref()
                    .is_some_and(|background| background.cycle.finish_sweeping(pause))
            };
            if enough(exceeded) || swept_more() && enough(exceeded) {
                return Ok(());
            }
            while request.cause == Cause::AllocationFailure
                && self.can_collect()
                && !self.space().candidates().is_empty()
            {
                self.collect(pause, Request { depth: Depth::Step, ..request });
                if enough(exceeded) {
                    return Ok(());
                }
            }
            if request.depth == Depth::Compacting {
                if soft_stamps.is_empty() {
                    self.driver.lock().unwrap().overhead.forgive();
                    self.dump_for_oom(pause);
                    return Err(exceeded);
                }
                request.soft_cutoff = cutoff_for(&mut soft_stamps, share);
                share = (share / 2).max(1);
            }
            let was_young = request.depth == Depth::Young
                && self.stats.lock().unwrap().full_collections == fulls;
            request.depth = if was_young { Depth::Full } else { Depth::Compacting };
        }
    }

    /// Runs the collection that the policy chooses for `request`, and any that must follow it.
    /// Returns when each soft reference that the last one kept was last used.
    pub(super) fn collect(&self, pause: &Pause, request: Request) -> Vec<usize> {
        let (space, Driver { collector, overhead, soft_cutoff, cycle_check }) =
            (self.space(), &mut *self.driver.lock().unwrap());
        let verify = |overhead: &mut Overhead, wanted: Option<bool>, when: &str, id: u64| {
            if wanted == Some(true) {
                pause.phase(c"Verify");
                overhead
                    .excuse(|| observe::verify(pause, self.given.verify_maps.unwrap_or(true)))
                    .unwrap_or_else(|fault| fatal(format!("verifying {when} GC({id}): {fault}")));
                pause.phase(c"Other");
            }
        };
        let (mut next, mut soft_stamps) =
            (collector.choose(space, request).filter(|_| !self.is_disabled()), Vec::new());
        if next.is_none() && request.cause == Cause::Explicit {
            // With nothing to collect, this is the host's one way to have the heap checked.
            pause.retire_buffers();
            verify(overhead, Some(self.given.verifies()), "instead of", 0);
        }
        while let Some(mut request) = next {
            if !matches!(request.cause, Cause::Explicit | Cause::Stress) {
                request.soft_cutoff = request.soft_cutoff.max(*soft_cutoff);
            }
            pause.retire_buffers();
            let before = self.stats();
            let id = before.collections();
            self.observers.begin(pause, &request, &before);
            verify(overhead, self.given.verify_before, "before", id);
            let checks_remark = request.depth == Depth::Remark && self.given.verifies();
            let reachable = checks_remark.then(|| overhead.excuse(|| Reachable::find(pause)));
            let mut outcome = collector.collect(pause, request);
            if let Some(reachable) = reachable.filter(|_| outcome.ended_marking) {
                overhead.excuse(|| cycle_check.after_remark(space, &reachable)).unwrap_or_else(
                    |fault| fatal(format!("verifying the remark, GC({id}): {fault}")),
                );
            } else if request.depth.starts_cycle() && self.given.verifies() {
                overhead.excuse(|| cycle_check.after_start(pause));
            }
            space.epoch.fetch_add(1, Relaxed);
            verify(overhead, self.given.verify_after, "after", id);

            let sizes = collector.sizes();
            if matches!(request.depth, Depth::Full | Depth::Compacting) {
                self.is_stepping.store(false, Relaxed);
            }
            if outcome.ended_marking || request.depth.starts_cycle() {
                self.move_thresholds(sizes.capacity, outcome.ended_marking);
            }
            let external_is_full =
                self.registry().external.total() > self.external_threshold.load(Relaxed);
            next = match outcome.sequel {
                Some((depth, cause)) => Some(Request { depth, cause, ..request }),
                None if external_is_full => {
                    collector.choose(space, Request::new(Depth::Full, Cause::ExternalMemory, 0))
                }
                None => None,
            };
            soft_stamps = std::mem::take(&mut outcome.soft_stamps);
            if outcome.ended_marking {
                // Waiting for an allocation to fail would mean ever more collections for ever less.
                let eighths = if request.soft_cutoff == 0 { 7 } else { 5 };
                let nearly_full = space.old_bytes() > space.max_bytes / 8 * eighths;
                *soft_cutoff = if nearly_full { cutoff_for(&mut soft_stamps, 4) } else { 0 };
            }
            let event = Event {
                id,
                request,
                outcome,
                used_after: space.old_bytes() + sizes.survivor_used,
                duration: pause.end_lap(),
            };
            overhead.record(&event, space.max_bytes);
            let mut stats = self.stats.lock().unwrap();
            stats.record(&event);
            stats.set_sizes(&sizes);
            stats.allocated = before.allocated;
            stats.worker_threads = (collector.workers().map_or(0, Workers::started)
                + self.background.as_deref().map_or(0, Background::started))
                as u64;
            self.born_old.store(0, Relaxed);
            drop(stats);
            self.observers.end(pause, &event, &before, || self.stats());
        }
        space.reserve.refit();
        soft_stamps
    }
}
