//! One worker of a young collection.
//!
//! Its stack holds slots that point into young regions. Taking the last first copies a parent, then
//! its first child and all below it, then its second, which is the order that hosts tend to read.

use super::{Context, Marking, Scavenged};
use crate::object::{Feature, HeaderWord, Klass, Klasses, ObjectRef, Run, Shape, Slot, Span, WORD};
use crate::os::prefetch;
use crate::space::{Bitmap, Decoder, Kind, Lab, REGION_SIZE, Region, Remembered, Space};
use crate::trace::spill::Spill;
use crate::trace::tasks::{
    self, CALLBACK, Found, RESCAN, SLICE, SPILLED, TAG, Task, Tracer, prefetch_object,
};
use crate::trace::weak::Leader;
use crate::trace::workers::Scratch;
use std::ops::Range;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// A slot's address is a task, with this bit set if the slot is in an old object.
const IN_OLD: Task = 1;
/// A batch of logged cards, from this index.
const CARDS: Task = 4;
const CARD_BATCH: usize = 32;

pub struct Scavenger<'a, const GENERAL: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    decoder: Decoder<'a>,
    klasses: Klasses<'a>,
    stack: Vec<Task>,
    spill: Spill<false>,
    /// Drops to 0 when survivor space is full.
    threshold: usize,
    /// Objects are copied out of regions of this kind and later ones. Rises when old space is full.
    copies_from: Kind,
    marking: Marking,
    has_candidates: bool,
    survivors: Lab,
    scratch: MutexGuard<'a, Scratch>,
    tally: Scavenged,
    retained: Vec<ObjectRef>,
    remembered: Remembered,
    found: Found<'a>,
}

impl<'a, const GENERAL: bool> Scavenger<'a, GENERAL> {
    pub fn new(context: &'a Context<'a>, scratch: MutexGuard<'a, Scratch>) -> Self {
        Self {
            context,
            space: context.space,
            decoder: context.space.decoder().checking(),
            klasses: context.space.klasses(),
            stack: Vec::new(),
            spill: Spill::default(),
            threshold: context.plan.tenuring_threshold,
            copies_from: if context.plan.in_place { Kind::Evacuating } else { Kind::Young },
            marking: context.plan.marking,
            has_candidates: !context.space.candidates().is_empty(),
            survivors: Lab::default(),
            scratch,
            tally: Scavenged::default(),
            retained: Vec::new(),
            remembered: Remembered::default(),
            found: Found::default(),
        }
    }

    /// Keeps an object in place. Only before any has been copied.
    pub fn pin(&mut self, object: ObjectRef, threshold: usize) {
        let header = object.header();
        if header.is_unvisited_young() {
            self.keep_or_age::<false>(object, header, threshold);
        }
    }

    /// Stacks the remembered set: the logged cards, and the objects that were logged whole.
    pub fn add_remembered(&mut self, objects: &[ObjectRef]) {
        let batches = (0..self.context.cards.len()).step_by(CARD_BATCH);
        self.stack.extend(batches.rev().map(|first| (first << TAG.count_ones()) | CARDS));
        for &object in objects {
            object.watch();
            self.have_rescanned(object);
            self.scan(
                object,
                self.klasses.of(object.header()),
                self.klasses.size_of(object),
                IN_OLD,
            );
        }
    }

    /// Makes the object that `slot` refers to survive, and says whether it is then young.
    #[inline(always)]
    pub fn update<const SHARED: bool>(&mut self, slot: Slot) -> bool {
        let word = slot.load();
        let Some(object) = self.decoder.decode::<GENERAL>(word) else { return false };
        let kind = self.space.regions.kind_at(object.address());
        if kind <= Kind::ToSpace {
            return kind == Kind::ToSpace;
        }
        loop {
            let header = object.header();
            if !header.is_unvisited_young() {
                let Some(copy) = header.forwarded_to() else { return header.is_kept() };
                slot.redirect(word, object, copy);
                return self.space.regions.kind_at(copy) == Kind::ToSpace;
            }
            // Each of these gives `None` if the header has to be looked at again.
            let young = if kind == Kind::LargeYoung {
                self.keep_or_age::<SHARED>(object, header, self.context.plan.tenuring_threshold)
            } else if kind >= self.copies_from && !self.klasses.of(header).immovable {
                self.copy::<SHARED>(object, header, kind).map(|(copy, young)| {
                    slot.redirect(word, object, copy.address());
                    young
                })
            } else {
                self.keep_in_place::<SHARED>(object, header, false)
            };
            if let Some(young) = young {
                return young;
            }
        }
    }

    /// Copies an object, and returns the copy and whether it is young.
    #[inline(always)]
    fn copy<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        kind: Kind,
    ) -> Option<(ObjectRef, bool)> {
        let klass = self.klasses.of(header);
        let (size, young) = (object.size(header, klass), header.age() < self.threshold);
        let growth = usize::from(header.grows_when_moved()) * WORD;
        let mut memory = self.allocate(size + growth + klass.alignment_slack(), young)?;
        if klass.aligned {
            memory = if young { memory.aligned() } else { self.space.align_old(memory) };
        }
        let copy = object.copy_body(size, memory);
        let mut new_header = if young { header.aged() } else { header.tenured() };
        if growth != 0 {
            copy.slot(size).store(self.space.address_hash(object, header) as usize);
            new_header = new_header.with_hash_appended();
        }
        copy.set_header(new_header);
        if !object.claim::<SHARED>(header, HeaderWord::forwarding(copy.address())) {
            self.undo(memory, young);
            return None;
        }
        if young {
            self.tally.stayed_young[header.age()] += memory.len();
        } else {
            // The region is this worker's alone.
            self.space.live.set::<false>(copy.address());
            self.count_promoted::<false>(copy, header, memory.len(), kind);
        }
        self.note_if_awaited(object, header);
        self.scan(copy, klass, size, usize::from(!young) * IN_OLD);
        Some((copy, young))
    }

    /// When there is no room, changes course so that the next attempt does something else.
    #[inline(always)]
    fn allocate(&mut self, bytes: usize, young: bool) -> Option<Span> {
        let (context, space) = (self.context, self.space);
        if !young {
            let memory = self.scratch.old.allocate_old(space, bytes, context.plan.footprint_limit);
            if memory.is_none() {
                (self.copies_from, self.tally.ran_out) = (Kind::LargeYoung, true);
            }
            return memory;
        }
        let memory = self.survivors.allocate(bytes, |holes, _| {
            let region = context
                .take_survivor_room(REGION_SIZE)
                .then(|| space.supply().take_to_space(space))??;
            holes.sweep(space, region);
            Some(())
        });
        if memory.is_none() {
            self.threshold = 0;
        }
        memory
    }

    #[cold]
    fn undo(&mut self, memory: Span, young: bool) {
        if young {
            return self.survivors.undo(memory);
        }
        self.space
            .regions
            .add_live_bytes(Region::containing(memory.start()), -(memory.len() as isize));
        self.scratch.old.undo(memory);
    }

    /// Keeps a pinned or large object in place, young if it has the age and the room. A large one
    /// with references is promoted, so that from now on it is scanned by card.
    #[inline(never)]
    fn keep_or_age<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        threshold: usize,
    ) -> Option<bool> {
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        let large = self.space.regions.kind_at(object.address()) == Kind::LargeYoung;
        let young = header.age() < threshold
            && (!large
                || !klass.may_hold_references()
                    && self.context.take_survivor_room(size.next_multiple_of(REGION_SIZE)));
        self.keep_in_place::<SHARED>(object, header, young)?;
        if large {
            let table = if young { &mut self.tally.stayed_young } else { &mut self.tally.promoted };
            table[header.age()] += size.next_multiple_of(REGION_SIZE) - size;
        }
        Some(young)
    }

    #[inline(always)]
    fn keep_in_place<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        young: bool,
    ) -> Option<bool> {
        let new_header = if young { header.aged().kept(true) } else { header.tenured() };
        if SHARED {
            object.claim::<true>(header, new_header).then_some(())?;
        } else {
            object.set_mark(new_header); // A blocked thread may be writing the host's bits.
        }
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        self.space.live.set::<SHARED>(object.address());
        self.scratch.count_live(self.space, object, size);
        if young {
            self.tally.stayed_young[header.age()] += size;
            self.retained.push(object);
        } else {
            let kind = self.space.regions.kind_at(object.address());
            self.count_promoted::<SHARED>(object, header, size, kind);
        }
        self.note_if_awaited(object, header);
        self.scan(object, klass, size, usize::from(!young) * IN_OLD);
        Some(young)
    }

    /// `header` and `kind` are those that the object and its region had.
    #[inline(always)]
    fn count_promoted<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        bytes: usize,
        kind: Kind,
    ) {
        self.tally.promoted[header.age()] += bytes;
        self.tally.evacuated += if kind == Kind::Evacuating { bytes } else { 0 };
        match self.marking {
            Marking::No => {}
            Marking::Updates => self.tally.changed.push(object.address()),
            Marking::Snapshot => _ = self.space.marks.set::<SHARED>(object.address()),
        }
    }

    fn have_rescanned(&mut self, object: ObjectRef) {
        if self.marking == Marking::Updates {
            self.tally.changed.push(object.address() | RESCAN);
        }
    }

    /// Gives a reference from an old object its entry, if it is to a candidate.
    #[inline(never)]
    fn remember(&mut self, slot: Slot) {
        let target = self.decoder.decode::<GENERAL>(slot.load());
        self.tally
            .entries
            .extend(target.and_then(|target| self.space.entry_for(slot.address(), target)));
    }

    #[inline(always)]
    fn note_if_awaited(&mut self, object: ObjectRef, header: HeaderWord) {
        if header.is_awaited() {
            self.found.awaited.push(object);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef, klass: &Klass, size: usize, holder: Task) {
        if klass.shape == Shape::Mask {
            klass.each_masked_slot(object, |slot| self.push(slot, holder));
        } else {
            let offsets = tasks::split(&mut self.stack, &mut self.found, object, klass, size);
            self.scan_offsets(object, klass, offsets, holder);
        }
    }

    #[inline(never)]
    fn scan_offsets(
        &mut self,
        object: ObjectRef,
        klass: &Klass,
        offsets: Range<usize>,
        holder: Task,
    ) {
        klass.each_slot(
            object,
            offsets,
            #[inline(always)]
            |slot| self.push(slot, holder),
        );
    }

    /// A run of one value is updated at once. That scans an object, but never a slice.
    fn scan_slice<const SHARED: bool>(&mut self, task: Task) {
        let (object, offsets) = tasks::slice(self.space, task);
        let holder = usize::from(object.header().is_old()) * IN_OLD;
        self.klasses.of(object.header()).each_run(
            object,
            offsets,
            #[inline(always)]
            |run| match run.count {
                1 => self.push(run.first, holder),
                _ => self.update_run::<SHARED>(run, holder),
            },
        );
    }

    #[inline(never)]
    fn update_run<const SHARED: bool>(&mut self, run: Run, holder: Task) {
        let (is_young, after) = (self.update::<SHARED>(run.first), run.first.load());
        if after != run.word {
            run.slots().for_each(|slot| slot.store(after));
        }
        if holder == IN_OLD && is_young {
            run.slots().for_each(|slot| self.remembered.log_slot(self.space, slot.address()));
        } else if holder == IN_OLD && self.has_candidates {
            run.slots().for_each(|slot| self.remember(slot));
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot, holder: Task) {
        let Some(object) = self.decoder.decode::<GENERAL>(slot.load()) else { return };
        let kind = self.space.regions.kind_at(object.address());
        if kind.may_hold_young() {
            self.stack.push(slot.address() | holder);
        } else if kind == Kind::Candidate && holder == IN_OLD {
            self.remember(slot);
        }
    }

    /// Takes the logged slots out of a batch of cards. Two passes let their cache misses overlap.
    fn scan_cards(&mut self, first: usize) {
        let (space, cards) = (self.space, &self.context.cards);
        let cards = &cards[first..cards.len().min(first + CARD_BATCH)];
        let mut logged = [0; CARD_BATCH];
        cards.iter().for_each(|&card| prefetch(space.cards.word(card).as_ptr() as usize));
        for (&card, slots) in cards.iter().zip(&mut logged) {
            *slots = space.cards.word(card).swap(0, AcqRel);
            Bitmap::addresses(card, &mut { *slots }).take(2).for_each(prefetch);
        }
        let (any_tagged, unchecked) =
            (space.klass_table.has(Feature::TaggedSlots), space.decoder());
        for (&card, slots) in cards.iter().zip(&mut logged) {
            for address in Bitmap::addresses(card, slots) {
                // SAFETY: only slots of old objects are logged.
                let slot = unsafe { Slot::at(address) };
                // A payload may have stopped being a reference since it was logged.
                if !any_tagged
                    || unchecked.decode::<GENERAL>(slot.load()).is_some()
                        && space.holds_reference(address)
                {
                    self.push(slot, IN_OLD);
                    if self.marking == Marking::Updates {
                        let target =
                            self.decoder.decode::<GENERAL>(slot.load()).map(ObjectRef::address);
                        // The others are young, and will be handed over when they are promoted.
                        self.tally.changed.extend(target.filter(|&target| {
                            !space.regions.kind_at(target).may_hold_young()
                                || space.live.get(target)
                        }));
                    }
                }
            }
        }
    }
}

impl Context<'_> {
    fn take_survivor_room(&self, bytes: usize) -> bool {
        self.survivor_room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok()
    }
}

impl<const GENERAL: bool> Tracer for Scavenger<'_, GENERAL> {
    fn stack(&mut self) -> &mut Vec<Task> {
        &mut self.stack
    }

    #[inline(always)]
    fn shorten_stack(&mut self) {
        self.spill.shorten(self.space, &mut self.stack);
    }

    #[inline(always)]
    fn prefetch(&self, task: Task) {
        if task & TAG <= IN_OLD {
            // SAFETY: `push` made the task from a slot.
            let word = unsafe { Slot::at(task & !IN_OLD) }.load();
            prefetch_object(if GENERAL {
                self.decoder.codec.untag(word).unwrap_or(0)
            } else {
                word
            });
        }
    }

    #[inline(always)]
    fn work_on<const SHARED: bool>(&mut self, task: Task) {
        // SAFETY: `push` made the task from a slot.
        let slot = unsafe { Slot::at(task & !IN_OLD) };
        if self.update::<SHARED>(slot) && task & IN_OLD != 0 {
            self.remembered.log_slot(self.space, slot.address());
        }
    }

    #[inline(never)]
    fn work_on_bulk<const SHARED: bool>(&mut self, task: Task) {
        match task & TAG {
            SLICE => self.scan_slice::<SHARED>(task),
            SPILLED => Spill::<false>::take(self.space, task, |slot| {
                // A holder has its live bit before it is scanned, unless it is in survivor space.
                let is_old = self.space.regions.kind_at(slot) != Kind::ToSpace
                    && self.space.owner(slot).is_some_and(|holder| holder.header().is_old());
                self.stack.push(slot | (usize::from(is_old) * IN_OLD));
            }),
            CALLBACK => {
                // SAFETY: `split` made the task from an object that has been copied or kept.
                let object = unsafe { ObjectRef::at(task & !TAG) };
                let (header, mut holds_young) = (object.header(), false);
                let klass = self.klasses.of(header);
                let _one_at_a_time =
                    (SHARED && !klass.parallel_trace).then(|| self.context.host.lock().unwrap());
                klass.trace(object, &mut |slot| holds_young |= self.update::<SHARED>(slot));
                if self.has_candidates && header.is_old() {
                    self.tally.callbacks.push(object);
                }
                if holds_young && header.is_old() {
                    self.remembered.log_object(object);
                }
            }
            _ => self.scan_cards(task >> TAG.count_ones()),
        }
    }

    fn finish(mut self) {
        self.survivors.retire();
        self.context.found.lock().unwrap().append(&mut self.found);
        let (tally, retained, remembered) = &mut *self.context.results.lock().unwrap();
        for age in 0..tally.promoted.len() {
            tally.promoted[age] += self.tally.promoted[age];
            tally.stayed_young[age] += self.tally.stayed_young[age];
        }
        tally.ran_out |= self.tally.ran_out;
        tally.callbacks.append(&mut self.tally.callbacks);
        tally.evacuated += self.tally.evacuated;
        tally.entries.append(&mut self.tally.entries);
        tally.changed.append(&mut self.tally.changed);
        retained.0.append(&mut self.retained);
        remembered.append(&mut self.remembered);
    }
}

impl<'a, const GENERAL: bool> Leader<'a> for Scavenger<'a, GENERAL> {
    #[inline(always)]
    fn survivor(&self, object: ObjectRef) -> Option<ObjectRef> {
        if self.space.regions.kind_at(object.address()) <= Kind::ToSpace {
            return Some(object);
        }
        let header = object.header();
        // SAFETY: a forwarding header holds the address of the copy.
        let copy = header.forwarded_to().map(|copy| unsafe { ObjectRef::at(copy) });
        (!header.is_unvisited_young()).then(|| copy.unwrap_or(object))
    }

    fn keep(&mut self, slot: Slot) {
        self.update::<false>(slot);
    }

    fn take_found(&mut self) -> Found<'a> {
        self.found.append(&mut self.context.found.lock().unwrap());
        std::mem::take(&mut self.found)
    }

    fn wrote(&mut self, object: ObjectRef, holds_young: bool) {
        self.have_rescanned(object);
        if holds_young {
            self.remembered.log_object(object);
        }
        if self.has_candidates {
            let klass = self.klasses.of(object.header());
            klass.each_slot(object, 0..usize::MAX, |slot| self.remember(slot));
        }
    }

    fn displaces(&mut self, word: usize) {
        if self.marking == Marking::Snapshot {
            self.tally.changed.extend(self.decoder.decode::<GENERAL>(word).map(ObjectRef::address));
        }
    }
}
