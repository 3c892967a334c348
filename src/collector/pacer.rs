//! How much free capacity a full collection should leave, from the share of time in pauses.

use super::sizes::Bounds;
use crate::mutator::Pause;
use crate::options::{Given, M};
use crate::trace::Marked;
use std::time::Instant;

/// The least free capacity after a full collection.
const MIN_HEADROOM: usize = 12 * M;

/// What a heap may have beyond `MaxHeapFreeRatio`, which is a small share only of a large heap.
const EXTRA_HEADROOM: usize = 8 * M;
/// Unless that flag is given, this grows with the live data up to here.
const MOST_EXTRA_HEADROOM: usize = 20 * M;

pub(super) struct Pacer {
    time_ratio: f64,
    most_extra: usize,
    resumed: Instant,
    /// The seconds in and out of pauses since the last full collection.
    pub paused: f64,
    running: f64,
}

impl Pacer {
    pub fn new(given: &Given) -> Self {
        Self {
            time_ratio: given.time_ratio.unwrap_or(49) as f64,
            most_extra: given.max_free_ratio.map_or(MOST_EXTRA_HEADROOM, |_| 0),
            resumed: Instant::now(),
            paused: 0.0,
            running: 0.0,
        }
    }

    /// The share of the time that pauses should keep to.
    pub fn goal(&self) -> f64 {
        1.0 / (1.0 + self.time_ratio)
    }

    /// Counts the pause so far, and returns its seconds and those since the one before.
    pub fn count(&mut self, pause: &Pause) -> (f64, f64) {
        let start = pause.lap_start().max(self.resumed);
        let (paused, running) =
            (start.elapsed().as_secs_f64(), (start - self.resumed).as_secs_f64());
        self.paused += paused;
        self.running += running;
        (paused, running)
    }

    pub fn resume(&mut self) {
        self.resumed = Instant::now();
    }

    /// Ends a cycle that ran in `capacity`, and returns the capacity for the next.
    pub fn end_cycle(
        &mut self,
        pause: &Pause,
        marked: &Marked,
        live: usize,
        capacity: usize,
        bounds: &Bounds,
    ) -> usize {
        let (paused, running) =
            (std::mem::take(&mut self.paused), std::mem::take(&mut self.running));
        // Time in pauses falls in proportion as the free capacity rises.
        let headroom = capacity.saturating_sub(live).max(MIN_HEADROOM) as f64;
        let needed = (headroom * paused * self.time_ratio / running.max(1e-9))
            .min(headroom * 4.0 + live as f64);
        let permitted = bounds.capacities_around(live);
        // Bytes that marking never reads earn half as much free space as the others.
        let extra = (live / 4 * 3).min(self.most_extra).max(EXTRA_HEADROOM);
        let most = permitted.end().saturating_sub(marked.unread_bytes / 2) + extra;
        // Every collection scans the roots, so allocation between two must be in proportion.
        let least = MIN_HEADROOM + 3 * pause.root_bytes();
        let young = *bounds.young(live + MIN_HEADROOM, None).start();
        (live + needed as usize)
            .min(most)
            .max(*permitted.start())
            .max(live + least.max(young / 2 * 3))
    }
}
