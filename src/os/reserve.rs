//! Surviving a failure of `malloc`, which Rust's collections would answer with an abort.
//!
//! 1. While any heap exists, the process holds a mapping that it never touches. It counts against
//!    `ulimit` and strict overcommit, but takes no memory.
//! 2. An allocation that fails gives the mapping up and tries again.
//! 3. It is large enough for a pause's lists, and for every table to double.
//! 4. Whatever would make the heap or a table larger first makes the reserve whole, or is refused.
//! 5. A collection's list that follows the shape of the heap grows only while the reserve would let
//!    every list double. Otherwise the collection does without it: see `may_grow`.

use crate::error::Result;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

const UNIT: usize = 1 << 20;
const LEAST: usize = 12 * UNIT;
/// Of that, what lists below a unit may need; and the size up to which any list may grow.
const LEAST_SPARE: usize = 4 * UNIT;
const SHORT_LIST: usize = 64 << 10;
/// The lists that follow the heap's size, such as that of logged cards, take up to this part of it.
const HEAP_PART: usize = 32;
/// The mapping is one word: its address in 4 KiB pages, above this many bits of size in units.
const SIZE_BITS: u32 = 24;
/// A millisecond apart. Failing them all ends the process.
const RETRIES: usize = 1000;

static MAPPING: AtomicUsize = AtomicUsize::new(0);
static HOLDERS: AtomicUsize = AtomicUsize::new(0);
/// The bytes in allocations of a unit or more, and those of the largest heap.
static TABLE_BYTES: AtomicUsize = AtomicUsize::new(0);
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);
/// The least that `can_double` has been refused since the last collection ended.
static REFUSED: AtomicUsize = AtomicUsize::new(usize::MAX);

fn unpack(mapping: usize) -> (*mut libc::c_void, usize) {
    ((mapping >> SIZE_BITS << 12) as *mut _, mapping % (1 << SIZE_BITS) * UNIT)
}

/// Unmaps the mapping that was there, and says whether there was one.
fn replace(mapping: usize) -> bool {
    let (address, size) = unpack(MAPPING.swap(mapping, AcqRel));
    // SAFETY: the swap made it this thread's alone, and nothing points into it.
    size != 0 && unsafe { libc::munmap(address, size) } == 0
}

/// A heap's share in the reserve.
pub struct Reserve(());

impl Reserve {
    pub fn new() -> Result<Self> {
        HOLDERS.fetch_add(1, AcqRel);
        let this = Self(());
        this.check().map(|()| this)
    }

    /// As `check`, for a heap that is growing to `bytes`.
    pub fn check_for(&self, bytes: usize) -> Result<()> {
        HEAP_BYTES.fetch_max(bytes, Relaxed);
        self.check()
    }

    /// Fails if the reserve is not whole and the system will not make it so.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        hold(usual_size()).map_err(|error| {
            format!("the system has no memory left for the collector's own tables: {error}")
        })
    }

    /// Ends a collection, which may have used the reserve or made it much larger.
    pub fn refit(&self) {
        REFUSED.store(usize::MAX, Relaxed);
        let wanted = usual_size();
        let _ = fit(wanted..=wanted / 2 * 3);
    }
}

#[inline(always)]
fn usual_size() -> usize {
    LEAST + 2 * TABLE_BYTES.load(Relaxed) + HEAP_BYTES.load(Relaxed) / HEAP_PART
}

/// Whether lists of `bytes` could double, and then every list be merged into one that doubles, even
/// if `malloc` cannot use again what that frees.
#[inline(always)]
pub fn can_double(bytes: usize) -> bool {
    let wanted = LEAST_SPARE + 4 * (TABLE_BYTES.load(Relaxed) + bytes);
    wanted < REFUSED.load(Relaxed)
        && hold(wanted).inspect_err(|_| _ = REFUSED.fetch_min(wanted, Relaxed)).is_ok()
}

/// Whether a collection may add to `list`. If not, it must do without, and may free less.
#[inline(always)]
pub fn may_grow<T>(list: &Vec<T>) -> bool {
    let bytes = size_of_val(&list[..]);
    list.len() < list.capacity() || bytes < SHORT_LIST || can_double(bytes)
}

#[inline(always)]
fn hold(wanted: usize) -> io::Result<()> {
    fit(wanted..=usize::MAX)
}

#[inline(always)]
fn fit(sizes: RangeInclusive<usize>) -> io::Result<()> {
    let fits = || sizes.contains(&unpack(MAPPING.load(Relaxed)).1);
    if fits() {
        return Ok(());
    }
    in_turn(|| if fits() { Ok(()) } else { remap(*sizes.start()) })
}

/// One thread at a time: a second would find the word empty, and ask for a whole reserve more.
/// The lock holds the process's id, so that a forked child finds it free.
#[cold]
fn in_turn<T>(action: impl FnOnce() -> T) -> T {
    static LOCK: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    while LOCK.swap(process, Acquire) == process {
        std::thread::yield_now();
    }
    let result = action();
    LOCK.store(0, Release);
    result
}

fn remap(wanted: usize) -> io::Result<()> {
    let (old, size) = (MAPPING.swap(0, AcqRel), (wanted + wanted / 8).next_multiple_of(UNIT));
    let (access, flags) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE,
    );
    // SAFETY: the swap made the old mapping this thread's alone, and nothing points into it.
    let address = unsafe {
        match unpack(old) {
            (_, 0) => libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0),
            (address, old_size) => libc::mremap(address, old_size, size, libc::MREMAP_MAYMOVE),
        }
    };
    let (made, error) = (address != libc::MAP_FAILED, io::Error::last_os_error());
    replace(if made { (address as usize >> 12 << SIZE_BITS) | (size / UNIT) } else { old });
    if made { Ok(()) } else { Err(error) }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        if HOLDERS.fetch_sub(1, AcqRel) == 1 {
            HEAP_BYTES.store(0, Relaxed);
            replace(0);
        }
    }
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// An empty word is no proof that the reserve is spent: another thread may be giving it up, or
/// growing it, at this moment.
#[cold]
fn try_again(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    for _ in 0..RETRIES {
        replace(0);
        let memory = allocate();
        if !memory.is_null() {
            return memory;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    std::ptr::null_mut()
}

#[inline(always)]
fn resize(from: usize, to: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let mut memory = allocate();
    if memory.is_null() {
        memory = try_again(allocate);
    }
    if !memory.is_null() {
        count(from, to);
    }
    memory
}

#[inline(always)]
fn count(from: usize, to: usize) {
    if from.max(to) >= UNIT {
        TABLE_BYTES.fetch_add((to / UNIT * UNIT).wrapping_sub(from / UNIT * UNIT), Relaxed);
    }
}

// SAFETY: each call is the system allocator's, which changes nothing when it fails.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        resize(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        resize(0, layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract.
        resize(layout.size(), size, || unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[test]
fn an_allocation_is_tried_again_though_another_thread_took_the_reserve() {
    let (tries, memory) = (std::cell::Cell::new(0), std::ptr::dangling_mut());
    let allocate = || match tries.replace(tries.get() + 1) {
        0 | 1 => std::ptr::null_mut(),
        _ => memory,
    };
    assert_eq!(resize(0, 8, allocate), memory);
}
