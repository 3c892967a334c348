//! The Serial and Parallel collectors: scavenge the young; when old space fills, mark the whole
//! heap and sweep it lazily; compact when its holes are going to waste.

use super::generations::{Compaction, Generations, Mark};
use super::{Cause, Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::space::Space;
use crate::trace::Workers;

pub struct Generational(pub(super) Generations);

/// Whether a full collection could make room, by freeing old objects or by raising the capacity.
fn can_gain(heap: &Generations, space: &Space) -> bool {
    heap.sizes.capacity < space.max_bytes || heap.is_worth(Mark::Full, space)
}

impl Generational {
    fn young_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (heap, space) = (&mut self.0, pause.space());
        let (plan, old_capacity) = (heap.plan(space), heap.sizes.old);
        let scavenged = heap.scavenge(pause, &plan);
        let promoted = scavenged.promoted.iter().sum();
        let (promotion_failed, old_is_full) = match &heap.adaptive {
            // Short of the heap's limit, running out only means that copying stopped paying.
            Some(adaptive) => (
                scavenged.ran_out && plan.footprint_limit >= space.max_bytes,
                adaptive.detour.is_due()
                    || adaptive.prefers_full(space, &heap.sizes, request.bytes)
                        && can_gain(heap, space),
            ),
            None => (scavenged.ran_out || promoted != 0 && space.old_bytes() > old_capacity, false),
        };
        let sequel = match request.cause {
            _ if promotion_failed && (heap.adaptive.is_none() || can_gain(heap, space)) => {
                Some((Depth::Full, Cause::PromotionFailure))
            }
            Cause::AllocationFailure if old_is_full || heap.is_stale() => {
                Some((Depth::Full, Cause::Ergonomics))
            }
            _ => None,
        };
        Outcome { promoted, promotion_failed, sequel, ..Outcome::default() }
    }
}

impl Collector for Generational {
    fn choose(&mut self, space: &Space, request: Request) -> Option<Request> {
        let sizes = &self.0.sizes;
        let go_full = match &self.0.adaptive {
            _ if !self.0.is_watching => true,
            // Sparse survivors are copied first, or they would turn eden's regions into holes.
            Some(adaptive) if request.cause == Cause::AllocationFailure => {
                sizes.in_place
                    && adaptive.prefers_full(space, sizes, request.bytes)
                    && can_gain(&self.0, space)
            }
            Some(_) => space.old_bytes() > sizes.capacity,
            // The promotion guarantee.
            None => self.0.average_promoted > sizes.old.saturating_sub(space.old_bytes()),
        };
        Some(match request.depth {
            Depth::Young if !self.0.is_watching && request.cause != Cause::AllocationFailure => {
                Request { depth: Depth::Full, ..request }
            }
            Depth::Young if go_full => {
                Request { depth: Depth::Full, cause: Cause::Ergonomics, ..request }
            }
            _ => request,
        })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        let outcome = match request.depth {
            Depth::Young => self.young_collection(pause, request),
            Depth::Compacting => self.0.collect_fully(pause, request, Compaction::Always),
            _ => self.0.collect_fully(pause, request, Compaction::IfFragmented),
        };
        self.0.resume(pause, request);
        outcome
    }

    fn sizes(&self) -> Sizes {
        self.0.sizes
    }

    fn workers(&self) -> Option<&Workers> {
        Some(&self.0.workers)
    }
}
