//! Finalizers and cleaners: watched, then queued, then run by the host.

use super::watchlist::Watchlist;
use super::{Judge, Scope};
use crate::object::{Slot, SlotVisitor};
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// A host function to call, which the layers above know the type of.
#[derive(Clone, Copy)]
pub struct Action {
    pub function: usize,
    pub data: usize,
    /// A finalizer, which is given its object; otherwise a cleaner.
    pub resurrects: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    function: usize,
    data: usize,
    /// Rises in the order of adding.
    serial: u64,
}

#[derive(Default)]
pub struct Finalizers {
    /// Cleaners, then finalizers.
    watched: [Watchlist<Entry>; 2],
    added: u64,
    /// For each word, the serial up to which its entries are void. Entries are dropped by the next
    /// collection that covers their object, before that can move or die.
    cancelled_young: HashMap<usize, u64>,
    cancelled_old: HashMap<usize, u64>,
    /// A cleaner's word is 0.
    queue: VecDeque<(usize, Action)>,
    /// How many at the front of the queue are known not to refer to young objects.
    settled: usize,
}

impl Finalizers {
    /// Returns how many have ever been added.
    pub fn add(&mut self, word: usize, Action { function, data, resurrects }: Action) -> u64 {
        self.added += 1;
        self.watched[usize::from(resurrects)]
            .young
            .push((word, Entry { function, data, serial: self.added }));
        self.added
    }

    pub fn cancel(&mut self, word: usize, young: bool) {
        if self.watched.iter().any(|list| !list.old.is_empty() || !list.young.is_empty()) {
            if young { &mut self.cancelled_young } else { &mut self.cancelled_old }
                .insert(word, self.added);
        }
    }

    /// Must come first in each collection.
    pub fn drop_cancelled(&mut self, scope: Scope) {
        let maps = [&self.cancelled_young, &self.cancelled_old];
        if maps.iter().all(|map| map.is_empty()) {
            return;
        }
        let stands = |(word, entry): &(usize, Entry)| {
            maps.iter().all(|map| map.get(word).is_none_or(|&void| entry.serial > void))
        };
        for list in &mut self.watched {
            list.young.retain(stands);
            if scope != Scope::Young {
                list.old.retain(stands);
            }
        }
        self.cancelled_young = HashMap::new();
        if scope != Scope::Young {
            self.cancelled_old = HashMap::new();
        }
    }

    /// Queues the finalizers, or the cleaners, of dead objects, and returns their slots, good until
    /// the queue changes. Reviving those only afterwards means that no object is spared by one that died with it.
    pub fn queue_dead(
        &mut self,
        resurrects: bool,
        scope: Scope,
        judge: &mut impl Judge,
    ) -> Vec<Slot> {
        let mut dead = Vec::new();
        self.watched[usize::from(resurrects)]
            .sweep(scope, judge, |word, entry| dead.push((word, entry)));
        dead.sort_by_key(|(_, entry)| Reverse(entry.serial));
        let first = self.queue.len();
        self.queue.extend(dead.into_iter().map(|(word, Entry { function, data, .. })| {
            (if resurrects { word } else { 0 }, Action { function, data, resurrects })
        }));
        self.queue.range_mut(first..).map(|(word, _)| Slot::of(word)).collect()
    }

    pub(super) fn queue_all(&mut self) {
        self.drop_cancelled(Scope::All);
        for resurrects in [true, false] {
            self.queue_dead(resurrects, Scope::All, &mut |_| super::Fate::Dead);
        }
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    pub fn pop(&mut self) -> Option<(usize, Action)> {
        self.settled = self.settled.saturating_sub(1);
        self.queue.pop_front()
    }

    /// The queue is a root.
    pub fn scan_queue(&mut self, scope: Scope, visitor: &mut dyn SlotVisitor) {
        let first = if scope == Scope::Young { self.settled } else { 0 };
        self.queue.range_mut(first..).for_each(|(word, _)| visitor.slots(Slot::of(word), 1));
    }

    /// Lets young collections skip the front of the queue, up to the first word that `is_young`.
    pub fn settle(&mut self, is_young: impl Fn(usize) -> bool) {
        self.settled +=
            self.queue.range(self.settled..).take_while(|(word, _)| !is_young(*word)).count();
        self.queue.shrink_to(1024.max(2 * self.queue.len()));
    }

    pub(super) fn scan_watched(&mut self, visitor: &mut dyn SlotVisitor) {
        self.watched.iter_mut().for_each(|list| list.scan(visitor));
    }
}
