//! How host callbacks report references.

use super::{Slot, WORD};
use crate::error::fatal;
use std::ops::Range;

/// Takes what a host callback reports.
pub trait SlotVisitor {
    fn slots(&mut self, first: Slot, count: usize);

    /// Whether the object in a weak slot survives. If so the slot is updated.
    fn survives(&mut self, _slot: Slot) -> bool {
        fatal("tn_survives was called outside the weak hook");
    }

    /// Keeps the object in `value` if, or as soon as, the one in `key` is reached.
    fn ephemeron(&mut self, _key: Slot, _value: Slot) {
        fatal("tn_visit_ephemeron was called outside the weak hook");
    }

    /// Memory whose aligned words may be references.
    fn ambiguous(&mut self, _words: Range<usize>) {
        fatal(
            "a trace callback or the weak hook called tn_visit_ambiguous, which is for scanning hooks only",
        );
    }
}

impl<F: FnMut(Slot)> SlotVisitor for F {
    fn slots(&mut self, first: Slot, count: usize) {
        // Through `for_each`, the closure would be a call for each slot.
        for slot in first.run(count) {
            self(slot);
        }
    }
}

/// What a scanning hook or a trace callback reports to. Valid until that callback returns.
pub struct Visitor<'a> {
    target: &'a mut dyn SlotVisitor,
}

impl<'a> Visitor<'a> {
    pub(crate) fn new(target: &'a mut dyn SlotVisitor) -> Self {
        Self { target }
    }

    pub(crate) fn slots(&mut self, first: Slot, count: usize) {
        if count != 0 && (first.address() == 0 || !first.address().is_multiple_of(WORD)) {
            fatal(format!(
                "tn_visit was given {:#x}, which is not the address of an aligned slot",
                first.address()
            ));
        }
        self.target.slots(first, count);
    }

    pub(crate) fn ambiguous(&mut self, bytes: Range<usize>) {
        self.target.ambiguous(bytes);
    }

    pub(crate) fn ephemeron(&mut self, key: Slot, value: Slot) {
        self.target.ephemeron(key, value);
    }

    pub(crate) fn survives(&mut self, slot: Slot) -> bool {
        self.target.survives(slot)
    }
}
