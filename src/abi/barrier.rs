//! The slow paths of the write barrier, and bulk stores.

use super::twins::tn_barrier_range;
use super::unwrap_mutator;
use crate::mutator::MutatorPrefix;
use crate::object::{ObjectRef, Slot, WORD};
use crate::os;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// `tn_barrier` for a watched object whose slot is not yet logged.
///
/// Thread: running. Collects: never. Failure: unchecked.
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
///
/// Thread: running. Collects: never. Failure: unchecked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_barrier_range_slow(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    start: *mut c_void,
    bytes: usize,
) {
    let range = start as usize..start as usize + bytes;
    // SAFETY: the caller's contract.
    unsafe { unwrap_mutator(mutator).0.log_range(ObjectRef::at(object as usize), range) };
    os::erase_dead_frame();
}

/// `tn_barrier_object` for a watched object.
///
/// Thread: running. Collects: never. Failure: unchecked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_barrier_object_slow(mutator: *mut MutatorPrefix, object: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { unwrap_mutator(mutator).0.log_object(ObjectRef::at(object as usize)) };
    os::erase_dead_frame();
}

/// Whether a marker may be reading `object`, so that each of its words must change in one piece.
unsafe fn is_shared_with_marker(mutator: *mut MutatorPrefix, object: *mut c_void) -> bool {
    // SAFETY: the caller's contract.
    let ((mutator, heap), object) =
        unsafe { (unwrap_mutator(mutator), ObjectRef::at(object as usize)) };
    heap.marks_concurrently()
        && object.header().is_old()
        && mutator.space().klasses().of(object.header()).may_hold_references()
}

/// As `memmove`, which does not promise to store each aligned word whole.
unsafe fn move_whole_words(to: usize, from: usize, bytes: usize) {
    let head = (to.wrapping_neg() % WORD).min(bytes);
    let words = (bytes - head) / WORD;
    // SAFETY: the caller's contract makes both ranges valid.
    let move_byte = |at: usize| unsafe {
        AtomicU8::from_ptr((to + at) as *mut u8).store(*((from + at) as *const u8), Relaxed);
    };
    // SAFETY: as above, and the destination is aligned.
    let move_word = |index: usize| unsafe {
        let at = head + index * WORD;
        Slot::at(to + at).store(((from + at) as *const usize).read_unaligned());
    };
    let tail = head + words * WORD..bytes;
    if to < from {
        (0..head).for_each(move_byte);
        (0..words).for_each(move_word);
        tail.for_each(move_byte);
    } else {
        tail.rev().for_each(move_byte);
        (0..words).rev().for_each(move_word);
        (0..head).rev().for_each(move_byte);
    }
}

/// `memmove` into `object`, with the barrier for whatever references the destination holds.
///
/// Thread: running. Collects: never. Failure: unchecked.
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
        if is_shared_with_marker(mutator, object) {
            move_whole_words(destination as usize, source as usize, bytes);
        } else {
            destination.cast::<u8>().copy_from(source.cast(), bytes);
        }
    }
}

/// Stores `value` in `count` adjacent slots of `object`.
///
/// Thread: running. Collects: never. Failure: unchecked.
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
        if is_shared_with_marker(mutator, object) {
            Slot::at(slots as usize).run(count).for_each(|slot| slot.store(value as usize));
        } else {
            (0..count).for_each(|index| slots.cast::<*mut c_void>().add(index).write(value));
        }
    }
}

#[test]
fn moving_whole_words_agrees_with_memmove() {
    for (to, from, bytes) in (0..20 * 20 * 30).map(|n| (n % 20, n / 20 % 20, n / 400)) {
        let mut expected: Vec<u8> = (0..50).collect();
        let mut moved = expected.clone();
        expected.copy_within(from..from + bytes, to);
        let start = moved.as_mut_ptr() as usize;
        // SAFETY: both ranges are inside the vector.
        unsafe { move_whole_words(start + to, start + from, bytes) };
        assert_eq!(moved, expected);
    }
}
