//! The start and end of threads.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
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

/// Says whether the calling thread is to run `function` when it ends. It must be the same function
/// every time.
pub fn at_thread_exit(function: extern "C" fn(*mut c_void), wanted: bool) {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let create = || {
        let mut key = 0;
        // SAFETY: it only writes `key`.
        (unsafe { libc::pthread_key_create(&mut key, Some(function)) } == 0).then_some(key)
    };
    if let Some(key) = *KEY.get_or_init(create) {
        // SAFETY: the key is valid. The function runs for any value but NULL.
        unsafe { libc::pthread_setspecific(key, usize::from(wanted) as *const c_void) };
    }
}
