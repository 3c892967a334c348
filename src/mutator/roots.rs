//! The slots and the scanning hook that a host has registered, for a heap or for one thread.

use super::RootVisitor;
use crate::error::{Result, ensure};
use crate::object::{Slot, SlotVisitor, Visitor, WORD};
use crate::space::Space;
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::c_void;

/// Reports roots with `tn_visit`, `tn_visit_range` and `tn_visit_ambiguous`. It runs in pauses, on
/// any thread, several times in one collection, and must report the same places each time. It may
/// use no other Tenure function but those that only read an object or a klass, and must return
/// normally.
pub type ScanFn = Option<unsafe extern "C" fn(visitor: *mut Visitor, data: *mut c_void)>;

#[derive(Default)]
pub struct RootSet {
    /// The count and name of each run of slots, by its address.
    runs: BTreeMap<usize, (usize, String)>,
    scanner: ScanFn,
    scanner_data: usize,
}

impl RootSet {
    /// # Safety
    /// The slots must stay valid until they are removed.
    pub unsafe fn add(
        &mut self,
        space: &Space,
        slots: usize,
        count: usize,
        name: String,
    ) -> Result<()> {
        let fault = if slots == 0 {
            "the slots are NULL"
        } else if !slots.is_multiple_of(WORD) {
            "the slots are misaligned: they must be on an 8-byte boundary"
        } else if count > (isize::MAX as usize).saturating_sub(slots) / WORD {
            "the count overflows"
        } else if space.reserved().contains(&slots) {
            "the slots are inside the heap, where they may move"
        } else if let Entry::Vacant(entry) = self.runs.entry(slots) {
            entry.insert((count, name));
            return Ok(());
        } else {
            "the slots are already registered"
        };
        Err(format!("root {name:?}: {fault}"))
    }

    pub fn remove(&mut self, slots: usize) -> Result<()> {
        ensure!(self.runs.remove(&slots).is_some(), "no root is registered at {slots:#x}");
        Ok(())
    }

    /// # Safety
    /// `scanner` must be safe to call with `data` until it is replaced.
    pub unsafe fn set_scanner(&mut self, scanner: ScanFn, data: *mut c_void) {
        (self.scanner, self.scanner_data) = (scanner, data as usize);
    }

    pub(super) fn scan_slots(&self, visitor: &mut dyn RootVisitor) {
        for (&slots, (count, name)) in &self.runs {
            visitor.source(format_args!("root {name:?}"));
            // SAFETY: the promise made to `add`.
            visitor.slots(unsafe { Slot::at(slots) }, *count);
        }
    }

    pub(super) fn run_scanner(&self, visitor: &mut dyn SlotVisitor) {
        if let Some(scanner) = self.scanner {
            // SAFETY: the promise made to `set_scanner`.
            unsafe { scanner(&mut Visitor::new(visitor), self.scanner_data as *mut c_void) };
        }
    }
}
