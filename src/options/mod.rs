//! HotSpot-style options, from the host and from the environment.

mod check;
mod listing;
mod log;
mod page;
mod parse;
#[cfg(test)]
mod properties;
mod table;
mod value;

pub use log::{Decorator, Destination, LogOutput, Rotation, Topic};
pub use page::reference_page;
pub use table::Given;
pub use value::size_text;

use crate::error::{Result, ensure};
use parse::Parsed;
use table::FLAGS;
use value::{Kind, Setting};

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
    get: fn(&Given) -> Option<Setting>,
    set: fn(&mut Given, Option<Setting>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CollectorKind {
    Parallel,
    Serial,
    ConcMarkSweep,
    G1,
    MarkSweep,
    Epsilon,
}

/// Options that are known to agree with each other.
#[derive(Debug)]
pub struct Options {
    pub given: Given,
    pub collector: CollectorKind,
    pub logs: Vec<LogOutput>,
    /// What the heap has chosen for itself, for listings.
    chosen: Given,
}

impl Given {
    pub fn verifies(&self) -> bool {
        self.verify_before.max(self.verify_after) == Some(true)
    }
}

impl Options {
    /// Reads the host's options, and then the environment's over them.
    pub fn new(host: &str, environment: &str) -> Result<Self> {
        let mut host = parse::parse(host)?;
        let host_collector = check::collector(&host.given)?;
        check::agreement(&mut host.given.clone(), &host.given, host_collector)?;
        let Parsed { given: over, logs: later_logs, disables_logs } =
            parse::parse(environment).map_err(|fault| format!("TENURE_OPTIONS: {fault}"))?;
        if disables_logs {
            host.disable_logs();
        }
        let Parsed { mut given, mut logs, .. } = host;
        logs.extend(later_logs);
        ensure!(
            over.conservative_stacks != Some(false) || given.conservative_stacks == Some(false),
            "TENURE_OPTIONS: option '-XX:-ConservativeStacks' is refused: only the host's own \
             options can say that all its roots are precise"
        );
        ensure!(
            over.move_objects != Some(true) || given.move_objects != Some(false),
            "TENURE_OPTIONS: option '-XX:+MoveObjects' is refused: the host has said that its objects must not move"
        );
        let chooses_collector = FLAGS.iter().any(|flag| {
            flag.kind == Kind::Collector && (flag.get)(&over) == Some(Setting::Number(1))
        });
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
        let chosen = parse::parse(&format!("-XX:+Use{collector:?}GC"))?.given;
        Ok(Self { logs: log::outputs(&given, logs)?, given, collector, chosen })
    }
}
