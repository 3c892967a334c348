//! The time of day, and processor time.

use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

/// Held around each use of libc's calendar, which has a lock that `fork` does not renew.
pub fn hold_calendar() -> MutexGuard<'static, ()> {
    static CALENDAR: Mutex<()> = Mutex::new(());
    CALENDAR.lock().unwrap()
}

pub fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A moment as `strftime` writes it, in the local zone or in UTC.
pub fn calendar_text(since_epoch: Duration, format: &CStr, local: bool) -> String {
    let (seconds, mut text) = (since_epoch.as_secs() as _, [0u8; 64]);
    let _no_fork = hold_calendar();
    // SAFETY: zeroes are a valid `tm`, and each call is told the size of what it writes.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        (if local { libc::localtime_r } else { libc::gmtime_r })(&seconds, &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into()
}

/// The time that the process has spent in user code, and in the kernel.
pub fn cpu_times() -> [Duration; 2] {
    // SAFETY: zeroes are a valid `rusage`, which is all that the call writes.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
}
