//! Seeing inside a heap.

use super::with_heap;
use crate::error::ensure;
use crate::heap::Heap;
use crate::observe::{EventFn, Observed};
use std::ffi::c_void;

/// Sets the hook that is told of each collection, or with NULL removes it. From any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_event_hook(heap: *mut Heap, hook: EventFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.observers().set_hook(hook, data as usize))) }
}

/// The nanoseconds that `percent` of the collections so far have paused for or less, overstated by
/// at most a 32nd. 0 if there has been none, or `percent` is not from 0 to 100. From any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_pause_percentile(heap: *mut Heap, percent: f64) -> u64 {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            ensure!((0.0..=100.0).contains(&percent), "percentile {percent} is not from 0 to 100");
            Ok(heap.observers().pause_percentile(percent))
        })
    }
}
