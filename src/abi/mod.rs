//! The C interface: check arguments, call down, report errors. The comments on these functions
//! become the C header's.
//!
//! # Safety
//! Every function here requires that its pointers are what the header says they are, and that a
//! mutator is used only by the thread that attached it. "The caller's contract" means that.
#![allow(clippy::missing_safety_doc)]

mod allocate;
mod barrier;
mod heap;
mod last_error;
mod roots;
mod thread;
/// cbindgen:ignore
mod twins;

pub use crate::mutator::{Frame, MutatorPrefix};
pub use crate::object::{
    ArrayHeader, EncodingDesc, Header, KlassDesc, KlassPrefix, TaggedSlot, WATCHED,
};
pub use crate::observe::Stats;
pub use heap::Collection;

use crate::error::{Result, ensure};
use crate::heap::Heap;
use crate::mutator::Mutator;
use std::ffi::{CStr, c_char};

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

/// As `unwrap_mutator`, for calls that need a thread that is allowed to touch the heap.
unsafe fn running<'a>(prefix: *mut MutatorPrefix) -> Result<(&'a Mutator, &'a Heap)> {
    ensure!(!prefix.is_null(), "the mutator is NULL");
    // SAFETY: the caller's contract.
    let (mutator, heap) = unsafe { unwrap_mutator(prefix) };
    mutator.check_running()?;
    Ok((mutator, heap))
}

/// A C string as text; NULL is empty.
unsafe fn text(string: *const c_char) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: the caller's contract.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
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
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    // SAFETY: `known` fits, and any bytes are valid for the plain C structs read here.
    unsafe {
        known.as_ptr().copy_to_nonoverlapping(value.as_mut_ptr().cast(), known.len());
        Ok(value.assume_init())
    }
}
