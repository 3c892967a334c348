//! Readers of events and of the heap.

mod log;
mod path;
mod stats;
mod verify;

pub use log::Log;
pub use path::{Reachable, why_alive};
pub use stats::Stats;
pub use verify::verify;

use crate::collector::{Outcome, Request};
use std::time::Duration;

/// One finished collection.
pub struct Event {
    /// Counts from 0.
    pub id: u64,
    pub request: Request,
    pub outcome: Outcome,
    pub used_before: usize,
    pub used_after: usize,
    pub capacity: usize,
    pub duration: Duration,
}
