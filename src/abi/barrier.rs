//! The slow paths of the write barrier, and bulk stores.

use super::twins::tn_barrier_range;
use super::unwrap_mutator;
use crate::mutator::MutatorPrefix;
use crate::object::ObjectRef;
use std::ffi::c_void;

/// `tn_barrier` for a watched object whose slot is not yet logged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_barrier_slow(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    slot: *mut c_void,
) {
    // SAFETY: the caller's contract.
    unsafe { unwrap_mutator(mutator).0.log_slot(ObjectRef::at(object as usize), slot as usize) }
}

/// `tn_barrier_range` for a watched object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_barrier_range_slow(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    start: *mut c_void,
    bytes: usize,
) {
    let range = start as usize..start as usize + bytes;
    // SAFETY: the caller's contract.
    unsafe { unwrap_mutator(mutator).0.log_range(ObjectRef::at(object as usize), range) }
}

/// `tn_barrier_object` for a watched object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_barrier_object_slow(mutator: *mut MutatorPrefix, object: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { unwrap_mutator(mutator).0.log_object(ObjectRef::at(object as usize)) }
}

/// `memmove` into `object`, with the barrier for whatever references the destination holds. Never
/// collects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_copy(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    destination: *mut c_void,
    source: *const c_void,
    bytes: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        tn_barrier_range(mutator, object, destination, bytes);
        destination.cast::<u8>().copy_from(source.cast(), bytes);
    }
}

/// Stores `value` in `count` adjacent slots of `object`. Never collects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fill(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    slots: *mut c_void,
    value: *mut c_void,
    count: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        tn_barrier_range(mutator, object, slots, count * size_of::<usize>());
        (0..count).for_each(|index| slots.cast::<*mut c_void>().add(index).write(value));
    }
}
