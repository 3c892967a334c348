//! Decorating lines, and sending each where it is wanted. Lines are held until `flush`, which is one
//! write for each output. A failed write loses those lines and nothing else.

use super::file::LogFile;
use crate::error::Result;
use crate::observe::observers::Facts;
use crate::options::{Decorator, Destination, Topic};
use crate::os;
use std::fmt::Write;

enum Sink {
    Stream(std::os::fd::RawFd),
    File(LogFile),
}

struct Output {
    topics: u32,
    /// Each is padded to the widest that it has been.
    decorators: Vec<(Decorator, usize)>,
    sink: Sink,
    pending: String,
}

pub(super) struct Outputs(Vec<Output>);

impl Outputs {
    pub fn open(facts: &Facts) -> Result<Self> {
        let outputs = facts.options.logs.iter().map(|log| {
            let sink = match &log.destination {
                Destination::Stdout => Sink::Stream(libc::STDOUT_FILENO),
                Destination::Stderr => Sink::Stream(libc::STDERR_FILENO),
                Destination::File(path) => Sink::File(
                    LogFile::open(path, log.rotation, facts.birthday)
                        .map_err(|error| format!("option -Xlog: cannot write {path:?}: {error}"))?,
                ),
            };
            let decorators = log.decorators.iter().map(|&decorator| (decorator, 0)).collect();
            Ok(Output { topics: log.topics, decorators, sink, pending: String::new() })
        });
        outputs.collect::<Result<_>>().map(Self)
    }

    pub fn want(&self, topic: Topic) -> bool {
        self.0.iter().any(|output| output.topics & topic.bit() != 0)
    }

    pub fn add(&mut self, facts: &Facts, topic: Topic, message: &str) {
        for output in self.0.iter_mut().filter(|output| output.topics & topic.bit() != 0) {
            for (decorator, width) in &mut output.decorators {
                let text = decoration(*decorator, facts, topic);
                *width = text.len().max(*width);
                let _ = write!(output.pending, "[{text:width$}]", width = *width);
            }
            let space = if output.decorators.is_empty() { "" } else { " " };
            let _ = writeln!(output.pending, "{space}{message}");
        }
    }

    pub fn flush(&mut self) {
        for output in self.0.iter_mut().filter(|output| !output.pending.is_empty()) {
            let _ = match &mut output.sink {
                Sink::Stream(stream) => {
                    os::write_without_signals(*stream, output.pending.as_bytes())
                }
                Sink::File(file) => file.write(output.pending.as_bytes()),
            };
            output.pending.clear();
        }
    }
}

fn decoration(decorator: Decorator, facts: &Facts, topic: Topic) -> String {
    match decorator {
        Decorator::Time | Decorator::UtcTime => {
            let (now, local) = (os::since_epoch(), decorator == Decorator::Time);
            os::calendar_text(now, c"%Y-%m-%dT%H:%M:%S.#%z", local)
                .replace('#', &format!("{:03}", now.subsec_millis()))
        }
        Decorator::Uptime => format!("{:.3}s", facts.born.elapsed().as_secs_f64()),
        Decorator::TimeMillis => format!("{}ms", os::since_epoch().as_millis()),
        Decorator::UptimeMillis => format!("{}ms", facts.born.elapsed().as_millis()),
        Decorator::TimeNanos => format!("{}ns", os::since_epoch().as_nanos()),
        Decorator::UptimeNanos => format!("{}ns", facts.born.elapsed().as_nanos()),
        Decorator::Hostname => os::host_name(),
        Decorator::Pid => std::process::id().to_string(),
        Decorator::Tid => os::thread_id().to_string(),
        Decorator::Level => topic.level().into(),
        Decorator::Tags => topic.tags().into(),
    }
}
