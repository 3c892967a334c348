//! HotSpot-style options, from the host and from the environment.

mod check;
mod page;
mod parse;
mod table;
mod value;

pub use page::reference_page;
pub use table::Given;
pub use value::size_text;

use crate::error::{Result, ensure};
use std::path::PathBuf;
use table::FLAGS;
use value::Kind;

pub const K: usize = 1 << 10;
pub const M: usize = 1 << 20;
pub const G: usize = 1 << 30;

/// One row of the table.
struct Flag {
    group: &'static str,
    name: &'static str,
    kind: Kind,
    default: &'static str,
    doc: &'static str,
    get: fn(&Given) -> Option<usize>,
    set: fn(&mut Given, Option<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CollectorKind {
    Parallel,
    Serial,
    ConcMarkSweep,
    MarkSweep,
    Epsilon,
}

#[derive(Clone, PartialEq, Debug)]
pub enum LogOutput {
    Disabled,
    Stdout,
    Stderr,
    File(PathBuf),
}

/// Options that are known to agree with each other.
#[derive(Debug)]
pub struct Options {
    pub given: Given,
    pub collector: CollectorKind,
    pub log: LogOutput,
}

impl Given {
    pub fn verifies(&self) -> bool {
        self.verify_before.max(self.verify_after) == Some(true)
    }
}

impl Options {
    /// Reads the host's options, and then the environment's over them.
    pub fn new(host: &str, environment: &str) -> Result<Self> {
        let (mut given, log) = parse::parse(host)?;
        let host_collector = check::collector(&given)?;
        check::agreement(&mut given.clone(), &given, host_collector)?;
        let (over, log_over) =
            parse::parse(environment).map_err(|fault| format!("TENURE_OPTIONS: {fault}"))?;
        ensure!(
            over.conservative_stacks != Some(false) || given.conservative_stacks == Some(false),
            "TENURE_OPTIONS: option '-XX:-ConservativeStacks' is refused: only the host's own \
             options can say that all its roots are precise"
        );
        ensure!(
            over.move_objects != Some(true) || given.move_objects != Some(false),
            "TENURE_OPTIONS: option '-XX:+MoveObjects' is refused: the host has said that its objects must not move"
        );
        let chooses_collector =
            FLAGS.iter().any(|flag| flag.kind == Kind::Collector && (flag.get)(&over) == Some(1));
        for flag in FLAGS {
            if (flag.get)(&over).is_some() || flag.kind == Kind::Collector && chooses_collector {
                (flag.set)(&mut given, (flag.get)(&over));
            }
        }
        let collector = check::collector(&given)?;
        ensure!(
            host_collector != CollectorKind::MarkSweep
                || matches!(collector, CollectorKind::MarkSweep | CollectorKind::Epsilon),
            "TENURE_OPTIONS: option '-XX:+Use{collector:?}GC' is refused: the host chose \
             -XX:+UseMarkSweepGC, so it may have no barriers, and objects that must not move"
        );
        check::agreement(&mut given, &over, collector)?;
        Ok(Self { given, collector, log: log_over.or(log).unwrap_or(LogOutput::Disabled) })
    }
}
