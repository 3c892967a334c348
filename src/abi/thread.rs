//! Attaching threads, safepoints and blocking regions.

use super::last_error::report;
use super::{may_collect, unwrap_mutator, with_heap_unlocked};
use crate::error::ensure;
use crate::heap::Heap;
use crate::mutator::{self, MutatorPrefix};
use std::ffi::c_void;

/// A function to run on the other side of a blocking region's border. It must return normally:
/// no `longjmp` or exception may leave it.
pub type CallFn = Option<unsafe extern "C" fn(argument: *mut c_void) -> *mut c_void>;

/// Attaches this thread to `heap`, and finds its stack. Attaching again returns the same mutator,
/// and needs its own `tn_detach`. May collect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_attach(heap: *mut Heap) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.attach()?.cast_mut().cast())) }
}

/// Makes the heap's only mutator, for a host whose threads take turns under a lock of its own. Any
/// thread that holds that lock may use it, and none has to attach, poll or say that it is blocking.
/// It needs `-XX:-ConservativeStacks`, cannot switch fibers, and lasts until `tn_heap_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_attach_shared(heap: *mut Heap) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.attach_shared()?.cast_mut().cast())) }
}

/// Ends an attachment, and with the last one drops the thread's roots. May collect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_detach(mutator: *mut MutatorPrefix) {
    report(|| mutator::detach(mutator.cast_const().cast()))
}

/// `tn_safepoint` when a collection is pending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_safepoint_slow(mutator: *mut MutatorPrefix) {
    // SAFETY: the caller's contract.
    unsafe {
        may_collect(mutator, |mutator, _| {
            mutator.safepoint();
            Ok(())
        })
    }
}

/// Returns `function(argument)`, and lets collections run meanwhile in every heap that this thread
/// is attached to. The function may touch only the contents of pinned objects, such as those that
/// the conservatively scanned stack points to. Calls nest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_call_blocking(
    mutator: *mut MutatorPrefix,
    function: CallFn,
    argument: *mut c_void,
) -> *mut c_void {
    report(|| {
        ensure!(!mutator.is_null(), "the mutator is NULL");
        let function = function.ok_or("the function is NULL")?;
        // SAFETY: the caller's contract.
        unsafe { unwrap_mutator(mutator) }.0.check_caller()?;
        // SAFETY: the caller's contract.
        Ok(mutator::blocking(argument as usize, || unsafe { function(argument) }))
    })
}

/// Returns `function(argument)` from inside a blocking region, with the full use of `mutator`.
/// May collect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_call_unblocked(
    mutator: *mut MutatorPrefix,
    function: CallFn,
    argument: *mut c_void,
) -> *mut c_void {
    report(|| {
        ensure!(!mutator.is_null(), "the mutator is NULL");
        let function = function.ok_or("the function is NULL")?;
        // SAFETY: the caller's contract.
        let mutator = unsafe { unwrap_mutator(mutator) }.0;
        mutator.check_caller()?;
        // SAFETY: the caller's contract.
        Ok(mutator.unblocked(|| unsafe { function(argument) }))
    })
}
