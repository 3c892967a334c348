//! Seeing inside a heap.

use super::{may_collect, reading_heap, with_heap};
use crate::error::ensure;
use crate::heap::Heap;
use crate::mutator::MutatorPrefix;
use crate::object::KlassPrefix;
use crate::observe::{self, EventFn, Histogram, Inspection, Observed};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::ControlFlow;

/// Sets the hook that is told of each collection, or with NULL removes it.
///
/// Thread: any. Collects: never. Failure: no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_event_hook(heap: *mut Heap, hook: EventFn, data: *mut c_void) {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.observers().set_hook(hook, data as usize))) }
}

/// The nanoseconds that `percent` of the collections so far have paused for or less, overstated by
/// at most a 32nd; 0 if there has been none.
///
/// Thread: any or event hook. Collects: never. Failure: 0, if `percent` is not from 0 to 100.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_pause_percentile(heap: *mut Heap, percent: f64) -> u64 {
    // SAFETY: the caller's contract.
    unsafe {
        reading_heap(heap, |heap| {
            ensure!((0.0..=100.0).contains(&percent), "percentile {percent} is not from 0 to 100");
            Ok(heap.observers().pause_percentile(percent))
        })
    }
}

/// Is shown an object, or a block's payload, and its size with its header. It returns whether to go
/// on. It runs in a pause, after which the object may move. It may use only the functions whose
/// contracts allow a callback, and must return normally.
pub type WalkFn = Option<
    unsafe extern "C" fn(
        object: *mut c_void,
        klass: *const KlassPrefix,
        size: usize,
        data: *mut c_void,
    ) -> bool,
>;

/// Stops the world and visits every object, in address order. If `live`, a full collection comes
/// first, even with `-XX:+DisableExplicitGC`; otherwise garbage is visited too.
///
/// Thread: running. Collects: may. Failure: false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_walk(
    mutator: *mut MutatorPrefix,
    live: bool,
    visit: WalkFn,
    data: *mut c_void,
) -> bool {
    let call = move |_: &_, heap: &Heap| {
        let visit = visit.ok_or("the function is NULL")?;
        heap.inspect(Inspection::WALK, live, |pause| {
            observe::walk(pause, |object, klass, size| {
                let pointer = (object.address() + klass.payload_offset()) as *mut c_void;
                // SAFETY: the caller's contract; a `Klass` starts with its prefix.
                match unsafe { visit(pointer, std::ptr::from_ref(klass).cast(), size, data) } {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                }
            })
        });
        Ok(true)
    };
    // SAFETY: the caller's contract.
    unsafe { may_collect(mutator, call) }
}

/// Is shown the objects of the klasses that have one name. It runs after the pause, may use the
/// heap, and must return normally. `name` lasts until then.
pub type HistogramFn =
    Option<unsafe extern "C" fn(name: *const c_char, objects: u64, bytes: u64, data: *mut c_void)>;

/// Counts what `tn_heap_walk` would visit, and reports each name, the most bytes first.
///
/// Thread: running. Collects: may. Failure: false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_histogram(
    mutator: *mut MutatorPrefix,
    live: bool,
    row: HistogramFn,
    data: *mut c_void,
) -> bool {
    let call = move |_: &_, heap: &Heap| {
        let (row, mut histogram) = (row.ok_or("the function is NULL")?, Histogram::default());
        heap.inspect(Inspection::WALK, live, |pause| histogram.add_heap(pause));
        Ok(Some((row, histogram)))
    };
    // SAFETY: the caller's contract.
    let Some((row, histogram)) = (unsafe { may_collect(mutator, call) }) else { return false };
    // Not inside `may_collect`, whose part of the stack is left unscanned.
    for (name, objects, bytes) in histogram.rows() {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the caller's contract.
        unsafe { row(name.as_ptr(), objects, bytes, data) };
    }
    true
}

/// Writes what `tn_heap_walk` would visit to a new HPROF file that only its owner can read. A NULL
/// path means `-XX:HeapDumpPath`.
///
/// Thread: running. Collects: may. Failure: false, leaving no new file, if `path` exists, is not
/// UTF-8 or cannot be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_dump(
    mutator: *mut MutatorPrefix,
    live: bool,
    path: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        let path = (!path.is_null()).then(|| CStr::from_ptr(path).to_str()).transpose();
        may_collect(mutator, move |_, heap| {
            let path = path.map_err(|_| "the dump's path is not UTF-8")?;
            heap.dump(live, path.map(String::from)).map(|()| true)
        })
    }
}
