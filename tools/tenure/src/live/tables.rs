//! `tenure ps` and `tenure stat`, which read counters and never stop the host.

use super::FOLDER;
use super::counters::{Counters, candidates};
use crate::text::printable;
use crate::units::{bytes, duration, percent};
use anyhow::Result;
use std::io::{self, Write};
use std::time::Duration;

/// A heading, a width, and how to fill it. The last column of a table is text of any length.
type Column = (&'static str, usize, fn(&Counters) -> String);

const EDEN: &str = "sun.gc.generation.0.space.0.used";
const SURVIVORS: &str = "sun.gc.generation.0.space.1.used";
const OLD: &str = "sun.gc.generation.1.space.0.used";
const TICKS: &str = "sun.os.hrt.ticks";
/// Young, full, and of concurrent cycles.
const PAUSE_TICKS: [&str; 3] =
    ["sun.gc.collector.0.time", "sun.gc.collector.1.time", "sun.gc.collector.2.time"];

const UPTIME: Column = ("UPTIME", 9, |host| duration(seconds(host, &[TICKS])));
const COMMITTED: Column = ("COMMITTED", 9, |host| size(host, &["tenure.committed"]));

const PS: &[Column] = &[
    UPTIME,
    ("USED", 9, |host| size(host, &[EDEN, SURVIVORS, OLD])),
    COMMITTED,
    ("PAUSED", 6, |host| percent(sum(host, &PAUSE_TICKS) / sum(host, &[TICKS]).max(1.0))),
    ("ATTACH", 6, |host| {
        if host.text("sun.rt.jvmCapabilities").starts_with('1') { "yes" } else { "no" }.into()
    }),
    ("COMMAND", 0, |host| printable(host.text("sun.rt.javaCommand")).into()),
];

const STAT: &[Column] = &[
    UPTIME,
    ("EDEN", 9, |host| size(host, &[EDEN])),
    ("SURVIVOR", 9, |host| size(host, &[SURVIVORS])),
    ("OLD", 9, |host| size(host, &[OLD])),
    COMMITTED,
    ("YOUNG", 7, |host| host.number("sun.gc.collector.0.invocations").to_string()),
    ("FULL", 5, |host| host.number("sun.gc.collector.1.invocations").to_string()),
    ("CYCLE", 5, |host| host.number("sun.gc.collector.2.invocations").to_string()),
    ("PAUSED", 9, |host| duration(seconds(host, &PAUSE_TICKS))),
    ("LAST CAUSE", 0, |host| printable(host.text("sun.gc.lastCause")).into()),
];

fn sum(host: &Counters, names: &[&str]) -> f64 {
    names.iter().map(|name| host.number(name) as f64).sum()
}

fn size(host: &Counters, names: &[&str]) -> String {
    bytes(sum(host, names))
}

fn seconds(host: &Counters, names: &[&str]) -> f64 {
    sum(host, names) / sum(host, &["sun.os.hrt.frequency"])
}

/// The headings, if there is no host.
fn row(columns: &[Column], host: Option<&Counters>) -> String {
    let cell =
        |&(heading, width, fill): &Column| format!("{:>width$}", host.map_or(heading.into(), fill));
    columns.iter().map(cell).collect::<Vec<_>>().join("  ")
}

/// Lists `pids`, or else every host that this user may read.
pub fn ps(pids: &[u32]) -> Result<()> {
    let hosts: Vec<(u32, Counters)> = if pids.is_empty() {
        let readable = |pid| Some((pid, Counters::try_of(pid).ok()??));
        candidates(FOLDER.as_ref())?.into_iter().filter_map(readable).collect()
    } else {
        pids.iter().map(|&pid| Ok((pid, Counters::of(pid)?))).collect::<Result<_>>()?
    };
    let mut out = io::stdout().lock();
    writeln!(out, "{:>7}  {}", "PID", row(PS, None))?;
    for (pid, host) in &hosts {
        writeln!(out, "{pid:>7}  {}", row(PS, Some(host)))?;
    }
    if hosts.is_empty() {
        eprintln!("No hosts. One is listed if it starts with TENURE_OPTIONS=-XX:+UsePerfData.");
    }
    Ok(())
}

/// Prints `rows` rows, or fewer if the host ends.
pub fn stat(pid: u32, interval: Duration, rows: u64) -> Result<()> {
    let first = Counters::of(pid)?;
    let mut out = io::stdout().lock();
    writeln!(out, "{}\n{}", row(STAT, None), row(STAT, Some(&first)))?;
    for _ in 1..rows {
        std::thread::sleep(interval);
        // The kernel closes a process to readers as it exits.
        let Ok(Some(host)) = Counters::try_of(pid) else { break };
        writeln!(out, "{}", row(STAT, Some(&host)))?;
    }
    Ok(())
}
