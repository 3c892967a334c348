//! Untyped blocks, as Boehm GC has them, and pinning.

use super::oom::may_run_out;
use super::{with_heap_unlocked, with_mutator};
use crate::heap::Heap;
use crate::mutator::MutatorPrefix;
use std::ffi::c_void;

/// `tn_malloc` or `tn_malloc_atomic` when the inline path does not apply.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the collector or the
/// encoding allows no such block.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_malloc_slow(
    mutator: *mut MutatorPrefix,
    size: usize,
    atomic: bool,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, move |mutator, heap| {
            Ok(heap.allocate_block(mutator, size, atomic)? as *mut c_void)
        })
    }
}

/// As `tn_malloc`, but the block is a root until `tn_free`.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the collector or the
/// encoding allows no such block.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_malloc_uncollectable(
    mutator: *mut MutatorPrefix,
    size: usize,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, move |mutator, heap| {
            Ok(heap.allocate_uncollectable(mutator, size)? as *mut c_void)
        })
    }
}

/// Returns a block of the same kind as `block` with `size` bytes, the contents of `block` and then
/// zeros, and frees `block` if that is another one. NULL for `block` means `tn_malloc`, and 0 for
/// `size` means `tn_free`.
///
/// Thread: running. Collects: may. Failure: NULL, as for `tn_malloc` or `tn_free`; `block` stays as
/// it was.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_realloc(
    mutator: *mut MutatorPrefix,
    block: *mut c_void,
    size: usize,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, move |mutator, heap| {
            Ok(heap.resize_block(mutator, block as usize, size)? as *mut c_void)
        })
    }
}

/// Frees a block, with its finalizers and pins. Its memory is reused at once, or after a collection
/// if it is over 32 KiB or was ever given to a call that keeps track of it. NULL is ignored.
///
/// Thread: running. Collects: never. Failure: no effect, if `block` is not the start of a block, or
/// is seen to be free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_free(mutator: *mut MutatorPrefix, block: *mut c_void) {
    if !block.is_null() {
        // SAFETY: the caller's contract.
        unsafe { with_mutator(mutator, |mutator, heap| heap.free_block(mutator, block as usize)) }
    }
}

/// The start of the block that `pointer` points into or just past, or NULL if it points anywhere
/// but among blocks. It does not tell whether the block is in use.
///
/// Thread: any. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_block_base(heap: *mut Heap, pointer: *const c_void) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap_unlocked(
            heap,
            |heap| Ok(heap.block_around(pointer as usize).start as *mut c_void),
        )
    }
}

/// The usable bytes of the block that `tn_block_base` finds, at least those asked for; or 0.
///
/// Thread: any. Collects: never. Failure: 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_block_size(heap: *mut Heap, pointer: *const c_void) -> usize {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.block_around(pointer as usize).len())) }
}

/// Stops all collections, explicit ones too, until as many calls of `tn_collect_enable`. The heap
/// grows instead, up to `-Xmx`.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_collect_disable(heap: *mut Heap) {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.disable())) }
}

/// Undoes one `tn_collect_disable`.
///
/// Thread: any. Collects: never. Failure: false, if none is in force.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_collect_enable(heap: *mut Heap) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| heap.enable().map(|()| true)) }
}

/// Keeps an object or block alive and in place until as many calls of `tn_unpin`.
///
/// Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
/// system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_pin(mutator: *mut MutatorPrefix, object: *mut c_void) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |_, heap| heap.pin(object as usize).map(|()| true)) }
}

/// Undoes one `tn_pin`, which may have been another thread's.
///
/// Thread: running. Collects: never. Failure: false, if `object` is not pinned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_unpin(mutator: *mut MutatorPrefix, object: *mut c_void) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |_, heap| heap.unpin(object as usize).map(|()| true)) }
}
