//! The host's own reader of events.

use super::Stats;
use super::observers::Report;
use std::ffi::{c_char, c_void};

/// A part of a pause.
#[repr(C)]
pub struct EventPhase {
    pub name: *const c_char,
    pub duration_ns: u64,
}

/// One collection. The names are those of the log, and last as long as the library is loaded; the
/// rest lasts until the hook returns.
#[repr(C)]
pub struct EventReport {
    /// The size of this struct in the library, which may add fields at its end.
    pub size: usize,
    /// Counts from 0.
    pub id: u64,
    /// Such as "Young", "Full" or "Remark".
    pub kind: *const c_char,
    /// Such as "Allocation Failure".
    pub cause: *const c_char,
    /// When the threads were asked to stop, since the heap was created.
    pub start_ns: u64,
    pub duration_ns: u64,
    /// They add up to `duration_ns`. The first is the time that the threads took to stop.
    pub phases: *const EventPhase,
    pub phase_count: usize,
    pub before: *const Stats,
    pub after: *const Stats,
}

/// Called as each collection ends, on the thread that ran it, with the other threads still stopped.
/// It may use no Tenure function but `tn_heap_stats` and `tn_pause_percentile`, and must return
/// normally.
pub type EventFn = Option<unsafe extern "C" fn(event: *const EventReport, data: *mut c_void)>;

#[derive(Default)]
pub(super) struct Hook {
    pub function: EventFn,
    pub data: usize,
}

impl Hook {
    pub fn tell(&self, report: &Report) {
        let Some(function) = self.function else { return };
        let phase = |&(name, time): &(&std::ffi::CStr, std::time::Duration)| EventPhase {
            name: name.as_ptr(),
            duration_ns: time.as_nanos() as u64,
        };
        let phases: Vec<_> = report.phases.iter().map(phase).collect();
        let event = EventReport {
            size: size_of::<EventReport>(),
            id: report.event.id,
            kind: super::event::kind_name(&report.event.request).as_ptr(),
            cause: report.cause.as_ptr(),
            start_ns: report.start.as_nanos() as u64,
            duration_ns: report.event.duration.as_nanos() as u64,
            phases: phases.as_ptr(),
            phase_count: phases.len(),
            before: report.before,
            after: report.after,
        };
        // SAFETY: the promise made to `Observers::set_hook`.
        unsafe { function(&event, self.data as *mut c_void) };
    }
}
