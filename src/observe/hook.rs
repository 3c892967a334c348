//! The host's own reader of events.

use super::Stats;
use super::observers::Report;
use std::ffi::{c_char, c_void};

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
    /// The parts of the pause. The first is the time that the threads took to stop.
    pub phase_names: *const *const c_char,
    /// The time of each. They add up to `duration_ns`.
    pub phase_ns: *const u64,
    pub phase_count: usize,
    pub before: *const Stats,
    pub after: *const Stats,
    /// The size of those two in the library.
    pub stats_size: usize,
}

/// Called as each collection ends, on the thread that ran it, with the other threads still stopped.
/// It may use only the functions whose contracts allow a callback or an event hook, and must return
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
        let (names, times): (Vec<_>, Vec<_>) = report
            .phases
            .iter()
            .map(|(name, time)| (name.as_ptr(), time.as_nanos() as u64))
            .unzip();
        let event = EventReport {
            size: size_of::<EventReport>(),
            id: report.event.id,
            kind: super::event::kind_name(&report.event.request).as_ptr(),
            cause: report.cause.as_ptr(),
            start_ns: report.start.as_nanos() as u64,
            duration_ns: report.event.duration.as_nanos() as u64,
            phase_names: names.as_ptr(),
            phase_ns: times.as_ptr(),
            phase_count: names.len(),
            before: report.before,
            after: report.after,
            stats_size: size_of::<Stats>(),
        };
        // SAFETY: the promise made to `Observers::set_hook`.
        unsafe { function(&event, self.data as *mut c_void) };
    }
}
