//! The `tenure` command.

mod live;
mod log;
mod report;
mod text;
mod units;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, value_parser};
use live::attach::ask;
use live::tables;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Looks into programs that use the Tenure garbage collector, and reports on their logs.
///
/// `ps` and `stat` need a host started with TENURE_OPTIONS=-XX:+UsePerfData. The other commands that
/// take a PID need -XX:+StartAttachListener.
#[derive(Parser)]
#[command(name = "tenure", version)]
enum Command {
    /// List the running hosts
    Ps {
        /// Only these
        #[arg(value_name = "PID")]
        pids: Vec<u32>,
    },
    /// Print a host's sizes and collection counts, once or as it runs
    Stat {
        pid: u32,
        /// Print a row this often, until the host ends
        #[arg(short, long, value_name = "SECONDS", value_parser = seconds)]
        interval: Option<Duration>,
        /// Stop after this many rows, by default a second apart
        #[arg(short = 'n', long, value_parser = value_parser!(u64).range(1..))]
        count: Option<u64>,
    },
    /// Print each generation's size, and the pauses so far
    Heap { pid: u32 },
    /// Count the objects and bytes of each klass
    Histo {
        pid: u32,
        #[command(flatten)]
        objects: Objects,
    },
    /// Have the host write a heap dump, for VisualVM or Eclipse MAT
    Dump {
        pid: u32,
        /// A file that does not exist yet [default: heap-PID.hprof]
        file: Option<PathBuf>,
        #[command(flatten)]
        objects: Objects,
    },
    /// Print each thread's state, and who holds up a pause
    Threads { pid: u32 },
    /// Print the options that a host runs with
    Flags {
        pid: u32,
        /// Every option, with those left at their defaults
        #[arg(short, long)]
        all: bool,
    },
    /// Turn a GC log into one HTML page, with charts and findings
    Report {
        /// From -Xlog:gc*:file=LOG, or - for standard input. LOG.0, LOG.1 and so on are read too
        log: PathBuf,
        /// Where to write the page [default: LOG.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
struct Objects {
    /// Include garbage, and so skip the full collection that comes first
    #[arg(short, long)]
    all: bool,
}

impl Objects {
    fn argument(&self) -> &'static str {
        if self.all { "-all" } else { "-live" }
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds: f64 = text.parse().context("write a number of seconds, such as 0.5")?;
    ensure!(seconds > 0.0, "it must be above 0");
    Ok(Duration::try_from_secs_f64(seconds)?)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Ps { pids } => tables::ps(&pids),
        Command::Stat { pid, interval, count } => {
            let rows = count.unwrap_or(if interval.is_some() { u64::MAX } else { 1 });
            tables::stat(pid, interval.unwrap_or(Duration::from_secs(1)), rows)
        }
        Command::Heap { pid } => ask(pid, "jcmd", &["GC.heap_info"]),
        Command::Histo { pid, objects } => ask(pid, "inspectheap", &[objects.argument()]),
        Command::Dump { pid, file, objects } => {
            // The host has a working directory of its own.
            let file = std::path::absolute(file.unwrap_or(format!("heap-{pid}.hprof").into()))?;
            let file = file.to_str().with_context(|| format!("{file:?} is not UTF-8"))?;
            ask(pid, "dumpheap", &[file, objects.argument()])
        }
        Command::Threads { pid } => ask(pid, "threaddump", &[]),
        Command::Flags { pid, all } => {
            ask(pid, "jcmd", &[if all { "VM.flags -all" } else { "VM.flags" }])
        }
        Command::Report { log, output } => report::write(&log, output.as_deref()),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    // Only a write to standard output fails with no context: the reader has seen enough.
    let cause = error.chain().next().and_then(|cause| cause.downcast_ref::<io::Error>());
    if cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("tenure: {error:#}");
    ExitCode::FAILURE
}
