//! The C interface: check arguments, call down, report errors. The comments on these functions
//! become the C header's and docs/api.md, and each ends with a contract that `make generate` checks.
//!
//! # Safety
//! Every function here requires that its pointers are what the header says they are, and that a
//! mutator is used only by the thread that attached it. "The caller's contract" means that.
#![allow(clippy::missing_safety_doc, clippy::unit_arg)]

mod allocate;
mod barrier;
mod blocks;
mod fiber;
mod finalize;
mod heap;
mod last_error;
mod observe;
mod oom;
mod roots;
mod thread;
/// cbindgen:ignore
mod twins;
mod version;
mod weak;

pub use crate::mutator::{Frame, MutatorPrefix, Shortage};
pub use crate::object::{
    ArrayHeader, EncodingDesc, Header, KlassDesc, KlassPrefix, Strength, TaggedSlot, WATCHED,
};
pub use crate::observe::{EventReport, Stats};
pub use crate::registry::WeakPhase;
pub use heap::Collection;
pub use version::{VERSION, VERSION_PARTS};

use crate::error::{Result, ensure, without_unwinding};
use crate::heap::Heap;
use crate::mutator::{IN_PAUSE, Mutator, is_in_pause, without_fork};
use crate::os::with_saved_registers;
use last_error::report;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

/// Borrows a pointer argument, or says that it is NULL.
unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's contract.
    unsafe { pointer.as_ref() }.ok_or_else(|| format!("the {name} is NULL"))
}

/// The mutator and heap behind a `tn_mutator *` that is not NULL.
unsafe fn unwrap_mutator<'a>(prefix: *mut MutatorPrefix) -> (&'a Mutator, &'a Heap) {
    // SAFETY: a `Mutator` starts with its prefix, and `Heap::attach` made the heap its owner.
    unsafe {
        let mutator = &*prefix.cast::<Mutator>();
        (mutator, &*mutator.owner().cast::<Heap>())
    }
}

/// Runs `call`, which takes none of the heap's locks or sees to them itself, and reports its failure.
#[inline(always)]
unsafe fn with_heap_unlocked<T: Default>(
    heap: *mut Heap,
    call: impl FnOnce(&Heap) -> Result<T>,
) -> T {
    // SAFETY: the caller's contract.
    let heap = unsafe { required(heap, "heap") };
    report(|| heap.and_then(|heap| heap.world().check_not_torn().and_then(|()| call(heap))))
}

/// Runs `call` on a heap from any thread, even in a pause, and reports its failure.
#[inline(always)]
unsafe fn reading_heap<T: Default>(heap: *mut Heap, call: impl FnOnce(&Heap) -> Result<T>) -> T {
    // SAFETY: the caller's contract.
    without_fork(|| unsafe { with_heap_unlocked(heap, call) })
}

/// As `reading_heap`, for a call that a pause's locks would hold up for ever.
#[inline(always)]
unsafe fn with_heap<T: Default>(heap: *mut Heap, call: impl FnOnce(&Heap) -> Result<T>) -> T {
    let checked = |heap: &Heap| {
        ensure!(!is_in_pause(), "{IN_PAUSE}");
        call(heap)
    };
    // SAFETY: the caller's contract.
    unsafe { reading_heap(heap, checked) }
}

/// Runs `call` for a mutator that is allowed to touch the heap, and reports its failure.
#[inline(always)]
unsafe fn with_mutator<T: Default>(
    prefix: *mut MutatorPrefix,
    call: impl FnOnce(&Mutator, &Heap) -> Result<T>,
) -> T {
    report(|| {
        ensure!(!prefix.is_null(), "the mutator is NULL");
        // SAFETY: the caller's contract.
        let (mutator, heap) = unsafe { unwrap_mutator(prefix) };
        mutator.check_running()?;
        call(mutator, heap)
    })
}

/// As `with_mutator`, for a call that may collect.
#[inline(always)]
unsafe fn may_collect<T: Default>(
    prefix: *mut MutatorPrefix,
    call: impl FnOnce(&Mutator, &Heap) -> Result<T>,
) -> T {
    // SAFETY: the caller's contract.
    with_saved_registers(move |saved| unsafe { may_collect_at(prefix, saved, call) })
}

/// The same, where the host's registers are `saved` from that address up. See `Mutator::entered`.
#[inline(always)]
unsafe fn may_collect_at<T: Default>(
    prefix: *mut MutatorPrefix,
    saved: usize,
    call: impl FnOnce(&Mutator, &Heap) -> Result<T>,
) -> T {
    let entered = |mutator: &Mutator, heap: &Heap| mutator.entered(saved, || call(mutator, heap));
    // SAFETY: the caller's contract.
    without_unwinding(|| unsafe { with_mutator(prefix, entered) })
}

/// A C string as text; NULL is empty.
unsafe fn text(string: *const c_char) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: the caller's contract.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

/// The number in an enum argument, for which C may pass any. The header has the enum's own type.
unsafe fn number_of<T>(argument: MaybeUninit<T>) -> u32 {
    const { assert!(size_of::<T>() == size_of::<u32>()) };
    // SAFETY: the caller's contract has it initialised.
    unsafe { argument.as_ptr().cast::<u32>().read() }
}

/// Reads a struct that the host's header made `size` bytes long. Fields that the host does not
/// know are zero; fields that this library does not know must be.
unsafe fn read_sized<T>(pointer: *const T, size: usize, name: &str) -> Result<T> {
    ensure!(!pointer.is_null(), "the {name} is NULL");
    // SAFETY: the host has `size` bytes there.
    let bytes = unsafe { std::slice::from_raw_parts(pointer.cast::<u8>(), size) };
    let (known, unknown) = bytes.split_at(size.min(size_of::<T>()));
    ensure!(
        unknown.iter().all(|&byte| byte == 0),
        "the {name} uses fields from a tenure.h that is newer than this library"
    );
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: `known` fits, and any bytes are valid for the plain C structs read here.
    unsafe {
        known.as_ptr().copy_to_nonoverlapping(value.as_mut_ptr().cast(), known.len());
        Ok(value.assume_init())
    }
}
