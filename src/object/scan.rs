//! Finding an object's reference slots.

use super::layout::{Field, Layout, Part};
use super::{Klass, ObjectRef, Shape, Slot, SlotVisitor, Visitor, WORD};
use crate::os::prefetch;
use std::ops::Range;

/// The slots of a vector that are tested for being all the same at once.
const RUN: usize = 16;
/// The bytes of a large object that a tracer scans at once.
pub const SLICE_BYTES: usize = 8 << 10;

/// Adjacent slots that all held `word` when they were read.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: Slot,
    pub count: usize,
    pub word: usize,
}

impl Run {
    #[inline(always)]
    fn of(slot: Slot) -> Self {
        Self { first: slot, count: 1, word: slot.load() }
    }

    #[inline(always)]
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        self.first.run(self.count)
    }
}

/// Bit `n` is set if word `n` of an object is a reference.
#[derive(Clone, Copy)]
pub struct Mask(u64);

impl Mask {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn each_slot(mut self, object: ObjectRef, mut visit: impl FnMut(Slot)) {
        while self.0 != 0 {
            visit(object.slot(self.0.trailing_zeros() as usize * WORD));
            self.0 &= self.0 - 1;
        }
    }
}

impl Klass {
    /// The size, without a hash, and the references of an object that is small and regular.
    #[inline(always)]
    pub fn simple(&self, object: ObjectRef) -> Option<(usize, Mask)> {
        if self.simple_size != 0 {
            return Some((self.simple_size.into(), Mask(self.ref_words)));
        }
        if self.simple_length == 0 || object.length() >= self.simple_length.into() {
            return None;
        }
        let size = self.size(object.length());
        Some((size, self.mask_within(size)))
    }

    #[inline(always)]
    fn mask_within(&self, bytes: usize) -> Mask {
        Mask(self.ref_words & u64::MAX >> 64_usize.saturating_sub(bytes / WORD))
    }

    /// Visits the slots that hold references now, among those whose offsets are in `offsets`. The
    /// trace callback's are not included.
    #[inline(always)]
    pub fn each_slot(&self, object: ObjectRef, offsets: Range<usize>, mut visit: impl FnMut(Slot)) {
        self.each_run(
            object,
            offsets,
            #[inline(always)]
            |run: Run| run.slots().for_each(&mut visit),
        );
    }

    /// As `each_slot`, but some adjacent slots that hold one word come together.
    #[inline(always)]
    pub fn each_run(&self, object: ObjectRef, offsets: Range<usize>, mut visit: impl FnMut(Run)) {
        self.each_field::<true>(object, offsets, &mut visit);
    }

    /// As `each_slot`, whatever the tag bytes say.
    pub fn each_possible_slot(
        &self,
        object: ObjectRef,
        offsets: Range<usize>,
        mut visit: impl FnMut(Slot),
    ) {
        self.each_field::<false>(object, offsets, &mut |run: Run| run.slots().for_each(&mut visit));
    }

    /// Whether the layout has a slot at `offset`, whatever its tag byte says.
    pub fn may_have_reference_at(&self, object: ObjectRef, offset: usize) -> bool {
        let mut found = false;
        self.each_possible_slot(object, offset..offset + 1, |_| found = true);
        found
    }

    /// Whether the layout makes the word at `address` a reference now.
    pub fn has_reference_at(&self, object: ObjectRef, address: usize) -> bool {
        let (offset, mut found) = (address - object.address(), false);
        self.each_slot(object, offset..offset + 1, |_| found = true);
        found
    }

    #[inline(always)]
    fn each_field<const BY_TAG: bool>(
        &self,
        object: ObjectRef,
        offsets: Range<usize>,
        visit: &mut impl FnMut(Run),
    ) {
        let fixed_size = self.prefix.fixed_size as usize;
        if self.shape == Shape::General {
            return self.layout.each_field::<BY_TAG>(
                object,
                offsets,
                #[inline(always)]
                |slot| visit(Run::of(slot)),
            );
        }
        if self.shape == Shape::Vector {
            let first = offsets.start.max(fixed_size).div_ceil(WORD);
            let end = offsets.end.min(self.size(object.length())).div_ceil(WORD);
            let slot = |word: usize| object.slot(word * WORD);
            let mut end = end;
            while end > first {
                let start = end.saturating_sub(RUN).max(first);
                [0, RUN / 2]
                    .iter()
                    .for_each(|at| prefetch(slot(start + at).address() + SLICE_BYTES));
                // A new array is mostly zero, or whatever it was filled with.
                let value = slot(start).load();
                let differences =
                    || (start..start + RUN).fold(0, |bits, word| bits | slot(word).load() ^ value);
                if end - start < RUN || slot(end - 1).load() != value || differences() != 0 {
                    for word in (start..end).rev() {
                        visit(Run::of(slot(word)));
                    }
                } else if value != 0 || !BY_TAG {
                    visit(Run { first: slot(start), count: RUN, word: value });
                }
                end = start;
            }
        }
        self.mask_within(fixed_size).each_slot(object, |slot| {
            if offsets.contains(&(slot.address() - object.address())) {
                visit(Run::of(slot));
            }
        });
    }

    /// Runs the trace callback, if there is one. The caller keeps callbacks from overlapping.
    pub fn trace(&self, object: ObjectRef, visitor: &mut dyn SlotVisitor) {
        if let Some(trace) = self.layout.trace {
            // SAFETY: the host gave this function for objects of this klass.
            unsafe {
                trace(&mut Visitor::new(visitor), object.as_ptr(), self.layout.data as *mut _)
            };
        }
    }
}

impl Layout {
    fn each_field<const BY_TAG: bool>(
        &self,
        object: ObjectRef,
        offsets: Range<usize>,
        mut visit: impl FnMut(Slot),
    ) {
        let mut scan = |fields: &[Field], base: usize| {
            for field in fields {
                let is_reference = |tag| {
                    let tag = object.byte(base + tag);
                    self.reference_tags[usize::from(tag / 64)] >> (tag % 64) & 1 != 0
                };
                if !BY_TAG || field.tag.is_none_or(is_reference) {
                    visit(object.slot(base + field.offset));
                }
            }
        };
        scan(self.fixed.fields_in(0, &offsets), 0);
        if self.element.fields.is_empty() {
            return;
        }
        let (first, stride) = (self.fixed.size, self.element.size);
        let end = offsets.end.min(first + object.length() * stride);
        let mut base = first + offsets.start.saturating_sub(first) / stride * stride;
        while base < end {
            let whole = offsets.start <= base && base + stride <= end;
            scan(
                if whole { &self.element.fields } else { self.element.fields_in(base, &offsets) },
                base,
            );
            base += stride;
        }
    }
}

impl Part {
    /// The fields in `offsets` when the part starts at `base`.
    fn fields_in(&self, base: usize, offsets: &Range<usize>) -> &[Field] {
        let before = |offset| self.fields.partition_point(|field| base + field.offset < offset);
        &self.fields[before(offsets.start)..before(offsets.end)]
    }
}
