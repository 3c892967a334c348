//! The slow paths of allocation, the collections that it leaves to the host, and identity hashes.

use super::oom::{may_run_out, may_run_out_at};
use super::{Collection, required, unwrap_mutator, with_heap};
use crate::heap::Heap;
use crate::mutator::{Mutator, MutatorPrefix};
use crate::object::{Klass, KlassPrefix, ObjectRef};
use crate::os::call_with_saved_registers;
use crate::registry::DueFn;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// What the host's call says about the object.
#[derive(Clone, Copy)]
enum Call {
    /// The least size that the object must have.
    Fixed(usize),
    Array(usize),
    UnzeroedArray(usize),
}

impl Call {
    #[inline(always)]
    fn zeroes(self) -> bool {
        !matches!(self, Call::UnzeroedArray(_))
    }

    #[inline(always)]
    fn to_words(self) -> (usize, usize) {
        match self {
            Call::Fixed(type_size) => (0, type_size),
            Call::Array(length) => (1, length),
            Call::UnzeroedArray(length) => (2, length),
        }
    }

    #[inline(always)]
    fn from_words(kind: usize, number: usize) -> Self {
        match kind {
            0 => Call::Fixed(number),
            1 => Call::Array(number),
            _ => Call::UnzeroedArray(number),
        }
    }

    /// The length to allocate, if `klass` suits the call.
    #[inline(always)]
    fn length(self, klass: &Klass) -> Option<usize> {
        match self {
            Call::Fixed(type_size) => (type_size <= klass.size(0)).then_some(0),
            Call::Array(length) | Call::UnzeroedArray(length) => klass.is_array().then_some(length),
        }
    }

    #[cold]
    fn mismatch(self, klass: &Klass) -> String {
        match self {
            Call::Fixed(type_size) => {
                format!("a type of {type_size} bytes does not fit {klass} of {}", klass.size(0))
            }
            _ => format!("{klass} is not an array: its element_size is 0"),
        }
    }
}

/// The arguments of an attempt, and the length, if they are fit for one.
#[inline(always)]
unsafe fn unwrap<'a>(
    mutator: usize,
    klass: usize,
    call: Call,
) -> Option<(&'a Heap, &'a Mutator, &'a Klass, usize)> {
    // SAFETY: the caller's contract; a `Klass` starts with its prefix.
    let ((mutator, heap), klass) = unsafe {
        (
            unwrap_mutator(NonNull::new(mutator as *mut _)?.as_ptr()),
            (klass as *const Klass).as_ref()?,
        )
    };
    Some((heap, mutator, klass, call.length(klass)?))
}

/// Three attempts, of which the first makes no call and the second never collects.
#[inline(always)]
unsafe fn allocate(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    call: Call,
) -> *mut c_void {
    let (mutator, klass, (kind, number)) = (mutator as usize, klass as usize, call.to_words());
    // SAFETY: the caller's contract.
    unsafe {
        if let Some((heap, mutator, klass, length)) = unwrap(mutator, klass, call)
            && let Some(object) = heap.allocate_at_once(mutator, klass, length)
        {
            return object.as_ptr();
        }
        allocate_later(mutator, klass, kind, number)
    }
}

#[inline(never)]
unsafe extern "C-unwind" fn allocate_later(
    mutator: usize,
    klass: usize,
    kind: usize,
    number: usize,
) -> *mut c_void {
    // SAFETY: the contract of `allocate`, whose arguments these are.
    unsafe {
        allocate_quickly(mutator, klass, Call::from_words(kind, number)).unwrap_or_else(|| {
            call_with_saved_registers(mutator, klass, kind, number, allocate_slowly)
        })
    }
}

/// Not inlined, so that the frame which a collection scans stays small.
#[inline(never)]
unsafe fn allocate_quickly(mutator: usize, klass: usize, call: Call) -> Option<*mut c_void> {
    // SAFETY: the caller's contract.
    let (heap, mutator, klass, length) = unsafe { unwrap(mutator, klass, call) }?;
    heap.allocate_quickly(mutator, klass, length, call.zeroes()).map(ObjectRef::as_ptr)
}

/// Most collections start here, so it is entered with no frame of the library's left to scan: one
/// stale word that points at a queue's node would keep every later node alive.
unsafe extern "C-unwind" fn allocate_slowly(
    mutator: usize,
    klass: usize,
    kind: usize,
    number: usize,
    saved: usize,
) -> *mut c_void {
    let call = Call::from_words(kind, number);
    // SAFETY: the contract of `allocate`, whose arguments these are.
    unsafe {
        may_run_out_at(mutator as *mut _, saved, move |mutator, heap| {
            let klass = heap.check_klass(required(klass as *const Klass, "klass")?)?;
            let length = call.length(klass).ok_or_else(|| call.mismatch(klass))?;
            Ok(heap.allocate_maybe_unzeroed(mutator, klass, length, call.zeroes())?.as_ptr())
        })
    }
}

/// `tn_alloc` when the inline path does not apply.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_alloc_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, Call::Fixed(0)) }
}

/// `TN_NEW` when the inline path does not apply.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or
/// smaller than the type.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_new_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    type_size: usize,
) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, Call::Fixed(type_size)) }
}

/// `tn_alloc_array`, or unless `zeroed` `tn_alloc_array_unzeroed`, when the inline path does not
/// apply.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the klass is refused or has
/// no elements.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_alloc_array_slow(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
    length: usize,
    zeroed: bool,
) -> *mut c_void {
    let call = if zeroed { Call::Array(length) } else { Call::UnzeroedArray(length) };
    // SAFETY: the caller's contract.
    unsafe { allocate(mutator, klass, call) }
}

/// While a hook is set, allocation, `tn_external_add` and `tn_klass_new_owned` neither collect nor
/// stop for another thread's collection. They call the hook instead and overdraw their budgets, and
/// fail at once at a limit such as `-Xmx`. NULL removes it.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_due_hook(heap: *mut Heap, hook: DueFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.registry().due_hook.set(hook, data))) }
}

/// Runs the collection that is due, or one of kind `least` if that is deeper or none is. After a
/// failed allocation it collects until there is room, if it can. Unlike `tn_collect` it is not
/// explicit, so it keeps the heap's capacity and compacts only at need.
///
/// Thread: running. Collects: may. Failure: false, on exhaustion (`UseGCOverheadLimit`) or if
/// `least` is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_collect_due(
    mutator: *mut MutatorPrefix,
    least: MaybeUninit<Collection>,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        may_run_out(mutator, |mutator, heap| {
            heap.collect_due(mutator, Collection::is_full(least)?).map(|()| true)
        })
    }
}

/// Whether the collector marks while the host runs. If not, the host may leave out the barrier for
/// any value that is not a young object, and may run it just after the store.
///
/// Thread: any. Collects: never. Failure: false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_marks_concurrently(heap: *mut Heap) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.marks_concurrently())) }
}

/// An identity hash that stays the same for the object's life. An address outside the heap is
/// hashed as a number.
///
/// Thread: running. Collects: never. Failure: unchecked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_hash(mutator: *mut MutatorPrefix, object: *mut c_void) -> u32 {
    // SAFETY: the caller's contract; `hash` reads no object outside the heap.
    unsafe { unwrap_mutator(mutator).0.space().hash(ObjectRef::at(object as usize)) }
}
