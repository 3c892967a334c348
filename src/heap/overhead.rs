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
            strikes: 0,
        }
    }

    pub fn record(&mut self, event: &Event, max_bytes: usize) {
        let Some((time_limit, free_limit)) = self.limits else { return };
        self.paused += event.duration;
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
