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

/// Stops the process. Only for faults after which going on would lose live objects.
#[cold]
pub fn fatal(message: impl std::fmt::Display) -> ! {
    let _ = writeln!(std::io::stderr(), "tenure: {message}");
    std::process::abort()
}
