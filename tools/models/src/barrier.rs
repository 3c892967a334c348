// Two threads store into one old object while a snapshot is being marked. What they replace is
// shaded once, and the slots or the object are listed once.

use crate::sync::{Mutex, MutexGuard};
use loom::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, AtomicUsize, fence};
use std::cell::{RefCell, RefMut};
use std::ops::Range;
use std::sync::atomic::Ordering::*;

const WORD: usize = 8;
const CARD: usize = 64 * WORD;
const WATCHED: u16 = 2;
/// The heap is one card. The holder's slots are its first two words, and refer to these.
const REPLACED: [usize; 2] = [10 * WORD, 20 * WORD];
const HOLDER: ObjectRef = ObjectRef(0);

loom::lazy_static! {
    static ref SLOTS: [AtomicUsize; 2] = REPLACED.map(AtomicUsize::new);
    static ref HOLDERS_MARK: AtomicU16 = AtomicU16::new(WATCHED);
    static ref SPACE: Space = Space::default();
}

mod os {
    pub fn erase_dead_frame() {}
}

fn prefetch(_: usize) {}

fn prefetch_to_write(_: usize) {}

#[derive(Clone, Copy, PartialEq, Debug)]
struct ObjectRef(usize);

impl ObjectRef {
    fn address(self) -> usize {
        self.0
    }

    fn header(self) -> Self {
        self
    }

    fn size_without_hash(self, _: &Klass) -> usize {
        2 * WORD
    }

    fn mark_cell(self) -> &'static AtomicU16 {
        &HOLDERS_MARK
    }
}

struct Slot(usize);

impl Slot {
    unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    fn load(self) -> usize {
        SLOTS[self.0 / WORD].load(Relaxed)
    }
}

#[derive(PartialEq)]
enum Shape {
    Mask,
    Vector,
}

struct Klass {
    shape: Shape,
    has_trace_callback: bool,
}

impl Klass {
    fn may_hold_references(&self) -> bool {
        true
    }

    fn each_slot(&self, _: ObjectRef, _: Range<usize>, visit: impl FnMut(Slot)) {
        [Slot(0), Slot(WORD)].into_iter().for_each(visit);
    }
}

#[derive(Default)]
struct Bitmap(AtomicU64);

impl Bitmap {
    fn word(&self, _: usize) -> &AtomicU64 {
        &self.0
    }

    fn address_of_word(&self, _: usize) -> usize {
        0
    }
}

#[derive(Default)]
struct Space {
    cards: Bitmap,
    marks: Bitmap,
    live: Bitmap,
    snapshot: Snapshot,
    poisons: bool,
}

impl Space {
    fn klasses(&self) -> &Self {
        self
    }

    fn of(&self, _: ObjectRef) -> &Klass {
        &Klass { shape: Shape::Mask, has_trace_callback: false }
    }

    fn decoder(&self) -> &Self {
        self
    }

    fn decode<const TAGGED: bool>(&self, word: usize) -> Option<ObjectRef> {
        Some(ObjectRef(word))
    }

    fn committed(&self) -> Range<usize> {
        0..CARD
    }

    fn is_young(&self, _: ObjectRef) -> bool {
        false
    }
}

#[derive(Default)]
struct Mutator {
    remembered: RefCell<Remembered>,
    reported: RefCell<Vec<usize>>,
}

impl Mutator {
    fn space(&self) -> &Space {
        &SPACE
    }

    fn log_range(&self, _: ObjectRef, _: Range<usize>) {
        unreachable!("the holder is no array")
    }

    fn klass_of(&self, object: ObjectRef) -> &Klass {
        SPACE.of(object)
    }
}

/// Clears a slot after the inline part of `tn_barrier`, or of `tn_barrier_object`.
fn store((slot, whole): (usize, bool)) -> Remembered {
    let mutator = Mutator::default();
    if HOLDER.is_watched() {
        if whole {
            mutator.log_object(HOLDER);
        } else if !SPACE.cards.get(slot * WORD) {
            mutator.log_slot(HOLDER, slot * WORD);
        }
    }
    SLOTS[slot].store(0, Relaxed);
    mutator.shade_reported();
    let mut handed_over = Remembered::default();
    handed_over.append(&SPACE, &mut mutator.remembered.into_inner());
    handed_over
}

fn race(stores: [(usize, bool); 2]) {
    crate::explore(4, move || {
        // Their first use would otherwise order the threads.
        let _ = (&*SLOTS, &*HOLDERS_MARK);
        REPLACED.iter().for_each(|&object| _ = SPACE.live.set::<false>(object));
        SPACE.snapshot.set_active(true);
        let thread = loom::thread::spawn(move || store(stores[1]));
        let mut remembered = store(stores[0]);
        remembered.append(&SPACE, &mut thread.join().unwrap());

        let has_bits = SPACE.cards.0.load(Relaxed) != 0;
        assert_eq!(remembered.cards.len(), has_bits.into(), "the card is not listed once");
        assert_eq!(remembered.objects.len(), (!HOLDER.is_watched()).into(), "not listed once");
        for (slot, _) in stores {
            assert!(SPACE.cards.get(slot * WORD) || !HOLDER.is_watched(), "a store is not logged");
            let replaced = ObjectRef(REPLACED[slot]);
            let times = SPACE.snapshot.shaded().iter().filter(|&&one| one == replaced).count();
            assert!(times != 0 && SPACE.marks.get(replaced.0), "the snapshot lost an object");
            assert!(times == 1, "an object was shaded twice");
        }
    });
}

fn check() {
    for other_slot in [0, 1] {
        for [whole, other_whole] in [[false, false], [false, true], [true, true]] {
            race([(0, whole), (other_slot, other_whole)]);
        }
    }
}
