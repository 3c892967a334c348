//! An array beside the heap, with one entry for each fixed span of addresses.

use crate::error::Result;
use crate::os::{Mapping, page_size};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One `T`, an atomic that starts as zero, for every `1 << SHIFT` bytes. Addresses passed to it
/// must be in the committed part of the heap; any other faults.
pub struct Table<T, const SHIFT: u32> {
    memory: Mapping,
    /// Where the entry for address 0 would be.
    origin: AtomicUsize,
    entries: PhantomData<T>,
}

impl<T: Sync, const SHIFT: u32> Table<T, SHIFT> {
    pub fn new(memory: Mapping, heap: &Range<usize>) -> Self {
        assert!(memory.size() >= Self::bytes_for(heap.len()));
        let origin = AtomicUsize::new(memory.base().wrapping_sub(Self::bytes_for(heap.start)));
        Self { memory, origin, entries: PhantomData }
    }

    #[inline(always)]
    pub fn bytes_for(heap_bytes: usize) -> usize {
        (heap_bytes >> SHIFT) * size_of::<T>()
    }

    /// Covers the first `heap_bytes` of the heap.
    pub fn commit(&self, heap_bytes: usize) -> Result<()> {
        self.memory.commit(Self::bytes_for(heap_bytes))
    }

    /// Gives back the whole pages among the entries for `heap_offsets`.
    ///
    /// # Safety
    /// Those entries must be free to become zero, also in any table that this has swapped with.
    pub unsafe fn discard(&self, heap_offsets: Range<usize>) {
        let start = Self::bytes_for(heap_offsets.start).next_multiple_of(page_size());
        let end = Self::bytes_for(heap_offsets.end) / page_size() * page_size();
        if start < end {
            // SAFETY: the caller's promise.
            unsafe { self.memory.discard(start..end) };
        }
    }

    pub fn first_entry(&self) -> *const T {
        self.memory.base() as *const T
    }

    /// Where the entry for any `address` would be.
    #[inline(always)]
    pub fn address_of(&self, address: usize) -> usize {
        (self.origin.load(Relaxed) as *const T).wrapping_add(address >> SHIFT) as usize
    }

    #[inline(always)]
    pub fn at(&self, address: usize) -> &T {
        // SAFETY: the table is committed as far as the heap is, and zero is a valid `T`.
        unsafe { &*(self.origin.load(Relaxed) as *const T).wrapping_add(address >> SHIFT) }
    }

    /// Trades entries with a table of the same heap, which no other thread is using.
    pub fn swap(&self, other: &Self) {
        self.origin.store(other.origin.swap(self.origin.load(Relaxed), Relaxed), Relaxed);
    }
}
