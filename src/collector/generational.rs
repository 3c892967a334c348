//! The Serial and Parallel collectors: scavenge the young; when old space fills, mark the whole
//! heap and sweep it lazily; compact when its holes are going to waste.

use super::adaptive::Adaptive;
use super::sizes::Bounds;
use super::{Cause, Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::{Given, M};
use crate::registry::Scope;
use crate::space::{REGION_SIZE, Space};
use crate::trace::{self, Pins, Retained, ScavengePlan, Workers};

/// When compaction is for fragmentation, a region that is fuller than this stays as it is.
const DENSE: usize = REGION_SIZE / 8 * 7;

pub struct Generational {
    bounds: Bounds,
    /// Absent under `-XX:-UseAdaptiveSizePolicy`.
    adaptive: Option<Adaptive>,
    sizes: Sizes,
    /// A decaying average of the bytes that a young collection promotes.
    average_promoted: usize,
    retained: Retained,
    workers: Workers,
}

impl Generational {
    pub fn new(given: &Given, space: &Space, workers: Option<usize>) -> Self {
        let bounds = Bounds::new(given, space.max_bytes);
        let mut this = Self {
            adaptive: given.adaptive.unwrap_or(true).then(|| Adaptive::new(given)),
            sizes: Sizes {
                capacity: bounds.min_capacity,
                tenuring_threshold: bounds.max_threshold,
                ..Sizes::default()
            },
            bounds,
            average_promoted: 0,
            retained: Retained::default(),
            workers: Workers::new(workers),
        };
        this.divide(space);
        this
    }

    fn young_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let (space, sizes) = (pause.space(), self.sizes);
        let (allocated, footprint) = (space.eden.used(), space.supply().pool.used_bytes());
        let copy_room = match self.adaptive {
            Some(_) => sizes.capacity.saturating_sub(footprint).max(sizes.eden / 4),
            None => sizes.old.saturating_sub(space.old_bytes()),
        };
        let plan = ScavengePlan {
            tenuring_threshold: sizes.tenuring_threshold,
            survivor_capacity: sizes.survivor,
            in_place: sizes.in_place,
            footprint_limit: footprint + sizes.survivor + copy_room,
        };
        let scavenged = trace::scavenge(pause, &self.workers, &mut self.retained, &plan);

        let promoted = scavenged.promoted.iter().sum();
        self.average_promoted = (self.average_promoted + promoted) / 2;
        self.sizes.survivor_used = scavenged.stayed_young.iter().sum();
        let promotion_failed = match &mut self.adaptive {
            Some(adaptive) => {
                adaptive.learn_young(pause, allocated, &scavenged, &sizes);
                scavenged.ran_out && plan.footprint_limit >= space.max_bytes
            }
            None => scavenged.ran_out || promoted != 0 && space.old_bytes() > sizes.old,
        };
        self.divide(space);
        self.sizes.tenuring_threshold =
            self.bounds.tenuring_threshold(&scavenged.stayed_young, self.sizes.survivor);
        self.lower_threshold();
        let old_is_full = self
            .adaptive
            .as_ref()
            .is_some_and(|adaptive| adaptive.prefers_full(space, &self.sizes, request.bytes));
        let sequel = match request.cause {
            _ if promotion_failed => Some(Cause::PromotionFailure),
            Cause::AllocationFailure if old_is_full => Some(Cause::Ergonomics),
            _ => None,
        };
        Outcome { promoted, promotion_failed, sequel, ..Outcome::default() }
    }

    fn full_collection(&mut self, pause: &Pause, request: Request) -> Outcome {
        let space = pause.space();
        let (allocated, young) = (space.eden.used(), space.eden.used() + self.sizes.survivor_used);
        // Holes that a whole cycle has failed to fill, though it took empty regions.
        let stranded = space.supply().stranded_bytes(space.old_bytes() + young);

        let pins = Pins::find(pause, Scope::All);
        self.retained = Retained::default();
        let marked = trace::mark(pause, &self.workers, &pins, request.soft_cutoff);
        let (live, footprint) = trace::sweep_regions(pause, &self.workers);

        self.average_promoted =
            self.average_promoted.min((self.average_promoted + marked.young_bytes) / 2);
        self.sizes.survivor_used = 0;
        let wanted = match &mut self.adaptive {
            Some(adaptive) => {
                adaptive.learn_full(pause, allocated, &marked, live, &self.sizes, &self.bounds)
            }
            None => self.bounds.fixed_capacity(live, self.average_promoted, self.sizes.capacity),
        };
        self.sizes.capacity = self.bounds.next_capacity(self.sizes.capacity, wanted, live, request);

        let holes = footprint - live;
        let fragmented = holes > M
            && (stranded.min(holes) > footprint / 4 || footprint > self.sizes.capacity / 4 * 5);
        let compacted = self.bounds.moves && (request.depth == Depth::Compacting || fragmented);
        if compacted {
            let most_live = if request.depth == Depth::Compacting { REGION_SIZE } else { DENSE };
            trace::compact(pause, &self.workers, &pins, most_live);
        }
        trace::settle_all(pause);
        self.divide(space);
        self.sizes.tenuring_threshold = self.bounds.max_threshold;
        self.lower_threshold();
        Outcome { compacted, soft_stamps: marked.soft_stamps, ..Outcome::default() }
    }

    /// Shares the capacity out between the generations.
    fn divide(&mut self, space: &Space) {
        match &self.adaptive {
            Some(adaptive) => adaptive.divide(space, &self.bounds, &mut self.sizes),
            None => self.bounds.divide_by_ratios(&mut self.sizes),
        }
        self.sizes.apply(space);
    }

    fn lower_threshold(&mut self) {
        if let Some(adaptive) = &self.adaptive {
            self.sizes.tenuring_threshold =
                self.sizes.tenuring_threshold.min(adaptive.useful_ages(&self.sizes));
        }
    }
}

impl Collector for Generational {
    fn choose(&self, space: &Space, request: Request) -> Option<Request> {
        // The promotion guarantee, and for an adaptive heap the wider question of what pays.
        let old_is_full = self.average_promoted > self.sizes.old.saturating_sub(space.old_bytes());
        let go_full = match &self.adaptive {
            Some(adaptive) if request.cause == Cause::AllocationFailure => {
                // Sparse survivors are copied first, or they would turn eden's regions into holes.
                self.sizes.in_place && adaptive.prefers_full(space, &self.sizes, request.bytes)
            }
            Some(_) => space.old_bytes() > self.sizes.capacity,
            None => old_is_full,
        };
        Some(match request.depth {
            Depth::Young if go_full => {
                Request { depth: Depth::Full, cause: Cause::Ergonomics, ..request }
            }
            _ => request,
        })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        let outcome = match request.depth {
            Depth::Young => self.young_collection(pause, request),
            _ => self.full_collection(pause, request),
        };
        self.bounds.trim(pause.space(), &self.sizes, request);
        if let Some(adaptive) = &mut self.adaptive {
            adaptive.pacer.resume();
        }
        outcome
    }

    fn sizes(&self) -> Sizes {
        self.sizes
    }

    fn worker_threads(&self) -> usize {
        self.workers.started()
    }
}
