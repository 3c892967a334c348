//! Finalizers, cleaners, and memory that objects own outside the heap.

use super::oom::may_run_out;
use super::with_mutator;
use crate::error::without_unwinding;
use crate::heap::Heap;
use crate::mutator::MutatorPrefix;
use crate::registry::Action;
use std::ffi::c_void;

/// Runs after `object` has become unreachable. It, and all that it refers to, is whole again, and
/// stays alive if the function stores it somewhere. It may allocate, `longjmp` or throw.
pub type FinalizerFn = Option<
    unsafe extern "C-unwind" fn(
        mutator: *mut MutatorPrefix,
        object: *mut c_void,
        data: *mut c_void,
    ),
>;

/// Runs after an object is gone for good. It may allocate, `longjmp` or throw.
pub type CleanerFn = Option<unsafe extern "C-unwind" fn(data: *mut c_void)>;

unsafe fn add(mutator: *mut MutatorPrefix, object: *mut c_void, action: Option<Action>) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |_, heap| {
            heap.add_final_action(object as usize, action.ok_or("the function is NULL")?)
                .map(|()| true)
        })
    }
}

/// Has `finalizer` queued, once, by the collection that finds `object` unreachable. An object may
/// have several. `data` is not traced.
///
/// Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
/// system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_finalizer_add(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    finalizer: FinalizerFn,
    data: *mut c_void,
) -> bool {
    let action = finalizer.map(|function| Action {
        function: function as usize,
        data: data as usize,
        resurrects: true,
    });
    // SAFETY: the caller's contract.
    unsafe { add(mutator, object, action) }
}

/// As `tn_finalizer_add`, but the object is freed at once, after any finalizers that it has.
///
/// Thread: running. Collects: never. Failure: false, if `object` is not one of this heap's, or the
/// system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_cleaner_add(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    cleaner: CleanerFn,
    data: *mut c_void,
) -> bool {
    let action = cleaner.map(|function| Action {
        function: function as usize,
        data: data as usize,
        resurrects: false,
    });
    // SAFETY: the caller's contract.
    unsafe { add(mutator, object, action) }
}

/// Drops the finalizers and cleaners of `object` that are not yet queued.
///
/// Thread: running. Collects: never. Failure: no effect, if `object` is not one of this heap's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_finalizers_cancel(mutator: *mut MutatorPrefix, object: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |_, heap| heap.cancel_final_actions(object as usize)) }
}

/// Runs up to `most` queued finalizers and cleaners on this thread, and returns how many it ran.
/// Nothing else runs them. An earlier collection's come first; within one collection's, finalizers
/// come before cleaners, and the latest added first. With none queued it costs one load.
///
/// Thread: running. Collects: may. Failure: 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_finalizers_run(
    mutator: *mut MutatorPrefix,
    most: usize,
) -> usize {
    let has_work = |_: &_, heap: &Heap| {
        Ok((heap.registry().queued() != 0).then_some(std::ptr::from_ref(heap)))
    };
    // SAFETY: the caller's contract.
    let Some(heap) = without_unwinding(|| unsafe { with_mutator(mutator, has_work) }) else {
        return 0;
    };
    for count in 0..most {
        // SAFETY: the heap outlasts the call.
        let heap = unsafe { &*heap };
        // A function may have parked this fiber, and another thread resumed it.
        let Some(mutator) = heap.world().own_mutator() else { return count };
        let (mutator, next) = (
            std::ptr::from_ref(mutator).cast_mut().cast(),
            without_unwinding(|| heap.next_final_action(mutator)),
        );
        let Some((object, Action { function, data, resurrects })) = next else { return count };
        // SAFETY: `add` stored a function of that type, and this frame has nothing to drop.
        unsafe {
            if resurrects {
                std::mem::transmute::<usize, FinalizerFn>(function).unwrap_unchecked()(
                    mutator,
                    object as _,
                    data as _,
                );
            } else {
                std::mem::transmute::<usize, CleanerFn>(function).unwrap_unchecked()(data as _);
            }
        }
    }
    most
}

/// Queues every finalizer and cleaner, as if all objects had died. For teardown: follow it with
/// `tn_finalizers_run`, since `tn_heap_free` runs none.
///
/// Thread: running. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_finalizers_queue_all(mutator: *mut MutatorPrefix) {
    // SAFETY: the caller's contract.
    unsafe { with_mutator(mutator, |_, heap| Ok(heap.registry().queue_all_final_actions())) }
}

/// Says that `object` owns `bytes` more outside the heap, or gives some of those back if negative.
/// They count toward starting a collection, and toward `MaxDirectMemorySize`, until the object is
/// gone. `object` stays in place during the call.
///
/// Thread: running. Collects: may. Failure: false, having counted nothing, on exhaustion
/// (`MaxDirectMemorySize`), or if `object` is refused or `bytes` is past 1 TiB.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_external_add(
    mutator: *mut MutatorPrefix,
    object: *mut c_void,
    bytes: isize,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, |mutator, heap| {
            heap.add_external(mutator, object as usize, bytes).map(|()| true)
        })
    }
}
