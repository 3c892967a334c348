//! Runs the command on hosts built from ../host.c, and on their logs. `make test-tool` builds both.

mod findings;
mod live;
mod reading;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const GENERATIONAL: [&str; 4] = ["Parallel", "Serial", "ConcMarkSweep", "G1"];

fn host(behaviour: &str, options: &str) -> Command {
    let mut host = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../build/tool/host"));
    host.arg(behaviour).env("TENURE_OPTIONS", options);
    host
}

/// Runs a host to its end in `folder`, and returns the path of its log.
fn log_of(folder: &Path, behaviour: &str, options: &str) -> PathBuf {
    let options = format!("-Xlog:gc*:file=gc.log {options}");
    stdout_of(host(behaviour, &options).current_dir(folder));
    folder.join("gc.log")
}

fn tenure(subcommand: &str, argument: impl AsRef<OsStr>) -> Command {
    let mut tenure = Command::new(env!("CARGO_BIN_EXE_tenure"));
    tenure.arg(subcommand).arg(argument);
    tenure
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn error_of(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    assert_eq!(status.code(), Some(1), "{command:?}");
    String::from_utf8(stderr).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

fn page_of(log: &Path) -> String {
    std::fs::read_to_string(format!("{}.html", log.display())).unwrap()
}
