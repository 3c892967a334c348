//! Marking through blocks, in which any word may point into any object.

use super::Marker;
use crate::object::{HeaderWord, Klass, ObjectRef, Slot, WORD};
use crate::space::{BLOCK_LISTS, Candidate, Region};
use crate::trace::tasks::{RESCAN, SHADED, Task, Top};
use std::ops::Range;

/// What an ambiguous word points into, as far as that is quick to tell.
enum Reading {
    Nothing,
    Cell(ObjectRef),
    Unclear,
}

impl<const GENERAL: bool, const CYCLE: bool> Marker<'_, GENERAL, CYCLE> {
    /// `reach` for a small block, as far as it points only to small blocks.
    #[inline(always)]
    pub(super) fn reach_cell(
        &mut self,
        cell: ObjectRef,
        header: HeaderWord,
        klass: &Klass,
        top: &mut Top,
    ) -> Option<Task> {
        let (start, size) = (cell.address(), klass.size(0));
        if size > 64 * WORD {
            return Some(start | SHADED);
        }
        self.count(cell, header, size);
        for slot in Slot::words(start + WORD..start + size) {
            match self.read(slot.load()) {
                Reading::Nothing => {}
                // SAFETY: the cell has fewer than 64 words.
                Reading::Cell(cell) => unsafe { top.push(cell.address()) },
                Reading::Unclear => return Some(start | RESCAN),
            }
        }
        None
    }

    #[inline(always)]
    fn read(&self, word: usize) -> Reading {
        let (space, heap) = (self.space, self.space.reserved().start..self.end);
        if self.decoder.codec.is_tagged() || self.decoder.codec.displacement() != 0 {
            return Reading::Unclear;
        }
        if word.wrapping_sub(heap.start) > heap.len() {
            return Reading::Nothing;
        }
        let list = (word != heap.end).then(|| space.regions.block_list(Region::containing(word)));
        let in_cells = list.flatten().is_some_and(|list| list < BLOCK_LISTS);
        in_cells.then(|| space.block_at(word)).flatten().map_or(Reading::Unclear, Reading::Cell)
    }

    #[inline(always)]
    pub(super) fn scan_words(&mut self, bytes: Range<usize>) {
        let mut previous = 0;
        for word in Slot::words(bytes).map(Slot::load) {
            if std::mem::replace(&mut previous, word) == word {
                continue;
            }
            match self.read(word) {
                Reading::Nothing => {}
                Reading::Cell(cell) => self.stack.push(cell.address()),
                Reading::Unclear => self.push_candidates(word),
            }
        }
    }

    #[inline(never)]
    fn push_candidates(&mut self, word: usize) {
        Candidate::each(&self.decoder.codec, &self.space.committed(), word, |candidate| {
            self.stack.extend(self.space.find_indexed(candidate).map(ObjectRef::address));
        });
    }
}
