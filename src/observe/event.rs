//! A finished collection, and HotSpot's names for its parts.

use crate::collector::{Cause, Depth, Outcome, Request};
use crate::trace::Phase;
use std::ffi::CStr;
use std::time::Duration;

pub struct Event {
    /// Counts from 0.
    pub id: u64,
    pub request: Request,
    pub outcome: Outcome,
    pub used_after: usize,
    pub duration: Duration,
}

/// What follows "Pause" in the log.
pub(super) fn kind_name(request: &Request) -> &'static CStr {
    match request.depth {
        Depth::Young => c"Young",
        Depth::Mixed => c"Young (Mixed)",
        Depth::ConcurrentStart => c"Young (Concurrent Start)",
        Depth::InitialMark => c"Initial Mark",
        Depth::Remark => c"Remark",
        _ => c"Full",
    }
}

/// The log gives a cycle's own pauses no cause.
pub(super) fn is_cycle_pause(request: &Request) -> bool {
    matches!(request.depth, Depth::InitialMark | Depth::Remark)
}

/// A cycle's concurrent phases are logged under the id of the pause that starts it.
pub(super) fn starts_cycle(request: &Request) -> bool {
    request.depth.starts_cycle()
}

pub(super) fn cause_name(cause: Cause) -> &'static CStr {
    match cause {
        Cause::AllocationFailure => c"Allocation Failure",
        Cause::Explicit => c"System.gc()",
        Cause::Ergonomics => c"Ergonomics",
        Cause::PromotionFailure => c"Promotion Failure",
        Cause::ExternalMemory => c"External Memory",
        Cause::Metadata => c"Metadata GC Threshold",
        Cause::Stress => c"Stress",
    }
}

/// What follows "Concurrent" in the log.
pub(super) fn concurrent_name(phase: Phase) -> String {
    match phase {
        Phase::AbortablePreclean => "Abortable Preclean".into(),
        other => format!("{other:?}"),
    }
}
