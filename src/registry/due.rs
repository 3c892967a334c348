//! The hook through which a host chooses where collections start.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Says that a collection is due. It may be called many times, on any thread that allocates. It may
/// use no Tenure function and must return normally: it should only set a flag.
pub type DueFn = Option<unsafe extern "C" fn(data: *mut c_void)>;

#[derive(Default)]
pub struct DueHook {
    is_set: AtomicBool,
    hook: Mutex<(DueFn, usize)>,
    /// The largest allocation that has failed since the host last collected.
    pub refused_bytes: AtomicUsize,
}

impl DueHook {
    /// # Safety
    /// `function` must be safe to call with `data` until it is replaced.
    pub unsafe fn set(&self, function: DueFn, data: *mut c_void) {
        let mut hook = self.hook.lock().unwrap();
        *hook = (function, data as usize);
        self.is_set.store(function.is_some(), Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.is_set.load(Relaxed)
    }

    /// Says whether there was a hook to call.
    pub fn call(&self) -> bool {
        let (function, data) = *self.hook.lock().unwrap();
        // SAFETY: the promise made to `set`.
        function.inspect(|function| unsafe { function(data as *mut c_void) }).is_some()
    }
}
