//! Readers of events and of the heap.

mod cycle_check;
mod event;
mod hook;
mod log;
mod observers;
mod path;
mod percentiles;
mod published;
mod stats;
mod summary;
mod text;
mod verify;

pub use cycle_check::CycleCheck;
pub use event::Event;
pub use hook::{EventFn, EventPhase, EventReport};
pub use observers::Observers;
pub use path::{Reachable, why_alive};
pub use published::{Observed, Publication};
pub use stats::Stats;
pub use verify::verify;
