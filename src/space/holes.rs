//! Sweeping a region for its holes, and bumping through them.

use super::{Bitmap, CARD, Purpose, REGION_SIZE, Region, Space};
use crate::object::{ObjectRef, Span, WORD};
use crate::os::prefetch;
use std::sync::atomic::Ordering::Relaxed;

/// A smaller gap between objects is never allocated into.
const MIN_HOLE: usize = 32;
const BIG_HOLE: usize = 256;
/// With this much in holes that were too small, and a quarter of all that it has swept, an
/// allocator stops asking for more of them. Without that share, leftovers that fit none of the
/// host's objects would soon make it pass over every hole, however large.
const HOARD: usize = 4 * REGION_SIZE;
/// So it does after this many regions in a row that had none big enough.
const MOST_FUTILE_SWEEPS: usize = 8;
/// An object up to this size is expected to fit most holes.
const SMALL_OBJECT: usize = 256;

/// Holes that one allocator owns, by size. Each starts with a filler and a link to the next.
pub struct Holes {
    heads: [usize; 64],
    /// Bit `n` is set if `heads[n]` is in use.
    classes: u64,
    bytes: usize,
    swept_bytes: usize,
}

impl Default for Holes {
    fn default() -> Self {
        Self { heads: [0; 64], classes: 0, bytes: 0, swept_bytes: 0 }
    }
}

/// One class for each size up to 256 bytes, then four for each doubling.
#[inline(always)]
fn size_class(bytes: usize) -> usize {
    let words = bytes.max(MIN_HOLE) / WORD;
    let shift = (words.ilog2() as usize).saturating_sub(2);
    (if words < 32 { words } else { 16 + 4 * shift + (words >> shift) }) - MIN_HOLE / WORD
}

impl Holes {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Keeps `span` for later if it is worth it, and leaves a filler in it either way.
    #[inline(always)]
    pub fn put(&mut self, span: Span) {
        span.fill();
        if span.len() >= MIN_HOLE {
            let class = size_class(span.len());
            // SAFETY: the filler was just written.
            unsafe { ObjectRef::at(span.start()) }.slot(WORD).store(self.heads[class]);
            self.heads[class] = span.start();
            self.classes |= 1 << class;
            self.bytes += span.len();
        }
    }

    /// One of the smallest holes that has `bytes`.
    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> Option<Span> {
        let mut classes = self.classes & u64::MAX << size_class(bytes);
        // Only the first class can hold holes that are too small.
        while classes != 0 {
            let class = classes.trailing_zeros() as usize;
            // SAFETY: `put` left a filler there.
            let filler = unsafe { ObjectRef::at(self.heads[class]) };
            let length = filler.header().0 as usize;
            if length >= bytes {
                self.heads[class] = filler.slot(WORD).load();
                self.classes ^= u64::from(self.heads[class] == 0) << class;
                self.bytes -= length;
                // SAFETY: it is the span that `put` was given.
                return Some(unsafe { Span::new(filler.address(), filler.address() + length) });
            }
            classes &= classes - 1;
        }
        None
    }

    /// As `take`, sweeping as many regions as it needs. `next_region` is told whether small holes
    /// are still welcome, and sweeps one region into these holes.
    #[inline(always)]
    pub fn take_or_sweep(
        &mut self,
        bytes: usize,
        mut next_region: impl FnMut(&mut Self, bool) -> Option<()>,
    ) -> Option<Span> {
        let mut sweeps = 0;
        loop {
            if let Some(hole) = self.take(bytes) {
                return Some(hole);
            }
            next_region(
                self,
                self.bytes < HOARD + self.swept_bytes / 4 && sweeps < MOST_FUTILE_SWEEPS,
            )?;
            sweeps += 1;
        }
    }

    /// Keeps all of `hole` but its first `bytes`, and returns those.
    #[inline(always)]
    pub fn split(&mut self, mut hole: Span, bytes: usize) -> Option<Span> {
        let piece = hole.take(bytes);
        self.put(hole);
        piece
    }

    /// Whether an object of `bytes` should leave the bump pointer alone, so that smaller objects
    /// go on to fill the small holes.
    #[inline(always)]
    pub fn would_strand(&self, bytes: usize) -> bool {
        bytes > SMALL_OBJECT && self.classes & !(u64::MAX << size_class(bytes)) != 0
    }

    /// Adds the holes of a region that the caller owns, and returns their bytes. Finding small ones
    /// means reading most of the live objects, so it is skipped when the big ones have most of that.
    pub fn sweep(&mut self, space: &Space, region: Region) -> usize {
        self.sweep_for(space, region, false)
    }

    pub(super) fn sweep_for(&mut self, space: &Space, region: Region, big_only: bool) -> usize {
        let (before, free) = (self.bytes, REGION_SIZE - space.regions.live_bytes(region));
        space.each_hole(region, BIG_HOLE, |hole| self.put(hole));
        let enough = big_only || self.bytes - before >= free / 4 * 3;
        space.regions.set_swept(region, if enough { BIG_HOLE } else { MIN_HOLE });
        if !enough {
            space.each_hole(region, MIN_HOLE, |hole| {
                if hole.len() < BIG_HOLE {
                    self.put(hole);
                }
            });
        }
        self.swept_bytes += self.bytes - before;
        self.bytes - before
    }
}

impl Space {
    /// Visits the gaps of at least `least` bytes between the live objects of a region that the
    /// caller owns.
    #[inline(always)]
    pub(super) fn each_hole(&self, region: Region, least: usize, mut visit: impl FnMut(Span)) {
        let mut gap = |start: usize, end: usize| {
            if end - start >= least {
                // SAFETY: no live object lies there, and the caller owns the region.
                visit(unsafe { Span::new(start, end) });
            }
        };
        if self.regions.live_bytes(region) == 0 {
            return gap(region.start(), region.end());
        }
        // SAFETY: a live bit marks an object.
        let end_of = |start| start + self.klasses().size_of(unsafe { ObjectRef::at(start) });
        // Objects that start close together need not be read. The others wait here, each with the
        // start of the next, while their headers load.
        let (mut waiting, mut count) = ([(0, 0); 64], 0);
        let mut previous = self.live.ones(region.range()).next().unwrap_or(region.end());
        gap(region.start(), previous);
        for card in (previous / CARD * CARD..region.end()).step_by(CARD) {
            let mut starts = self.live.word(card).load(Relaxed);
            // A big gap within one card leaves a whole quarter of its word clear.
            let crowded =
                least >= BIG_HOLE && (0..4).all(|quarter| (starts >> (16 * quarter)) as u16 != 0);
            let last = crowded.then(|| card + starts.ilog2() as usize * WORD);
            for next in Bitmap::addresses(card, &mut starts) {
                if next - previous > least {
                    prefetch(previous);
                    waiting[count] = (previous, next);
                    count += 1;
                    if count == waiting.len() {
                        waiting.iter().for_each(|&(object, next)| gap(end_of(object), next));
                        count = 0;
                    }
                }
                previous = last.unwrap_or(next);
                if crowded {
                    break;
                }
            }
        }
        waiting[..count].iter().for_each(|&(object, next)| gap(end_of(object), next));
        gap(end_of(previous), region.end());
    }
}

/// A local allocation buffer for a collector: a bump pointer, and the holes that it moves on to.
#[derive(Default)]
pub struct Lab {
    span: Span,
    holes: Holes,
}

impl Lab {
    #[inline(always)]
    pub fn allocate(
        &mut self,
        bytes: usize,
        next_region: impl FnMut(&mut Holes, bool) -> Option<()>,
    ) -> Option<Span> {
        self.span.take(bytes).or_else(|| self.refill(bytes, next_region))
    }

    #[inline(never)]
    fn refill(
        &mut self,
        bytes: usize,
        next_region: impl FnMut(&mut Holes, bool) -> Option<()>,
    ) -> Option<Span> {
        let hole = self.holes.take_or_sweep(bytes, next_region)?;
        if bytes > SMALL_OBJECT && (self.span.len() >= MIN_HOLE || self.holes.would_strand(bytes)) {
            return self.holes.split(hole, bytes);
        }
        self.holes.put(std::mem::replace(&mut self.span, hole));
        self.span.take(bytes)
    }

    /// Allocates in old space and counts the bytes as live. `limit` is as for `Supply::take`.
    #[inline(always)]
    pub fn allocate_old(&mut self, space: &Space, bytes: usize, limit: usize) -> Option<Span> {
        let memory = self.allocate(bytes, |holes, frugal| {
            let region = space.supply().take(space, Purpose::Old, frugal, limit, None)?;
            let usable = holes.sweep(space, region);
            space.supply().note_uptake(space, region, usable, frugal);
            Some(())
        })?;
        space.regions.add_live_bytes(Region::containing(memory.start()), bytes as isize);
        Some(memory)
    }

    /// Takes back memory that `allocate` gave and that was not used after all.
    pub fn undo(&mut self, memory: Span) {
        self.holes.put(memory);
    }

    /// Leaves a filler in the unused part, so that the region can be walked.
    pub fn retire(self) {
        self.span.fill();
    }
}

#[test]
fn size_classes_rise_with_size_and_fit_the_table() {
    let classes: Vec<_> = (WORD..=REGION_SIZE).step_by(WORD).map(size_class).collect();
    assert!(classes.array_windows().all(|&[class, next]| (class..=class + 1).contains(&next)));
    assert!(classes[0] == 0 && size_class(REGION_SIZE) < 64);
}
