//! `-Xlog:gc`, in HotSpot's unified format.

use super::Event;
use crate::collector::{Cause, Depth};
use crate::error::Result;
use crate::options::{LogOutput, M, Options};
use std::fmt::Arguments;
use std::io::Write;
use std::time::Instant;

pub struct Log {
    output: Option<Box<dyn Write + Send>>,
    start: Instant,
}

impl Log {
    pub fn new(options: &Options) -> Result<Self> {
        let output: Option<Box<dyn Write + Send>> = match &options.log {
            LogOutput::Disabled => None,
            LogOutput::Stdout => Some(Box::new(std::io::stdout())),
            LogOutput::Stderr => Some(Box::new(std::io::stderr())),
            LogOutput::File(path) => Some(Box::new(
                std::fs::File::create(path)
                    .map_err(|error| format!("option -Xlog: cannot write {path:?}: {error}"))?,
            )),
        };
        let mut log = Self { output, start: Instant::now() };
        log.line(format_args!("Using {:?}", options.collector));
        Ok(log)
    }

    pub fn record(&mut self, event: &Event) {
        let depth = if event.request.depth == Depth::Young { "Young" } else { "Full" };
        let cause = match event.request.cause {
            Cause::AllocationFailure => "Allocation Failure",
            Cause::Explicit => "System.gc()",
            Cause::Ergonomics => "Ergonomics",
            Cause::PromotionFailure => "Promotion Failure",
            Cause::ExternalMemory => "External Memory",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::Stress => "Stress",
        };
        self.line(format_args!(
            "GC({}) Pause {depth} ({cause}) {}M->{}M({}M) {:.3}ms",
            event.id,
            event.used_before / M,
            event.used_after / M,
            event.capacity / M,
            event.duration.as_secs_f64() * 1e3
        ));
    }

    /// A line is one write, and a failed write never stops the host.
    fn line(&mut self, message: Arguments) {
        if let Some(output) = &mut self.output {
            let line =
                format!("[{:.3}s][info][gc] {message}\n", self.start.elapsed().as_secs_f64());
            let _ = output.write_all(line.as_bytes());
        }
    }
}
