//! The C functions that the targets call, and a heap to call them on.

use std::ffi::{CStr, CString, c_char, c_void};
pub use tenure::abi::{KlassDesc, TaggedSlot};

pub type Pointer = *mut c_void;

unsafe extern "C-unwind" {
    fn tn_heap_new(options: *const c_char) -> Pointer;
    fn tn_heap_free(heap: Pointer);
    fn tn_attach(heap: Pointer) -> Pointer;
    fn tn_klass_new_sized(heap: Pointer, desc: &KlassDesc, size: usize) -> Pointer;
    fn tn_last_error() -> *const c_char;
    pub fn tn_root_add(heap: Pointer, slots: Pointer, count: usize, name: *const c_char) -> bool;
    pub fn tn_alloc(mutator: Pointer, klass: Pointer) -> Pointer;
    pub fn tn_alloc_array(mutator: Pointer, klass: Pointer, length: usize) -> Pointer;
    pub fn tn_store(mutator: Pointer, object: Pointer, slot: Pointer, value: Pointer);
    pub fn tn_fill(mutator: Pointer, object: Pointer, slots: Pointer, value: Pointer, count: usize);
    pub fn tn_copy(mutator: Pointer, object: Pointer, to: Pointer, from: Pointer, bytes: usize);
    pub fn tn_collect(mutator: Pointer, kind: u32);
    pub fn tn_collect_step(mutator: Pointer, work: usize) -> bool;
    pub fn tn_hash(mutator: Pointer, object: Pointer) -> u32;
    pub fn tn_pin(mutator: Pointer, object: Pointer) -> bool;
    pub fn tn_unpin(mutator: Pointer, object: Pointer) -> bool;
    pub fn tn_handle_new(mutator: Pointer, value: Pointer) -> *mut Pointer;
    pub fn tn_handle_free(mutator: Pointer, handle: *mut Pointer);
    pub fn tn_weak_new(mutator: Pointer, value: Pointer) -> Pointer;
    pub fn tn_weak_get(mutator: Pointer, weak: Pointer) -> Pointer;
    pub fn tn_weak_free(mutator: Pointer, weak: Pointer);
    pub fn tn_cleaner_add(
        mutator: Pointer,
        object: Pointer,
        cleaner: unsafe extern "C" fn(Pointer),
        data: Pointer,
    ) -> bool;
    pub fn tn_finalizers_cancel(mutator: Pointer, object: Pointer);
    pub fn tn_finalizers_run(mutator: Pointer, most: usize) -> usize;
    pub fn tn_external_add(mutator: Pointer, object: Pointer, bytes: isize) -> bool;
    pub fn tn_why_alive(mutator: Pointer, object: Pointer, text: *mut u8, size: usize) -> usize;
}

pub const YOUNG: u32 = 0;
pub const FULL: u32 = 1;

/// None has a thread of its own, so that an input always takes the same path.
const COLLECTORS: [&str; 7] = [
    "-XX:+UseSerialGC",
    "-XX:+UseSerialGC -XX:-UseAdaptiveSizePolicy -XX:MaxTenuringThreshold=1 -Xmn256k",
    "-XX:+UseSerialGC -XX:-MoveObjects",
    "-XX:+UseMarkSweepGC",
    "-XX:+UseConcMarkSweepGC -XX:ConcGCThreads=0 -XX:CMSInitiatingOccupancyFraction=0",
    "-XX:+UseG1GC -XX:ConcGCThreads=0 -XX:PretenureSizeThreshold=100",
    "-XX:+UseG1GC -XX:ConcGCThreads=0 -XX:InitiatingHeapOccupancyPercent=0 \
     -XX:G1HeapWastePercent=0 -XX:G1HeapRegionSize=64k -XX:MaxTenuringThreshold=0",
];

/// A small heap under the verifier, with precise roots and this thread attached.
pub struct Host {
    pub heap: Pointer,
    pub mutator: Pointer,
}

impl Host {
    pub fn new(collector: u8, options: &str) -> Self {
        let collector = COLLECTORS[usize::from(collector) % COLLECTORS.len()];
        let options = CString::new(format!(
            "{collector} -Xmx4m -XX:ParallelGCThreads=1 -XX:-ConservativeStacks \
             -XX:+VerifyBeforeGC -XX:+VerifyAfterGC -XX:-VerifyReferenceMaps {options}"
        ));
        // SAFETY: the options are a C string, and attaching refuses a NULL heap.
        unsafe {
            let heap = tn_heap_new(options.unwrap().as_ptr());
            assert!(!heap.is_null(), "{}", last_error());
            Self { heap, mutator: tn_attach(heap) }
        }
    }

    /// # Safety
    /// The lists in `desc` must be as long as it says.
    pub unsafe fn define(&self, desc: &KlassDesc) -> Option<Pointer> {
        // SAFETY: the caller's promise.
        Some(unsafe { tn_klass_new_sized(self.heap, desc, size_of_val(desc)) })
            .filter(|klass| !klass.is_null())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: only this thread is attached.
        unsafe { tn_heap_free(self.heap) }
    }
}

pub fn last_error() -> String {
    // SAFETY: it is always a C string.
    unsafe { CStr::from_ptr(tn_last_error()) }.to_string_lossy().into()
}

pub fn blank_desc() -> KlassDesc {
    // SAFETY: zero is the default of every field.
    unsafe { std::mem::zeroed() }
}

pub fn word_at(object: Pointer, offset: usize) -> *mut Pointer {
    object.wrapping_byte_add(offset).cast()
}
