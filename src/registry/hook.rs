//! The hook through which a host keeps its own weak tables.

use crate::object::{SlotVisitor, Visitor};
use std::ffi::c_void;

/// Why the weak hook is being called.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(non_camel_case_types)]
pub enum WeakPhase {
    /// Keep more alive with `tn_visit`, such as the values of keys that survive. Called again until
    /// a call keeps nothing new; and so again after `TN_WEAK_CLEAR`, if anything is revived.
    TN_WEAK_MARK,
    /// Called once, when weak references are cleared: before finalizers revive their objects. The
    /// hook may revive objects of its own here.
    TN_WEAK_CLEAR,
    /// Nothing more can be kept. Pass every slot to `tn_survives` exactly once, those that were
    /// kept too, and drop the ones that fail. Compaction and the verifier each call this again.
    TN_WEAK_SWEEP,
}

/// The weak hook. It runs in pauses, on any thread, under the rules for a scanning hook. If
/// `young` is set, every old object survives and stays where it is.
pub type WeakFn = Option<
    unsafe extern "C" fn(visitor: *mut Visitor, phase: WeakPhase, young: bool, data: *mut c_void),
>;

#[derive(Clone, Copy, Default)]
pub struct WeakHook {
    function: WeakFn,
    data: usize,
}

impl WeakHook {
    /// # Safety
    /// `function` must be safe to call with `data` until it is replaced.
    pub unsafe fn set(&mut self, function: WeakFn, data: *mut c_void) {
        *self = Self { function, data: data as usize };
    }

    pub fn is_set(self) -> bool {
        self.function.is_some()
    }

    pub fn call(self, visitor: &mut dyn SlotVisitor, phase: WeakPhase, young: bool) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `set`.
            unsafe { function(&mut Visitor::new(visitor), phase, young, self.data as *mut c_void) };
        }
    }
}
