//! Policy: when to collect, what, and how big the heap should be.

mod adaptive;
mod cms;
mod concurrent;
mod detour;
mod epsilon;
mod g1;
mod generational;
mod generations;
mod mark_sweep;
mod pacer;
mod predictor;
mod selection;
mod sizes;
mod staleness;

pub use sizes::Sizes;

use crate::mutator::Pause;
use crate::options::{CollectorKind, Options};
use crate::space::Space;
use crate::trace::{Background, Phase, Workers};
use generations::Generations;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cause {
    AllocationFailure,
    Explicit,
    /// The policy expects a young collection not to pay, or not to fit.
    Ergonomics,
    PromotionFailure,
    ExternalMemory,
    Metadata,
    Stress,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Depth {
    Young,
    /// The whole heap, compacted if it is fragmented.
    Full,
    /// The whole heap, compacted if objects may move.
    Compacting,
    /// The young generation and some old regions.
    Mixed,
    /// A concurrent cycle starts with one of these two, of which the second is a young collection too.
    InitialMark,
    ConcurrentStart,
    Remark,
    /// Asks for whichever pause the cycle needs next. Never chosen.
    Step,
}

impl Depth {
    pub fn starts_cycle(self) -> bool {
        matches!(self, Self::InitialMark | Self::ConcurrentStart)
    }
}

/// A collection to be run.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub depth: Depth,
    pub cause: Cause,
    /// The allocation that is waiting for it.
    pub bytes: usize,
    /// Soft references last used before this are cleared.
    pub soft_cutoff: usize,
}

impl Request {
    pub fn new(depth: Depth, cause: Cause, bytes: usize) -> Self {
        Self { depth, cause, bytes, soft_cutoff: 0 }
    }
}

/// What a collection did.
#[derive(Default)]
pub struct Outcome {
    pub promoted: usize,
    pub compacted: bool,
    pub promotion_failed: bool,
    pub concurrent_mode_failed: bool,
    /// Whether it has found what is live in the whole heap.
    pub ended_marking: bool,
    /// The phases of a concurrent cycle that have ended since the collection before.
    pub ended_phases: Vec<(Phase, Duration)>,
    /// The collection that must follow at once, if one must.
    pub sequel: Option<(Depth, Cause)>,
    /// When each soft reference that a full collection kept was last used.
    pub soft_stamps: Vec<usize>,
}

pub trait Collector: Send {
    /// The collection to run for `request`, if any.
    fn choose(&mut self, space: &Space, request: Request) -> Option<Request>;

    /// Runs a collection that `choose` returned, and sets the budgets for what follows.
    fn collect(&mut self, pause: &Pause, request: Request) -> Outcome;

    fn sizes(&self) -> Sizes;

    fn workers(&self) -> Option<&Workers> {
        None
    }

    /// What runs its concurrent cycles, if it has them.
    fn background(&self) -> Option<Arc<Background>> {
        None
    }
}

/// The collector that `options` ask for. It sets the first budgets of `space`.
pub fn new(options: &Options, space: &Space) -> Box<dyn Collector> {
    let workers = match options.collector {
        CollectorKind::Epsilon => return Box::new(epsilon::Epsilon::new(space)),
        CollectorKind::MarkSweep => {
            return Box::new(mark_sweep::MarkSweep::new(&options.given, space));
        }
        CollectorKind::ConcMarkSweep => return Box::new(cms::Cms::new(&options.given, space)),
        CollectorKind::G1 => return Box::new(g1::G1::new(&options.given, space)),
        CollectorKind::Serial => Some(1),
        CollectorKind::Parallel => options.given.parallel_threads,
    };
    Box::new(generational::Generational(Generations::new(&options.given, space, workers, false)))
}
