//! Who this process and its threads are.

use std::ffi::CStr;
use std::fs::read_to_string;
use std::sync::Mutex;

pub type ThreadId = libc::pid_t;

pub fn thread_id() -> ThreadId {
    // SAFETY: it touches no memory.
    unsafe { libc::gettid() }
}

/// One of the kernel's files about a thread of this process; empty if it cannot be read.
pub fn thread_fact(thread: ThreadId, name: &str) -> String {
    read_to_string(format!("/proc/self/task/{thread}/{name}")).unwrap_or_default().trim().into()
}

pub fn host_name() -> String {
    read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into()
}

/// Has `function` run when the process exits or the library is unloaded.
pub fn at_exit(function: extern "C" fn()) {
    // SAFETY: the C library calls it before this library's code is unmapped.
    unsafe { libc::atexit(function) };
}

/// Has `before` run in the thread that forks, and then one of the others.
pub fn around_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the C library forgets them when this library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Gives a mutex a new start, and leaks what it held.
///
/// # Safety
/// Only in a forked child, where whichever thread had the mutex is gone.
pub unsafe fn reset_in_child<T>(mutex: &Mutex<T>, value: T) {
    // SAFETY: the caller's promise, and all of a mutex is in cells.
    unsafe { std::ptr::from_ref(mutex).cast_mut().write(Mutex::new(value)) }
}

pub fn user_id() -> libc::uid_t {
    // SAFETY: it touches no memory.
    unsafe { libc::geteuid() }
}

/// The effective user's name, or its number if it has none.
pub fn user_name() -> String {
    let (mut strings, mut found) = (vec![0; 16 << 10], std::ptr::null_mut());
    // SAFETY: zeroes are a valid `passwd`. A name that is found is a C string inside `strings`.
    unsafe {
        let mut entry = std::mem::zeroed();
        libc::getpwuid_r(user_id(), &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
        found.as_ref().map(|entry| CStr::from_ptr(entry.pw_name).to_string_lossy().into())
    }
    .unwrap_or_else(|| user_id().to_string())
}
