//! Memory outside the heap that only a collection can free: klasses, and what objects own.

use super::Heap;
use crate::collector::{Cause, Depth, Request};
use crate::error::{Result, ensure};
use crate::mutator::{Mutator, Shortage};
use crate::object::{Klass, Layout, MAX_OBJECT_SIZE};
use crate::options::{M, size_text};
use std::sync::atomic::Ordering::Relaxed;

/// The least that external memory may grow between full collections.
const EXTERNAL_HEADROOM: usize = 32 * M;

impl Heap {
    /// Sets the sizes at which each kind next starts a collection of the whole heap, after one has
    /// `marked`. Otherwise a cycle has just started, and they say when it must end. What it lets
    /// through survives it, so that allowance must not grow with what survived the last.
    pub(super) fn move_thresholds(&self, capacity: usize, marked: bool) {
        let (external, metaspace) = (&self.registry().external, self.space().klass_table.bytes());
        let earned = |live: usize| if marked { live } else { live / 8 };
        let headroom = earned(external.live()).max(capacity / 2).max(EXTERNAL_HEADROOM);
        self.external_threshold.store(external.total() + headroom, Relaxed);
        let least = self.given.metaspace_size.unwrap_or(4 * M);
        // A large heap makes each collection dear, so it earns more room.
        let headroom =
            earned(metaspace) + self.space().old_bytes() / 8 + if marked { 0 } else { least / 8 };
        self.metaspace_threshold.store(least.max(metaspace + headroom), Relaxed);
    }

    pub(crate) fn add_external(
        &self,
        mutator: &Mutator,
        pointer: usize,
        bytes: isize,
    ) -> Result<()> {
        let (space, external) = (self.space(), &self.registry().external);
        ensure!(
            bytes.unsigned_abs() <= MAX_OBJECT_SIZE,
            "{bytes} external bytes are over the limit for one call, 1 TiB"
        );
        let object = space.object_for(pointer)?;
        if bytes > 0 {
            self.check_reserve()?;
        }
        let (word, limit) = (space.register(object), self.given.max_direct.unwrap_or(usize::MAX));
        let add = || external.add(word, bytes, limit);
        let request = |depth| Request::new(depth, Cause::ExternalMemory, 0);
        if add() {
            let is_due =
                || bytes > 0 && external.growth() > space.eden.capacity() && self.can_collect();
            while is_due()
                && !self.puts_off_collection()
                && mutator
                    .holding(object, || {
                        self.world.pause(|pause| self.collect(pause, request(Depth::Young)))
                    })
                    .is_none()
            {}
            return Ok(());
        }
        let relieve = || {
            self.world
                .own_pause(|pause| self.collect_until(pause, request(Depth::Young), |_| add()))
        };
        if bytes as usize <= limit
            && !self.puts_off_collection()
            && mutator.holding(object, relieve).is_ok()
        {
            return Ok(());
        }
        let why = format!(
            "{bytes} more bytes would pass the limit of {} (MaxDirectMemorySize)",
            size_text(limit)
        );
        Err(mutator.run_out(Shortage::TN_OOM_DIRECT_MEMORY, bytes as usize, why))
    }

    pub(crate) fn define_klass(&self, layout: Layout) -> Result<&Klass> {
        self.check_reserve()?;
        let mut roots = self.registry().klasses();
        self.check_metaspace(&layout).map_err(|why| Shortage::TN_OOM_METASPACE.message(why))?;
        self.space().klass_table.define(layout, self.inline_limit).inspect(|klass| roots.add(klass))
    }

    fn check_metaspace(&self, layout: &Layout) -> Result<()> {
        let (table, limit) =
            (&self.space().klass_table, self.given.max_metaspace.unwrap_or(usize::MAX));
        ensure!(
            table.bytes() + layout.footprint() <= limit,
            "klass {:?} would pass the limit of {} (MaxMetaspaceSize)",
            layout.name,
            size_text(limit)
        );
        table.check_count()
    }

    pub(crate) fn define_owned_klass(
        &self,
        mutator: &Mutator,
        owner: usize,
        layout: Layout,
    ) -> Result<&Klass> {
        let (space, bytes) = (self.space(), layout.footprint());
        let owner = space
            .object_for(owner)
            .map_err(|why| format!("klass {:?}: its owner: {why}", layout.name))?;
        let fits = || self.check_metaspace(&layout).is_ok();
        let is_due = || {
            !fits() || space.klass_table.bytes() + bytes > self.metaspace_threshold.load(Relaxed)
        };
        if is_due() && self.can_collect() && !self.puts_off_collection() {
            let request = Request::new(Depth::Full, Cause::Metadata, 0);
            mutator.holding(owner, || {
                while is_due()
                    && self
                        .world
                        .pause(|pause| self.collect_until(pause, request, |_| fits()))
                        .is_none()
                {}
            });
        }
        self.check_metaspace(&layout)
            .map_err(|why| mutator.run_out(Shortage::TN_OOM_METASPACE, bytes, why))?;
        self.define_klass(layout.owned_by(space.register(owner)))
    }

    pub(crate) fn owner_of(&self, klass: &Klass) -> usize {
        klass.owner().map_or(0, |owner| self.space().host_pointer(owner.load()))
    }
}
