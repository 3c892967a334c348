//! The CMS collector: scavenge the young, and mark and sweep the old in a cycle beside the host.
//! The cycle's two pauses each follow a young collection, and leave nothing young.

use super::concurrent::{Concurrent, Due, LATEST_START, StartRule};
use super::generations::{Compaction, Mark};
use super::{Cause, Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::Given;
use crate::space::Space;
use crate::trace::{Background, Marking, Workers};
use std::sync::Arc;

const DEFAULT_PAUSE_MILLIS: usize = 3;
const DEFAULT_TENURING_THRESHOLD: usize = 6;

pub struct Cms {
    base: Concurrent,
    given: Given,
    /// The cycle's pause that is to follow the young collection just chosen.
    next: Option<Depth>,
    fulls_since_compaction: usize,
}

impl Cms {
    pub fn new(given: &Given, space: &Space) -> Self {
        let mut given = given.clone();
        given.max_pause_millis.get_or_insert(DEFAULT_PAUSE_MILLIS);
        given.max_tenuring_threshold.get_or_insert(DEFAULT_TENURING_THRESHOLD);
        Self { base: Concurrent::new(&given, space), given, next: None, fulls_since_compaction: 0 }
    }

    fn is_time_to_start(&self, space: &Space) -> bool {
        let capacity = self.base.old_capacity();
        let rule = StartRule {
            given_percent: self.given.cms_occupancy,
            default_percent: LATEST_START,
            capacity,
            ceiling: (self.given.cms_occupancy_only != Some(true)).then_some(capacity),
        };
        self.base.is_time_to_start(space, space.old_bytes(), rule)
    }

    fn young_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (mut plan, next) = (self.base.heap.plan(pause.space()), self.next.take());
        if next == Some(Depth::Remark) {
            plan.tenuring_threshold = 0;
        }
        let outcome = self.base.scavenge(pause, plan, self.given.use_par_new.unwrap_or(true));
        let can_gain = self.base.heap.is_worth(Mark::InsteadOfCycle, pause.space());
        let failure = (outcome.promotion_failed && can_gain)
            .then_some((Depth::Full, Cause::PromotionFailure));
        Outcome { sequel: failure.or(next.map(|depth| (depth, request.cause))), ..outcome }
    }

    fn initial_mark(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (base, space) = (&mut self.base, pause.space());
        base.cycle().abandon(pause); // The last one may still be resetting.
        let outcome =
            base.promote_in_place(pause, self.given.cms_parallel_initial_mark.unwrap_or(true));
        base.start(pause, request, Marking::Updates);
        base.set_goal(space, space.old_bytes(), base.old_capacity());
        outcome
    }

    fn full_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let is_due = self.given.cms_compact_at_full.unwrap_or(true)
            && self.fulls_since_compaction >= self.given.cms_fulls_before_compaction.unwrap_or(0);
        let last_resort = request.depth == Depth::Compacting && request.cause != Cause::Explicit;
        let outcome = self.base.collect_fully(
            pause,
            request,
            if is_due || last_resort { Compaction::Always } else { Compaction::Never },
        );
        self.fulls_since_compaction =
            if outcome.compacted { 0 } else { self.fulls_since_compaction + 1 };
        outcome
    }
}

impl Collector for Cms {
    fn choose(&mut self, space: &Space, request: Request) -> Option<Request> {
        let skips_young;
        (self.next, skips_young) = match self.base.due(space, request, self.is_time_to_start(space))
        {
            Due::Abandonment => return Some(request),
            Due::Start => (Some(Depth::InitialMark), self.base.is_asked),
            Due::Remark => {
                (Some(Depth::Remark), self.given.cms_scavenge_before_remark == Some(false))
            }
            Due::Nothing | Due::Evacuation => (None, false),
        };
        Some(Request {
            depth: self.next.take_if(|_| skips_young).unwrap_or(Depth::Young),
            ..request
        })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        self.base.cycle().finish_sweeping(pause);
        let outcome = match request.depth {
            Depth::Young => self.young_collection(pause, request),
            Depth::InitialMark => self.initial_mark(pause, request),
            Depth::Remark => {
                self.base.remark(pause, request, self.given.cms_parallel_remark.unwrap_or(true))
            }
            _ => self.full_collection(pause, request),
        };
        let occupancy = pause.space().old_bytes();
        self.base.limit_eden(pause.space(), occupancy, 1);
        self.base.resume(pause, request, outcome, occupancy)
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
