//! Regions of untyped blocks.
//!
//! 1. A block is an immovable object whose payload follows its header. A small one is a cell of a
//!    region that holds one size and kind, so any address resolves to its cell by arithmetic, at
//!    any time. Cells start 8 bytes into the region, which aligns payloads to 16.
//! 2. Every cell has a valid header, in use or not. So a stale pointer may revive a dead cell, and
//!    that is harmless: whatever it holds is scanned conservatively or not at all.
//! 3. Free cells are zero but for a link in their first word, negated so as not to be a pointer.

use super::{Kind, LARGE_OBJECT, POISON, Region, Space};
use crate::error::Result;
use crate::object::{ArrayHeader, Builtin, HeaderWord, Klass, ObjectRef, Slot, Span, WORD};
use std::ops::Range;

const SIZES: usize = 44;
/// The free lists: one for each size, scanned and then atomic.
pub const BLOCK_LISTS: usize = 2 * SIZES;
/// What a region's `block_list` is for each region of a large block.
pub(super) const LARGE_BLOCK: usize = BLOCK_LISTS;
/// The host's bits of a block's header, which no host sees.
pub const UNCOLLECTABLE: u16 = 1;
/// Some table refers to the block, so its memory must not be reused before a collection.
pub const REGISTERED: u16 = 2;
pub const FREED: u16 = 4;
/// A thread takes about this many bytes of free cells at a time.
const BATCH: usize = 8 << 10;

/// Steps of 16 bytes up to 256, then four for each doubling.
const fn cell_size(list: usize) -> usize {
    match list / 2 {
        size @ ..16 => 16 * (size + 1),
        size => (5 + size % 4) << (size / 4 + 2),
    }
}

/// For each list, its cell size, and a multiplier that divides an offset in a region by that.
static CELLS: [(u32, u32); BLOCK_LISTS] = {
    let (mut cells, mut list) = ([(0, 0); BLOCK_LISTS], 0);
    while list < BLOCK_LISTS {
        cells[list] = (cell_size(list) as u32, (1usize << 32).div_ceil(cell_size(list)) as u32);
        list += 1;
    }
    cells
};

/// The list for a payload of `size` bytes, unless that is large.
#[inline(always)]
pub fn block_list(size: usize, atomic: bool) -> Option<usize> {
    let index = match size.checked_add(WORD - 1)? {
        last @ ..256 => last / 16,
        last @ ..LARGE_OBJECT => 4 * last.ilog2() as usize - 20 + (last >> (last.ilog2() - 2)),
        _ => return None,
    };
    Some(2 * index + usize::from(atomic))
}

/// The first payload of a linked list of free cells, and their bytes.
pub(super) type Batch = (usize, usize);

impl Space {
    /// The klass of the cells in `list`, or of large blocks for `None`.
    pub fn block_klass(&self, list: Option<usize>, atomic: bool) -> Result<&Klass> {
        let index = list.unwrap_or(LARGE_BLOCK + usize::from(atomic));
        self.klass_table.builtin(Builtin::Block { index, cell_size: list.map(cell_size), atomic })
    }

    /// The block, in use or not, that a committed `address` points into or just past.
    #[inline(always)]
    pub fn block_at(&self, address: usize) -> Option<ObjectRef> {
        match self.regions.block_list(Region::containing(address))? {
            LARGE_BLOCK => self.large_block_at(address),
            // SAFETY: every cell that fits the region has a header.
            list => Self::cell_at(list, address).map(|start| unsafe { ObjectRef::at(start) }),
        }
    }

    #[inline(always)]
    fn cell_at(list: usize, address: usize) -> Option<usize> {
        let ((size, reciprocal), region) = (CELLS[list], Region::containing(address));
        let offset = (address - region.start()).checked_sub(WORD + 1)?;
        let start = region.start() + WORD + ((offset * reciprocal as usize) >> 32) * size as usize;
        (start + size as usize <= region.end()).then_some(start)
    }

    #[inline(never)]
    fn large_block_at(&self, address: usize) -> Option<ObjectRef> {
        self.owner(address).filter(|&block| {
            (self.payload(block).start..=self.payload(block).end).contains(&address)
        })
    }

    /// The payload of the block that any `address` at all is in, even one that is being swept.
    /// `locking` runs the part that takes a lock.
    #[inline(always)]
    pub fn payload_around(
        &self,
        address: usize,
        locking: impl FnOnce(&dyn Fn() -> Option<Range<usize>>) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        let list = self
            .committed()
            .contains(&address)
            .then(|| self.regions.block_list(Region::containing(address)))??;
        if list == LARGE_BLOCK {
            return locking(&|| {
                let _not_being_freed = self.supply();
                self.holds_blocks_at(address)
                    .then(|| self.block_at(address))?
                    .map(|block| self.payload(block))
            });
        }
        Self::cell_at(list, address).map(|start| start + WORD..start + CELLS[list].0 as usize)
    }

    /// Whether the host has freed a block that must wait for a collection.
    pub fn is_freed(block: ObjectRef) -> bool {
        block.header().host_bits() & FREED != 0
    }

    /// Makes a block a root until its bits are next set.
    pub fn set_uncollectable(&self, block: ObjectRef) {
        block.add_host_bits(UNCOLLECTABLE);
        self.regions.set_has_uncollectable(Region::containing(block.address()), true);
    }

    /// Only in a pause.
    pub fn each_uncollectable(&self, mut visit: impl FnMut(ObjectRef)) {
        for region in self.used_regions().filter(|&region| self.regions.has_uncollectable(region)) {
            let mut any = false;
            let mut check = |block: ObjectRef| {
                if block.header().host_bits() & UNCOLLECTABLE != 0 {
                    any = true;
                    visit(block);
                }
            };
            match self.regions.block_list(region) {
                Some(list @ ..LARGE_BLOCK) => self.cells(region, list).for_each(check),
                _ => self.owner(region.start()).into_iter().for_each(&mut check),
            }
            self.regions.set_has_uncollectable(region, any);
        }
    }

    /// The bytes of a block that are the host's.
    #[inline(always)]
    pub fn payload(&self, block: ObjectRef) -> Range<usize> {
        let start = block.address();
        match self.regions.block_list(Region::containing(start)).and_then(|list| CELLS.get(list)) {
            Some(&(size, _)) => start + WORD..start + size as usize,
            // A large block ends in a spare word, so that a pointer just past it is in its regions.
            None => start + size_of::<ArrayHeader>()..start + self.klasses().size_of(block) - WORD,
        }
    }

    /// The cells of a region of small blocks.
    pub(super) fn cells(&self, region: Region, list: usize) -> impl Iterator<Item = ObjectRef> {
        let size = cell_size(list);
        // SAFETY: every cell that fits the region has a header, or is about to get one.
        (region.start() + WORD..=region.end() - size)
            .step_by(size)
            .map(|start| unsafe { ObjectRef::at(start) })
    }

    /// Whether a block may be in use: no collection has found it dead since it was last handed out.
    pub(super) fn is_current(&self, block: ObjectRef) -> bool {
        self.live.get(block.address()) || self.is_young(block)
    }

    pub(super) fn poison_dead_cells(&self, region: Region, list: usize) {
        for cell in self.cells(region, list).filter(|cell| !self.live.get(cell.address())) {
            // SAFETY: the cell is dead.
            unsafe { Span::new(cell.address() + WORD, cell.address() + cell_size(list)) }
                .set_bytes(POISON);
        }
    }

    /// The first payload of a new list of free cells, within eden's budget unless `insist`.
    pub fn take_blocks(&self, list: usize, klass: &Klass, insist: bool) -> Option<usize> {
        loop {
            let batch = self.free_cells.lock().unwrap().get_mut(list).and_then(Vec::pop);
            if let Some((first, bytes)) = batch {
                // A refused batch is dropped, as the coming pause would drop it.
                return self.eden.claim(bytes, insist).then_some(first);
            }
            // Eden pays by the batch, since a thread may be using every list a little.
            let region = self
                .eden
                .take_region(self, |supply, frugal| supply.take_for_blocks(self, list, frugal))?;
            let batches = self.link_free_cells(region, list, klass);
            let mut lists = self.free_cells.lock().unwrap();
            lists.resize_with(BLOCK_LISTS, Vec::new);
            lists[list].extend(batches.into_iter().rev());
        }
    }

    fn link_free_cells(&self, region: Region, list: usize, klass: &Klass) -> Vec<Batch> {
        debug_assert_eq!(self.regions.kind(region), Kind::Retained);
        let (size, header) = (cell_size(list), HeaderWord(klass.prefix.header));
        let mut batches = Vec::<Batch>::new();
        // The link that the next cell goes in, while its batch has room.
        let mut tail = None::<Slot>;
        let mut free_run = |mut start: usize, end: usize| {
            // SAFETY: the cells there are dead, and the caller has just taken the region.
            unsafe { Span::new(start, end - (end - start) % size) }.set_bytes(0);
            while start + size <= end {
                match tail {
                    Some(link) => link.store((start + WORD).wrapping_neg()),
                    None => batches.push((start + WORD, 0)),
                }
                let (first, bytes) = (start, &mut batches.last_mut().unwrap().1);
                let last = (end - size).min(start + BATCH - *bytes - 1);
                while start <= last {
                    // SAFETY: as above.
                    let cell = unsafe { ObjectRef::at(start) };
                    start += size;
                    cell.set_header(header);
                    cell.slot(WORD).store((start + WORD).wrapping_neg());
                }
                // SAFETY: as above.
                let link = unsafe { Slot::at(start - size + WORD) };
                link.store(0);
                *bytes += start - first;
                tail = (*bytes < BATCH).then_some(link);
            }
        };
        let mut start = region.start() + WORD;
        for live in self.live.ones(region.range()) {
            if live != start {
                free_run(start, live);
            }
            start = live + size;
        }
        free_run(start, region.end());
        batches
    }
}

#[test]
fn each_size_gets_the_smallest_cell_that_fits() {
    for size in 0..=LARGE_OBJECT - WORD {
        let list = block_list(size, false).unwrap();
        assert!(
            cell_size(list) >= size + WORD && (list == 0 || cell_size(list - 2) < size + WORD),
            "{size}"
        );
    }
    assert_eq!(block_list(LARGE_OBJECT - WORD, true), Some(BLOCK_LISTS - 1));
    assert_eq!(
        [block_list(LARGE_OBJECT - WORD + 1, true), block_list(usize::MAX, true)],
        [None; 2]
    );
}

#[test]
fn the_multipliers_divide_exactly() {
    for (size, reciprocal) in CELLS.map(|(size, reciprocal)| (size as usize, reciprocal as usize)) {
        assert!((0..super::REGION_SIZE).all(|offset| (offset * reciprocal) >> 32 == offset / size));
    }
}
