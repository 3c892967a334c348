//! Addresses that are known to be an object, a slot or unused heap memory. Making one is unsafe,
//! and states the fact; using one is then safe.

use super::header::{HeaderWord, WATCHED};
use super::{Klass, WORD};
use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64, AtomicUsize};

/// The address of an object's header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ObjectRef(usize);

impl ObjectRef {
    /// # Safety
    /// An object or a filler must start at `address` for as long as the result is used.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    pub fn as_ptr(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    #[inline(always)]
    fn header_cell<'a>(self) -> &'a AtomicU64 {
        // SAFETY: an object starts with an aligned header.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    /// The collector's 16 bits alone, since running threads may write the host's at any time.
    #[inline(always)]
    fn mark_cell<'a>(self) -> &'a AtomicU16 {
        // SAFETY: the header starts with the mark.
        unsafe { AtomicU16::from_ptr(self.0 as *mut u16) }
    }

    #[inline(always)]
    pub fn header(self) -> HeaderWord {
        HeaderWord(self.header_cell().load(Acquire))
    }

    /// Only for an object that no other thread can reach.
    #[inline(always)]
    pub fn set_header(self, header: HeaderWord) {
        self.header_cell().store(header.0, Relaxed);
    }

    /// Replaces the header if it is still `expected`. Only `SHARED` work can lose that race.
    #[inline(always)]
    pub fn claim<const SHARED: bool>(self, expected: HeaderWord, new: HeaderWord) -> bool {
        if SHARED {
            return self.header_cell().compare_exchange(expected.0, new.0, AcqRel, Acquire).is_ok();
        }
        self.set_header(new);
        true
    }

    /// Writes the collector's bits of `header`. Only in a pause.
    #[inline(always)]
    pub fn set_mark(self, header: HeaderWord) {
        self.mark_cell().store(header.mark(), Relaxed);
    }

    fn host_cell<'a>(self) -> &'a AtomicU16 {
        // SAFETY: the host's bits follow the mark.
        unsafe { AtomicU16::from_ptr((self.0 + 2) as *mut u16) }
    }

    pub fn set_host_bits(self, bits: u16) {
        self.host_cell().store(bits, Relaxed);
    }

    pub fn add_host_bits(self, bits: u16) {
        self.host_cell().fetch_or(bits, Relaxed);
    }

    /// Marks the object hashed, unless another thread just did, and returns its header.
    pub fn ensure_hashed(self, salt: u32) -> HeaderWord {
        let _ = self.mark_cell().try_update(Relaxed, Relaxed, |mark| {
            let header = HeaderWord(mark.into());
            (!header.is_hashed()).then(|| header.hashed(salt).mark())
        });
        self.header()
    }

    pub fn is_watched(self) -> bool {
        self.mark_cell().load(Relaxed) & WATCHED != 0
    }

    /// Turns the barrier off for this object, after what was read of it, and says whether it was on.
    pub fn unwatch(self) -> bool {
        self.mark_cell().fetch_and(!WATCHED, AcqRel) & WATCHED != 0
    }

    pub fn watch(self) {
        self.mark_cell().fetch_or(WATCHED, Relaxed);
    }

    /// Only for arrays.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.slot(WORD).load()
    }

    /// The bytes that the object takes, given its header and klass.
    #[inline(always)]
    pub fn size(self, header: HeaderWord, klass: &Klass) -> usize {
        self.size_without_hash(klass) + header.hash_bytes()
    }

    #[inline(always)]
    pub fn size_without_hash(self, klass: &Klass) -> usize {
        klass.size(if klass.is_array() { self.length() } else { 0 })
    }

    /// The word at an aligned `offset` that the object's layout gave.
    #[inline(always)]
    pub fn slot(self, offset: usize) -> Slot {
        Slot(self.0 + offset)
    }

    /// The byte at an `offset` that the object's layout gave.
    #[inline(always)]
    pub(super) fn byte(self, offset: usize) -> u8 {
        // SAFETY: layouts are checked to lie inside the object.
        unsafe { AtomicU8::from_ptr((self.0 + offset) as *mut u8) }.load(Relaxed)
    }

    /// Copies all of the object but its header, `size` bytes with it, into memory of its own.
    #[inline(always)]
    pub fn copy_body(self, size: usize, to: Span) -> ObjectRef {
        let (from, into) = (self.0 as *const u8, to.start as *mut u8);
        // SAFETY: both ranges are `size` bytes of heap, and `to` was unused. The fixed-size copies
        // overlap each other, and cover every size in their range without a call or a loop.
        unsafe {
            let copy =
                |at: usize, bytes: usize| from.add(at).copy_to_nonoverlapping(into.add(at), bytes);
            let copy_ends = |bytes| {
                copy(WORD, bytes);
                copy(size - bytes, bytes);
            };
            if size <= 24 {
                copy(size - WORD, WORD);
                copy(size / 16 * WORD, WORD);
            } else if size <= 40 {
                copy_ends(16)
            } else if size <= 72 {
                copy_ends(32)
            } else {
                copy(WORD, size - WORD)
            }
        }
        ObjectRef(to.start)
    }

    /// Moves the object's `size` bytes down to `address`, which may overlap it.
    ///
    /// # Safety
    /// No other object may lie in the destination.
    pub unsafe fn slide(self, size: usize, address: usize) -> ObjectRef {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *const u8).copy_to(address as *mut u8, size) };
        ObjectRef(address)
    }
}

/// The address of a word that may hold a reference, in the heap or outside it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot(usize);

impl Slot {
    /// # Safety
    /// `address` must be an aligned word that stays valid for as long as the result is used.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    /// A slot of one of the library's own tables, for use while that stays borrowed.
    #[inline(always)]
    pub fn of(word: &mut usize) -> Self {
        Self(std::ptr::from_mut(word) as usize)
    }

    /// The aligned words in memory that the host or a klass has vouched for.
    #[inline(always)]
    pub fn words(bytes: std::ops::Range<usize>) -> impl Iterator<Item = Slot> {
        (bytes.start.div_ceil(WORD)..bytes.end / WORD).map(|index| Slot(index * WORD))
    }

    /// This slot and the ones after it in a run of `count`.
    #[inline(always)]
    pub fn run(self, count: usize) -> impl Iterator<Item = Slot> {
        (0..count).map(move |index| Slot(self.0 + index * WORD))
    }

    #[inline(always)]
    pub fn load(self) -> usize {
        // SAFETY: the promise made to `at`.
        unsafe { AtomicUsize::from_ptr(self.0 as *mut usize) }.load(Relaxed)
    }

    #[inline(always)]
    pub fn store(self, word: usize) {
        // SAFETY: the promise made to `at`.
        unsafe { AtomicUsize::from_ptr(self.0 as *mut usize) }.store(word, Relaxed);
    }

    /// Points a slot that holds `word`, a reference to `from`, at `to`. Tags stay as they are.
    #[inline(always)]
    pub fn redirect(self, word: usize, from: ObjectRef, to: usize) {
        self.store(word.wrapping_add(to.wrapping_sub(from.0)));
    }
}

/// Heap memory that holds no object and that one thread owns.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub struct Span {
    start: usize,
    end: usize,
}

impl Span {
    /// # Safety
    /// The range must be committed, word-aligned and the caller's alone.
    #[inline(always)]
    pub unsafe fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.start
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.end
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.end - self.start
    }

    /// Cuts `bytes` off the front, if there are that many.
    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> Option<Span> {
        let (start, end) = (self.start, self.start + bytes);
        (end <= self.end).then(|| {
            self.start = end;
            Span { start, end }
        })
    }

    /// The 16-byte aligned part of a span that has one word to spare. That word becomes a filler.
    pub fn aligned(mut self) -> Span {
        let spare = if self.start.is_multiple_of(2 * WORD) {
            self.end -= WORD;
            self.end
        } else {
            self.start += WORD;
            self.start - WORD
        };
        Span { start: spare, end: spare + WORD }.fill();
        self
    }

    /// Writes a filler, so that a walk can step over the span.
    #[inline(always)]
    pub fn fill(self) {
        if self.len() != 0 {
            ObjectRef(self.start).set_header(HeaderWord::filler(self.len()));
        }
    }

    /// Sets every byte.
    #[inline(always)]
    pub fn set_bytes(self, byte: u8) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.start as *mut u8).write_bytes(byte, self.len()) }
    }

    /// Overlapping fixed-size stores cover the small sizes without a call.
    #[inline(always)]
    pub fn zero(self) {
        let zero_ends = |bytes| {
            Span { end: self.start + bytes, ..self }.set_bytes(0);
            Span { start: self.end - bytes, ..self }.set_bytes(0);
        };
        match self.len() {
            0..8 => {}
            8..16 => zero_ends(8),
            16..=32 => zero_ends(16),
            33..=64 => zero_ends(32),
            65..=128 => zero_ends(64),
            _ => self.set_bytes(0),
        }
    }

    /// Makes an object of a span that has its size and its alignment slack.
    #[inline(always)]
    pub fn make_object(self, klass: &Klass, length: usize, zeroes: bool) -> ObjectRef {
        if klass.aligned { self.aligned() } else { self }.initialize(klass, length, zeroes)
    }

    /// Makes a new object of the span, all zero if it `zeroes`.
    #[inline(always)]
    pub fn initialize(self, klass: &Klass, length: usize, zeroes: bool) -> ObjectRef {
        if zeroes {
            self.zero();
        }
        let object = ObjectRef(self.start);
        object.set_header(HeaderWord(klass.prefix.header));
        if klass.is_array() {
            object.slot(WORD).store(length);
        }
        object
    }
}
