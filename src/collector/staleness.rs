//! When to mark an old generation that is not filling. A host that has dropped its old data and now
//! makes only short-lived objects would otherwise keep that memory for ever.

use super::{Cause, Request};
use crate::options::M;
use std::time::{Duration, Instant};

/// The multiples of the live data that are allocated first. Each mark in vain doubles it.
const LEAST_PATIENCE: usize = 16;
const MOST_PATIENCE: usize = 256;
const LEAST_LIVE: usize = 64 * M;
/// A host that allocates slowly waits this long, and as long again for each `BYTES_PER_WAIT` live.
/// Marking those takes about 0.2% of that.
const WAIT: Duration = Duration::from_secs(30);
const BYTES_PER_WAIT: usize = 128 * M;

pub(super) struct Staleness {
    /// Since the last mark.
    allocated: usize,
    since: Instant,
    live: usize,
    patience: usize,
}

impl Staleness {
    pub fn new() -> Self {
        Self { allocated: 0, since: Instant::now(), live: 0, patience: LEAST_PATIENCE }
    }

    pub fn count(&mut self, allocated: usize) {
        self.allocated += allocated;
    }

    pub fn is_due(&self) -> bool {
        self.allocated / self.patience > self.live.max(LEAST_LIVE)
            || self.since.elapsed() > WAIT * (1 + self.live / BYTES_PER_WAIT) as u32
    }

    /// After each mark.
    pub fn reset(&mut self, live: usize, heap_shrank: bool, request: Request) {
        let was_in_vain = self.is_due() && !heap_shrank && request.cause != Cause::Explicit;
        let patience =
            if was_in_vain { (2 * self.patience).min(MOST_PATIENCE) } else { LEAST_PATIENCE };
        *self = Self { live, patience, ..Self::new() };
    }
}
