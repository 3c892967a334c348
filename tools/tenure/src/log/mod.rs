//! Reads a GC log, with the files that rotation split it into.

mod line;
mod run;

pub use run::{Kind, Pause, Run, Total, Totals};

use anyhow::{Context, Result, bail, ensure};
use line::Message;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// A longer line is the host's, and is read in pieces.
const LONGEST_LINE: u64 = 1 << 20;
/// Threads may log a little out of order. A clock that goes back by more belongs to another run.
const CLOCK_SLACK: f64 = 0.05;
/// A time past this, in seconds, counts from 1970 and not from the heap's start.
const LONGEST_UPTIME: f64 = 1e9;

pub struct Log {
    pub run: Run,
    /// The files that `run` came from.
    pub files: usize,
    /// Runs in the named file, before this one.
    pub earlier_runs: usize,
}

/// Returns the last run in `path`, or in standard input for `-`. It has at least one pause.
pub fn read(path: &Path) -> Result<Log> {
    let (mut runs, rotated_paths) = if path == Path::new("-") {
        (read_runs(io::stdin().lock(), "standard input")?, Vec::new())
    } else {
        (read_file(path)?, rotated_files(path)?)
    };
    let last = runs.pop();
    let mut rotated = Vec::new();
    if last.as_ref().is_none_or(|run| run.collector.is_none()) {
        for path in rotated_paths {
            rotated.extend(read_file(&path)?.pop());
        }
    }
    // The file is empty just after it is rotated.
    let Some(last) = last.or_else(|| rotated.pop()) else {
        bail!("{path:?} has no GC lines: run the host with TENURE_OPTIONS='-Xlog:gc*:file=gc.log'");
    };
    let (mut run, files) = join(last, rotated);
    ensure!(!run.pauses.is_empty(), "the last run in {path:?} has no collection to report on");
    set_origin(&mut run);
    Ok(Log { run, files, earlier_runs: runs.len() })
}

/// `path.0`, `path.1` and so on, the least recently written first.
fn rotated_files(path: &Path) -> Result<Vec<PathBuf>> {
    let path = std::path::absolute(path)?;
    let Some(folder) = path.parent() else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))? {
        let other = entry?.path();
        let is_numbered = other.extension().is_some_and(|end| {
            !end.is_empty() && end.as_encoded_bytes().iter().all(u8::is_ascii_digit)
        });
        if is_numbered && other.file_stem() == path.file_name() {
            found.push((other.metadata()?.modified()?, other));
        }
    }
    found.sort();
    Ok(found.into_iter().map(|(_, path)| path).collect())
}

/// Goes back from `last` to the run's first line, each time by the stretch that ends just before.
/// Rotation reuses numbers and keeps earlier runs' files, so only the contents give the order.
fn join(last: Run, mut rotated: Vec<Run>) -> (Run, usize) {
    rotated.sort_by(|a, b| a.end.total_cmp(&b.end).then(a.last_id.cmp(&b.last_id)));
    let (mut first, mut later) = (last, Vec::new());
    while first.collector.is_none()
        && let Some(stretch) = rotated.pop()
    {
        if stretch.end <= first.start {
            later.push(std::mem::replace(&mut first, stretch));
        }
    }
    let files = 1 + later.len();
    later.into_iter().rev().for_each(|stretch| first.append(stretch));
    (first, files)
}

/// Makes the run cover the whole of its first pause, and turns times of day into uptimes.
fn set_origin(run: &mut Run) {
    run.start = run.start.min(run.pauses[0].time - run.pauses[0].seconds);
    if !(0.0..LONGEST_UPTIME).contains(&run.start) {
        run.pauses.iter_mut().for_each(|pause| pause.time -= run.start);
        (run.start, run.end) = (0.0, run.seconds());
    }
}

fn read_file(path: &Path) -> Result<Vec<Run>> {
    let file = File::open(path).with_context(|| format!("cannot read {path:?}"))?;
    read_runs(BufReader::new(file), &format!("{path:?}"))
}

fn read_runs(mut input: impl BufRead, name: &str) -> Result<Vec<Run>> {
    let mut runs: Vec<Run> = Vec::new();
    let mut has_untimed_pause = false;
    let mut bytes = Vec::new();
    loop {
        bytes.clear();
        let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes);
        if length.with_context(|| format!("cannot read {name}"))? == 0 {
            break;
        }
        let text = String::from_utf8_lossy(&bytes);
        let Some(line) = line::parse(&text) else { continue };
        let Some(time) = line.time else {
            has_untimed_pause |= matches!(line.message, Message::Pause { .. });
            continue;
        };
        let starts_run = matches!(line.message, Message::Start { .. });
        if starts_run || runs.last().is_none_or(|run| time < run.end - CLOCK_SLACK) {
            runs.push(Run::starting_at(time));
        }
        runs.last_mut().expect("one was just pushed").record(time, line.id, line.message);
    }
    ensure!(
        !(runs.is_empty() && has_untimed_pause),
        "the GC lines in {name} have no times: add `uptime` to the decorators of -Xlog"
    );
    Ok(runs)
}
