//! The heap: its creation, the allocation slow path, and running a collection.

mod allocate;
mod collect;

use crate::collector::{self, Collector};
use crate::error::Result;
use crate::mutator::{Mutator, World};
use crate::object::{Encoding, EncodingDesc, Klass, Layout, ObjectRef};
use crate::observe::{Log, Stats};
use crate::options::{Given, Options};
use crate::os;
use crate::space::{LARGE_OBJECT, Space};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A garbage-collected heap. Heaps are independent: a reference to another heap's object is an
/// outside pointer, which keeps nothing alive.
pub struct Heap {
    world: World,
    given: Given,
    /// A larger object is born old.
    pretenure_size: usize,
    /// A larger object is not allocated in a thread's buffer.
    inline_limit: usize,
    stress_interval: usize,
    /// Counted only under stress.
    allocations: AtomicUsize,
    /// The bytes born old since the last collection.
    born_old: AtomicUsize,
    /// Locked only in a pause.
    collector: Mutex<(Box<dyn Collector>, Log)>,
    /// As of the last collection.
    stats: Mutex<Stats>,
}

impl Heap {
    pub(crate) fn new(host_options: &str) -> Result<Self> {
        let options = Options::new(host_options, &os::secure_env(c"TENURE_OPTIONS"))?;
        let given = &options.given;
        let max_bytes = given.max_heap.unwrap_or_else(|| {
            let young = given.max_new_size.max(given.new_size).map_or(0, |young| young / 2 * 3);
            (os::memory_limit() / 4 * 3).max(given.initial_heap.unwrap_or(0)).max(young)
        });
        let stress_interval = given.stress_interval.unwrap_or(0);
        let space = Space::new(max_bytes, stress_interval != 0)?;
        let collector = collector::new(&options, &space);
        let mut stats = Stats { max_capacity: space.max_bytes as u64, ..Stats::default() };
        stats.set_sizes(&collector.sizes());
        let pretenure_size = given.pretenure_size.filter(|&size| size != 0).unwrap_or(usize::MAX);
        Ok(Self {
            world: World::new(space, given),
            pretenure_size,
            inline_limit: pretenure_size.min(LARGE_OBJECT),
            stress_interval,
            allocations: AtomicUsize::new(0),
            born_old: AtomicUsize::new(0),
            collector: Mutex::new((collector, Log::new(&options)?)),
            stats: Mutex::new(stats),
            given: options.given,
        })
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

    pub(crate) fn set_encoding(&self, desc: &EncodingDesc) -> Result<()> {
        self.space().set_encoding(Encoding::new(desc, self.space().reserved().end)?)
    }

    pub(crate) fn define_klass(&self, layout: Layout) -> Result<&Klass> {
        self.space().klass_table.define(layout, self.inline_limit)
    }

    pub(crate) fn klass_of(&self, object: ObjectRef) -> Result<&Klass> {
        let space = self.space();
        let klass = space
            .committed()
            .contains(&object.address())
            .then(|| space.klass_table.checked(object.header()));
        klass
            .flatten()
            .ok_or_else(|| format!("{:#x} is not an object of this heap", object.address()))
    }

    pub(crate) fn stats(&self) -> Stats {
        let (space, counts) = (self.space(), *self.world.tlab_counts());
        let last = *self.stats.lock().unwrap();
        let (eden_used, old_used) = (space.eden.used() as u64, space.old_bytes() as u64);
        Stats {
            used: eden_used + last.survivor_used + old_used,
            committed: space.supply().pool.resident_bytes() as u64,
            eden_used,
            old_used,
            allocated: last.allocated + eden_used + self.born_old.load(Relaxed) as u64,
            tlab_refills: counts.refills,
            shared_allocations: counts.shared_allocations,
            ..last
        }
    }
}
