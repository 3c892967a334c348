//! Readers of events and of the heap.

mod cycle_check;
mod event;
mod histogram;
mod hook;
mod hprof;
mod live;
mod log;
mod observers;
mod path;
mod percentiles;
mod resolve;
mod stats;
mod summary;
mod text;
mod verify;
mod walk;

pub use cycle_check::CycleCheck;
pub use event::Event;
pub use histogram::Histogram;
pub use hook::{EventFn, EventReport};
pub use hprof::{DumpFile, default_dump_path};
pub use live::{Observed, Publication};
pub use observers::Observers;
pub use path::{Reachable, why_alive};
pub use stats::Stats;
pub use verify::verify;
pub use walk::{Inspection, walk};
