//! Finding the slots that point into young regions: in survivors, and in the remembered set.

use super::{CARDS, IN_OLD, Scavenger};
use crate::object::{Feature, Klass, ObjectRef, Run, Slot};
use crate::os::prefetch;
use crate::space::{Bitmap, Entry, Kind};
use crate::trace::scavenge::Marking;
use crate::trace::spill::Spill;
use crate::trace::tasks::{self, CALLBACK, RESCAN, SLICE, SPILLED, TAG, Task, Tracer};
use std::ops::Range;
use std::sync::atomic::Ordering::AcqRel;

const CARD_BATCH: usize = 32;

impl<const GENERAL: bool> Scavenger<'_, GENERAL> {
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
            self.make_room();
        }
    }

    pub(super) fn have_rescanned(&mut self, object: ObjectRef) {
        if self.marking == Marking::Updates {
            self.tally.changed.push(object.address() | RESCAN);
        }
    }

    /// Gives a reference from an old object its entry, if it is to a candidate.
    #[inline(never)]
    pub(super) fn remember(&mut self, slot: Slot) {
        let target = self.decoder.decode::<GENERAL>(slot.load());
        Entry::make_room(&mut self.tally.entries);
        self.tally
            .entries
            .extend(target.and_then(|target| self.space.entry_for(slot.address(), target)));
    }

    #[inline(always)]
    pub(super) fn scan(&mut self, object: ObjectRef, klass: &Klass, size: usize, holder: Task) {
        if let Some((_, mask)) = klass.simple(object) {
            mask.each_slot(object, |slot| self.push(slot, holder));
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
        // Left young, it would have every slot of the run logged and scanned again.
        let threshold = self.threshold;
        self.threshold = if holder == IN_OLD { 0 } else { threshold };
        let (is_young, after) = (self.update::<SHARED>(run.first), run.first.load());
        if holder == IN_OLD {
            self.threshold = threshold;
        }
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
        if self.needs_task(slot, holder) {
            self.stack.push(slot.address() | holder);
        }
    }

    /// Whether a slot points into a young region. If not, this does all that the slot needs.
    #[inline(always)]
    pub(super) fn needs_task(&mut self, slot: Slot, holder: Task) -> bool {
        let Some(object) = self.decoder.decode::<GENERAL>(slot.load()) else { return false };
        let kind = self.space.regions.kind_at(object.address());
        if kind.may_hold_young() {
            return true;
        }
        if kind == Kind::Candidate && holder == IN_OLD {
            self.remember(slot);
        }
        false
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
                        let is_old = |&target: &usize| {
                            !space.regions.kind_at(target).may_hold_young()
                                || space.live.get(target)
                        };
                        target.filter(is_old).inspect(|&target| self.hand_to_cycle(target));
                    }
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn work_on_bulk<const SHARED: bool>(&mut self, task: Task) {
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
                let _one_at_a_time = (SHARED && !klass.traces_in_parallel())
                    .then(|| self.context.host.lock().unwrap());
                klass.trace(object, &mut |slot| {
                    holds_young |= self.update::<SHARED>(slot);
                    self.make_room();
                });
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
}
