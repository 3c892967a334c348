//! One bit for each word of the heap.

use super::table::Table;
use crate::error::Result;
use crate::object::WORD;
use crate::os::{Mapping, page_size, populate};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The bytes of heap that one 64-bit word of a bitmap covers.
pub const CARD: usize = 64 * WORD;

type Words = Table<AtomicU64, { CARD.ilog2() }>;

pub struct Bitmap(Words);

impl Bitmap {
    pub fn bytes_for(heap_bytes: usize) -> usize {
        Words::bytes_for(heap_bytes)
    }

    pub fn new(memory: Mapping, heap: &Range<usize>) -> Self {
        Self(Table::new(memory, heap))
    }

    pub fn commit(&self, heap_bytes: usize) -> Result<()> {
        self.0.commit(heap_bytes)
    }

    /// # Safety
    /// As `Table::discard`.
    pub unsafe fn discard(&self, heap_offsets: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.0.discard(heap_offsets) }
    }

    pub fn populate(&self, addresses: Range<usize>) {
        let start = self.address_of_word(addresses.start) / page_size() * page_size();
        populate(start..self.address_of_word(addresses.end));
    }

    pub fn first_word(&self) -> *const u64 {
        self.0.first_entry().cast()
    }

    /// The bits of the card that holds `address`.
    #[inline(always)]
    pub fn word(&self, address: usize) -> &AtomicU64 {
        self.0.at(address)
    }

    #[inline(always)]
    pub fn address_of_word(&self, address: usize) -> usize {
        self.0.address_of(address)
    }

    /// Only in a pause.
    pub fn swap(&self, other: &Self) {
        self.0.swap(&other.0);
    }

    /// `address`'s bit within its word.
    #[inline(always)]
    pub fn bit(address: usize) -> u64 {
        1 << (address / WORD % 64)
    }

    #[inline(always)]
    pub fn get(&self, address: usize) -> bool {
        self.word(address).load(Relaxed) & Self::bit(address) != 0
    }

    /// Sets a bit, and says whether it was clear. `SHARED` allows other writers to its word.
    #[inline(always)]
    pub fn set<const SHARED: bool>(&self, address: usize) -> bool {
        let (word, bit) = (self.word(address), Self::bit(address));
        let bits = word.load(Relaxed);
        if bits & bit != 0 {
            return false;
        }
        if SHARED {
            return word.fetch_or(bit, Relaxed) & bit == 0;
        }
        word.store(bits | bit, Relaxed);
        true
    }

    pub fn clear(&self, address: usize) {
        self.word(address).fetch_and(!Self::bit(address), Relaxed);
    }

    /// Clears whole cards.
    pub fn clear_cards(&self, cards: Range<usize>) {
        cards.step_by(CARD).for_each(|card| self.word(card).store(0, Relaxed));
    }

    /// The addresses with set bits, from `range.start` to the card boundary `range.end`.
    #[inline(always)]
    pub fn ones(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let mut card = range.start / CARD * CARD;
        let mut bits = self.word(card).load(Relaxed) & !(Self::bit(range.start) - 1);
        std::iter::from_fn(move || {
            while bits == 0 {
                card += CARD;
                if card >= range.end {
                    return None;
                }
                bits = self.word(card).load(Relaxed);
            }
            Self::addresses(card, &mut bits).next()
        })
    }

    /// Takes the set bits out of `bits`, lowest first, as addresses in `card`.
    #[inline(always)]
    pub fn addresses(card: usize, bits: &mut u64) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (*bits != 0).then(|| card + bits.trailing_zeros() as usize * WORD)?;
            *bits &= *bits - 1;
            Some(lowest)
        })
    }

    /// The last set bit from the card boundary `floor` up to and including `address`.
    pub fn last_one(&self, floor: usize, address: usize) -> Option<usize> {
        let mut card = address / CARD * CARD;
        let mut bits = self.word(card).load(Relaxed) & (Self::bit(address) << 1).wrapping_sub(1);
        while bits == 0 {
            card = card.checked_sub(CARD).filter(|&card| card >= floor)?;
            bits = self.word(card).load(Relaxed);
        }
        Some(card + bits.ilog2() as usize * WORD)
    }
}
