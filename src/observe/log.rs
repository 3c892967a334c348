//! `-Xlog:gc`, in HotSpot's unified format.

use super::Event;
use crate::collector::{Cause, Depth};
use crate::error::Result;
use crate::options::{CollectorKind, LogOutput, M, Options};
use crate::trace::Phase;
use std::fmt::Arguments;
use std::io::Write;
use std::time::Instant;

pub struct Log {
    output: Option<Box<dyn Write + Send>>,
    start: Instant,
    /// The id of the last initial mark, which its cycle's concurrent phases share.
    cycle_id: u64,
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
        let mut log = Self { output, start: Instant::now(), cycle_id: 0 };
        match options.collector {
            CollectorKind::ConcMarkSweep => log.line(format_args!("Using Concurrent Mark Sweep")),
            other => log.line(format_args!("Using {other:?}")),
        }
        Ok(log)
    }

    pub fn record(&mut self, event: &Event) {
        if self.output.is_none() {
            return;
        }
        for (phase, duration) in &event.outcome.ended_phases {
            let name = if *phase == Phase::AbortablePreclean {
                "Abortable Preclean".into()
            } else {
                format!("{phase:?}")
            };
            let cycle = self.cycle_id;
            self.line(format_args!(
                "GC({cycle}) Concurrent {name} {:.3}ms",
                duration.as_secs_f64() * 1e3
            ));
        }
        let cause = match event.request.cause {
            _ if event.outcome.concurrent_mode_failed => "Concurrent Mode Failure",
            Cause::AllocationFailure => "Allocation Failure",
            Cause::Explicit => "System.gc()",
            Cause::Ergonomics => "Ergonomics",
            Cause::PromotionFailure => "Promotion Failure",
            Cause::ExternalMemory => "External Memory",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::Stress => "Stress",
        };
        let pause = match event.request.depth {
            Depth::Young => format!("Young ({cause})"),
            Depth::InitialMark => {
                self.cycle_id = event.id;
                "Initial Mark".into()
            }
            Depth::Remark => "Remark".into(),
            _ => format!("Full ({cause})"),
        };
        self.line(format_args!(
            "GC({}) Pause {pause} {}M->{}M({}M) {:.3}ms",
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
