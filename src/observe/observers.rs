//! The event stream. Each collection is told once, to the log, the host's hook and the counters.
//! With none of them on, only its length is kept.

use super::event::cause_name;
use super::hook::{EventFn, Hook};
use super::hprof::check_dump_path;
use super::log::Log;
use super::percentiles::Percentiles;
use super::summary::summary;
use super::text::millis;
use super::{Event, Stats};
use crate::collector::{Cause, Request};
use crate::error::Result;
use crate::mutator::Pause;
use crate::object::MAX_AGE;
use crate::options::{Options, Topic};
use crate::os;
use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub(super) const NO_CAUSE: &CStr = c"No GC";

/// What is settled when a heap is created.
pub(super) struct Facts {
    pub options: Options,
    pub born: Instant,
    /// The same moment, since the epoch.
    pub birthday: Duration,
    pub max_tenuring_threshold: u64,
}

impl Facts {
    /// The bytes of survivors past which the oldest are promoted early.
    pub fn desired_survivor_size(&self, stats: &Stats) -> u64 {
        stats.survivor_capacity * self.options.given.target_survivor_ratio.unwrap_or(50) as u64
            / 100
    }
}

pub(super) struct History {
    pauses: Percentiles,
    /// Of the collection under way, and of the one before.
    pub causes: [&'static CStr; 2],
    pub last_end: Option<Instant>,
}

pub struct Observers {
    pub(super) facts: Facts,
    log: Option<Mutex<Log>>,
    /// Locked during a call, so that one which has been replaced is no longer running.
    hook: Mutex<Hook>,
    history: Mutex<History>,
}

/// All that is known of a collection.
pub(super) struct Report<'a> {
    pub event: &'a Event,
    pub cause: &'static CStr,
    /// Since the heap was created.
    pub start: Duration,
    pub phases: Vec<(&'static CStr, Duration)>,
    pub survivors: Option<[usize; MAX_AGE + 1]>,
    pub before: &'a Stats,
    pub after: &'a Stats,
}

impl Observers {
    pub fn new(mut options: Options, first: &Stats) -> Result<Self> {
        check_dump_path(&options.given)?;
        options.settle(first.capacity as usize, first.max_capacity as usize);
        let facts = Facts {
            options,
            born: Instant::now(),
            birthday: os::since_epoch(),
            max_tenuring_threshold: first.tenuring_threshold,
        };
        let print = |text: String| _ = os::write_without_signals(1, text.as_bytes());
        if facts.options.given.print_command_line == Some(true) {
            print(facts.options.command_line() + "\n");
        }
        if facts.options.given.print_flags == Some(true) {
            print(facts.options.final_flags());
        }
        let log = (!facts.options.logs.is_empty()).then(|| Log::open(&facts, first)).transpose()?;
        Ok(Self {
            facts,
            log: log.map(Mutex::new),
            hook: Mutex::default(),
            history: Mutex::new(History {
                pauses: Percentiles::default(),
                causes: [NO_CAUSE; 2],
                last_end: None,
            }),
        })
    }

    /// # Safety
    /// `function` must be safe to call with `data` until it is replaced.
    pub unsafe fn set_hook(&self, function: EventFn, data: usize) {
        *self.hook.lock().unwrap() = Hook { function, data };
    }

    pub(super) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    pub fn pause_percentile(&self, percent: f64) -> u64 {
        self.history().pauses.at(percent)
    }

    pub fn begin(&self, pause: &Pause, request: &Request, before: &Stats) {
        let asked_by = pause.occasion.get().filter(|_| request.cause == Cause::Explicit);
        let cause = asked_by.unwrap_or_else(|| cause_name(request.cause));
        self.history().causes[0] = cause;
        if let Some(log) = &self.log {
            log.lock().unwrap().begin(&self.facts, pause, request, cause, before);
        }
        if self.log.is_some() || self.hook.lock().unwrap().function.is_some() {
            pause.start_notes();
        }
    }

    pub fn end(&self, pause: &Pause, event: &Event, before: &Stats, after: impl FnOnce() -> Stats) {
        let mut history = self.history();
        let cause = match event.outcome.concurrent_mode_failed {
            true => c"Concurrent Mode Failure",
            false => history.causes[0],
        };
        (history.causes, history.last_end) = ([NO_CAUSE, cause], Some(pause.lap_start()));
        history.pauses.record(event.duration.as_nanos() as u64);
        drop(history);

        let time_to_stop = pause.time_to_stop.take();
        let Some(notes) = pause.take_notes() else { return };
        let mut phases = vec![(c"Time To Safepoint", time_to_stop)];
        phases.extend(notes.phases.into_iter().filter(|phase| phase.0 != c"Other"));
        phases.push((
            c"Other",
            event.duration - phases.iter().map(|phase| phase.1).sum::<Duration>(),
        ));
        let report = Report {
            event,
            cause,
            start: pause.lap_start() - self.facts.born - event.duration,
            phases,
            survivors: notes.survivors,
            before,
            after: &after(),
        };
        if let Some(log) = &self.log {
            log.lock().unwrap().end(&self.facts, &report);
        }
        self.hook.lock().unwrap().tell(&report);
    }

    /// Ends a part of a pause that was no collection.
    pub(super) fn end_inspection(&self, pause: &Pause, name: &CStr) {
        let (start, reaching) = (pause.lap_start() - self.facts.born, pause.time_to_stop.take());
        if let Some(log) = &self.log {
            log.lock().unwrap().safepoint(&self.facts, name, start, reaching, pause.end_lap());
        }
    }

    /// The sizes, and the pauses so far.
    pub(super) fn summary(&self, stats: &Stats) -> String {
        let pauses = &self.history().pauses;
        let [median, p90, p99, longest] =
            [50.0, 90.0, 99.0, 100.0].map(|at| millis(Duration::from_nanos(pauses.at(at))));
        format!(
            "{}\n Pauses          count {}, p50 {median}, p90 {p90}, p99 {p99}, max {longest}",
            summary(self.facts.options.collector, stats),
            pauses.count
        )
    }

    pub(super) fn has_last_words(&self) -> bool {
        self.facts.options.logs.iter().any(|log| log.topics & Topic::Exit.bit() != 0)
    }

    /// It never waits for the log, since the process may be exiting in the middle of a write.
    pub(super) fn say_last_words(&self, stats: &Stats) {
        if let Some(mut log) = self.log.as_ref().and_then(|log| log.try_lock().ok()) {
            log.close(&self.facts, &self.summary(stats));
        }
    }
}
