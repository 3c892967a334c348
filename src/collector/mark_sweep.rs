//! The MarkSweep collector: one generation that never moves, and so needs no barriers.

use super::pacer::Pacer;
use super::sizes::{Bounds, whole_regions};
use super::{Collector, Depth, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::Given;
use crate::registry::Scope;
use crate::space::Space;
use crate::trace::{self, Pins, Workers};

pub struct MarkSweep {
    bounds: Bounds,
    /// Absent under `-XX:-UseAdaptiveSizePolicy`.
    pacer: Option<Pacer>,
    sizes: Sizes,
    workers: Workers,
}

impl MarkSweep {
    pub fn new(given: &Given, space: &Space) -> Self {
        let mut this = Self {
            bounds: Bounds::new(given, space.max_bytes),
            pacer: given.adaptive.unwrap_or(true).then(|| Pacer::new(given)),
            sizes: Sizes::default(),
            workers: Workers::new(given.parallel_threads),
        };
        this.open(space, this.bounds.min_capacity);
        this
    }

    /// Eden is all the free capacity.
    fn open(&mut self, space: &Space, capacity: usize) {
        let (old, eden) =
            (space.old_bytes(), whole_regions(capacity.saturating_sub(space.old_bytes())));
        self.sizes =
            Sizes { capacity, eden, old, flexible: true, in_place: true, ..Sizes::default() };
        self.sizes.apply(space);
    }
}

impl Collector for MarkSweep {
    fn choose(&mut self, _: &Space, request: Request) -> Option<Request> {
        Some(Request {
            depth: if request.depth == Depth::Young { Depth::Full } else { request.depth },
            ..request
        })
    }

    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome {
        let marked = trace::mark(
            pause,
            &self.workers,
            &Pins::find(pause, Scope::All),
            request.soft_cutoff,
            false,
        );
        let (live, _) = trace::sweep_regions(pause, &self.workers);
        trace::settle_all(pause);
        pause.phase(c"Resize");
        let wanted = match &mut self.pacer {
            Some(pacer) => {
                pacer.count(pause);
                pacer.end_cycle(pause, &marked, live, self.sizes.capacity, &self.bounds)
            }
            None => self.bounds.nearest_permitted(live, self.sizes.capacity),
        };
        self.open(
            pause.space(),
            self.bounds.next_capacity(self.sizes.capacity, wanted, live, request, false),
        );
        self.workers.follow_growth(pause.space());
        self.bounds.trim(pause.space(), &self.sizes, request);
        self.pacer.iter_mut().for_each(Pacer::resume);
        Outcome { ended_marking: true, soft_stamps: marked.soft_stamps, ..Outcome::default() }
    }

    fn sizes(&self) -> Sizes {
        self.sizes
    }

    fn workers(&self) -> Option<&Workers> {
        Some(&self.workers)
    }
}
