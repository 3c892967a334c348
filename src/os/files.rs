//! Writing files without harm to the host.

use std::fs::{File, TryLockError};
use std::io::{Error, Result, Write};
use std::os::fd::RawFd;

/// Writes all of `bytes`. A closed pipe or a limit on file size is an error, and raises no signal.
pub fn write_without_signals(descriptor: RawFd, bytes: &[u8]) -> Result<()> {
    // SAFETY: zeroes are a valid signal set, and the thread's mask is put back as it was.
    unsafe {
        let [mut held, mut before, mut pending] = std::mem::zeroed::<[libc::sigset_t; 3]>();
        libc::sigaddset(&mut held, libc::SIGPIPE);
        libc::sigaddset(&mut held, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before);
        libc::sigpending(&mut pending);
        let result = Descriptor(descriptor).write_all(bytes);
        if result.is_err() {
            // One that was pending already is the host's.
            for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
                if libc::sigismember(&pending, signal) == 1 {
                    libc::sigdelset(&mut held, signal);
                }
            }
            libc::sigtimedwait(&held, std::ptr::null_mut(), &std::mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
    }
}

/// Unlike `std::io::Stdout`, it has no lock that a forked child could find taken.
struct Descriptor(RawFd);

impl Write for Descriptor {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        // SAFETY: it only reads `bytes`.
        let written = unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) };
        usize::try_from(written).map_err(|_| Error::last_os_error())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Locks `file` until it is closed. False if another heap or process has it locked: on Linux this
/// is `flock`, as a JVM uses.
pub fn claim(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}
