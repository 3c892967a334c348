//! The slow paths of allocation, and identity hashes.

use super::oom::may_run_out;
use super::{required, unwrap_mutator};
use crate::error::{Result, ensure};
use crate::mutator::MutatorPrefix;
use crate::object::{Klass, KlassPrefix, ObjectRef};
use std::ffi::c_void;

/// Allocates as many elements as `length` gives, which also checks that the klass suits the call.
#[inline(always)]
unsafe fn allocate(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    length: impl FnOnce(&Klass) -> Result<usize> + Copy,
) -> *mut c_void {
    // SAFETY: the caller's contract; a `Klass` starts with its prefix.
    unsafe {
        may_run_out(mutator, move |mutator, heap| {
            let klass = heap.check_klass(required(klass.cast::<Klass>(), "klass")?)?;
            Ok(heap.allocate(mutator, klass, length(klass)?)?.as_ptr())
        })
    }
}

/// `tn_alloc` when the inline path does not apply.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_alloc_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, |_| Ok(0)) }
}

/// `TN_NEW` when the inline path does not apply. Refuses a type that is larger than its klass.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_new_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    type_size: usize,
) -> *mut c_void {
    let no_elements = move |klass: &Klass| {
        let size = klass.size(0);
        ensure!(type_size <= size, "a type of {type_size} bytes does not fit {klass} of {size}");
        Ok(0)
    };
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, no_elements) }
}

/// `tn_alloc_array` when the inline path does not apply.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_alloc_array_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    length: usize,
) -> *mut c_void {
    let elements = move |klass: &Klass| {
        ensure!(klass.is_array(), "{klass} is not an array: its element_size is 0");
        Ok(length)
    };
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, elements) }
}

/// An identity hash that stays the same for the object's life. Never collects. An address outside
/// the heap is hashed as a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_hash(mutator: *mut MutatorPrefix, object: *mut c_void) -> u32 {
    // SAFETY: the caller's contract; `hash` reads no object outside the heap.
    unsafe { unwrap_mutator(mutator).0.space().hash(ObjectRef::at(object as usize)) }
}
