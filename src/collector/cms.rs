//! The CMS collector: scavenge the young, and collect the old in a cycle beside the host.
//!
//! 1. A cycle starts when what it is expected to see promoted would fill old space.
//! 2. Its two pauses each follow a young collection, and leave nothing young.
//! 3. Marking is paced to end as old space fills. If it is late the heap grows past its capacity,
//!    so only `-Xmx` can force the full collection.

use super::adaptive::BASE_EDEN;
use super::generations::{Compaction, Generations};
use super::{Cause, Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::Given;
use crate::os;
use crate::space::Space;
use crate::trace::{Background, Phase, ScavengePlan};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const DEFAULT_PAUSE_MILLIS: usize = 3;
const DEFAULT_TENURING_THRESHOLD: usize = 6;
/// The percentage of old space at which a cycle starts when nothing says sooner.
const DEFAULT_OCCUPANCY: usize = 92;
/// The bytes that marking is taken to do in a second, until it has been timed.
const FIRST_MARKING_SPEED: f64 = 500e6;
/// How much longer than predicted a cycle may take and still be in time.
const SAFETY: f64 = 1.5;
/// The most bytes that a late cycle has marked for each byte allocated.
const FASTEST_PACE: f64 = 16.0;
/// How many young collections that the host asked for may go by before each is followed by a remark.
const MOST_WAITS: usize = 32;
/// The allocating threads that may help at once.
const ASSISTANTS: usize = 4;

pub struct Cms {
    heap: Generations,
    background: Arc<Background>,
    given: Given,
    /// The cycle's pause that is to follow the young collection just chosen.
    next: Option<Depth>,
    /// How long the next remark may mark for. It doubles each time that one gives up.
    remark_budget: Duration,
    /// Whether memory outside the heap is waiting for it, so that it must finish.
    is_urgent: bool,
    waits: usize,
    /// The bytes of old space by which marking should be over.
    goal: usize,
    promoted_in_cycle: usize,
    fulls_since_compaction: usize,
    /// Bytes a second: old space's recent growth, and the last cycle's marking.
    growth_speed: f64,
    marking_speed: f64,
    /// The share of eden that recent young collections promoted.
    promotion_share: f64,
    last_pause: (Instant, usize),
}

impl Cms {
    pub fn new(given: &Given, space: &Space) -> Self {
        let mut given = given.clone();
        given.max_pause_millis.get_or_insert(DEFAULT_PAUSE_MILLIS);
        given.max_tenuring_threshold.get_or_insert(DEFAULT_TENURING_THRESHOLD);
        let heap = Generations::new(&given, space, given.parallel_threads);
        let threads = given.concurrent_threads.unwrap_or_else(|| os::cpu_count().div_ceil(4));
        Self {
            background: Background::new(threads, heap.workers.count().max(threads + ASSISTANTS)),
            heap,
            given,
            next: None,
            remark_budget: Duration::ZERO,
            is_urgent: false,
            waits: 0,
            goal: 0,
            promoted_in_cycle: 0,
            fulls_since_compaction: 0,
            growth_speed: 0.0,
            marking_speed: FIRST_MARKING_SPEED,
            promotion_share: 0.0,
            last_pause: (Instant::now(), 0),
        }
    }

    /// An adaptive eden gives way as old space fills.
    fn old_capacity(&self) -> usize {
        let Sizes { old, eden, flexible, .. } = self.heap.sizes;
        old + if flexible { eden.saturating_sub(BASE_EDEN) } else { 0 }
    }

    fn is_time_to_start(&self, space: &Space) -> bool {
        let (used, capacity) =
            (space.old_bytes() + self.heap.average_promoted, self.old_capacity());
        let promoted_meanwhile = self.growth_speed * used as f64 / self.marking_speed * SAFETY;
        used * 100 >= capacity * self.given.cms_occupancy.unwrap_or(DEFAULT_OCCUPANCY)
            || self.given.cms_occupancy_only != Some(true)
                && used + promoted_meanwhile as usize + 2 * self.heap.average_promoted >= capacity
    }

    /// The bytes to mark for each KiB of eden, so as to finish as old space reaches the goal.
    fn pace(&self, space: &Space) -> usize {
        let used = space.old_bytes();
        let allocation = self.goal.saturating_sub(used) as f64 / self.promotion_share.max(0.01);
        let work =
            used.saturating_sub(self.background.cycle.progress()) + self.heap.average_promoted;
        // Marking must always gain on promotion, which adds to its work.
        ((work as f64 / allocation.max(1.0)).clamp(2.0 * self.promotion_share, FASTEST_PACE)
            * 1024.0) as usize
            + 1
    }

    fn scavenge(&mut self, pause: &Pause, plan: ScavengePlan, parallel: Option<bool>) -> Outcome {
        let (space, cycle) = (pause.space(), &self.background.cycle);
        let allocated = space.eden.used();
        self.heap.workers.set_parallel(parallel.unwrap_or(true));
        let plan = ScavengePlan {
            marking: cycle.phase().is_marking(),
            footprint_limit: usize::MAX,
            ..plan
        };
        let scavenged = self.heap.scavenge(pause, &plan);
        cycle.add_greys(pause, scavenged.changed);
        let promoted = scavenged.promoted.iter().sum();
        self.promoted_in_cycle += promoted;
        if allocated != 0 {
            self.promotion_share =
                (self.promotion_share + (promoted as f64 / allocated as f64).min(1.0)) / 2.0;
        }
        Outcome { promoted, promotion_failed: scavenged.ran_out, ..Outcome::default() }
    }

    fn young_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (mut plan, next) = (self.heap.plan(pause.space()), self.next.take());
        if next == Some(Depth::Remark) {
            plan.tenuring_threshold = 0;
        }
        let outcome = self.scavenge(pause, plan, self.given.use_par_new);
        let failure = outcome.promotion_failed.then_some((Depth::Full, Cause::PromotionFailure));
        Outcome { sequel: failure.or(next.map(|depth| (depth, request.cause))), ..outcome }
    }

    /// Empties the young generation, if a young collection has not just done so.
    fn promote_in_place(&mut self, pause: &Pause, parallel: Option<bool>) -> Outcome {
        let (space, sizes) = (pause.space(), self.heap.sizes);
        self.heap.workers.set_parallel(parallel.unwrap_or(true));
        if space.supply().has_no_young() && space.remembered.lock().unwrap().is_empty() {
            sizes.apply(space);
            return Outcome::default();
        }
        let plan = ScavengePlan { tenuring_threshold: 0, in_place: true, ..self.heap.plan(space) };
        self.scavenge(pause, plan, parallel)
    }

    fn initial_mark(&mut self, pause: &Pause, request: Request) -> Outcome {
        self.background.cycle.abandon(pause); // The last one may still be resetting.
        let outcome = self.promote_in_place(pause, self.given.cms_parallel_initial_mark);
        self.background.cycle.start(pause, request.soft_cutoff);
        self.background.take_work_time();
        (self.promoted_in_cycle, self.waits) = (0, 0);
        // A cycle that starts late gets a little grace, but none past the limit.
        let (space, used) = (pause.space(), pause.space().old_bytes());
        let grace =
            (used / 8).min(space.max_bytes.saturating_sub(used + 2 * self.heap.sizes.eden) / 2);
        self.goal = self.old_capacity().max(used + grace);
        self.remark_budget =
            Duration::from_millis(self.given.max_pause_millis.unwrap_or_default() as u64);
        outcome
    }

    fn remark(&mut self, pause: &Pause, request: Request) -> Outcome {
        let outcome = self.promote_in_place(pause, self.given.cms_parallel_remark);
        let deadline = (!self.is_urgent).then(|| Instant::now() + self.remark_budget);
        let Some(marked) = self.background.cycle.remark(pause, &self.heap.workers, deadline) else {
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
        let bytes = request.bytes + 2 * floating + self.heap.sizes.eden;
        self.heap.resize(pause, &marked, marked.bytes - floating, Request { bytes, ..request });
        self.heap.divide(pause.space());
        Outcome { ended_marking: true, soft_stamps: marked.soft_stamps, ..outcome }
    }

    fn full_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let mode_failed = match request.cause {
            Cause::AllocationFailure => request.depth == Depth::Full,
            Cause::PromotionFailure => self.background.cycle.phase().is_marking(),
            _ => false,
        };
        self.background.cycle.abandon(pause);
        self.heap.workers.set_parallel(true);
        let is_due = self.given.cms_compact_at_full.unwrap_or(true)
            && self.fulls_since_compaction >= self.given.cms_fulls_before_compaction.unwrap_or(0);
        let last_resort = request.depth == Depth::Compacting && request.cause != Cause::Explicit;
        let outcome = self.heap.collect_fully(
            pause,
            request,
            if is_due || last_resort { Compaction::Always } else { Compaction::Never },
        );
        self.fulls_since_compaction =
            if outcome.compacted { 0 } else { self.fulls_since_compaction + 1 };
        Outcome { concurrent_mode_failed: mode_failed, ended_marking: true, ..outcome }
    }
}

impl Collector for Cms {
    fn choose(&mut self, space: &Space, request: Request) -> Option<Request> {
        let (cycle, phase) = (&self.background.cycle, self.background.cycle.phase());
        self.is_urgent = request.depth == Depth::Full
            && matches!(request.cause, Cause::ExternalMemory | Cause::Metadata);
        let asked = request.depth == Depth::Step || self.is_urgent;
        self.waits += usize::from(request.cause == Cause::Explicit);
        // A young collection that the host asks for is only that, unless nothing else collects.
        let (starts, finishes) = match request.cause {
            Cause::Explicit => (
                space.old_bytes() * 100 >= self.old_capacity() * DEFAULT_OCCUPANCY,
                self.waits > MOST_WAITS,
            ),
            cause => {
                (cause == Cause::Stress || self.is_time_to_start(space), cycle.awaits_remark())
            }
        };
        self.next = match request.depth {
            Depth::Full | Depth::Compacting if !asked => return Some(request),
            _ if phase.is_marking() => (asked || finishes).then_some(Depth::Remark),
            _ => (asked || phase == Phase::Idle && starts).then_some(Depth::InitialMark),
        };
        let skips_young = match self.next {
            Some(Depth::Remark) => self.given.cms_scavenge_before_remark == Some(false),
            _ => asked,
        };
        Some(Request {
            depth: self.next.take_if(|_| skips_young).unwrap_or(Depth::Young),
            ..request
        })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (space, (since, old_before)) = (pause.space(), self.last_pause);
        self.background.cycle.finish_sweeping(pause);
        let outcome = match request.depth {
            Depth::Young => self.young_collection(pause, request),
            Depth::InitialMark => self.initial_mark(pause, request),
            Depth::Remark => self.remark(pause, request),
            _ => self.full_collection(pause, request),
        };
        if request.depth == Depth::Young {
            let growth = space.old_bytes().saturating_sub(old_before) as f64
                / since.elapsed().as_secs_f64().max(1e-4);
            self.growth_speed = (self.growth_speed * 3.0 + growth) / 4.0;
        }
        self.last_pause = (Instant::now(), space.old_bytes());
        // While a cycle is late, objects that are born old get one eden's worth between pauses.
        space.old_limit.store(space.old_bytes() + self.heap.sizes.eden, Relaxed);
        let per_kib =
            if self.background.cycle.phase() == Phase::Idle { 0 } else { self.pace(space) };
        // SAFETY: the heap drops its collector, which stops the threads, before its space.
        unsafe { self.background.wake(pause, per_kib) };
        self.heap.resume(pause, request);
        Outcome { ended_phases: self.background.cycle.take_ended_phases(), ..outcome }
    }

    fn sizes(&self) -> Sizes {
        self.heap.sizes
    }

    fn worker_threads(&self) -> usize {
        self.heap.workers.started() + self.background.started()
    }

    fn background(&self) -> Option<Arc<Background>> {
        Some(self.background.clone())
    }
}

impl Drop for Cms {
    fn drop(&mut self) {
        self.background.stop();
    }
}
