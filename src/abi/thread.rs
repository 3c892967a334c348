//! Attaching threads, safepoints and blocking regions.

use super::last_error::report;
use super::{may_collect, unwrap_mutator, with_heap_unlocked, without_unwinding};
use crate::error::{Result, ensure};
use crate::heap::Heap;
use crate::mutator::{self, Mutator, MutatorPrefix};
use crate::os::call_with_saved_registers;
use std::ffi::c_void;

/// A function to run on the other side of a blocking region's border. It must return normally:
/// no `longjmp` or exception may leave it.
pub type CallFn = Option<unsafe extern "C" fn(argument: *mut c_void) -> *mut c_void>;

/// Attaches this thread to `heap`, and finds its stack. Attaching again returns the same mutator,
/// and needs its own `tn_detach`.
///
/// Thread: any. Collects: may. Failure: NULL, if the heap has a shared mutator, or the stack cannot
/// be found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_attach(heap: *mut Heap) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.attach()?.cast_mut().cast())) }
}

/// Makes the heap's only mutator, for a host whose threads take turns under a lock of its own. Any
/// thread that holds that lock may use it, and none has to attach, poll or say that it is blocking.
/// It needs `-XX:-ConservativeStacks`, cannot switch fibers, and lasts until `tn_heap_free`.
///
/// Thread: any. Collects: may. Failure: NULL, if stacks are conservative, or the heap has a
/// mutator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_attach_shared(heap: *mut Heap) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    unsafe { with_heap_unlocked(heap, |heap| Ok(heap.attach_shared()?.cast_mut().cast())) }
}

/// Ends an attachment, and with the last one drops the thread's roots.
///
/// Thread: running. Collects: may. Failure: no effect, if the mutator is shared, or for the last
/// one on a fiber or inside `tn_call_unblocked`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_detach(mutator: *mut MutatorPrefix) {
    report(|| mutator::detach(mutator.cast_const().cast()))
}

/// `tn_safepoint` when a collection is pending.
///
/// Thread: running. Collects: may. Failure: no effect.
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

/// The arguments of a call across a blocking region's border, from either side of it.
#[inline(always)]
unsafe fn check_call<'a, F>(
    prefix: *mut MutatorPrefix,
    function: Option<F>,
) -> Result<(&'a Mutator, F)> {
    ensure!(!prefix.is_null(), "the mutator is NULL");
    let function = function.ok_or("the function is NULL")?;
    // SAFETY: the caller's contract.
    let (mutator, _) = unsafe { unwrap_mutator(prefix) };
    mutator.check_caller().map(|()| (mutator, function))
}

/// Returns `function(argument)`, and lets collections run meanwhile in every heap that this thread
/// is attached to. The function may touch only the contents of pinned objects, such as those that
/// the conservatively scanned stack points to. Calls nest.
///
/// Thread: attached. Collects: may. Failure: NULL, without calling.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_call_blocking(
    mutator: *mut MutatorPrefix,
    function: CallFn,
    argument: *mut c_void,
) -> *mut c_void {
    let function = function.map_or(0, |function| function as usize);
    // SAFETY: the caller's contract.
    unsafe { call_with_saved_registers(mutator as usize, function, argument as usize, 0, block) }
}

/// A thread may block for hours, so none of the library's stale words may be among those scanned.
/// That takes a tail call, which is why the caller's ABI lets it unwind though this never does.
unsafe extern "C-unwind" fn block(
    mutator: usize,
    function: usize,
    argument: usize,
    _: usize,
    saved: usize,
) -> *mut c_void {
    without_unwinding(|| {
        // SAFETY: the contract of `tn_call_blocking`, whose arguments these are.
        report(|| unsafe {
            let function = std::mem::transmute::<usize, CallFn>(function);
            let (_, function) = check_call(mutator as *mut _, function)?;
            Ok(mutator::blocking(saved, || function(argument as *mut _)))
        })
    })
}

/// Returns `function(argument)` from inside a blocking region, with the full use of `mutator`.
///
/// Thread: attached. Collects: may. Failure: NULL, without calling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_call_unblocked(
    mutator: *mut MutatorPrefix,
    function: CallFn,
    argument: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    report(|| unsafe {
        let (mutator, function) = check_call(mutator, function)?;
        Ok(mutator.unblocked(|| function(argument)))
    })
}
