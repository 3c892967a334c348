//! Regions, and what is known about each.

use super::table::Table;
use crate::error::Result;
use crate::os::Mapping;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32};

const SHIFT: u32 = 16;
pub const REGION_SIZE: usize = 1 << SHIFT;
/// An object that is allocated with more bytes than this is large.
pub const LARGE_OBJECT: usize = REGION_SIZE / 2;

/// A thread records where an object starts about this often, so that no walk of eden is long.
pub const PARSE_STRIDE: usize = REGION_SIZE / 8;

/// A region, by its first address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Region(usize);

impl Region {
    #[inline(always)]
    pub fn containing(address: usize) -> Self {
        Self(address & !(REGION_SIZE - 1))
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.0 + REGION_SIZE
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.0..self.end()
    }

    /// This region and the ones after it in a run of `count`.
    pub fn run(self, count: usize) -> impl Iterator<Item = Region> {
        (0..count).map(move |index| Region(self.0 + index * REGION_SIZE))
    }

    /// Its place in a heap that starts at `base`.
    #[inline(always)]
    pub fn index(self, base: usize) -> usize {
        (self.0 - base) >> SHIFT
    }
}

/// The kinds from `ToSpace` on may hold young objects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum Kind {
    Free,
    Old,
    /// Old, with objects that the compaction under way may move.
    Compacting,
    /// The first region of an old large object.
    LargeOld,
    /// A later region of any large object.
    LargeTail,
    /// Old, and waiting for a mixed collection. No allocator is given it.
    Candidate,
    /// Survivors that the collection under way has copied.
    ToSpace,
    /// Eden or survivor space: its holes have been allocated into.
    Young,
    /// Holds young objects that stayed in place; its holes have not been allocated into.
    Retained,
    /// A candidate that the collection under way has made young again.
    Evacuating,
    LargeYoung,
}

impl Kind {
    #[inline(always)]
    pub fn may_hold_young(self) -> bool {
        self >= Kind::ToSpace
    }

    pub fn is_large_head(self) -> bool {
        matches!(self, Kind::LargeOld | Kind::LargeYoung)
    }
}

struct Facts {
    live_bytes: AtomicU32,
    /// For a large object's first region, how many it has; for a later one, how far back that is.
    run: AtomicU32,
    /// The last sweep left gaps smaller than this alone.
    least_hole: AtomicU32,
    /// For each `PARSE_STRIDE`, the offset of some object or filler that starts in it, or 0.
    parse_points: [AtomicU16; REGION_SIZE / PARSE_STRIDE],
    /// Whether eden found too few usable holes for it to be swept again before the next mark.
    barren: AtomicBool,
    has_uncollectable: AtomicBool,
    /// Whether evacuating it has been seen to be futile.
    holds_immovable: AtomicBool,
    /// For each kind of `Spill`, whether a task stands for the region.
    is_spilled: [AtomicBool; 2],
    /// See `Candidates`.
    rank: AtomicU32,
    /// 0, or one more than the list of the blocks that it holds.
    block_list: AtomicU8,
    /// Changes each time the region is freed.
    epoch: AtomicU32,
}

pub struct Regions {
    /// Apart from the other facts, since tracing reads one for every reference.
    kinds: Table<AtomicU8, SHIFT>,
    facts: Table<Facts, SHIFT>,
}

impl Regions {
    /// The sizes of the mappings that `new` takes.
    pub(super) fn bytes_for(heap_bytes: usize) -> [usize; 2] {
        [
            Table::<AtomicU8, SHIFT>::bytes_for(heap_bytes),
            Table::<Facts, SHIFT>::bytes_for(heap_bytes),
        ]
    }

    pub(super) fn new([kinds, facts]: [Mapping; 2], heap: &Range<usize>) -> Self {
        Self { kinds: Table::new(kinds, heap), facts: Table::new(facts, heap) }
    }

    pub(super) fn commit(&self, heap_bytes: usize) -> Result<()> {
        self.kinds.commit(heap_bytes)?;
        self.facts.commit(heap_bytes)
    }

    #[inline(always)]
    pub fn kind_at(&self, address: usize) -> Kind {
        // SAFETY: the table holds only zero, which is `Free`, and what `set_kind` stored.
        unsafe { std::mem::transmute(self.kinds.at(address).load(Relaxed)) }
    }

    #[inline(always)]
    pub fn kind(&self, region: Region) -> Kind {
        self.kind_at(region.0)
    }

    pub fn set_kind(&self, region: Region, kind: Kind) {
        self.kinds.at(region.0).store(kind as u8, Relaxed);
    }

    #[inline(always)]
    pub fn live_bytes(&self, region: Region) -> usize {
        self.facts.at(region.0).live_bytes.load(Relaxed) as usize
    }

    #[inline(always)]
    pub fn set_live_bytes(&self, region: Region, bytes: usize) {
        self.facts.at(region.0).live_bytes.store(bytes as u32, Relaxed);
    }

    /// Only for the region's one owner.
    #[inline(always)]
    pub fn add_live_bytes(&self, region: Region, bytes: isize) {
        self.set_live_bytes(region, self.live_bytes(region).wrapping_add_signed(bytes));
    }

    pub(super) fn least_hole(&self, region: Region) -> usize {
        self.facts.at(region.0).least_hole.load(Relaxed) as usize
    }

    /// Notes that an object or a filler starts at `address`, or will before the next pause.
    #[inline(always)]
    pub fn add_parse_point(&self, address: usize) {
        let offset = address % REGION_SIZE;
        self.facts.at(address).parse_points[offset / PARSE_STRIDE].store(offset as u16, Relaxed);
    }

    /// A parse point at or before `address` in its region, or else the region's start.
    pub(super) fn parse_point_before(&self, address: usize) -> usize {
        let offsets = self
            .facts
            .at(address)
            .parse_points
            .iter()
            .map(|offset| usize::from(offset.load(Relaxed)));
        Region::containing(address).0
            + offsets.filter(|&offset| offset <= address % REGION_SIZE).max().unwrap_or(0)
    }

    pub(super) fn set_swept(&self, region: Region, least_hole: usize) {
        let facts = self.facts.at(region.0);
        facts.least_hole.store(least_hole as u32, Relaxed);
        facts.parse_points.iter().for_each(|offset| offset.store(0, Relaxed));
    }

    pub(super) fn is_barren(&self, region: Region) -> bool {
        self.facts.at(region.0).barren.load(Relaxed)
    }

    pub fn set_barren(&self, region: Region, barren: bool) {
        self.facts.at(region.0).barren.store(barren, Relaxed);
    }

    pub(super) fn has_uncollectable(&self, region: Region) -> bool {
        self.facts.at(region.0).has_uncollectable.load(Relaxed)
    }

    pub(super) fn set_has_uncollectable(&self, region: Region, any: bool) {
        self.facts.at(region.0).has_uncollectable.store(any, Relaxed);
    }

    pub fn is_spilled(&self, region: Region, marking: bool) -> &AtomicBool {
        &self.facts.at(region.0).is_spilled[usize::from(marking)]
    }

    pub fn holds_immovable(&self, region: Region) -> bool {
        self.facts.at(region.0).holds_immovable.load(Relaxed)
    }

    pub fn set_holds_immovable(&self, region: Region) {
        self.facts.at(region.0).holds_immovable.store(true, Relaxed);
    }

    #[inline(always)]
    pub(super) fn rank(&self, region: Region) -> usize {
        self.facts.at(region.0).rank.load(Relaxed) as usize
    }

    pub(super) fn set_rank(&self, region: Region, rank: usize) {
        self.facts.at(region.0).rank.store(rank as u32, Relaxed);
    }

    /// Which blocks the region holds, if any: a list, or `LARGE_BLOCK`.
    #[inline(always)]
    pub fn block_list(&self, region: Region) -> Option<usize> {
        usize::from(self.facts.at(region.0).block_list.load(Acquire)).checked_sub(1)
    }

    pub(super) fn set_block_list(&self, region: Region, list: Option<usize>) {
        self.facts.at(region.0).block_list.store(list.map_or(0, |list| list as u8 + 1), Release);
    }

    pub(super) fn epoch(&self, region: Region) -> u32 {
        self.facts.at(region.0).epoch.load(Relaxed)
    }

    pub(super) fn set_large(&self, head: Region, count: usize, kind: Kind) {
        for (index, region) in head.run(count).enumerate() {
            self.set_kind(region, if index == 0 { kind } else { Kind::LargeTail });
            self.facts
                .at(region.0)
                .run
                .store(if index == 0 { count } else { index } as u32, Relaxed);
        }
    }

    /// How many regions a large object that starts in `region` has; 1 for any other kind.
    pub fn run_length(&self, region: Region) -> usize {
        if self.kind(region).is_large_head() {
            self.facts.at(region.0).run.load(Relaxed) as usize
        } else {
            1
        }
    }

    /// The first region of the large object that covers `region`, if one does.
    pub fn large_head(&self, region: Region) -> Option<Region> {
        match self.kind(region) {
            Kind::LargeTail => Some(Region(
                region.0 - self.facts.at(region.0).run.load(Relaxed) as usize * REGION_SIZE,
            )),
            kind => kind.is_large_head().then_some(region),
        }
    }

    pub(super) fn set_free(&self, region: Region) {
        self.set_kind(region, Kind::Free);
        self.set_live_bytes(region, 0);
        self.set_barren(region, false);
        self.set_block_list(region, None);
        self.facts.at(region.0).holds_immovable.store(false, Relaxed);
        self.facts.at(region.0).epoch.store(self.epoch(region).wrapping_add(1), Relaxed);
    }
}
