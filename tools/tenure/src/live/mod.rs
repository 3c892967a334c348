//! Running hosts. Nothing here signals a process.

pub mod attach;
mod counters;
pub mod tables;

use anyhow::{Error, anyhow};
use std::path::Path;

/// Where hosts put their counters and sockets, whatever `$TMPDIR` says.
const FOLDER: &str = "/tmp";

/// Says why `pid` does not offer what `option` turns on.
fn unavailable(pid: u32, what: &str, option: &str) -> Error {
    if Path::new(&format!("/proc/{pid}")).exists() {
        anyhow!("process {pid} has no {what}: start it with TENURE_OPTIONS={option}")
    } else {
        anyhow!("there is no process {pid}")
    }
}
