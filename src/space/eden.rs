//! Eden: a budget of bytes, and the span that threads without holes of their own share.

use super::holes::Holes;
use super::{Purpose, REGION_SIZE, Space};
use crate::object::{Span, WORD};
use crossbeam_utils::CachePadded;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// The shared span is one word: its address in words, above this many bits of length in words.
const LENGTH_BITS: u32 = (REGION_SIZE / WORD).ilog2() + 1;

#[derive(Default)]
pub struct Eden {
    shared: CachePadded<AtomicUsize>,
    shared_holes: Mutex<Holes>,
    capacity: AtomicUsize,
    /// The bytes taken from the budget since the last collection.
    claimed: AtomicUsize,
    /// The part of `claimed` that is known to hold no object.
    unused: AtomicUsize,
    /// With this many bytes of regions in use, the holes of old regions come before empty ones.
    frugal_above: AtomicUsize,
}

fn pack(span: Span) -> usize {
    ((span.start() / WORD) << LENGTH_BITS) | (span.len() / WORD)
}

fn unpack(packed: usize) -> Span {
    let start = (packed >> LENGTH_BITS) * WORD;
    // SAFETY: it was a span when packed; a caller uses only the part that it swaps out.
    unsafe { Span::new(start, start + packed % (1 << LENGTH_BITS) * WORD) }
}

impl Eden {
    /// Starts again, empty. The world is stopped, and `retire` has been called.
    pub fn reset(&self, capacity: usize, frugal_above: usize) {
        self.capacity.store(capacity, Relaxed);
        self.frugal_above.store(frugal_above, Relaxed);
        self.claimed.store(0, Relaxed);
        self.unused.store(0, Relaxed);
    }

    /// Gives up the shared memory, leaving it walkable. The world is stopped.
    pub fn retire(&self) {
        let rest = unpack(self.shared.swap(0, AcqRel));
        rest.fill();
        self.count_unused(
            rest.len() + std::mem::take(&mut *self.shared_holes.lock().unwrap()).bytes(),
        );
    }

    pub fn capacity(&self) -> usize {
        self.capacity.load(Relaxed)
    }

    /// The bytes allocated since the last collection, or handed to threads for that.
    pub fn used(&self) -> usize {
        let waiting =
            self.shared_holes.lock().unwrap().bytes() + unpack(self.shared.load(Relaxed)).len();
        self.claimed.load(Relaxed).saturating_sub(self.unused.load(Relaxed) + waiting)
    }

    pub fn count_unused(&self, bytes: usize) {
        self.unused.fetch_add(bytes, Relaxed);
    }

    /// Takes `bytes` from the budget if it has them, or whatever it has when `insist`.
    pub fn claim(&self, bytes: usize, insist: bool) -> bool {
        let within =
            |claimed| Some(claimed + bytes).filter(|&sum| insist || sum <= self.capacity());
        self.claimed.fetch_update(Relaxed, Relaxed, within).is_ok()
    }

    pub fn unclaim(&self, bytes: usize) {
        self.claimed.fetch_sub(bytes, Relaxed);
    }

    /// Adds one region's holes to `holes`, within the budget unless `insist`.
    #[inline(never)]
    pub fn sweep_region(
        &self,
        space: &Space,
        holes: &mut Holes,
        frugal: bool,
        insist: bool,
    ) -> Option<()> {
        self.claim(REGION_SIZE, insist).then_some(())?;
        let mut supply = space.supply();
        let frugal = frugal && supply.pool.used_bytes() >= self.frugal_above.load(Relaxed);
        let region = supply.take(space, Purpose::Eden, frugal, usize::MAX);
        drop(supply);
        let Some(region) = region else {
            self.unclaim(REGION_SIZE);
            return None;
        };
        let (before, live) = (holes.bytes(), space.regions.live_bytes(region));
        holes.sweep(space, region);
        if live != 0 {
            self.unclaim(live);
            self.count_unused(REGION_SIZE - live - (holes.bytes() - before));
        }
        Some(())
    }

    /// Takes at least `least` bytes, and up to `most`, from the shared span.
    pub fn allocate(&self, space: &Space, least: usize, most: usize, insist: bool) -> Option<Span> {
        if let Some(piece) = self.bump(least, most) {
            return Some(piece);
        }
        let mut holes = self.shared_holes.lock().unwrap();
        if let Some(piece) = self.bump(least, most) {
            return Some(piece);
        }
        let mut hole = holes.take_or_sweep(least, |holes, frugal| {
            self.sweep_region(space, holes, frugal, insist)
        })?;
        let piece = hole.take(most.min(hole.len()));
        holes.put(unpack(self.shared.swap(pack(hole), AcqRel)));
        piece
    }

    #[inline(always)]
    fn bump(&self, least: usize, most: usize) -> Option<Span> {
        let mut piece = None;
        let cut = |packed| {
            let mut rest = unpack(packed);
            piece = Some(rest.take(most.min(rest.len()).max(least))?);
            Some(pack(rest))
        };
        self.shared.fetch_update(AcqRel, Acquire, cut).ok().and(piece)
    }
}
