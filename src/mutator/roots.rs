//! The slots and the scanning hook that a host has registered, for a heap, a thread or a fiber.

use super::source::{Only, RootVisitor, Source};
use crate::error::{Result, ensure};
use crate::object::{Slot, Visitor, WORD};
use crate::os;
use crate::space::Space;
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::c_void;

/// Reports roots with `tn_visit`, `tn_visit_range` and `tn_visit_ambiguous`. It runs in pauses, on
/// any thread, several times in one collection, and must report the same places each time. It may
/// use only the functions whose contracts allow it, and must return normally.
pub type ScanFn = Option<unsafe extern "C" fn(visitor: *mut Visitor, data: *mut c_void)>;

struct Run {
    bytes: usize,
    ambiguous: bool,
    name: String,
}

#[derive(Default)]
pub struct RootSet {
    /// By address.
    runs: BTreeMap<usize, Run>,
    static_data: bool,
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
        self.insert(space, slots, Run { bytes: count.saturating_mul(WORD), ambiguous: false, name })
    }

    /// # Safety
    /// The memory must stay readable until it is removed.
    pub unsafe fn add_ambiguous(
        &mut self,
        space: &Space,
        start: usize,
        bytes: usize,
        name: String,
    ) -> Result<()> {
        self.insert(space, start, Run { bytes, ambiguous: true, name })
    }

    fn insert(&mut self, space: &Space, start: usize, run: Run) -> Result<()> {
        space.reserve.check()?;
        let fault = if start == 0 {
            "the slots are NULL"
        } else if !run.ambiguous && !start.is_multiple_of(WORD) {
            "the slots are misaligned: they must be on an 8-byte boundary"
        } else if start.saturating_add(run.bytes) > isize::MAX as usize {
            "the count overflows"
        } else if space.reserved().contains(&start) {
            "the slots are inside the heap, where they may move"
        } else if let Entry::Vacant(entry) = self.runs.entry(start) {
            entry.insert(run);
            return Ok(());
        } else {
            "the slots are already registered"
        };
        Err(format!("root {:?}: {fault}", run.name))
    }

    pub fn add_static_data(&mut self) {
        self.static_data = true;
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

    pub(super) fn scan_precise(&self, whose: &'static str, visitor: &mut dyn RootVisitor) {
        for (&start, run) in self.runs.iter().filter(|(_, run)| !run.ambiguous) {
            visitor.source(Source::Registered(&run.name));
            // SAFETY: the promise made to `add`.
            visitor.slots(unsafe { Slot::at(start) }, run.bytes / WORD);
        }
        self.run_scanner::<true>(whose, visitor);
    }

    pub(super) fn scan_ambiguous(&self, whose: &'static str, visitor: &mut dyn RootVisitor) {
        for (&start, run) in self.runs.iter().filter(|(_, run)| run.ambiguous) {
            visitor.source(Source::AmbiguousRange(&run.name));
            visitor.ambiguous(start..start + run.bytes);
        }
        if self.static_data {
            visitor.source(Source::StaticData);
            os::each_static_segment(&mut |segment| visitor.ambiguous(segment));
        }
        self.run_scanner::<false>(whose, visitor);
    }

    fn run_scanner<const PRECISE: bool>(&self, whose: &'static str, visitor: &mut dyn RootVisitor) {
        if let Some(scanner) = self.scanner {
            visitor.source(if PRECISE {
                Source::Hook(whose)
            } else {
                Source::AmbiguousHook(whose)
            });
            // SAFETY: the promise made to `set_scanner`.
            unsafe {
                scanner(
                    &mut Visitor::new(&mut Only::<PRECISE>(visitor)),
                    self.scanner_data as *mut c_void,
                )
            };
        }
    }
}
