//! The remembered set: where old objects may point to young ones.
//!
//! 1. A card is 64 slots, and `Space::cards` has a bit for each. The first store to a slot of a
//!    watched object sets its bit, whatever the value; later stores see the bit inline.
//! 2. Whoever sets a card's first bit lists the card, so no card is listed twice, and the lists
//!    are bounded by the size of the heap.
//! 3. An object can be listed whole instead. It is then not watched, and its stores cost nothing.

use super::{Bitmap, CARD, Space};
use crate::object::ObjectRef;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

#[derive(Default)]
pub struct Remembered {
    pub cards: Vec<usize>,
    pub objects: Vec<ObjectRef>,
}

impl Remembered {
    #[inline(always)]
    pub fn log_slot(&mut self, space: &Space, slot: usize) {
        self.log_slots(space, slot / CARD * CARD, Bitmap::bit(slot));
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

    pub fn append(&mut self, other: &mut Self) {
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
