//! Where the calling thread's stack is.

use super::limits::soft_limit;
use super::{page_size, thread_id, with_saved_registers};
use crate::error::{Result, ensure};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The least room that the kernel leaves the first thread's stack, whatever the limit was at `exec`.
const LEAST_GAP: usize = 128 << 20;

thread_local! {
    /// The limit on stacks when they were found, and the bounds.
    static KNOWN: Cell<Option<(usize, usize, usize)>> = const { Cell::new(None) };
}

pub fn stack_bounds() -> Result<Range<usize>> {
    let limit = soft_limit(libc::RLIMIT_STACK as _);
    if let Some((_, start, end)) = KNOWN.get().filter(|known| known.0 == limit) {
        return Ok(start..end);
    }
    let bounds = first_stack(limit).map_or_else(ask_libc, Ok)?;
    KNOWN.set(Some((limit, bounds.start, bounds.end)));
    Ok(bounds)
}

/// The stack that the process began on, if the caller is its thread. libc would read the list of all
/// the process's mappings to find that, which takes longer than making a heap.
fn first_stack(limit: usize) -> Option<Range<usize>> {
    unsafe extern "C" {
        static __libc_stack_end: usize;
    }
    // SAFETY: the loader sets it before any other code runs.
    let end = (unsafe { __libc_stack_end } + 1).next_multiple_of(page_size());
    let bounds = end.checked_sub(limit)?..end;
    // Another thread may have been given a part of that stack, and a child of any thread has the id.
    let is_first = thread_id() as u32 == std::process::id();
    (is_first && limit <= LEAST_GAP && bounds.contains(&with_saved_registers(|here| here)))
        .then_some(bounds)
}

fn ask_libc() -> Result<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only after the first call has initialised them.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        ensure!(
            status == 0,
            "cannot find this thread's stack: {}",
            std::io::Error::from_raw_os_error(status)
        );
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(lowest as usize..lowest as usize + size)
}

#[test]
fn only_the_first_thread_is_given_the_first_stack() {
    let elsewhere = std::thread::spawn(|| {
        assert_eq!(first_stack(8 << 20), None);
        assert!(stack_bounds().unwrap().contains(&with_saved_registers(|here| here)));
    });
    elsewhere.join().unwrap();
}
