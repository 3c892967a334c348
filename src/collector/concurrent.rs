//! Two generations with the old one marked beside the host: what CMS and G1 share.
//!
//! 1. A cycle starts when what it is expected to see promoted would fill the room that is left.
//! 2. A remark follows a young collection that leaves nothing young.
//! 3. The work is paced to end as the room does. If it is late the heap grows past its capacity,
//!    so only `-Xmx` can force a full collection.

use super::adaptive::{BASE_EDEN, room};
use super::generations::{Compaction, Generations, Mark};
use super::{Cause, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::Given;
use crate::os;
use crate::space::Space;
use crate::trace::{Background, Cycle, Marking, Phase, ScavengePlan};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The percentage of old space at which a cycle starts when nothing says sooner.
pub(super) const LATEST_START: usize = 92;
/// The bytes that marking is taken to do in a second, until it has been timed.
const FIRST_MARKING_SPEED: f64 = 500e6;
/// How much longer than predicted a cycle may take and still be in time.
const SAFETY: f64 = 1.5;
/// Eden takes at most this part of what is left under `-Xmx`, so that a late cycle gets more pauses.
const EDEN_PART_OF_ROOM: usize = 4;
/// The most bytes that a late cycle has marked for each byte allocated.
const FASTEST_PACE: f64 = 16.0;
/// The same, when `-Xmx` is near, and the alternative is a full collection.
const DESPERATE_PACE: f64 = 128.0;
/// How many young collections that the host asked for may go by before they move a cycle on.
const MOST_WAITS: usize = 32;
/// The allocating threads that may help at once.
const ASSISTANTS: usize = 4;

/// What a request calls for from the cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Due {
    Nothing,
    Start,
    Remark,
    Evacuation,
    /// The request is for a full collection.
    Abandonment,
}

pub(super) struct StartRule {
    /// The share of `capacity` at which a cycle starts. One that the host has given always holds.
    pub given_percent: Option<usize>,
    pub default_percent: usize,
    pub capacity: usize,
    /// If there is one, a cycle also starts in time to end below this occupancy.
    pub ceiling: Option<usize>,
}

pub(super) struct Concurrent {
    pub heap: Generations,
    pub background: Arc<Background>,
    /// Whether the host is waiting for the cycle's next pause.
    pub is_asked: bool,
    /// Whether memory outside the heap is, so that it must finish.
    is_urgent: bool,
    waits: usize,
    pause_goal: Duration,
    /// How long the next remark may mark for. It grows each time that one gives up.
    remark_budget: Duration,
    /// The occupancy by which the work under way should be over.
    goal: usize,
    promoted_in_cycle: usize,
    /// Bytes a second: old space's recent growth, and the last cycle's marking.
    growth_speed: f64,
    marking_speed: f64,
    /// The share of eden that recent young collections promoted.
    promotion_share: f64,
    last_pause: (Instant, usize),
}

impl Concurrent {
    pub fn new(given: &Given, space: &Space) -> Self {
        let heap = Generations::new(given, space, given.parallel_threads, true);
        let threads = given.concurrent_threads.unwrap_or_else(|| os::cpu_count().div_ceil(4));
        Self {
            background: Background::new(threads, heap.workers.count().max(threads + ASSISTANTS)),
            heap,
            is_asked: false,
            is_urgent: false,
            waits: 0,
            pause_goal: Duration::from_millis(given.max_pause_millis.unwrap_or_default() as u64),
            remark_budget: Duration::ZERO,
            goal: 0,
            promoted_in_cycle: 0,
            growth_speed: 0.0,
            marking_speed: FIRST_MARKING_SPEED,
            promotion_share: 0.0,
            last_pause: (Instant::now(), 0),
        }
    }

    pub fn cycle(&self) -> &Cycle {
        &self.background.cycle
    }

    pub fn pause_goal(&self) -> Duration {
        self.pause_goal
    }

    /// An adaptive eden gives way as old space fills.
    pub fn old_capacity(&self) -> usize {
        let Sizes { old, eden, flexible, .. } = self.heap.sizes;
        old + if flexible { eden.saturating_sub(BASE_EDEN) } else { 0 }
    }

    /// Whether to start a cycle with `occupancy` bytes in use.
    pub fn is_time_to_start(&self, space: &Space, occupancy: usize, rule: StartRule) -> bool {
        let used = occupancy + self.heap.average_promoted;
        let is_full =
            used * 100 >= rule.capacity * rule.given_percent.unwrap_or(rule.default_percent);
        let is_late = rule.ceiling.is_some_and(|ceiling| self.predicts_overrun(used, ceiling));
        is_full && rule.given_percent.is_some()
            || (is_full || is_late) && self.heap.is_worth(Mark::Cycle, space)
    }

    /// Whether marking `used` bytes would end too late to stay within `capacity`, if it started
    /// after the next young collection.
    fn predicts_overrun(&self, used: usize, capacity: usize) -> bool {
        let promoted_meanwhile = self.growth_speed * used as f64 / self.marking_speed * SAFETY;
        used + promoted_meanwhile as usize + 2 * self.heap.average_promoted >= capacity
    }

    /// What `request` calls for, given whether the collector finds it time for a cycle.
    pub fn due(&mut self, space: &Space, request: Request, is_time: bool) -> Due {
        self.is_urgent = request.depth == Depth::Full
            && matches!(request.cause, Cause::ExternalMemory | Cause::Metadata);
        self.is_asked = request.depth == Depth::Step || self.is_urgent;
        self.waits += usize::from(request.cause == Cause::Explicit);
        // A young collection that the host asks for is only that, unless nothing else collects.
        let (starts, goes_on) = match request.cause {
            Cause::Explicit => (
                space.old_bytes() * 100 >= self.old_capacity() * LATEST_START,
                self.waits > MOST_WAITS,
            ),
            cause => (
                cause == Cause::Stress || is_time || self.heap.is_stale(),
                self.cycle().awaits_pause(space),
            ),
        };
        match self.cycle().phase() {
            _ if !self.is_asked && request.depth != Depth::Young => Due::Abandonment,
            phase if phase.is_marking() && (self.is_asked || goes_on) => Due::Remark,
            // What has died since the remark cannot wait for ever for the evacuation to end.
            Phase::Rebuild | Phase::Evacuate
                if !self.is_asked && space.old_bytes() > self.heap.sizes.capacity =>
            {
                Due::Start
            }
            _ if !self.is_urgent
                && (self.is_asked || goes_on)
                && !space.candidates().is_empty() =>
            {
                Due::Evacuation
            }
            phase if self.is_asked || phase == Phase::Idle && starts => Due::Start,
            _ => Due::Nothing,
        }
    }

    pub fn scavenge(&mut self, pause: &Pause, plan: ScavengePlan, parallel: bool) -> Outcome {
        let allocated = pause.space().eden.used();
        self.heap.workers.set_parallel(parallel);
        let plan =
            ScavengePlan { marking: self.cycle().marking(), footprint_limit: usize::MAX, ..plan };
        let scavenged = self.heap.scavenge(pause, &plan);
        let promoted = scavenged.promoted.iter().sum();
        self.cycle().add_greys(pause, scavenged.changed);
        self.promoted_in_cycle += promoted;
        if allocated != 0 {
            self.promotion_share =
                (self.promotion_share + (promoted as f64 / allocated as f64).min(1.0)) / 2.0;
        }
        Outcome { promoted, promotion_failed: scavenged.ran_out, ..Outcome::default() }
    }

    /// Empties the young generation, if a young collection has not just done so.
    pub fn promote_in_place(&mut self, pause: &Pause, parallel: bool) -> Outcome {
        let (space, sizes) = (pause.space(), self.heap.sizes);
        self.heap.workers.set_parallel(parallel);
        if space.supply().has_no_young() && space.remembered.lock().unwrap().is_empty() {
            sizes.apply(space);
            return Outcome::default();
        }
        let plan = ScavengePlan { tenuring_threshold: 0, in_place: true, ..self.heap.plan(space) };
        self.scavenge(pause, plan, parallel)
    }

    /// Starts marking, straight after a young collection.
    pub fn start(&mut self, pause: &Pause, request: Request, marking: Marking) {
        self.cycle().start(pause, request.soft_cutoff, marking);
        self.background.take_work_time();
        (self.promoted_in_cycle, self.waits, self.remark_budget) = (0, 0, self.pause_goal / 2);
    }

    /// Paces the work that is starting to end before the occupancy goes from `used` to `capacity`.
    pub fn set_goal(&mut self, space: &Space, used: usize, capacity: usize) {
        // Work that starts late gets a little grace, but none past the limit.
        let grace =
            (used / 8).min(space.max_bytes.saturating_sub(used + 2 * self.heap.sizes.eden) / 2);
        self.goal = capacity.max(used + grace);
    }

    pub fn remark(&mut self, pause: &Pause, request: Request, parallel: bool) -> Outcome {
        let outcome = self.promote_in_place(pause, parallel);
        // Near the limit, putting it off again would end in a full collection, which is far longer.
        let space = pause.space();
        let needed = self.heap.sizes.eden + 4 * self.heap.average_promoted;
        let empty = space.max_bytes.saturating_sub(space.supply().pool.used_bytes());
        let can_wait = room(space, space.max_bytes) > needed.max(space.max_bytes / 8)
            && empty >= self.heap.sizes.eden + request.bytes;
        let budget = (can_wait && !self.is_urgent).then_some(self.remark_budget);
        let Some(marked) = self.background.cycle.remark(pause, &self.heap.workers, budget) else {
            self.remark_budget += self.remark_budget / 2;
            return outcome;
        };
        let work = self.background.take_work_time().as_secs_f64();
        if marked.bytes > self.heap.sizes.eden && work > 0.0 {
            self.marking_speed = marked.bytes as f64 / work;
        }
        self.heap.adaptive.iter_mut().for_each(|adaptive| adaptive.pacer.paused += work);
        // What was promoted during the cycle was marked whether or not it has died, so it needs room
        // but earns less headroom.
        let floating = self.promoted_in_cycle.min(marked.bytes) / 2;
        let bytes =
            request.bytes + 2 * floating + self.heap.sizes.eden.min(marked.bytes + BASE_EDEN);
        self.heap.resize(pause, &marked, marked.bytes - floating, Request { bytes, ..request });
        self.heap.divide(pause.space());
        self.waits = 0;
        Outcome { ended_marking: true, soft_stamps: marked.soft_stamps, ..outcome }
    }

    pub fn collect_fully(
        &mut self,
        pause: &Pause,
        request: Request,
        compaction: Compaction,
    ) -> Outcome {
        let concurrent_mode_failed = match request.cause {
            Cause::AllocationFailure => request.depth == Depth::Full,
            Cause::PromotionFailure => self.cycle().phase().is_marking(),
            _ => false,
        };
        self.cycle().abandon(pause);
        self.heap.workers.set_parallel(true);
        Outcome { concurrent_mode_failed, ..self.heap.collect_fully(pause, request, compaction) }
    }

    /// The bytes to mark or scan for each KiB of eden, so as to finish as `used` reaches the goal,
    /// and with half of what is left under `-Xmx` to spare.
    fn pace(&self, space: &Space, used: usize) -> usize {
        let work =
            space.old_bytes().saturating_sub(self.cycle().progress()) + self.heap.average_promoted;
        let within =
            |room: usize| work as f64 * self.promotion_share.max(0.01) / room.max(1) as f64;
        // Where promotion adds to the work, marking must always gain on it.
        let least = match self.cycle().marking() {
            Marking::Updates => 2.0 * self.promotion_share,
            _ => self.promotion_share,
        };
        let pace = within(self.goal.saturating_sub(used)).clamp(least, FASTEST_PACE);
        (pace.max(within(space.max_bytes.saturating_sub(used) / 2).min(DESPERATE_PACE)) * 1024.0)
            as usize
            + 1
    }

    /// Gives eden one `part` of the pause goal, and leaves a late cycle room above `occupancy`.
    pub fn limit_eden(&mut self, space: &Space, occupancy: usize, part: usize) {
        let room = space.max_bytes.saturating_sub(occupancy);
        self.heap.most_eden =
            (self.heap.predictor.most_eden() / part).min(room / EDEN_PART_OF_ROOM);
        self.heap.divide(space);
    }

    /// Ends each collection. `used` is the occupancy, as the goal measures it.
    pub fn resume(
        &mut self,
        pause: &Pause,
        request: Request,
        outcome: Outcome,
        used: usize,
    ) -> Outcome {
        let (space, (since, old_before)) = (pause.space(), self.last_pause);
        if request.depth == Depth::Young {
            let growth = space.old_bytes().saturating_sub(old_before) as f64
                / since.elapsed().as_secs_f64().max(1e-4);
            self.growth_speed = (self.growth_speed * 3.0 + growth) / 4.0;
        }
        self.last_pause = (Instant::now(), space.old_bytes());
        // While a cycle is late, objects that are born old get one eden's worth between pauses.
        space.old_limit.store(space.old_bytes() + self.heap.sizes.eden, Relaxed);
        let per_kib = if self.cycle().phase() == Phase::Idle { 0 } else { self.pace(space, used) };
        // SAFETY: the heap drops its collector, which stops the threads, before its space.
        unsafe { self.background.wake(pause, per_kib) };
        self.heap.resume(pause, request);
        Outcome { ended_phases: self.cycle().take_ended_phases(), ..outcome }
    }
}

impl Drop for Concurrent {
    fn drop(&mut self) {
        self.background.stop();
    }
}
