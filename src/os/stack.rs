//! Where the calling thread's stack is.

use super::limits::soft_limit;
use crate::error::{Result, ensure};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;

thread_local! {
    /// The limit on stacks when they were found, and the bounds.
    static KNOWN: Cell<Option<(usize, usize, usize)>> = const { Cell::new(None) };
}

/// Remembered, since for the main thread libc reads the list of all the process's mappings.
pub fn stack_bounds() -> Result<Range<usize>> {
    let limit = soft_limit(libc::RLIMIT_STACK as _);
    if let Some((_, start, end)) = KNOWN.get().filter(|known| known.0 == limit) {
        return Ok(start..end);
    }
    ask_libc().inspect(|bounds| KNOWN.set(Some((limit, bounds.start, bounds.end))))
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
