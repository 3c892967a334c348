//! Fibers: stacks that the host switches between.

use super::last_error::report;
use super::{required, with_heap, with_mutator};
use crate::heap::Heap;
use crate::mutator::{Fiber, MutatorPrefix, ScanFn};
use std::ffi::c_void;

/// Switches stacks, with `swapcontext` or the like, and returns when they are switched back.
pub type SwitchFn = Option<unsafe extern "C" fn(argument: *mut c_void)>;

/// Registers the host's `bytes` at `stack` as a fiber's stack. What it holds, and its shadow-stack
/// frames, are roots until `tn_fiber_free`. Until it first runs, that means its top 1 KiB.
///
/// Thread: any. Collects: never. Failure: NULL, if the stack is NULL or empty, or the system
/// refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_new(
    heap: *mut Heap,
    stack: *mut c_void,
    bytes: usize,
) -> *mut Fiber {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            heap.check_reserve().and_then(|()| heap.world().fibers().add(stack as usize, bytes))
        })
    }
}

/// Forgets a fiber that no thread is on. NULL is ignored.
///
/// Thread: any. Collects: never. Failure: false, if a thread is on it, or it is not one of this
/// heap's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_free(heap: *mut Heap, fiber: *mut Fiber) -> bool {
    // SAFETY: the caller's contract.
    fiber.is_null()
        || unsafe { with_heap(heap, |heap| heap.world().fibers().remove(fiber).map(|()| true)) }
}

/// Parks the stack that this thread is on and calls `function(argument)`, which must switch to the
/// fiber `to`, or for NULL to the thread's own stack. When some thread switches back, it returns
/// that thread's mutator, to be used from then on. It starts no collection, but any may run while
/// the stack is parked. The stack counts as parked from just before the call, so the host must keep
/// other threads from resuming or freeing it until the switch is complete.
///
/// Thread: running. Collects: may. Failure: NULL, without switching, if a thread is already on
/// `to`, or the mutator is shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_switch(
    mutator: *mut MutatorPrefix,
    to: *mut Fiber,
    function: SwitchFn,
    argument: *mut c_void,
) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, _| {
            let function = function.ok_or("the function is NULL")?;
            Ok(mutator.switch_to(to.as_ref(), || function(argument))?.cast_mut().cast())
        })
    }
}

/// The mutator of the thread that is on `fiber`, or NULL if it is parked. A fiber's first function
/// gets its mutator this way.
///
/// Thread: any. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_mutator(fiber: *const Fiber) -> *mut MutatorPrefix {
    // SAFETY: the caller's contract.
    report(|| Ok(unsafe { required(fiber, "fiber") }?.mutator().cast_mut().cast()))
}

/// The barrier for storing references into a parked fiber's stack, or into what its scanning hook
/// reports. Young collections otherwise skip a fiber that has not run.
///
/// Thread: running. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_touch(mutator: *mut MutatorPrefix, fiber: *mut Fiber) {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |_, heap| Ok(heap.world().touch(required(fiber, "fiber")?))) }
}

/// Sets a scanning hook that is called whenever the fiber is scanned, or with NULL removes it.
///
/// Thread: running. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_fiber_set_scan_hook(
    mutator: *mut MutatorPrefix,
    fiber: *mut Fiber,
    hook: ScanFn,
    data: *mut c_void,
) {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |_, heap| {
            let fiber = required(fiber, "fiber")?;
            fiber.roots().set_scanner(hook, data);
            heap.world().touch(fiber);
            Ok(())
        })
    }
}
