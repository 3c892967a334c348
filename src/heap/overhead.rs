//! `UseGCOverheadLimit`: noticing that collecting has stopped paying.

use crate::collector::Depth;
use crate::observe::Event;
use crate::options::Given;
use std::time::{Duration, Instant};

/// How many futile collections in a row it takes.
const STRIKES: usize = 5;

pub(super) struct Overhead {
    /// The share of the time, and the free bytes, past which a full collection is futile.
    limits: Option<(f64, usize)>,
    /// Since the full collection before.
    since: Instant,
    paused: Duration,
    /// Of the pause under way.
    excused: Duration,
    strikes: usize,
}

impl Overhead {
    pub fn new(given: &Given, max_bytes: usize) -> Self {
        let limits = (
            given.time_limit.unwrap_or(98) as f64 / 100.0,
            max_bytes / 100 * given.heap_free_limit.unwrap_or(2),
        );
        Self {
            limits: given.overhead_limit.unwrap_or(true).then_some(limits),
            since: Instant::now(),
            paused: Duration::ZERO,
            excused: Duration::ZERO,
            strikes: 0,
        }
    }

    /// Runs a part of a pause whose time counts neither as the collector's nor as the host's.
    pub fn excuse<R>(&mut self, check: impl FnOnce() -> R) -> R {
        let (start, result) = (Instant::now(), check());
        let time = start.elapsed();
        (self.excused, self.since) = (self.excused + time, self.since + time);
        result
    }

    pub fn record(&mut self, event: &Event, max_bytes: usize) {
        let Some((time_limit, free_limit)) = self.limits else { return };
        self.paused += event.duration.saturating_sub(std::mem::take(&mut self.excused));
        if !matches!(event.request.depth, Depth::Full | Depth::Compacting) {
            return;
        }
        let elapsed = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        let futile = std::mem::take(&mut self.paused) >= elapsed.mul_f64(time_limit)
            && max_bytes.saturating_sub(event.used_after) < free_limit;
        // A compacting collection was asked for, or retries one that has been counted.
        self.strikes =
            if futile { self.strikes + usize::from(event.request.depth == Depth::Full) } else { 0 };
    }

    pub fn is_exceeded(&self) -> bool {
        self.strikes >= STRIKES
    }

    pub fn forgive(&mut self) {
        self.strikes = 0;
    }
}

#[test]
fn an_excused_pause_is_no_strike() {
    use crate::collector::{Cause, Request};
    let given = Given { time_limit: Some(1), heap_free_limit: Some(100), ..Given::default() };
    let strikes_after = |excuses: bool| {
        let mut overhead = Overhead::new(&given, 100);
        let mut duration = Duration::from_hours(1);
        std::thread::sleep(Duration::from_micros(10)); // The host's time.
        if excuses {
            overhead.excuse(|| std::thread::sleep(Duration::from_millis(1)));
            duration = overhead.excused;
        }
        let request = Request::new(Depth::Full, Cause::AllocationFailure, 0);
        let event =
            Event { id: 0, request, outcome: Default::default(), used_after: 100, duration };
        overhead.record(&event, 100);
        overhead.strikes
    };
    assert_eq!([false, true].map(strikes_after), [1, 0]);
}
