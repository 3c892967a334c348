//! The start and end of threads.

use crate::error::{Result, ensure};
use std::ffi::c_void;
use std::io::Error;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::{Builder, JoinHandle};

/// Starts a thread with every signal blocked, so that the host's handlers never run on it.
pub fn spawn_without_signals(
    name: &str,
    body: impl FnOnce() + Send + 'static,
) -> std::io::Result<JoinHandle<()>> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is initialised before it is read. The new thread inherits the mask.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let thread = Builder::new().name(name.into()).spawn(body);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        thread
    }
}

/// A function that chosen threads run when they end. A process has few of the keys that this takes.
pub struct ExitHook(AtomicU32);

impl ExitHook {
    pub const fn new() -> Self {
        Self(AtomicU32::new(libc::pthread_key_t::MAX))
    }

    pub fn open(&self, function: extern "C" fn(*mut c_void)) -> Result<()> {
        let mut key = 0;
        // SAFETY: it only writes `key`.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(function)) };
        ensure!(status == 0, "cannot create a thread key: {}", Error::from_raw_os_error(status));
        self.0.store(key, Relaxed);
        Ok(())
    }

    pub fn close(&self) {
        // SAFETY: the key is this hook's, or is not valid and is refused.
        unsafe { libc::pthread_key_delete(self.0.swap(libc::pthread_key_t::MAX, Relaxed)) };
    }

    /// For the calling thread.
    pub fn set_wanted(&self, wanted: bool) {
        // SAFETY: as in `close`. The function runs for any value but NULL.
        unsafe {
            libc::pthread_setspecific(self.0.load(Relaxed), usize::from(wanted) as *const c_void)
        };
    }
}
