//! Exported twins of the header's inline functions, for hosts that cannot compile C.

use super::allocate::{tn_alloc_array_slow, tn_alloc_slow};
use super::barrier::{tn_barrier_object_slow, tn_barrier_range_slow, tn_barrier_slow};
use super::blocks::tn_malloc_slow;
use super::thread::tn_safepoint_slow;
use super::unwrap_mutator;
use crate::mutator::{Frame, MutatorPrefix};
use crate::object::{KlassPrefix, ObjectRef, Slot};
use crate::registry::Handle;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicUsize};

type Pointer = *mut c_void;

unsafe fn watched(object: Pointer) -> bool {
    // SAFETY: the caller's contract.
    unsafe { ObjectRef::at(object as usize) }.is_watched()
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_alloc(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_alloc_slow(mutator, klass) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_alloc_array(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    length: usize,
) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_alloc_array_slow(mutator, klass, length, true) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_alloc_unzeroed(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_alloc_slow(mutator, klass) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_alloc_array_unzeroed(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    length: usize,
) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_alloc_array_slow(mutator, klass, length, false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_array_length(array: Pointer) -> usize {
    // SAFETY: the caller's contract.
    unsafe { ObjectRef::at(array as usize) }.length()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_is(object: Pointer, klass: *const KlassPrefix) -> bool {
    // SAFETY: the caller's contract.
    unsafe { ObjectRef::at(object as usize).header().klass_id() == ((*klass).header >> 32) as u32 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_is_old(object: Pointer) -> bool {
    // SAFETY: the caller's contract.
    unsafe { ObjectRef::at(object as usize) }.header().is_old()
}

#[unsafe(no_mangle)]
extern "C" fn tn_keep_alive(_object: Pointer) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_barrier(mutator: *mut MutatorPrefix, object: Pointer, slot: Pointer) {
    // SAFETY: the caller's contract.
    unsafe {
        if watched(object) {
            tn_barrier_slow(mutator, object, slot);
        }
    }
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn tn_barrier_range(
    mutator: *mut MutatorPrefix,
    object: Pointer,
    start: Pointer,
    bytes: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        if watched(object) {
            tn_barrier_range_slow(mutator, object, start, bytes);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_barrier_object(mutator: *mut MutatorPrefix, object: Pointer) {
    // SAFETY: the caller's contract.
    unsafe {
        if watched(object) {
            tn_barrier_object_slow(mutator, object);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_store(
    mutator: *mut MutatorPrefix,
    object: Pointer,
    slot: Pointer,
    value: Pointer,
) {
    // SAFETY: the caller's contract.
    unsafe {
        tn_barrier(mutator, object, slot);
        Slot::at(slot as usize).store(value as usize);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_store_tagged(
    mutator: *mut MutatorPrefix,
    object: Pointer,
    slot: Pointer,
    value: Pointer,
    tag_byte: *mut u8,
    tag: u8,
) {
    // SAFETY: the caller's contract.
    unsafe {
        tn_store(mutator, object, slot, value);
        AtomicU8::from_ptr(tag_byte).store(tag, Relaxed);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_compare_and_swap(
    mutator: *mut MutatorPrefix,
    object: Pointer,
    slot: Pointer,
    expected: *mut usize,
    desired: usize,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        tn_barrier(mutator, object, slot);
        AtomicUsize::from_ptr(slot.cast())
            .compare_exchange(*expected, desired, SeqCst, SeqCst)
            .map_err(|found| *expected = found)
            .is_ok()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_safepoint(mutator: *mut MutatorPrefix) {
    // SAFETY: the caller's contract.
    unsafe {
        if unwrap_mutator(mutator).0.is_interrupted() {
            tn_safepoint_slow(mutator);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_handle_get(handle: *const Handle) -> usize {
    // SAFETY: a handle is a slot.
    unsafe { Slot::at(handle as usize) }.load()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_frame_push(
    mutator: *mut MutatorPrefix,
    frame: *mut Frame,
    slots: *const Pointer,
    count: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        let innermost = (*mutator).frames;
        frame.write(Frame { innermost, previous: innermost.replace(frame), slots, count });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_frame_pop(frame: *mut Frame) {
    // SAFETY: the caller's contract.
    unsafe { *(*frame).innermost = (*frame).previous }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tn_local_push(
    mutator: *mut MutatorPrefix,
    frame: *mut Frame,
    object: Pointer,
    klass: *const KlassPrefix,
    size: usize,
) {
    // SAFETY: the caller's contract.
    unsafe {
        object.cast::<u8>().write_bytes(0, size);
        object.cast::<u64>().write((*klass).header);
        tn_frame_push(mutator, frame, object.cast(), !size);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_malloc(mutator: *mut MutatorPrefix, size: usize) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_malloc_slow(mutator, size, false) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tn_malloc_atomic(mutator: *mut MutatorPrefix, size: usize) -> Pointer {
    // SAFETY: the caller's contract.
    unsafe { tn_malloc_slow(mutator, size, true) }
}
