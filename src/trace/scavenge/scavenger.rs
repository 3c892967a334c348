//! One worker of a young collection. Its stack holds slots that point into young regions.

mod scan;
mod survive;

use super::{Context, Marking, Scavenged};
use crate::object::{Klasses, ObjectRef, Slot};
use crate::os::{may_grow, prefetch_to_write};
use crate::space::{Decoder, Kind, Lab, Remembered, Space};
use crate::trace::spill::Spill;
use crate::trace::tasks::{Found, TAG, Task, Top, Tracer, prefetch_object};
use crate::trace::weak::Leader;
use crate::trace::workers::{Desk, Scratch};
use std::sync::MutexGuard;

/// A slot's address is a task, with this bit set if the slot is in an old object.
const IN_OLD: Task = 1;
/// A batch of logged cards, from this index.
const CARDS: Task = 4;

/// Only for a task whose tag is no more than `IN_OLD`.
#[inline(always)]
fn slot_of(task: Task) -> Slot {
    // SAFETY: such a task is made from a slot.
    unsafe { Slot::at(task & !IN_OLD) }
}

pub struct Scavenger<'a, const GENERAL: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    decoder: Decoder<'a>,
    klasses: Klasses<'a>,
    stack: Vec<Task>,
    spill: Spill<false>,
    spill_changed: Spill<true>,
    /// Drops to 0 when survivor space is full.
    threshold: usize,
    /// Objects are copied out of regions of this kind and later ones. Rises when old space is full.
    copies_from: Kind,
    marking: Marking,
    has_candidates: bool,
    survivors: Lab,
    desk: Desk<'a>,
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
            spill_changed: Spill::default(),
            threshold: context.plan.tenuring_threshold,
            copies_from: if context.plan.in_place { Kind::Evacuating } else { Kind::Young },
            marking: context.plan.marking,
            has_candidates: !context.space.candidates().is_empty(),
            survivors: Lab::default(),
            desk: Desk::new(scratch, context.space),
            tally: Scavenged::default(),
            retained: Vec::new(),
            remembered: Remembered::default(),
            found: Found::default(),
        }
    }

    #[inline(always)]
    fn hand_to_cycle(&mut self, address: usize) {
        if !may_grow(&self.tally.changed) {
            self.spill_changed.shorten(self.space, &mut self.tally.changed);
        }
        self.tally.changed.push(address);
    }

    #[inline(always)]
    fn log_if_old(&mut self, task: Task, refers_to_young: bool) {
        if task & IN_OLD != 0 && refers_to_young {
            self.remembered.log_slot(self.space, task - IN_OLD);
        }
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
            let word = slot_of(task).load();
            let address = if GENERAL { self.decoder.codec.untag(word).unwrap_or(0) } else { word };
            prefetch_object(address, prefetch_to_write);
        }
    }

    #[inline(always)]
    fn work_quickly<const SHARED: bool>(&mut self, task: Task, top: &mut Top) -> Option<Task> {
        if task & TAG > IN_OLD {
            return Some(task);
        }
        let Some(is_young) = self.update_quickly::<SHARED>(slot_of(task), top) else {
            return Some(task);
        };
        self.log_if_old(task, is_young);
        None
    }

    #[inline(never)]
    fn work_on<const SHARED: bool>(&mut self, task: Task) -> bool {
        if task & TAG > IN_OLD {
            self.work_on_bulk::<SHARED>(task);
            return true;
        }
        let is_young = self.update::<SHARED>(slot_of(task));
        self.log_if_old(task, is_young);
        false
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
        remembered.append(self.space, &mut self.remembered);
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
