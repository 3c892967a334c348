//! Heaps and klasses.

use super::last_error::report;
use super::oom::may_run_out;
use super::{
    may_collect, number_of, read_sized, reading_heap, required, text, with_heap,
    with_heap_unlocked, with_mutator,
};
use crate::error::{Result, ensure};
use crate::heap::Heap;
use crate::mutator::MutatorPrefix;
use crate::object::{EncodingDesc, Klass, KlassDesc, KlassPrefix, Layout, ObjectRef};
use crate::observe::Stats;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// What `tn_collect` collects.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(non_camel_case_types)]
pub enum Collection {
    /// The young generation, or the whole heap while the collector is doing without generations.
    TN_COLLECT_YOUNG,
    /// The whole heap, which is then compacted, unless it is large and has almost no holes.
    TN_COLLECT_FULL,
}

impl Collection {
    pub(super) unsafe fn is_full(kind: MaybeUninit<Self>) -> Result<bool> {
        // SAFETY: the caller's contract.
        let (number, full) = (unsafe { number_of(kind) }, Self::TN_COLLECT_FULL as u32);
        ensure!(number <= full, "{number} is not a tn_collection");
        Ok(number == full)
    }
}

/// Creates a heap from HotSpot-style options, or NULL for none, and then from `$TENURE_OPTIONS`.
///
/// Thread: any. Collects: never. Failure: NULL, if an option is refused, or the system refuses the
/// addresses or a file that an option names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_new(options: *const c_char) -> *mut Heap {
    // SAFETY: the caller's contract.
    report(|| Heap::create(&unsafe { text(options) }))
}

/// Frees a heap with its objects, klasses, handles and fibers, and detaches the calling thread from
/// it. It runs no finalizer. NULL is ignored.
///
/// Thread: any. Collects: may. Failure: no effect, if another thread is attached, this one is
/// blocking or on a fiber, or the heap is already free.
#[unsafe(no_mangle)]
pub extern "C" fn tn_heap_free(heap: *mut Heap) {
    report(|| if heap.is_null() { Ok(()) } else { Heap::destroy(heap) })
}

/// Gives all the heap's free memory back to the system, whatever `-Xms` says, and returns how many
/// bytes that was. For a host that is going idle.
///
/// Thread: any. Collects: never. Failure: 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_trim(heap: *mut Heap) -> usize {
    // SAFETY: the caller's contract.
    unsafe { with_heap(heap, |heap| Ok(heap.trim())) }
}

/// `tn_heap_set_encoding`, given the size of the host's `tn_encoding`.
///
/// Thread: any. Collects: never. Failure: false, if the encoding is refused, one is set already, or
/// a thread has attached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_set_encoding_sized(
    heap: *mut Heap,
    encoding: *const EncodingDesc,
    size: usize,
) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap(heap, |heap| {
            heap.set_encoding(&read_sized(encoding, size, "encoding")?)?;
            Ok(true)
        })
    }
}

/// `tn_heap_stats`, given the size of the host's `tn_stats`. Fields that this library does not have
/// are set to zero.
///
/// Thread: any or event hook. Collects: never. Failure: zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_heap_stats_sized(heap: *mut Heap, stats: *mut Stats, size: usize) {
    // SAFETY: the caller's contract; no more than `size` bytes are written.
    report(|| unsafe {
        ensure!(!stats.is_null(), "the statistics struct is NULL");
        let out = stats.cast::<u8>();
        out.write_bytes(0, size);
        let known = reading_heap(heap, |heap| Ok(heap.stats()));
        out.copy_from((&raw const known).cast(), size.min(size_of::<Stats>()));
        Ok(())
    })
}

/// Collects now, unless `-XX:+DisableExplicitGC` or `tn_collect_disable` is in force.
///
/// Thread: running. Collects: may. Failure: no effect, if `kind` is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_collect(mutator: *mut MutatorPrefix, kind: MaybeUninit<Collection>) {
    // SAFETY: the caller's contract.
    unsafe {
        may_collect(mutator, move |_, heap| Ok(heap.collect_explicitly(Collection::is_full(kind)?)))
    }
}

/// Drives a concurrent cycle from this thread: starts one if there is none, or else does its next
/// pause or about `work` objects' worth of it. Returns whether the cycle is still under way. On a
/// collector without cycles it is a full collection, and returns false. It counts as explicit.
///
/// Thread: running. Collects: may. Failure: false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_collect_step(mutator: *mut MutatorPrefix, work: usize) -> bool {
    // SAFETY: the caller's contract.
    unsafe {
        may_collect(mutator, move |mutator, heap| {
            mutator.safepoint();
            Ok(heap.step(work))
        })
    }
}

/// `tn_klass_new`, given the size of the host's `tn_klass_desc`.
///
/// Thread: any. Collects: never. Failure: NULL, if the description is refused, or at
/// `MaxMetaspaceSize` or the limit on klasses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_new_sized(
    heap: *mut Heap,
    desc: *const KlassDesc,
    size: usize,
) -> *const KlassPrefix {
    // SAFETY: the caller's contract, which covers the pointers inside the description.
    unsafe {
        with_heap(heap, |heap| {
            let desc = read_sized(desc, size, "klass description")?;
            let layout = Layout::new(&desc, text(desc.name))?;
            Ok(std::ptr::from_ref(heap.define_klass(layout)?).cast())
        })
    }
}

/// The klass that `object` was allocated with.
///
/// Thread: running or callback. Collects: never. Failure: NULL, if `object` is not one of this
/// heap's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_of(heap: *mut Heap, object: *const c_void) -> *const KlassPrefix {
    // SAFETY: the caller's contract.
    unsafe {
        with_heap_unlocked(heap, |heap| {
            ensure!(!object.is_null(), "the object is NULL");
            let klass = heap.klass_of(ObjectRef::at(object as usize))?;
            Ok(std::ptr::from_ref(klass).cast())
        })
    }
}

/// The name that a klass was described with.
///
/// Thread: any or callback. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_name(klass: *const KlassPrefix) -> *const c_char {
    // SAFETY: a `Klass` starts with its prefix.
    report(|| Ok(unsafe { required(klass.cast::<Klass>(), "klass") }?.layout.name.as_ptr()))
}

/// The `data` that a klass was described with.
///
/// Thread: any or callback. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_data(klass: *const KlassPrefix) -> *mut c_void {
    // SAFETY: a `Klass` starts with its prefix.
    report(|| Ok(unsafe { required(klass.cast::<Klass>(), "klass") }?.layout.data as *mut c_void))
}

/// `tn_klass_new_owned`, given the size of the host's `tn_klass_desc`.
///
/// Thread: running. Collects: may. Failure: NULL, on exhaustion, or if the description or the owner
/// is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tn_klass_new_owned_sized(
    mutator: *mut MutatorPrefix,
    owner: *mut c_void,
    desc: *const KlassDesc,
    size: usize,
) -> *const KlassPrefix {
    // SAFETY: the caller's contract, which covers the pointers inside the description.
    unsafe {
        may_run_out(mutator, |mutator, heap| {
            let desc = read_sized(desc, size, "klass description")?;
            let layout = Layout::new(&desc, text(desc.name))?;
            Ok(std::ptr::from_ref(heap.define_owned_klass(mutator, owner as usize, layout)?).cast())
        })
    }
}

/// The object that owns `klass`, or NULL if it lasts as long as the heap.
///
/// Thread: running. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_owner(
    mutator: *mut MutatorPrefix,
    klass: *const KlassPrefix,
) -> *mut c_void {
    // SAFETY: the caller's contract; a `Klass` starts with its prefix.
    unsafe {
        with_mutator(mutator, |_, heap| {
            Ok(heap.owner_of(required(klass.cast::<Klass>(), "klass")?) as *mut c_void)
        })
    }
}

/// The klass's `static_count` slots. They start as zero, never move, take plain stores, and are
/// roots while the klass is alive.
///
/// Thread: any or callback. Collects: never. Failure: NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tn_klass_statics(klass: *const KlassPrefix) -> *mut *mut c_void {
    // SAFETY: a `Klass` starts with its prefix.
    let klass = unsafe { required(klass.cast::<Klass>(), "klass") };
    report(|| Ok(klass?.layout.statics().0.address() as *mut _))
}
