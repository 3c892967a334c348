//! The G1 collector: scavenge the young, mark a snapshot of the old beside the host, and evacuate
//! the emptiest old regions, a few in each young collection.
//!
//! 1. Marking starts in a young collection, in time to end with the reserve still free.
//! 2. The remark frees empty regions and offers the others' holes. While promotion can fill those,
//!    that is all: a hole that is filled costs far less than one that is closed.
//! 3. If holes went to waste in the last cycle, or empty regions are short, the remark also ranks the
//!    sparse regions. Their remembered sets are built beside the host, and mixed collections follow.
//! 4. An object that cannot be copied stays where it is. Only an allocation that fails at `-Xmx`
//!    forces a full collection.

use super::concurrent::{Concurrent, Due, LATEST_START, StartRule};
use super::generations::Compaction;
use super::selection::Selection;
use super::{Cause, Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::Given;
use crate::space::{Group, Space, Uptake};
use crate::trace::{Background, Marking, Phase, ScavengePlan, Workers, can_snapshot, rebuild};
use std::mem::take;
use std::sync::Arc;
use std::time::Instant;

const DEFAULT_PAUSE_MILLIS: usize = 10;
const DEFAULT_MAX_NEW_PERCENT: usize = 60;
const DEFAULT_RESERVE_PERCENT: usize = 10;
/// `InitiatingHeapOccupancyPercent`, when it is neither given nor adaptive.
const FIXED_START: usize = 45;
/// Whatever the pause goal, evacuation keeps a pace to end before promotion has taken this part of it.
const EVACUATION_PART_OF_ROOM: usize = 4;

pub struct G1 {
    base: Concurrent,
    selection: Selection,
    given: Given,
    remarks_next: bool,
    /// The share of the holes on offer that allocation is expected to fill.
    usable_share: f64,
    /// The bytes of empty regions that were taken in place of holes, since the last remark.
    shunned: usize,
    /// As of the last pause.
    occupancy: usize,
}

impl G1 {
    pub fn new(given: &Given, space: &Space) -> Self {
        let mut given = given.clone();
        given.max_pause_millis.get_or_insert(DEFAULT_PAUSE_MILLIS);
        if given.new_size.or(given.max_new_size).or(given.new_ratio).is_none() {
            let least = given.g1_new_percent.unwrap_or(0);
            given.g1_max_new_percent.get_or_insert(DEFAULT_MAX_NEW_PERCENT.max(least));
        }
        Self {
            base: Concurrent::new(&given, space),
            selection: Selection::new(&given),
            given,
            remarks_next: false,
            usable_share: 1.0,
            shunned: 0,
            occupancy: 0,
        }
    }

    fn capacity(&self) -> usize {
        self.base.heap.sizes.capacity
    }

    fn reserve(&self) -> usize {
        self.capacity() / 100 * self.given.g1_reserve_percent.unwrap_or(DEFAULT_RESERVE_PERCENT)
    }

    /// The occupancy that marking should end by.
    fn ceiling(&self) -> usize {
        self.base.old_capacity().min(self.capacity()).saturating_sub(self.reserve())
    }

    /// The bytes of the regions in use, less the holes that are expected to be filled.
    fn measure_occupancy(&mut self, space: &Space) -> usize {
        let mut supply = space.supply();
        let Uptake { taken, shunned } = take(&mut supply.uptake);
        if taken + shunned != 0 {
            let share = taken as f64 / (taken + shunned) as f64;
            self.usable_share = share.min((self.usable_share + share) / 2.0);
        }
        self.shunned += shunned;
        let footprint = supply.pool.used_bytes();
        // Holes may stop being usable at any time, so they are no part of the reserve.
        let holes =
            if footprint + self.reserve() > space.max_bytes { 0 } else { supply.hole_bytes() };
        footprint - (holes as f64 * self.usable_share) as usize
    }

    fn is_time_to_start(&self, space: &Space) -> bool {
        let adapts = self.given.g1_adaptive_ihop.unwrap_or(true);
        let rule = StartRule {
            given_percent: self.given.g1_occupancy,
            default_percent: if adapts { LATEST_START } else { FIXED_START },
            capacity: self.capacity(),
            ceiling: adapts.then(|| self.ceiling()),
        };
        self.base.is_time_to_start(space, self.occupancy.max(space.old_bytes()), rule)
    }

    /// Collects the young generation and the `old` groups.
    fn evacuate(&mut self, pause: &Pause, old: Vec<Group>, promotes_all: bool) -> Outcome {
        let mut plan = ScavengePlan { old, ..self.base.heap.plan(pause.space()) };
        if promotes_all {
            plan.tenuring_threshold = 0;
        }
        let outcome = self.base.scavenge(pause, plan, true);
        let slice = (self.base.pause_goal() / 4).max(pause.lap_start().elapsed() / 2);
        rebuild::run_callbacks(pause, Some(Instant::now() + slice));
        outcome
    }

    fn young_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let sequel = take(&mut self.remarks_next).then_some((Depth::Remark, request.cause));
        Outcome { sequel, ..self.evacuate(pause, Vec::new(), sequel.is_some()) }
    }

    fn concurrent_start(&mut self, pause: &Pause, request: Request) -> Outcome {
        self.base.cycle().abandon(pause); // The last one may not be over.
        let marking = if can_snapshot(pause) { Marking::Snapshot } else { Marking::Updates };
        let outcome = self.evacuate(pause, Vec::new(), marking == Marking::Updates);
        self.base.start(pause, request, marking);
        let used = self.measure_occupancy(pause.space());
        self.base.set_goal(pause.space(), used, self.ceiling());
        outcome
    }

    fn remark(&mut self, pause: &Pause, request: Request) -> Outcome {
        let space = pause.space();
        let (stranded, holes) = {
            let supply = space.supply();
            (supply.stranded_bytes(space.old_bytes()), supply.hole_bytes())
        };
        let outcome = self.base.remark(pause, request, true);
        if !outcome.ended_marking {
            return outcome;
        }
        let (capacity, wasted) = (self.capacity(), stranded + holes.min(take(&mut self.shunned)));
        let most_footprint = capacity.min(space.max_bytes - self.reserve());
        self.base.background.cycle.choose_candidates(pause, |regions| {
            let footprint = space.footprint_of(regions);
            let evacuates = matches!(request.cause, Cause::Explicit | Cause::Stress)
                || wasted > self.selection.tolerated_waste(capacity)
                || footprint > most_footprint;
            let evacuates = evacuates && self.given.move_objects != Some(false);
            self.occupancy = if evacuates { footprint } else { space.old_bytes() };
            evacuates.then(|| self.selection.choose(space, regions, capacity))
        });
        self.base.set_goal(space, self.occupancy, (self.occupancy + self.ceiling()) / 2);
        outcome
    }

    fn mixed_collection(&mut self, pause: &Pause) -> Outcome {
        let (space, heap) = (pause.space(), &self.base.heap);
        self.base.cycle().finish_resetting(pause);
        rebuild::complete(pause);
        let most_work = heap.predictor.most_old_work(space.eden.used());
        let free = space.max_bytes - space.supply().pool.used_bytes();
        let room = free.saturating_sub(heap.sizes.survivor + heap.average_promoted);
        // The next cycle cannot start until this one ends, and must not find the heap full.
        let to_spare = space.max_bytes.saturating_sub(space.old_bytes()) / EVACUATION_PART_OF_ROOM;
        let pauses_left = to_spare / heap.average_promoted.max(1);
        let old = self.selection.take(space, self.capacity(), most_work, room, pauses_left);
        // The weak hook is told that a collection is not young only if it leaves nothing young.
        let outcome = self.evacuate(pause, old, pause.weak_hook.is_set());
        self.base.cycle().end_if_evacuated(pause.space());
        outcome
    }

    /// Leaves a mixed collection most of its pause for old regions.
    fn limit_eden(&mut self, space: &Space) {
        let part = match self.base.cycle().phase() {
            Phase::Rebuild | Phase::Evacuate => 4,
            _ => 1,
        };
        self.base.limit_eden(space, self.occupancy, part);
    }
}

impl Collector for G1 {
    fn choose(&mut self, space: &Space, request: Request) -> Option<Request> {
        let due = self.base.due(space, request, self.is_time_to_start(space));
        self.remarks_next = due == Due::Remark;
        let depth = match due {
            Due::Abandonment => request.depth,
            Due::Start => Depth::ConcurrentStart,
            Due::Evacuation if space.candidates().callbacks.is_empty() => Depth::Mixed,
            _ => Depth::Young,
        };
        Some(Request { depth, ..request })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        self.base.cycle().finish_sweeping(pause);
        let outcome = match request.depth {
            Depth::Young => self.young_collection(pause, request),
            Depth::ConcurrentStart => self.concurrent_start(pause, request),
            Depth::Remark => self.remark(pause, request),
            Depth::Mixed => self.mixed_collection(pause),
            _ => self.base.collect_fully(pause, request, Compaction::Always),
        };
        if self.base.cycle().phase() != Phase::Sweep {
            self.occupancy = self.measure_occupancy(pause.space());
        }
        self.limit_eden(pause.space());
        self.base.resume(pause, request, outcome, self.occupancy)
    }

    fn sizes(&self) -> Sizes {
        self.base.heap.sizes
    }

    fn workers(&self) -> Option<&Workers> {
        Some(&self.base.heap.workers)
    }

    fn background(&self) -> Option<Arc<Background>> {
        Some(self.base.background.clone())
    }
}
