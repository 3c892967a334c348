//! Failures, as sentences for a person to read.

use std::io::Write;

pub type Result<T> = std::result::Result<T, String>;

/// Returns a formatted error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use ensure;

/// Tells a host that has asked for checks what one has found.
pub fn warn(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "tenure: warning: {message}");
}

/// Stops the process. Only for faults after which going on would lose live objects.
#[cold]
pub fn fatal(message: impl std::fmt::Display) -> ! {
    let _ = writeln!(std::io::stderr(), "tenure: {message}");
    std::process::abort()
}

/// Runs `body`, and aborts if it panics. For frames that let the host's exceptions through.
#[inline(always)]
#[allow(improper_ctypes_definitions)] // Only Rust calls it: the ABI is for the abort.
pub extern "C" fn without_unwinding<R>(body: impl FnOnce() -> R) -> R {
    body()
}
