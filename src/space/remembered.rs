//! The remembered set: where old objects may point to young ones.
//!
//! 1. A card is 64 slots, and `Space::cards` has a bit for each. The first store to a slot of a
//!    watched object logs it, whatever the value; once its bit is set, stores see that inline.
//! 2. Whoever sets a card's first bit lists the card, so no card is listed twice, and the lists
//!    are bounded by the size of the heap.
//! 3. Bits are set in batches. One at a time, each would hold up the host's own cache misses.
//! 4. An object can be listed whole instead. It is then not watched, and its stores cost nothing.

use super::{Bitmap, CARD, Space};
use crate::object::{ObjectRef, WORD};
use crate::os::prefetch_to_write;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

const BATCH: usize = 128;

#[derive(Default)]
pub struct Remembered {
    pub cards: Vec<usize>,
    pub objects: Vec<ObjectRef>,
    /// Slots whose bits have yet to be set.
    pending: Vec<usize>,
    /// The address after the last slot that was logged.
    run_end: usize,
}

impl Remembered {
    #[inline(always)]
    pub fn log_slot(&mut self, space: &Space, slot: usize) {
        self.pending.push(slot);
        self.end_run_at(slot + WORD);
        if self.pending.len() >= BATCH {
            self.flush(space);
        }
    }

    /// `log_slot`, if the batch has room.
    #[inline(always)]
    pub fn add_to_batch(&mut self, slot: usize) -> bool {
        let has_room = self.pending.len() < self.pending.capacity() && self.pending.len() < BATCH;
        if has_room {
            self.pending.push(slot);
            self.end_run_at(slot + WORD);
        }
        has_room
    }

    #[inline(always)]
    pub fn continues_run(&self, slot: usize) -> bool {
        slot == self.run_end
    }

    #[inline(always)]
    pub fn end_run_at(&mut self, address: usize) {
        self.run_end = address;
    }

    #[inline(never)]
    fn flush(&mut self, space: &Space) {
        self.pending.iter().for_each(|&slot| prefetch_to_write(space.cards.address_of_word(slot)));
        for slots in self.pending.chunk_by(|one, other| one / CARD == other / CARD) {
            let card = slots[0] / CARD * CARD;
            let bits = slots.iter().fold(0, |bits, &slot| bits | Bitmap::bit(slot));
            let was_listed = space.cards.word(card).fetch_or(bits, AcqRel) != 0;
            // With no branch, since there is no telling which.
            self.cards.push(card);
            self.cards.truncate(self.cards.len() - usize::from(was_listed));
        }
        self.pending.clear();
    }

    #[inline(always)]
    pub fn log_slots(&mut self, space: &Space, card: usize, slots: u64) {
        let logged = space.cards.word(card);
        if slots & !logged.load(Relaxed) != 0 && logged.fetch_or(slots, AcqRel) == 0 {
            self.cards.push(card);
        }
    }

    /// `log_slot`, when no other thread can be logging.
    #[inline(always)]
    pub fn log_slot_alone(&mut self, space: &Space, slot: usize) {
        if space.cards.word(slot).load(Relaxed) == 0 {
            self.cards.push(slot / CARD * CARD);
        }
        space.cards.set::<false>(slot);
    }

    pub fn log_object(&mut self, object: ObjectRef) {
        if object.unwatch() {
            self.objects.push(object);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cards.is_empty() && self.objects.is_empty()
    }

    pub fn append(&mut self, space: &Space, other: &mut Self) {
        other.flush(space);
        self.cards.append(&mut other.cards);
        self.objects.append(&mut other.objects);
    }

    /// Forgets everything, for a collection that leaves nothing young and watches all it keeps.
    pub fn clear(&mut self, space: &Space) {
        std::mem::take(self)
            .cards
            .iter()
            .for_each(|&card| space.cards.word(card).store(0, Relaxed));
    }
}
