//! The write barrier's slow paths, for watched objects.

use super::Mutator;
use crate::object::{Klass, ObjectRef, Shape, Slot};
use crate::os;
use crate::space::{Bitmap, CARD, Remembered};
use std::cell::RefMut;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// The words that are shaded at once, so that their cache misses overlap.
const REPORT_BATCH: usize = 256;

impl Mutator {
    /// Has a snapshot that is being marked keep the object that `word` refers to. Returns `word`.
    #[inline(always)]
    pub fn keep_in_snapshot(&self, word: usize) -> usize {
        if self.space().snapshot.is_active() && word != 0 {
            let mut reported = self.reported.borrow_mut();
            reported.push(word);
            if reported.len() == REPORT_BATCH {
                drop(reported);
                self.shade_reported();
            }
        }
        word
    }

    #[inline(never)]
    pub(super) fn shade_reported(&self) {
        let mut reported = self.reported.borrow_mut();
        self.space().shade(&reported);
        reported.clear();
    }

    /// Must come before the slots are logged, after which other threads store with no call.
    #[inline(always)]
    fn report_replaced(&self, card: usize, mut slots: u64) {
        if self.space().snapshot.is_active() {
            for address in Bitmap::addresses(card, &mut slots) {
                // SAFETY: the host is about to store there.
                self.keep_in_snapshot(unsafe { Slot::at(address) }.load());
            }
        }
    }

    #[inline(always)]
    fn klass_of(&self, object: ObjectRef) -> &Klass {
        if self.space().poisons {
            self.space().check_not_stale(object, "the host stored into");
        }
        self.space().klasses().of(object.header())
    }

    #[inline(always)]
    pub fn log_slot(&self, object: ObjectRef, slot: usize) {
        let space = self.space();
        // With no call, so that the host's next cache miss can start before its last has ended.
        let is_done = !space.poisons && !space.snapshot.is_active() && {
            let klass = space.klasses().of(object.header());
            let add = |mut own: RefMut<Remembered>| {
                !(klass.shape == Shape::Vector && own.continues_run(slot)) && own.add_to_batch(slot)
            };
            !klass.has_trace_callback && self.remembered.try_borrow_mut().is_ok_and(add)
        };
        if !is_done {
            self.log_any_slot(object, slot);
            os::erase_dead_frame();
        }
    }

    #[inline(never)]
    fn log_any_slot(&self, object: ObjectRef, slot: usize) {
        let klass = self.klass_of(object);
        // Only the callback knows whether such a slot holds a reference, or even where it is.
        if klass.has_trace_callback {
            return self.log_object(object);
        }
        // A host that is filling an array in order then makes one call for each card.
        if klass.shape == Shape::Vector && self.remembered.borrow().continues_run(slot) {
            let end =
                (slot / CARD * CARD + CARD).min(object.address() + object.size_without_hash(klass));
            self.remembered.borrow_mut().end_run_at(end);
            return self.log_range(object, slot..end);
        }
        self.report_replaced(slot / CARD * CARD, Bitmap::bit(slot));
        self.remembered.borrow_mut().log_slot(self.space(), slot);
    }

    /// Logs the slots that `bytes` overlaps and that could hold a reference.
    pub fn log_range(&self, object: ObjectRef, bytes: Range<usize>) {
        let (space, klass) = (self.space(), self.klass_of(object));
        if klass.has_trace_callback {
            return self.log_object(object);
        }
        if bytes.is_empty() || !klass.may_hold_references() {
            return;
        }
        let mut remembered = self.remembered.borrow_mut();
        for card in (bytes.start / CARD * CARD..bytes.end).step_by(CARD) {
            let offsets = bytes.start.max(card) / 8 * 8 - object.address()
                ..bytes.end.min(card + CARD) - object.address();
            let whole = offsets.len() == CARD && offsets.start >= klass.prefix.fixed_size as usize;
            let mut slots = u64::MAX;
            if !(whole && klass.shape == Shape::Vector) {
                slots = 0;
                klass.each_possible_slot(object, offsets, |slot| {
                    slots |= Bitmap::bit(slot.address())
                });
            }
            self.report_replaced(card, slots & !space.cards.word(card).load(Relaxed));
            remembered.log_slots(space, card, slots);
        }
    }

    /// A store into one of the library's own objects, with its barrier.
    pub fn store_whole(&self, object: ObjectRef, slot: Slot, word: usize) {
        if object.is_watched() {
            self.log_object(object);
        }
        slot.store(word);
    }

    #[inline(never)]
    pub fn log_object(&self, object: ObjectRef) {
        let klass = self.klass_of(object);
        if !klass.may_hold_references() {
            return;
        }
        if self.space().snapshot.is_active() && object.is_watched() {
            klass.each_slot(object, 0..usize::MAX, |slot| _ = self.keep_in_snapshot(slot.load()));
        }
        self.remembered.borrow_mut().log_object(object);
    }
}
