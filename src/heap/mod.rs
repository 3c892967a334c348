//! The heap: its creation, the allocation slow path, and running a collection.

mod allocate;
mod blocks;
mod collect;
mod inspect;
mod outside;
mod overhead;
mod process;
mod weak;

use crate::collector;
use crate::error::Result;
use crate::mutator::{Mutator, World};
use crate::object::{Encoding, EncodingDesc, Klass, ObjectRef};
use crate::observe::{self, Observers, Publication, Stats};
use crate::options::{CollectorKind, Given, M, Options};
use crate::os;
use crate::registry::Registry;
use crate::space::{LARGE_OBJECT, Space};
use crate::trace::Background;
use collect::Driver;
use overhead::Overhead;
use std::iter::successors;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A garbage-collected heap. Heaps are independent: a reference to another heap's object is an
/// outside pointer, which keeps nothing alive.
pub struct Heap {
    /// Before the world, so that the collector's threads end before the space does.
    driver: Mutex<Driver>,
    background: Option<Arc<Background>>,
    world: World,
    given: Given,
    kind: CollectorKind,
    /// A larger object is born old.
    pretenure_size: usize,
    /// A larger object is not allocated in a thread's buffer.
    inline_limit: usize,
    stress_interval: usize,
    /// Counted only under stress.
    allocations: AtomicUsize,
    /// The bytes born old since the last collection.
    born_old: AtomicUsize,
    /// How many calls of `disable` are in force.
    disabled: AtomicUsize,
    /// Whether the last call of `step` left a cycle under way.
    is_stepping: AtomicBool,
    /// The external and the klass memory at which a full collection is due.
    external_threshold: AtomicUsize,
    metaspace_threshold: AtomicUsize,
    /// The host's function, or 0, and its data.
    oom_hook: Mutex<(usize, usize)>,
    /// As of the last collection.
    stats: Mutex<Stats>,
    observers: Observers,
    has_dumped: AtomicBool,
    publication: Option<Publication>,
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.world.decline_errands();
        self.publication = None; // While the rest is whole.
    }
}

impl Heap {
    fn new(host_options: &str) -> Result<Box<Self>> {
        let options = Options::new(host_options, &os::secure_env(c"TENURE_OPTIONS"))?;
        let given = &options.given;
        let young = given.max_new_size.max(given.new_size).map_or(0, |young| young / 2 * 3);
        let needed = young.max(given.initial_heap.unwrap_or(0));
        let max_bytes = given.max_heap.unwrap_or_else(|| {
            (os::memory_limit() / 4 * 3).min(os::address_limit() / 2).max(needed)
        });
        let stress_interval = given.stress_interval.unwrap_or(0);
        let reserve = |bytes| {
            Space::new(bytes, stress_interval != 0, options.collector != CollectorKind::MarkSweep)
        };
        // A default limit gives way to a limit on addresses, such as `ulimit -v`.
        let least = if given.max_heap.is_some() { max_bytes } else { needed.max(16 * M) };
        let mut smaller = successors(Some(max_bytes / 2), |bytes| Some(bytes / 2))
            .take_while(|&bytes| bytes >= least);
        let space = reserve(max_bytes)
            .or_else(|why| smaller.find_map(|bytes| reserve(bytes).ok()).ok_or(why))?;
        let collector = collector::new(&options, &space);
        let mut stats = Stats { max_capacity: space.max_bytes as u64, ..Stats::default() };
        stats.set_sizes(&collector.sizes());
        let pretenure_size = given.pretenure_size.filter(|&size| size != 0).unwrap_or(usize::MAX);
        let driver = Driver {
            collector,
            overhead: Overhead::new(given, space.max_bytes),
            soft_cutoff: 0,
            cycle_check: Default::default(),
        };
        let mut heap = Box::new(Self {
            world: World::new(space, given),
            pretenure_size,
            inline_limit: pretenure_size.min(LARGE_OBJECT),
            stress_interval,
            allocations: AtomicUsize::new(0),
            born_old: AtomicUsize::new(0),
            kind: options.collector,
            disabled: AtomicUsize::new(0),
            is_stepping: AtomicBool::new(false),
            external_threshold: AtomicUsize::new(0),
            metaspace_threshold: AtomicUsize::new(0),
            oom_hook: Mutex::default(),
            background: driver.collector.background(),
            driver: Mutex::new(driver),
            stats: Mutex::new(stats),
            given: given.clone(),
            observers: Observers::new(options, &stats)?,
            has_dumped: AtomicBool::new(false),
            publication: None,
        });
        heap.move_thresholds(0, true);
        // SAFETY: it is boxed, and drops the publication first.
        heap.publication = unsafe { Publication::new(&*heap) }?;
        Ok(heap)
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    #[inline(always)]
    fn space(&self) -> &Space {
        self.world.space()
    }

    pub(crate) fn attach(&self) -> Result<*const Mutator> {
        self.world.attach(std::ptr::from_ref(self).cast())
    }

    pub(crate) fn attach_shared(&self) -> Result<*const Mutator> {
        self.world.attach_shared(std::ptr::from_ref(self).cast())
    }

    pub(crate) fn set_encoding(&self, desc: &EncodingDesc) -> Result<()> {
        self.space().set_encoding(Encoding::new(desc, self.space().reserved().end)?)
    }

    #[inline(always)]
    pub(crate) fn registry(&self) -> &Registry {
        self.world.registry()
    }

    /// For a call that would make one of the library's tables larger.
    #[inline(always)]
    pub(crate) fn check_reserve(&self) -> Result<()> {
        self.space().reserve.check()
    }

    /// Gives all free memory back to the system, and returns how much that was.
    pub(crate) fn trim(&self) -> usize {
        let pool = &mut self.space().supply().pool;
        let before = pool.resident_bytes();
        pool.trim(self.space(), 0);
        before - pool.resident_bytes()
    }

    pub(crate) fn oom_hook(&self) -> (usize, usize) {
        *self.oom_hook.lock().unwrap()
    }

    pub(crate) fn set_oom_hook(&self, function: usize, data: usize) {
        *self.oom_hook.lock().unwrap() = (function, data);
    }

    /// `object` may be on a stack.
    pub(crate) fn klass_of(&self, object: ObjectRef) -> Result<&Klass> {
        let (space, address) = (self.space(), object.address());
        let object =
            if space.reserved().contains(&address) { space.object_for(address)? } else { object };
        space
            .klass_table
            .checked(object.header())
            .ok_or_else(|| format!("{address:#x} is not an object of this heap"))
    }

    pub(crate) fn why_alive(&self, mutator: &Mutator, pointer: usize) -> Result<String> {
        let object = self.space().object_for(pointer)?;
        Ok(mutator
            .holding(object, || self.world.own_pause(|pause| observe::why_alive(pause, object))))
    }

    pub(crate) fn stats(&self) -> Stats {
        let (space, counts) = (self.space(), *self.world.tlab_counts());
        let (loaded, unloaded) = space.klass_table.counts();
        let remembered_set_bytes = space.candidates().bytes();
        let last = *self.stats.lock().unwrap();
        let (eden_used, old_used) = (space.eden.used() as u64, space.old_bytes() as u64);
        Stats {
            used: eden_used + last.survivor_used + old_used,
            committed: space.supply().pool.resident_bytes() as u64,
            eden_used,
            old_used,
            allocated: last.allocated + eden_used + self.born_old.load(Relaxed) as u64,
            pending_finalizers: self.registry().queued() as u64,
            external: self.registry().external.total() as u64,
            metaspace_used: space.klass_table.bytes() as u64,
            klasses_loaded: loaded as u64,
            klasses_unloaded: unloaded as u64,
            assists: self.background.as_ref().map_or(0, |background| background.assists()),
            remembered_set_bytes: remembered_set_bytes as u64,
            tlab_refills: counts.refills,
            shared_allocations: counts.shared_allocations,
            ..last
        }
    }
}
