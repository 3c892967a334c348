//! The `tenure` command.

mod log;
mod report;
mod text;
mod units;

use anyhow::Result;
use clap::Parser;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;

/// Looks into programs that use the Tenure garbage collector, and reports on their logs.
#[derive(Parser)]
#[command(name = "tenure", version)]
enum Command {
    /// Turn a GC log into one HTML page, with charts and findings
    Report {
        /// From -Xlog:gc*:file=LOG, or - for standard input. LOG.0, LOG.1 and so on are read too
        log: PathBuf,
        /// Where to write the page [default: LOG.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

fn run(command: Command) -> Result<()> {
    match command {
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
