//! Which region an allocator gets next, and where regions go after a collection.

use super::blocks::{BLOCK_LISTS, LARGE_BLOCK};
use super::pool::Pool;
use super::{Habit, Kind, POISON, REGION_SIZE, Region, Space};
use crate::error::Result;
use crate::object::{Klass, ObjectRef, Span, WORD};
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

/// A region with no more live than this is as good as a free one.
const NEARLY_EMPTY: usize = REGION_SIZE / 32;
/// A region with more live than this is not worth sweeping.
pub(super) const NEARLY_FULL: usize = REGION_SIZE - REGION_SIZE / 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Eden,
    Old,
}

#[derive(Default)]
pub struct Supply {
    pub pool: Pool,
    /// The regions, and first regions of large objects, that the next young collection covers.
    young: Vec<Region>,
    /// Nearly empty regions that no allocator holds.
    sparse: Vec<Region>,
    /// Other old regions with holes that no allocator holds.
    holey: Vec<Region>,
    /// For each list of blocks, the old regions of them with free cells.
    with_cells: Vec<Vec<Region>>,
    /// The free bytes in all those lists.
    hole_bytes: usize,
    /// The bytes of small holes that eden has chosen to leave unfilled since the last full collection.
    pub skipped_bytes: usize,
    /// What allocators have made of the holes since the collector last took this.
    pub uptake: Uptake,
}

#[derive(Clone, Copy, Default)]
pub struct Uptake {
    /// The bytes of usable holes in the regions that were taken for them.
    pub taken: usize,
    /// The bytes of other regions that were taken because the holes on offer were too small.
    pub shunned: usize,
}

impl Supply {
    pub fn hole_bytes(&self) -> usize {
        self.hole_bytes
    }

    /// The bytes in use that are neither among `object_bytes`, nor on offer as holes, nor skipped.
    pub fn stranded_bytes(&self, object_bytes: usize) -> usize {
        self.pool.used_bytes().saturating_sub(object_bytes + self.hole_bytes + self.skipped_bytes)
    }

    /// A region to sweep and fill. Small holes are used when `frugal`, or when nothing else is
    /// left; an empty region, only while less than `limit` is in use.
    pub fn take(
        &mut self,
        space: &Space,
        purpose: Purpose,
        frugal: bool,
        limit: usize,
        mut habit: Option<&mut Habit>,
    ) -> Option<Region> {
        let sparse = |this: &mut Self| {
            // An old object cannot be made in a region that a young collection may be tracing.
            let usable = |&region: &Region| {
                purpose == Purpose::Eden || space.regions.kind(region) == Kind::Old
            };
            let region = this.sparse.swap_remove(this.sparse.iter().rposition(usable)?);
            this.hole_bytes -= REGION_SIZE - space.regions.live_bytes(region);
            Some(region)
        };
        let holey = |this: &mut Self| {
            let region = this.holey.pop()?;
            this.hole_bytes -= REGION_SIZE - space.regions.live_bytes(region);
            Some(region)
        };
        let mut fresh = |this: &mut Self| match &mut habit {
            _ if this.pool.used_bytes() >= limit => None,
            Some(habit) => habit.take_empty(&mut this.pool, space),
            None => this.pool.take(space, 1, |_| ()).ok(),
        };
        let region = if space.poisons && !frugal {
            fresh(self).or_else(|| sparse(self)).or_else(|| holey(self))
        } else if frugal {
            holey(self).or_else(|| sparse(self)).or_else(|| fresh(self))
        } else {
            sparse(self).or_else(|| fresh(self)).or_else(|| holey(self))
        }?;
        match purpose {
            Purpose::Eden => self.add_young(space, region, Kind::Young),
            Purpose::Old => space.regions.set_kind(region, Kind::Old),
        }
        Some(region)
    }

    /// Records that sweeping `region` gave `usable` bytes to an allocator that was `wanting` holes.
    pub(super) fn note_uptake(
        &mut self,
        space: &Space,
        region: Region,
        usable: usize,
        wanting: bool,
    ) {
        if space.regions.live_bytes(region) > NEARLY_EMPTY {
            self.uptake.taken += usable;
        } else if !wanting && !self.holey.is_empty() {
            self.uptake.shunned += usable;
        }
    }

    /// A region with free cells for `list`. A poisoning heap reuses one only when `frugal`.
    pub(super) fn take_for_blocks(
        &mut self,
        space: &Space,
        list: usize,
        frugal: bool,
    ) -> Option<Region> {
        let used = |this: &mut Self| {
            let region = this.with_cells.get_mut(list)?.pop()?;
            this.hole_bytes -= REGION_SIZE - space.regions.live_bytes(region);
            Some(region)
        };
        let fresh = |this: &mut Self| this.pool.take(space, 1, |_| ()).ok();
        let region = match space.poisons && !frugal {
            true => fresh(self).or_else(|| used(self)),
            false => used(self).or_else(|| fresh(self)),
        }?;
        space.regions.set_block_list(region, Some(list));
        self.add_young(space, region, Kind::Retained);
        Some(region)
    }

    /// An empty region for survivors.
    pub fn take_to_space(&mut self, space: &Space) -> Option<Region> {
        let region = self.pool.take(space, 1, |_| ()).ok()?;
        self.add_young(space, region, Kind::ToSpace);
        Some(region)
    }

    fn add_young(&mut self, space: &Space, region: Region, kind: Kind) {
        if !space.regions.kind(region).may_hold_young() {
            self.young.push(region);
        }
        space.regions.set_kind(region, kind);
    }

    /// Hands the young regions to a young collection, which must `settle` each one.
    pub fn take_young(&mut self, space: &Space) -> Vec<Region> {
        for region in
            self.sparse.extract_if(.., |&mut region| space.regions.kind(region) != Kind::Old)
        {
            self.hole_bytes -= REGION_SIZE - space.regions.live_bytes(region);
        }
        std::mem::take(&mut self.young)
    }

    pub fn young(&self) -> &[Region] {
        &self.young
    }

    pub fn has_no_young(&self) -> bool {
        self.young.is_empty()
    }

    /// Turns to-space into survivor space.
    pub fn flip(&mut self, space: &Space) {
        self.young.iter().for_each(|&region| space.regions.set_kind(region, Kind::Young));
    }

    /// Hands every region to a full collection, which must `settle` each one.
    pub fn take_all(&mut self) {
        *self = Self { pool: std::mem::take(&mut self.pool), ..Self::default() };
    }

    /// Frees a collected region or large object with nothing live, or files it for reuse.
    pub fn settle(&mut self, space: &Space, region: Region, holds_young: bool) {
        let (regions, live) = (&space.regions, space.regions.live_bytes(region));
        let large = regions.kind(region).is_large_head();
        if live == 0 {
            for region in region.run(regions.run_length(region)) {
                if space.poisons {
                    // SAFETY: nothing in the region is live.
                    unsafe { Span::new(region.start(), region.end()) }.set_bytes(POISON);
                }
                regions.set_free(region);
                self.pool.give_back(space, region);
            }
            return;
        }
        regions.set_kind(
            region,
            match (large, holds_young) {
                (true, true) => Kind::LargeYoung,
                (true, false) => Kind::LargeOld,
                (false, true) => Kind::Retained,
                (false, false) => Kind::Old,
            },
        );
        if holds_young {
            self.young.push(region);
        }
        if large {
            return;
        }
        let list = regions.block_list(region);
        match list {
            _ if !space.poisons => {}
            Some(list) => space.poison_dead_cells(region, list),
            None => space.each_hole(region, WORD, |hole| hole.set_bytes(POISON)),
        }
        match list {
            None if live <= NEARLY_EMPTY && !regions.is_barren(region) => self.sparse.push(region),
            _ if live > NEARLY_FULL || holds_young || regions.is_barren(region) => return,
            None => self.holey.push(region),
            Some(list) => {
                self.with_cells.resize_with(BLOCK_LISTS, Vec::new);
                self.with_cells[list].push(region);
            }
        }
        self.hole_bytes += REGION_SIZE - live;
    }
}

impl Space {
    /// An object of `size` bytes in regions of its own.
    pub fn allocate_large(
        &self,
        klass: &Klass,
        length: usize,
        size: usize,
        purpose: Purpose,
        zeroed: bool,
    ) -> Result<ObjectRef> {
        let (count, mut dirty) = (size.div_ceil(REGION_SIZE), Vec::<std::ops::Range<usize>>::new());
        let mut supply = self.supply();
        let head = supply.pool.take(self, count, |region| match dirty.last_mut() {
            _ if !zeroed => {}
            Some(run) if run.end == region.start() => run.end = region.end(),
            _ => dirty.push(region.range()),
        })?;
        if purpose == Purpose::Eden {
            supply.young.push(head);
        }
        drop(supply);
        self.regions.set_large(
            head,
            count,
            if purpose == Purpose::Eden { Kind::LargeYoung } else { Kind::LargeOld },
        );
        let end = head.start() + size;
        // SAFETY: the run was just taken from the pool.
        let memory = unsafe {
            dirty.iter().for_each(|run| Span::new(run.start, run.end.min(end)).set_bytes(0));
            Span::new(head.start(), end)
        };
        let object = memory.initialize(klass, length, false);
        if klass.is_block() {
            head.run(count)
                .for_each(|region| self.regions.set_block_list(region, Some(LARGE_BLOCK)));
        }
        if purpose == Purpose::Old {
            self.regions.set_live_bytes(head, REGION_SIZE);
            self.record_born_old(object, count * REGION_SIZE);
        }
        Ok(object)
    }

    /// A zeroed object of `size` bytes among the old ones.
    pub fn allocate_small_old(
        &self,
        klass: &Klass,
        length: usize,
        size: usize,
    ) -> Option<ObjectRef> {
        let mut lab = self.pretenured.lock().unwrap();
        let memory = lab.allocate_old(self, size + klass.alignment_slack(), usize::MAX)?;
        let memory = if klass.aligned { self.align_old(memory) } else { memory };
        let object = memory.initialize(klass, length, true);
        self.record_born_old(object, size);
        Some(object)
    }

    /// `Span::aligned`, for memory that is already counted as live.
    pub fn align_old(&self, memory: Span) -> Span {
        self.regions.add_live_bytes(Region::containing(memory.start()), -(WORD as isize));
        memory.aligned()
    }

    fn record_born_old(&self, object: ObjectRef, bytes: usize) {
        object.set_header(object.header().tenured());
        if self.snapshot.is_active() {
            self.marks.set::<true>(object.address());
        }
        fence(Release); // A cycle that sees the live bit reads the header and the mark.
        self.live.set::<false>(object.address());
        self.old_bytes.fetch_add(bytes, Relaxed);
    }

    /// Takes back the regions that born-old objects were being allocated in.
    pub fn forget_pretenuring_regions(&self) {
        *self.pretenured.lock().unwrap() = Default::default();
    }
}
