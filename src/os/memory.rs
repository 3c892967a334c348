//! Reserved address ranges, committed from the low end.

use crate::error::{Result, ensure};
use std::io::Error;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const HUGE_PAGE: usize = 2 << 20;
/// A multiple of every page size that Linux uses on the supported processors.
const GRAIN: usize = 64 << 10;

/// One call's addresses, which go back together.
struct Reservation(Range<usize>);

pub struct Mapping {
    _within: Arc<Reservation>,
    base: usize,
    size: usize,
    committed: AtomicUsize,
}

impl Mapping {
    /// Reserves addresses that cost no memory until they are committed. The first mapping is aligned
    /// to a huge page.
    pub fn reserve<const N: usize>(sizes: [usize; N]) -> Result<[Self; N]> {
        let sizes = sizes.map(|size| size.next_multiple_of(GRAIN));
        let padded = sizes.iter().sum::<usize>() + HUGE_PAGE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping affects no existing memory.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), padded, libc::PROT_NONE, flags, -1, 0) };
        ensure!(
            start != libc::MAP_FAILED,
            "cannot reserve {padded} bytes of addresses: {}",
            Error::last_os_error()
        );
        let start = start as usize;
        let reservation = Arc::new(Reservation(start..start + padded));
        let mut end = start.next_multiple_of(HUGE_PAGE);
        Ok(sizes.map(|size| {
            end += size;
            Self { _within: reservation.clone(), base: end - size, size, committed: 0.into() }
        }))
    }

    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Makes the first `bytes` usable. They read as zero until written.
    pub fn commit(&self, bytes: usize) -> Result<()> {
        let (from, to) =
            (self.committed.load(Relaxed), bytes.next_multiple_of(GRAIN).min(self.size));
        if to > from {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            // SAFETY: the range is inside this mapping, and only gains access.
            let status = unsafe { libc::mprotect((self.base + from) as *mut _, to - from, access) };
            ensure!(
                status == 0,
                "cannot commit {} more bytes: {}",
                to - from,
                Error::last_os_error()
            );
            self.committed.fetch_max(to, Relaxed);
        }
        Ok(())
    }

    /// Gives the pages at `offsets` back to the system. If it agrees, they read as zero again.
    ///
    /// # Safety
    /// Nothing may need their contents.
    pub unsafe fn discard(&self, offsets: Range<usize>) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.advise(offsets, libc::MADV_DONTNEED) }
    }

    /// Asks for huge pages at `offsets`, and for none before them. The system is free to refuse.
    pub fn prefer_huge_pages(&self, offsets: Range<usize>) {
        // SAFETY: this advice does not change what memory holds.
        unsafe {
            self.advise(0..offsets.start, libc::MADV_NOHUGEPAGE);
            self.advise(offsets, libc::MADV_HUGEPAGE);
        }
    }

    unsafe fn advise(&self, offsets: Range<usize>, advice: i32) -> bool {
        assert!(offsets.end <= self.size);
        // SAFETY: the range is inside this mapping, and the caller answers for the advice.
        unsafe { libc::madvise((self.base + offsets.start) as *mut _, offsets.len(), advice) == 0 }
    }
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Takes the page faults for `addresses` now. It changes no contents, and fails harmlessly on memory
/// that is not committed, or on a kernel older than 5.14.
pub fn populate(addresses: Range<usize>) {
    // SAFETY: as above.
    unsafe { libc::madvise(addresses.start as *mut _, addresses.len(), libc::MADV_POPULATE_WRITE) };
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the range is this reservation's own, and its users are gone.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}
