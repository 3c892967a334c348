//! Eden: a budget of bytes, and the spans that threads without holes of their own share.

use super::holes::Holes;
use super::supply::NEARLY_FULL;
use super::{Habit, Purpose, REGION_SIZE, Region, Space, Supply};
use crate::object::{Span, WORD};
use crossbeam_utils::CachePadded;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

/// A shared span is one word: its address in words, above this many bits of length in words.
const LENGTH_BITS: u32 = (REGION_SIZE / WORD).ilog2() + 1;
/// Threads start on one shared span. One that loses a race there moves on to the next.
const STRIPES: usize = 8;

#[derive(Default)]
pub struct Eden {
    shared: [CachePadded<AtomicUsize>; STRIPES],
    shared_holes: Mutex<Holes>,
    capacity: AtomicUsize,
    /// The bytes taken from the budget since the last collection.
    claimed: AtomicUsize,
    /// The part of `claimed` that is known to hold no object.
    unused: AtomicUsize,
    /// With this many bytes of regions in use, the holes of old regions come before empty ones.
    frugal_above: AtomicUsize,
    /// The bytes of small holes that may still be left unfilled.
    may_skip: AtomicIsize,
    /// Whether it has ever found no region to take. From then on it skips no hole.
    ran_dry: AtomicBool,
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
    pub fn reset(&self, capacity: usize, frugal_above: usize, may_skip: usize) {
        self.capacity.store(capacity, Relaxed);
        self.frugal_above.store(frugal_above, Relaxed);
        self.may_skip
            .store(if self.ran_dry.load(Relaxed) { 0 } else { may_skip as isize }, Relaxed);
        self.claimed.store(0, Relaxed);
        self.unused.store(0, Relaxed);
    }

    /// Gives up the shared memory, leaving it walkable. The world is stopped.
    pub fn retire(&self, space: &Space) {
        let mut holes = std::mem::take(&mut *self.shared_holes.lock().unwrap());
        self.shared.iter().for_each(|span| holes.put(unpack(span.swap(0, AcqRel))));
        self.count_unused(holes.bytes());
        space.free_cells.lock().unwrap().iter_mut().for_each(Vec::clear);
    }

    pub fn capacity(&self) -> usize {
        self.capacity.load(Relaxed)
    }

    pub fn claimed(&self) -> usize {
        self.claimed.load(Relaxed)
    }

    /// The bytes allocated since the last collection, or handed to threads for that.
    pub fn used(&self) -> usize {
        let in_spans: usize = self.shared.iter().map(|span| unpack(span.load(Relaxed)).len()).sum();
        let waiting = self.shared_holes.lock().unwrap().bytes() + in_spans;
        self.claimed.load(Relaxed).saturating_sub(self.unused.load(Relaxed) + waiting)
    }

    pub fn count_unused(&self, bytes: usize) {
        self.unused.fetch_add(bytes, Relaxed);
    }

    /// Takes `bytes` from the budget if it has them, or whatever it has when `insist`.
    pub fn claim(&self, bytes: usize, insist: bool) -> bool {
        let within =
            |claimed| Some(claimed + bytes).filter(|&sum| insist || sum <= self.capacity());
        self.claimed.try_update(Relaxed, Relaxed, within).is_ok()
    }

    pub fn unclaim(&self, bytes: usize) {
        self.claimed.fetch_sub(bytes, Relaxed);
    }

    /// The region that `take` gives when told whether to be frugal.
    pub(super) fn take_region(
        &self,
        space: &Space,
        take: impl FnOnce(&mut Supply, bool) -> Option<Region>,
    ) -> Option<Region> {
        let mut supply = space.supply();
        let frugal = supply.pool.used_bytes() >= self.frugal_above.load(Relaxed);
        take(&mut supply, frugal)
    }

    /// Adds one region's holes to `holes`, within the budget unless `insist`.
    #[inline(never)]
    pub fn sweep_region(
        &self,
        space: &Space,
        holes: &mut Holes,
        habit: Option<&mut Habit>,
        wants_holes: bool,
        insist: bool,
    ) -> Option<()> {
        self.claim(REGION_SIZE, insist).then_some(())?;
        let region = self.take_region(space, |supply, frugal| {
            supply.take(space, Purpose::Eden, wants_holes && frugal, usize::MAX, habit)
        });
        if region.is_none() {
            self.ran_dry.store(true, Relaxed);
        }
        let usable = region.map_or(0, |region| self.sweep(space, region, holes));
        if let Some(region) = region.filter(|_| !wants_holes || usable != REGION_SIZE) {
            space.supply().note_uptake(space, region, usable, wants_holes);
        }
        self.unclaim(REGION_SIZE - usable);
        region.map(|region| space.regions.set_barren(region, usable < REGION_SIZE - NEARLY_FULL))
    }

    /// A small hole costs more to find and fill than the share of a collection that it puts off, and
    /// scatters objects that are used together. Half of what is left unfilled counts as allocated.
    fn sweep(&self, space: &Space, region: Region, holes: &mut Holes) -> usize {
        let big_only = self.may_skip.load(Relaxed) > 0;
        let usable = holes.sweep_for(space, region, big_only);
        let skipped = REGION_SIZE - space.regions.live_bytes(region) - usable;
        if big_only && skipped != 0 {
            self.may_skip.fetch_sub(skipped as isize, Relaxed);
            self.charge(skipped / 2, true);
            space.supply().skipped_bytes += skipped;
        }
        usable
    }

    /// Brings the next collection nearer by `bytes` that are not eden's.
    pub fn charge(&self, bytes: usize, insist: bool) -> bool {
        let granted = self.claim(bytes, insist);
        self.count_unused(if granted { bytes } else { 0 });
        granted
    }

    /// Takes at least `least` bytes, and up to `most`, from the shared span that `stripe` picks.
    #[inline(always)]
    pub fn allocate(
        &self,
        space: &Space,
        stripe: &mut usize,
        least: usize,
        most: usize,
        insist: bool,
    ) -> Option<Span> {
        self.bump(stripe, least, most).or_else(|| self.refill(space, stripe, least, most, insist))
    }

    #[inline(never)]
    fn refill(
        &self,
        space: &Space,
        stripe: &mut usize,
        least: usize,
        most: usize,
        insist: bool,
    ) -> Option<Span> {
        let mut holes = self.shared_holes.lock().unwrap();
        if let Some(piece) = self.bump(stripe, least, most) {
            return Some(piece);
        }
        let mut hole = holes.take_or_sweep(least, |holes, wants_holes| {
            self.sweep_region(space, holes, None, wants_holes, insist)
        })?;
        let piece = hole.take(most.min(hole.len()));
        holes.put(unpack(self.shared[*stripe % STRIPES].swap(pack(hole), AcqRel)));
        piece
    }

    #[inline(always)]
    fn bump(&self, stripe: &mut usize, least: usize, most: usize) -> Option<Span> {
        loop {
            let shared = &self.shared[*stripe % STRIPES];
            let packed = shared.load(Acquire);
            let mut rest = unpack(packed);
            let piece = rest.take(most.min(rest.len()).max(least))?;
            if shared.compare_exchange(packed, pack(rest), AcqRel, Acquire).is_ok() {
                return Some(piece);
            }
            *stripe += 1;
        }
    }
}
