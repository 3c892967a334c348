//! Thread-local allocation buffers.
//!
//! A thread that allocates little takes small buffers from eden's shared span. One that allocates
//! much takes whole regions, and moves from hole to hole in them with no atomic operation.

use super::Mutator;
use crate::object::{Span, WORD};
use crate::options::Given;
use crate::space::{Habit, Holes, PARSE_STRIDE, REGION_SIZE, Space};
use std::sync::atomic::Ordering::Relaxed;

const MIN_SIZE: usize = 2 << 10;
/// A buffer that would be this big becomes a whole region.
const PRIVATE_SIZE: usize = 16 << 10;
/// The refills in one cycle that a size is chosen for: the last buffer is half used on average,
/// which wastes 1% of eden.
const TARGET_REFILLS: usize = 50;
/// A thread that refills this often at one size doubles it.
const REFILLS_BEFORE_DOUBLING: usize = 16;
const WASTE_INCREMENT: usize = 4 * WORD;

pub(super) struct TlabPolicy {
    enabled: bool,
    /// Whether the host's inline code may use the buffer. Stress must see every allocation.
    inline: bool,
    initial_size: usize,
    resize: bool,
    waste_fraction: usize,
}

impl TlabPolicy {
    pub fn is_inline(&self) -> bool {
        self.enabled && self.inline
    }

    pub fn new(given: &Given) -> Self {
        Self {
            enabled: given.use_tlab.unwrap_or(true),
            inline: given.stress_interval.unwrap_or(0) == 0,
            initial_size: given.tlab_size.unwrap_or(MIN_SIZE).next_multiple_of(WORD),
            resize: given.resize_tlab.unwrap_or(true),
            waste_fraction: given.tlab_waste_fraction.unwrap_or(64),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct TlabCounts {
    pub refills: u64,
    pub shared_allocations: u64,
}

pub(super) struct Tlab {
    /// The buffer is from the prefix's `top` to here. The prefix's `limit` is no further.
    end: usize,
    size: usize,
    /// A buffer with more left than this is not given up for an object that does not fit.
    waste_limit: usize,
    /// Where `top` was when an object last went outside the buffer.
    top_at_miss: usize,
    /// The bytes taken since the last collection.
    taken: usize,
    /// Which of eden's shared spans it uses.
    stripe: usize,
    counts: TlabCounts,
    holes: Holes,
    habit: Habit,
}

impl Tlab {
    pub fn new(policy: &TlabPolicy) -> Self {
        Self {
            end: 0,
            size: policy.initial_size,
            waste_limit: 0,
            top_at_miss: 0,
            taken: 0,
            stripe: 0,
            counts: TlabCounts::default(),
            holes: Holes::default(),
            habit: Habit::default(),
        }
    }

    fn is_private(&self) -> bool {
        self.size >= REGION_SIZE
    }

    fn resize(&mut self, size: usize) {
        self.size =
            if size >= PRIVATE_SIZE { REGION_SIZE } else { size.max(MIN_SIZE) / WORD * WORD };
    }

    /// Allocates `bytes` that do not fit in `buffer`, which may be replaced.
    #[inline(always)]
    fn miss(
        &mut self,
        space: &Space,
        policy: &TlabPolicy,
        buffer: &mut Span,
        bytes: usize,
        insist: bool,
    ) -> Option<Span> {
        let in_use = std::mem::replace(&mut self.top_at_miss, buffer.start()) != buffer.start();
        if buffer.len() > self.waste_limit || in_use && self.holes.would_strand(bytes) {
            self.waste_limit += WASTE_INCREMENT;
            self.counts.shared_allocations += 1;
            self.taken += bytes;
            if !self.is_private() {
                return space.eden.allocate(space, &mut self.stripe, bytes, bytes, insist);
            }
            let hole = self.private_hole(space, bytes, insist)?;
            return self.holes.split(hole, bytes);
        }
        let next = match self.is_private() {
            true => self.private_hole(space, bytes, insist)?,
            false => self.shared_buffer(space, policy, buffer.len(), bytes, insist)?,
        };
        let rest = std::mem::replace(buffer, next);
        if self.is_private() {
            self.holes.put(rest)
        } else {
            rest.fill()
        }
        if next.len() > MIN_SIZE / 8 {
            self.waste_limit = self.size.min(REGION_SIZE) / policy.waste_fraction;
        }
        self.begin(next);
        buffer.take(bytes)
    }

    #[inline(always)]
    fn begin(&mut self, buffer: Span) {
        self.end = buffer.end();
        self.taken += buffer.len();
        self.counts.refills += 1;
    }

    #[inline(always)]
    fn private_hole(&mut self, space: &Space, bytes: usize, insist: bool) -> Option<Span> {
        self.holes.take_or_sweep(bytes, |holes, frugal| {
            space.eden.sweep_region(space, holes, Some(&mut self.habit), frugal, insist)?;
            (1..self.size / REGION_SIZE).try_for_each(|_| {
                space.eden.sweep_region(space, holes, Some(&mut self.habit), frugal, false)
            });
            Some(())
        })
    }

    #[inline(never)]
    fn shared_buffer(
        &mut self,
        space: &Space,
        policy: &TlabPolicy,
        waste: usize,
        bytes: usize,
        insist: bool,
    ) -> Option<Span> {
        let next =
            space.eden.allocate(space, &mut self.stripe, bytes, self.size.max(bytes), insist)?;
        space.eden.count_unused(waste);
        if policy.resize && self.taken >= REFILLS_BEFORE_DOUBLING * self.size {
            self.resize(2 * self.size);
        }
        Some(next)
    }
}

impl Mutator {
    fn buffer(&self, tlab: &Tlab) -> Span {
        // SAFETY: it is what is left of the span that this thread was given.
        unsafe { Span::new(self.top().load(Relaxed), tlab.end) }
    }

    /// What the header's inline code does: allocates below the limit, which is 0 whenever more
    /// than that is called for.
    #[inline(always)]
    pub fn bump(&self, bytes: usize) -> Option<Span> {
        let top = self.top().load(Relaxed);
        if top + bytes > self.limit().load(Relaxed) {
            return None;
        }
        self.top().store(top + bytes, Relaxed);
        // SAFETY: it is the front of this thread's buffer.
        Some(unsafe { Span::new(top, top + bytes) })
    }

    /// Moves the limit on, or moves to the next of this thread's holes, if that is all that `bytes`
    /// need. In a heap of small holes this runs for nearly every object. While `is_paced`, the limit
    /// stays, since the thread is to help with a cycle each time it gets there.
    #[inline(always)]
    pub fn hop(&self, bytes: usize, is_paced: impl Fn() -> bool) -> Option<Span> {
        if self.limit().load(Relaxed) == 0 || self.poll().load(Relaxed) != 0 {
            return None;
        }
        let mut tlab = self.tlab.try_borrow_mut().ok()?;
        let mut buffer = self.buffer(&tlab);
        if buffer.len() < bytes {
            let hole = tlab.holes.take(bytes)?;
            tlab.holes.put(std::mem::replace(&mut buffer, hole));
            tlab.begin(hole);
        } else if is_paced() {
            return None;
        }
        let memory = buffer.take(bytes)?;
        self.offer(buffer, memory, true);
        Some(memory)
    }

    /// Makes `buffer`, which follows the new `memory`, the one to allocate from.
    #[inline(always)]
    fn offer(&self, buffer: Span, memory: Span, inline: bool) {
        self.top().store(buffer.start(), Relaxed);
        self.space().regions.add_parse_point(memory.start());
        let limit = buffer.end().min(buffer.start() + PARSE_STRIDE);
        self.limit().store(if inline { limit } else { 0 }, Relaxed);
    }

    /// Takes `bytes` of eden, within its budget unless `insist`.
    #[inline(always)]
    pub fn allocate_young(&self, bytes: usize, insist: bool) -> Option<Span> {
        let (space, policy) = (self.space(), &self.world().tlab_policy);
        let mut tlab = self.tlab.borrow_mut();
        if !policy.enabled {
            tlab.counts.shared_allocations += 1;
            return space.eden.allocate(space, &mut tlab.stripe, bytes, bytes, insist);
        }
        let mut buffer = self.buffer(&tlab);
        let memory = match buffer.take(bytes) {
            Some(memory) => memory,
            None => tlab.miss(space, policy, &mut buffer, bytes, insist)?,
        };
        self.offer(buffer, memory, policy.inline);
        Some(memory)
    }

    /// Gives up this thread's part of eden, leaving it walkable, and sizes the next buffer.
    pub(super) fn retire_tlab(&self) {
        let (world, mut tlab) = (self.world(), self.tlab.borrow_mut());
        let rest = self.buffer(&tlab);
        rest.fill();
        world.space.eden.count_unused(rest.len() + tlab.holes.bytes());
        self.top().store(0, Relaxed);
        self.limit().store(0, Relaxed);
        let mut counts = world.tlab_counts();
        counts.refills += tlab.counts.refills;
        counts.shared_allocations += tlab.counts.shared_allocations;
        let (taken, size) = (tlab.taken, tlab.size);
        // A thread that is alone takes the lowest regions, which keeps the heap compact.
        let habit = std::mem::replace(&mut *tlab, Tlab::new(&world.tlab_policy)).habit;
        if world.gate.attached.load(Relaxed) > 1 {
            tlab.habit = habit.renewed();
        }
        if world.tlab_policy.resize {
            tlab.resize((taken / TARGET_REFILLS).max(size / 8));
        }
    }
}
