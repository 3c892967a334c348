//! A thread's lists of free blocks.

use super::Mutator;
use crate::object::{Klass, ObjectRef, Slot, Span, WORD};
use crate::space::BLOCK_LISTS;
use std::cell::Cell;

/// For each list, the payload of its first cell, or 0.
pub(super) type FreeBlocks = [Cell<usize>; BLOCK_LISTS];

/// What inline code sees when every allocation must take the slow path.
pub(super) static NO_FREE_BLOCKS: [usize; BLOCK_LISTS] = [0; BLOCK_LISTS];

impl Mutator {
    /// A zeroed cell of `list`, whose klass is `klass`, within eden's budget unless `insist`.
    #[inline(always)]
    pub fn allocate_cell(&self, list: usize, klass: &Klass, insist: bool) -> Option<ObjectRef> {
        let first = &self.free_blocks[list];
        let payload = Some(first.get())
            .filter(|&payload| payload != 0)
            .or_else(|| self.space().take_blocks(list, klass, insist))?;
        // SAFETY: the list is of cells, each with its link in its first word.
        let (cell, link) = unsafe { (ObjectRef::at(payload - WORD), Slot::at(payload)) };
        first.set(link.load().wrapping_neg());
        link.store(0);
        Some(cell)
    }

    /// Puts a cell of `list` back, unless it is plain that it already was. It keeps its header, and
    /// with that its generation.
    ///
    /// # Safety
    /// The host must be done with the cell.
    #[inline(always)]
    pub unsafe fn free_cell(&self, list: usize, cell: ObjectRef) -> bool {
        let (first, payload) = (&self.free_blocks[list], self.space().payload(cell));
        if first.get() == payload.start {
            return false;
        }
        // SAFETY: the caller's promise.
        unsafe { Span::new(payload.start, payload.end) }.zero();
        cell.slot(WORD).store(first.replace(payload.start).wrapping_neg());
        true
    }
}
