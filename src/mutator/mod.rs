//! The host's threads: their allocation buffers, barriers and roots, and stopping them.

mod attachment;
mod barrier;
mod blocks;
mod fibers;
mod fork;
mod outsider;
mod pause;
mod prefix;
mod roots;
mod safepoint;
mod shortage;
mod source;
mod stack;
mod stopwatch;
mod tlab;

pub use attachment::{Mutator, detach, watch_for_thread_exits};
pub use fibers::{Fiber, Parked};
pub use fork::{Stopped, begin_fork, stop_for_fork, try_without_fork, without_fork};
pub use outsider::{Refusal, Suspension, ThreadState};
pub use pause::Pause;
pub use prefix::{Frame, MutatorPrefix};
pub use roots::ScanFn;
pub use safepoint::{IN_PAUSE, blocking, in_pause, is_in_pause};
pub use shortage::Shortage;
pub use source::{RootVisitor, Source};
pub use stopwatch::Notes;
pub use tlab::TlabCounts;

use crate::options::Given;
use crate::registry::Registry;
use crate::space::Space;
use fibers::Fibers;
use outsider::Errand;
use roots::RootSet;
use safepoint::Gate;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard};
use tlab::TlabPolicy;

/// A space, with the threads and roots that lead into it.
pub struct World {
    space: Space,
    gate: Gate,
    /// Locked while it is being run.
    errand: Mutex<Option<Errand>>,
    roots: Mutex<RootSet>,
    fibers: Mutex<Fibers>,
    registry: Registry,
    tlab_policy: TlabPolicy,
    tlab_counts: Mutex<TlabCounts>,
    conservative_stacks: bool,
    needs_stack_bounds: bool,
    is_torn: AtomicBool,
}

impl World {
    pub fn new(space: Space, given: &Given) -> Self {
        Self {
            space,
            gate: Gate::new(given),
            errand: Mutex::default(),
            roots: Mutex::default(),
            fibers: Mutex::default(),
            registry: Registry::default(),
            tlab_policy: TlabPolicy::new(given),
            tlab_counts: Mutex::default(),
            is_torn: AtomicBool::new(false),
            needs_stack_bounds: given.conservative_stacks != Some(false) || given.verifies(),
            conservative_stacks: given.conservative_stacks.unwrap_or(true),
        }
    }

    #[inline(always)]
    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn roots(&self) -> MutexGuard<'_, RootSet> {
        self.roots.lock().unwrap()
    }

    #[inline(always)]
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn fibers(&self) -> MutexGuard<'_, Fibers> {
        self.fibers.lock().unwrap()
    }

    pub fn tlab_counts(&self) -> MutexGuard<'_, TlabCounts> {
        self.tlab_counts.lock().unwrap()
    }
}
