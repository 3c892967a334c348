//! Where the calling thread's stack is.

use crate::error::{Result, ensure};
use std::mem::MaybeUninit;
use std::ops::Range;

pub fn stack_bounds() -> Result<Range<usize>> {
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
