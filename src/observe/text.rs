//! The host's names and paths, and times, as text.

use crate::os::{self, ThreadId};
use std::path::Path;
use std::time::Duration;

/// A name that cannot break a line or steer a terminal.
pub(super) fn printable(name: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().collect() } else { vec![c] };
    name.chars().flat_map(escape).collect()
}

pub(super) fn thread_name(thread: ThreadId) -> String {
    printable(&os::thread_fact(thread, "comm"))
}

pub(super) fn thread_label(thread: ThreadId) -> String {
    format!("thread \"{}\" (tid {thread})", thread_name(thread))
}

/// The program and its arguments.
pub(super) fn command_line() -> String {
    let words = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    printable(String::from_utf8_lossy(&words).replace('\0', " ").trim_end())
}

/// Replaces `%p` with the process's id, and `%t` with the time.
pub(super) fn expand_path(pattern: &str, since_epoch: Duration) -> String {
    let path = pattern.replace("%p", &std::process::id().to_string());
    match path.contains("%t") {
        true => path.replace("%t", &os::calendar_text(since_epoch, c"%Y-%m-%d_%H-%M-%S", true)),
        false => path,
    }
}

/// `path`, and then what to try if that is taken: `path-2`, `path-3` and so on.
pub(super) fn alternatives(path: &str) -> impl Iterator<Item = String> {
    std::iter::once(path.into()).chain((2..).map(move |number| format!("{path}-{number}")))
}

/// The first of the `alternatives` that names nothing yet.
pub(super) fn unused_path(path: &str) -> String {
    let is_free = |path: &String| Path::new(path).symlink_metadata().is_err();
    alternatives(path).find(is_free).expect("the names never end")
}

pub(super) fn millis(time: Duration) -> String {
    format!("{:.3}ms", time.as_secs_f64() * 1e3)
}
