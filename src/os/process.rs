//! Who this process and its threads are.

use std::fs::read_to_string;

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
