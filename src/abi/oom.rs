//! Running out of memory, and the hook that may not return.

use super::{may_collect, may_collect_at, unwrap_mutator, with_heap, with_mutator};
use crate::error::Result;
use crate::heap::Heap;
use crate::mutator::{Mutator, MutatorPrefix, Shortage};
use crate::os::with_saved_registers;
use std::ffi::c_void;

/// Called just before a call fails for lack of `bytes`, on its thread, with `tn_last_error` set. It
/// may use the heap, `longjmp` or throw. If it runs out of memory itself, it is called again.
pub type OomFn = Option<
    unsafe extern "C-unwind" fn(
        mutator: *mut MutatorPrefix,
        cause: Shortage,
        bytes: usize,
        data: *mut c_void,
    ),
>;

/// Runs `call` for a running mutator, and then the hook if it ran out of memory.
#[inline(always)]
pub(super) unsafe fn may_run_out<T: Default + Copy>(
    prefix: *mut MutatorPrefix,
    call: impl FnOnce(&Mutator, &Heap) -> Result<T> + Copy,
) -> T {
    // SAFETY: the caller's contract.
    with_saved_registers(move |saved| unsafe { may_run_out_at(prefix, saved, call) })
}

/// The same, with `saved` as for `may_collect_at`.
#[inline(always)]
pub(super) unsafe fn may_run_out_at<T: Default + Copy>(
    prefix: *mut MutatorPrefix,
    saved: usize,
    call: impl FnOnce(&Mutator, &Heap) -> Result<T> + Copy,
) -> T {
    // SAFETY: the caller's contract.
    unsafe { may_collect_at(prefix, saved, move |mutator, heap| call(mutator, heap).map(Some)) }
        .unwrap_or_else(|| {
            // SAFETY: the caller's contract. From here up to the host, no frame has anything to drop.
            unsafe { call_hook(prefix) };
            T::default()
        })
}

#[cold]
#[inline(never)]
unsafe fn call_hook(prefix: *mut MutatorPrefix) {
    // SAFETY: the caller's contract.
    if prefix.is_null() || !unsafe { unwrap_mutator(prefix) }.0.is_running() {
        return;
    }
    // SAFETY: the caller's contract, and `tn_heap_set_oom_hook` stored a function of that type.
    unsafe {
        let (mutator, heap) = unwrap_mutator(prefix);
        let Some((cause, bytes)) = mutator.take_new_shortage() else { return };
        may_collect(prefix, |_, heap| Ok(heap.dump_for_refusal()));
        let (function, data) = heap.oom_hook();
        if let Some(hook) = std::mem::transmute::<usize, OomFn>(function) {
            hook(prefix, cause, bytes, data as *mut c_void);
        }
    }
}

/// Sets the out-of-memory hook, or with NULL removes it.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_oom_hook(heap: *mut Heap, hook: OomFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            Ok(heap.set_oom_hook(hook.map_or(0, |hook| hook as usize), data as usize))
        })
    }
}

/// What this thread last ran out of.
///
/// Thread: running. Collects: never. Failure: 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_last_oom(mutator: *mut MutatorPrefix) -> Shortage {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |mutator, _| Ok(mutator.last_shortage())) }
}
