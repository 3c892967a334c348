//! Registered roots, handles and scanning hooks.

use super::last_error::report;
use super::{text, with_heap, with_mutator};
use crate::error::ensure;
use crate::heap::Heap;
use crate::mutator::{MutatorPrefix, ScanFn};
use crate::object::{Slot, Visitor};
use crate::registry::Handle;
use std::ffi::{c_char, c_void};

/// Makes roots of `count` adjacent slots outside the heap, which must hold valid values from now
/// on. `name`, which is copied and may be NULL, appears in diagnostics.
///
/// Thread: any. Collects: never. Failure: false, if the slots are NULL, misaligned, in the heap or
/// registered already, or the system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_root_add(
    heap: *mut Heap,
    slots: *mut c_void,
    count: usize,
    name: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            let world = heap.world();
            world.roots().add(world.space(), slots as usize, count, text(name)).map(|()| true)
        })
    }
}

/// Undoes the `tn_root_add` that was given `slots`.
///
/// Thread: any. Collects: never. Failure: false, if there was none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_root_remove(heap: *mut Heap, slots: *mut c_void) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| heap.world().roots().remove(slots as usize).map(|()| true)) }
}

/// As `tn_root_add`, for slots that stop being roots when this thread detaches.
///
/// Thread: running. Collects: never. Failure: false, as for `tn_root_add`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_thread_root_add(
    mutator: *mut MutatorPrefix,
    slots: *mut c_void,
    count: usize,
    name: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, _| {
            mutator.roots().add(mutator.space(), slots as usize, count, text(name)).map(|()| true)
        })
    }
}

/// Undoes the `tn_thread_root_add` that was given `slots`.
///
/// Thread: running. Collects: never. Failure: false, if there was none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_thread_root_remove(
    mutator: *mut MutatorPrefix,
    slots: *mut c_void,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, _| mutator.roots().remove(slots as usize).map(|()| true))
    }
}

/// Sets the heap's scanning hook, or with NULL removes it.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_scan_hook(heap: *mut Heap, hook: ScanFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.world().roots().set_scanner(hook, data))) }
}

/// Sets this thread's scanning hook, which lasts until it detaches, or with NULL removes it.
///
/// Thread: running. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_thread_set_scan_hook(
    mutator: *mut MutatorPrefix,
    hook: ScanFn,
    data: *mut c_void,
) {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |mutator, _| Ok(mutator.roots().set_scanner(hook, data))) }
}

/// Reports one slot, which is updated at once if its object moves. Visit a slot before following
/// it. The slot may be a local variable of the callback, and may be reported more than once.
///
/// Thread: trace callback, scanning hook or weak hook. Collects: never. Failure: aborts, if a slot
/// is NULL or misaligned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_visit(visitor: *mut Visitor, slot: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { tn_visit_range(visitor, slot, 1) }
}

/// Reports `count` adjacent slots.
///
/// Thread: trace callback, scanning hook or weak hook. Collects: never. Failure: aborts, if a slot
/// is NULL or misaligned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_visit_range(visitor: *mut Visitor, slots: *mut c_void, count: usize) {
    // SAFETY: the caller's contract.
    unsafe { (*visitor).slots(Slot::at(slots as usize), count) }
}

/// Reports memory whose aligned words may or may not be references. It is never written; what it
/// points into stays live and in place.
///
/// Thread: scanning hook. Collects: never. Failure: aborts, in another callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_visit_ambiguous(
    visitor: *mut Visitor,
    start: *const c_void,
    bytes: usize,
) {
    // SAFETY: the caller's contract.
    unsafe { (*visitor).ambiguous(start as usize..start as usize + bytes) }
}

/// Makes a root that holds `value` and that any attached thread may use.
///
/// Thread: running. Collects: never. Failure: NULL, if the system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_handle_new(
    mutator: *mut MutatorPrefix,
    value: *mut c_void,
) -> *mut Handle {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |_, heap| {
            heap.check_reserve().map(|()| heap.registry().handles().add(value as usize))
        })
    }
}

/// Changes the value that a handle holds.
///
/// Thread: running. Collects: never. Failure: no effect, if `handle` is NULL; the thread is not
/// checked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_handle_set(handle: *mut Handle, value: *mut c_void) {
    // SAFETY: the caller's contract.
    report(|| unsafe {
        ensure!(!handle.is_null(), "the handle is NULL");
        Handle::set(handle, value as usize);
        Ok(())
    })
}

/// Frees a handle. NULL is ignored.
///
/// Thread: running. Collects: never. Failure: no effect, if it is seen to be free already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_handle_free(mutator: *mut MutatorPrefix, handle: *mut Handle) {
    if !handle.is_null() {
        // SAFETY: the caller's contract.
        unsafe { with_mutator(mutator, |_, heap| heap.registry().handles().remove(handle)) }
    }
}

/// As `tn_root_add`, for `bytes` of memory whose aligned words may or may not be references. It is
/// never written; what it points into stays live and in place. `tn_root_remove` undoes it.
///
/// Thread: any. Collects: never. Failure: false, as for `tn_root_add`, but `start` may be
/// misaligned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_root_add_ambiguous(
    heap: *mut Heap,
    start: *mut c_void,
    bytes: usize,
    name: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            let world = heap.world();
            world
                .roots()
                .add_ambiguous(world.space(), start as usize, bytes, text(name))
                .map(|()| true)
        })
    }
}

/// Makes ambiguous roots of the static variables of the program, and of whatever libraries are
/// loaded at each collection. Thread-local variables are not included.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_root_add_static_data(heap: *mut Heap) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.world().roots().add_static_data())) }
}

/// Explains why an object or block is alive, with a shortest path from a root, one step to a line.
/// Precise roots are preferred, and a stack word that points straight at it comes last, since the
/// caller has one. Writes at most `size` bytes with the terminator, and returns the whole length,
/// like `snprintf`. It stops the world.
///
/// Thread: running. Collects: may. Failure: 0, if `object` is not one of this heap's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_why_alive(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    // SAFETY: the caller's contract; no more than `size` bytes are written.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            let path = heap.why_alive(mutator, object as usize)?;
            if size != 0 && !buffer.is_null() {
                let length = path.len().min(size - 1);
                buffer.copy_from(path.as_ptr().cast(), length);
                buffer.add(length).write(0);
            }
            Ok(path.len())
        })
    }
}
