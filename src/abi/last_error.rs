//! Each thread's last failure.

use crate::error::Result;
use std::cell::Cell;
use std::ffi::c_char;

const CAPACITY: usize = 1024;

thread_local! {
    // A plain array needs no destructor, which would keep the library from being unloaded.
    static MESSAGE: Cell<[u8; CAPACITY]> = const { Cell::new([0; CAPACITY]) };
}

/// Runs `call`. If it fails, records why and returns NULL, false or nothing.
#[inline]
pub fn report<T: Default>(call: impl FnOnce() -> Result<T>) -> T {
    call().unwrap_or_else(|message| {
        record(&message);
        T::default()
    })
}

/// Inlined, its buffer would be a kilobyte of stale words in frames that collections scan.
#[cold]
#[inline(never)]
fn record(message: &str) {
    let length = message.floor_char_boundary(CAPACITY - 1);
    let mut bytes = [0; CAPACITY];
    bytes[..length].copy_from_slice(&message.as_bytes()[..length]);
    MESSAGE.set(bytes);
}

/// This thread's last failure, for a person to read; empty if there has been none. The text stays
/// until the thread's next failure.
///
/// Thread: any or callback. Collects: never. Failure: none.
#[unsafe(no_mangle)]
pub extern "C" fn tn_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}
