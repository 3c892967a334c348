//! Two generations: their budgets, and the young and full collections that collectors share.

use super::adaptive::Adaptive;
use super::predictor::Predictor;
use super::sizes::Bounds;
use super::staleness::Staleness;
use super::{Cause, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::options::{Given, M};
use crate::registry::Scope;
use crate::space::{REGION_SIZE, Space};
use crate::trace::{self, Marked, Marking, Pins, Retained, ScavengePlan, Scavenged, Workers};

/// When compaction is for fragmentation, a region that is fuller than this stays as it is.
const DENSE: usize = REGION_SIZE / 8 * 7;
/// From this size on, an explicit collection compacts only to regain one part in `WORTH_REGAINING`.
const COSTLY_TO_COMPACT: usize = 32 * M;
const WORTH_REGAINING: usize = 64;

/// A heap that is within this much of `-Xms` is left alone.
const WORTH_RETURNING: usize = 8 * M;

pub(super) enum Compaction {
    Never,
    IfFragmented,
    Always,
}

/// A way to mark old space, by the part of the room that must have gone before it is worth it.
pub(super) enum Mark {
    Full = 2,
    /// A full collection by a collector that keeps room in hand for its cycles.
    InsteadOfCycle = 4,
    /// It needs most of the room to run in.
    Cycle = 64,
}

pub(super) struct Generations {
    bounds: Bounds,
    /// Absent under `-XX:-UseAdaptiveSizePolicy`.
    pub adaptive: Option<Adaptive>,
    pub sizes: Sizes,
    pub predictor: Predictor,
    /// The most that an adaptive eden may be.
    pub most_eden: usize,
    /// A decaying average of the bytes that a young collection promotes.
    pub average_promoted: usize,
    staleness: Staleness,
    /// The fewest old bytes since the last mark.
    least_old: usize,
    /// Whether the barrier is on. If not, the next collection must be a full one.
    pub is_watching: bool,
    retained: Retained,
    pub workers: Workers,
}

impl Generations {
    pub fn new(given: &Given, space: &Space, workers: Option<usize>, is_concurrent: bool) -> Self {
        let bounds = Bounds::new(given, space.max_bytes);
        let mut this = Self {
            adaptive: given.adaptive.unwrap_or(true).then(|| Adaptive::new(given, is_concurrent)),
            sizes: Sizes {
                capacity: bounds.min_capacity,
                tenuring_threshold: bounds.max_threshold,
                ..Sizes::default()
            },
            bounds,
            predictor: Predictor::new(given.max_pause_millis),
            most_eden: usize::MAX,
            average_promoted: 0,
            staleness: Staleness::new(),
            least_old: 0,
            is_watching: true,
            retained: Retained::default(),
            workers: Workers::new(workers),
        };
        this.divide(space);
        this
    }

    /// Whether to mark old space though it is not full, in case memory can go back to the system.
    pub fn is_stale(&self) -> bool {
        self.adaptive.is_some()
            && self.sizes.capacity > self.bounds.min_capacity + WORTH_RETURNING
            && self.staleness.is_due()
    }

    /// Whether old space has taken enough of the room that the last mark left. If not, however
    /// full it is, another would only take the host's time.
    pub fn is_worth(&self, mark: Mark, space: &Space) -> bool {
        let room = self.sizes.capacity.saturating_sub(self.least_old);
        space.old_bytes() + self.average_promoted > self.least_old + room / mark as usize
    }

    /// The young collection that the sizes call for.
    pub fn plan(&self, space: &Space) -> ScavengePlan {
        let (sizes, footprint) = (self.sizes, space.supply().pool.used_bytes());
        let copy_room = match self.adaptive {
            Some(_) => sizes.capacity.saturating_sub(footprint).max(sizes.eden / 4),
            None => sizes.old.saturating_sub(space.old_bytes()),
        };
        ScavengePlan {
            tenuring_threshold: sizes.tenuring_threshold,
            survivor_capacity: sizes.survivor,
            in_place: sizes.in_place,
            footprint_limit: footprint + sizes.survivor + copy_room,
            marking: Marking::No,
            old: Vec::new(),
        }
    }

    pub fn scavenge(&mut self, pause: &Pause, plan: &ScavengePlan) -> Scavenged {
        let (space, sizes) = (pause.space(), self.sizes);
        let allocated = space.eden.used();
        let scavenged = trace::scavenge(pause, &self.workers, &mut self.retained, plan);
        self.average_promoted =
            (self.average_promoted + scavenged.promoted.iter().sum::<usize>()) / 2;
        self.staleness.count(allocated);
        self.predictor.learn(&scavenged, allocated, sizes.eden, &plan.old);
        self.most_eden = self.predictor.most_eden();
        self.sizes.survivor_used = scavenged.stayed_young.iter().sum();
        self.adaptive
            .iter_mut()
            .for_each(|adaptive| adaptive.learn_young(pause, allocated, &scavenged, &sizes));
        self.divide(space);
        self.set_threshold(
            self.bounds.tenuring_threshold(&scavenged.stayed_young, self.sizes.survivor),
        );
        scavenged
    }

    pub fn collect_fully(
        &mut self,
        pause: &Pause,
        request: Request,
        compaction: Compaction,
    ) -> Outcome {
        let space = pause.space();
        self.is_watching = request.cause != Cause::Ergonomics
            || !self.adaptive.as_ref().is_some_and(Adaptive::does_without_young);
        // Holes that a whole cycle has failed to fill, though it took empty regions.
        let object_bytes = space.old_bytes() + space.eden.used() + self.sizes.survivor_used;
        let stranded = space.supply().stranded_bytes(object_bytes);

        let pins = Pins::find(pause, Scope::All);
        self.retained = Retained::default();
        let marked =
            trace::mark(pause, &self.workers, &pins, request.soft_cutoff, self.is_watching);
        let (live, footprint) = trace::sweep_regions(pause, &self.workers);
        self.average_promoted =
            self.average_promoted.min((self.average_promoted + marked.young_bytes) / 2);
        self.resize(pause, &marked, live, request);

        let holes = footprint - live;
        let fragmented = holes > M
            && (stranded.min(holes) > footprint / 4 || footprint > self.sizes.capacity / 4 * 5);
        let is_compact = footprint >= COSTLY_TO_COMPACT && holes < footprint / WORTH_REGAINING;
        let most_live = match compaction {
            Compaction::Always if is_compact && request.cause == Cause::Explicit => None,
            Compaction::Always if self.bounds.moves => Some(REGION_SIZE),
            Compaction::IfFragmented if self.bounds.moves && fragmented => Some(DENSE),
            _ => None,
        };
        let compacted = most_live
            .is_some_and(|most_live| trace::compact(pause, &self.workers, &pins, most_live));
        trace::settle_all(pause);
        self.divide(space);
        if !self.is_watching
            && !self
                .adaptive
                .as_ref()
                .is_some_and(|adaptive| adaptive.expects_no_young(&self.sizes))
        {
            trace::watch_all(pause);
            self.is_watching = true;
        }
        self.set_threshold(self.bounds.max_threshold);
        Outcome {
            compacted,
            ended_marking: true,
            soft_stamps: marked.soft_stamps,
            ..Outcome::default()
        }
    }

    /// Sets the capacity after a mark that has left nothing young. `divide` must follow.
    pub fn resize(&mut self, pause: &Pause, marked: &Marked, live: usize, request: Request) {
        let wanted = match &mut self.adaptive {
            Some(adaptive) => adaptive.learn_full(
                pause,
                pause.space().eden.used(),
                marked,
                live,
                &self.sizes,
                &self.bounds,
            ),
            None => self.bounds.fixed_capacity(live, self.average_promoted, self.sizes.capacity),
        };
        self.sizes.survivor_used = 0;
        let capacity =
            self.bounds.next_capacity(self.sizes.capacity, wanted, live, request, self.is_stale());
        self.staleness.reset(live, capacity < self.sizes.capacity, request);
        (self.sizes.capacity, self.least_old) = (capacity, usize::MAX);
    }

    /// Shares the capacity out between the generations.
    pub fn divide(&mut self, space: &Space) {
        match &self.adaptive {
            Some(adaptive) => adaptive.divide(space, &self.bounds, self.most_eden, &mut self.sizes),
            None => self.bounds.divide_by_ratios(&mut self.sizes),
        }
        self.sizes.apply(space);
    }

    fn set_threshold(&mut self, most: usize) {
        let useful =
            self.adaptive.as_ref().map_or(most, |adaptive| adaptive.useful_ages(&self.sizes));
        self.sizes.tenuring_threshold = most.min(useful);
    }

    /// Ends each collection.
    pub fn resume(&mut self, pause: &Pause, request: Request) {
        pause.phase(c"Resize");
        self.least_old = self.least_old.min(pause.space().old_bytes());
        self.workers.follow_growth(pause.space());
        self.bounds.trim(pause.space(), &self.sizes, request);
        self.adaptive.iter_mut().for_each(|adaptive| adaptive.pacer.resume());
    }
}
