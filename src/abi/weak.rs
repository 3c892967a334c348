//! References, queues, weak handles, the weak hook and interning.

use super::oom::may_run_out;
use super::{number_of, required, with_heap, with_mutator};
use crate::error::ensure;
use crate::heap::Heap;
use crate::mutator::MutatorPrefix;
use crate::object::{Klass, KlassPrefix, Slot, Strength, Visitor};
use crate::registry::{Handle, Scope, WeakFn};
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// A handle that does not keep its object alive.
pub struct Weak;

/// Makes a reference object that holds `referent` with a `strength`, and `value` strongly, or for
/// an ephemeron as long as the referent lives. Those two are slot values; `queue` is an object or
/// NULL, and the reference joins it when the collector clears it. All three are roots during the
/// call. The result is an object like any other, which the host must keep alive and may write
/// `host` bits in.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if `strength` is unknown or
/// `queue` is not a queue.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_ref_new(
    mutator: *mut MutatorPrefix,
    strength: MaybeUninit<Strength>,
    referent: *mut c_void,
    value: *mut c_void,
    queue: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, |mutator, heap| {
            Ok(heap
                .new_reference(
                    mutator,
                    Strength::from_number(number_of(strength))?,
                    referent as usize,
                    value as usize,
                    queue as usize,
                )?
                .as_ptr())
        })
    }
}

/// The referent; NULL once the reference is cleared, and always for a phantom one. For a soft
/// reference this counts as a use.
///
/// Thread: running. Collects: never. Failure: NULL, if `reference` is not one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_ref_get(
    mutator: *mut MutatorPrefix,
    reference: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            Ok(mutator.keep_in_snapshot(heap.referent(reference as usize)?) as *mut c_void)
        })
    }
}

/// The reference's value; NULL for an ephemeron that is cleared.
///
/// Thread: running. Collects: never. Failure: NULL, if `reference` is not one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_ref_value(
    mutator: *mut MutatorPrefix,
    reference: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            let value = heap.reference(reference as usize)?.value().load();
            Ok(mutator.keep_in_snapshot(value) as *mut c_void)
        })
    }
}

/// Changes the reference's value.
///
/// Thread: running. Collects: never. Failure: no effect, if `reference` is not one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_ref_set_value(
    mutator: *mut MutatorPrefix,
    reference: *mut c_void,
    value: *mut c_void,
) {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            let reference = heap.reference(reference as usize)?;
            mutator.store_whole(reference.object(), reference.value(), value as usize);
            Ok(())
        })
    }
}

/// Clears a reference now. It does not join its queue.
///
/// Thread: running. Collects: never. Failure: no effect, if `reference` is not one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_ref_clear(mutator: *mut MutatorPrefix, reference: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            let reference = heap.reference(reference as usize)?;
            mutator.keep_in_snapshot(reference.value().load());
            reference.clear();
            Ok(())
        })
    }
}

/// Makes a reference queue, which is an object like any other.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_queue_new(mutator: *mut MutatorPrefix) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { may_run_out(mutator, |mutator, heap| Ok(heap.new_queue(mutator)?.as_ptr())) }
}

/// Takes one cleared reference out of `queue`, in no set order, or returns NULL if it has none.
/// Threads may share a queue.
///
/// Thread: running. Collects: never. Failure: NULL, if `queue` is not one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_queue_poll(
    mutator: *mut MutatorPrefix,
    queue: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |mutator, heap| {
            Ok(heap
                .poll_queue(mutator, queue as usize)?
                .map(|reference| reference.as_ptr())
                .unwrap_or_default())
        })
    }
}

/// Makes a handle that is cleared when a weak reference to `value` would be.
///
/// Thread: running. Collects: never. Failure: NULL, if the system refuses memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_weak_new(mutator: *mut MutatorPrefix, value: *mut c_void) -> *mut Weak {
    // SAFETY: the caller's contract.
    unsafe {
        with_mutator(mutator, |_, heap| {
            heap.check_reserve()?;
            Ok(heap
                .registry()
                .weak_handles()
                .add(heap.world().space().register_word(value as usize))
                .cast())
        })
    }
}

/// The value that a weak handle holds, or NULL once it is cleared.
///
/// Thread: running. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_weak_get(
    mutator: *mut MutatorPrefix,
    weak: *const Weak,
) -> *mut c_void {
    // SAFETY: the caller's contract; a weak handle is a slot.
    unsafe {
        with_mutator(mutator, |mutator, _| {
            ensure!(!weak.is_null(), "the weak handle is NULL");
            Ok(mutator.keep_in_snapshot(Slot::at(weak as usize).load()) as *mut c_void)
        })
    }
}

/// Frees a weak handle, cleared or not. NULL is ignored.
///
/// Thread: running. Collects: never. Failure: no effect, if it is seen to be free already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_weak_free(mutator: *mut MutatorPrefix, weak: *mut Weak) {
    if !weak.is_null() {
        // SAFETY: the caller's contract.
        unsafe {
            with_mutator(mutator, |_, heap| {
                heap.registry().weak_handles().remove(weak.cast::<Handle>())
            })
        }
    }
}

/// Sets the hook through which the host keeps its own weak tables, or with NULL removes it.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_weak_hook(heap: *mut Heap, hook: WeakFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.registry().weak_hook().set(hook, data))) }
}

/// Whether the value in `slot` is known to survive this collection, as one that is no reference
/// always is. If so, the slot is updated to where the object now is.
///
/// Thread: weak hook. Collects: never. Failure: aborts, in another callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_survives(visitor: *mut Visitor, slot: *mut c_void) -> bool {
    // SAFETY: the caller's contract.
    unsafe { (*visitor).survives(Slot::at(slot as usize)) }
}

/// Before `TN_WEAK_SWEEP`: keeps the object in the slot `value` alive if the one in `key` survives,
/// now or later in this collection. Once for each entry is enough, so a chain of entries takes
/// linear time. The sweep must still pass both slots to `tn_survives`.
///
/// Thread: weak hook. Collects: never. Failure: aborts, in another callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_visit_ephemeron(
    visitor: *mut Visitor,
    key: *mut c_void,
    value: *mut c_void,
) {
    // SAFETY: the caller's contract.
    unsafe { (*visitor).ephemeron(Slot::at(key as usize), Slot::at(value as usize)) }
}

/// Whether the callback is part of a trace that ends with the weak hook's phases, in this pause. If
/// so, it may keep weak slots back for the hook. If not, its caller is compaction, a concurrent
/// cycle or a diagnostic, and wants every slot.
///
/// Thread: trace callback or weak hook. Collects: never. Failure: unchecked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_is_tracing(heap: *mut Heap) -> bool {
    // SAFETY: the caller's contract.
    unsafe { (*heap).registry().tracing.load().is_some() }
}

/// As `tn_heap_is_tracing`, but only for a young collection. In one, a callback may leave out slots
/// that hold no young object.
///
/// Thread: trace callback or weak hook. Collects: never. Failure: unchecked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_is_tracing_young(heap: *mut Heap) -> bool {
    // SAFETY: the caller's contract.
    unsafe { (*heap).registry().tracing.load() == Some(Scope::Young) }
}

/// The one array of `klass` whose `length` elements equal those at `elements`, allocated if there
/// is none. The table holds it weakly. Its elements must hold no references and never change; its
/// fixed part starts as zero, and takes `TN_STORE`.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or its
/// elements hold references.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_intern(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    elements: *const c_void,
    length: usize,
) -> *mut c_void {
    // SAFETY: the caller's contract; a `Klass` starts with its prefix.
    unsafe {
        may_run_out(mutator, |mutator, heap| {
            let klass = required(klass.cast::<Klass>(), "klass")?;
            let bytes = match heap.interned_bytes(klass, length)? {
                0 => &[],
                count => std::slice::from_raw_parts(
                    required(elements.cast::<u8>(), "elements pointer")?,
                    count,
                ),
            };
            Ok(heap.intern(mutator, klass, bytes)?.as_ptr())
        })
    }
}
