//! The bytes that objects own outside the heap.

use super::watchlist::Watchlist;
use super::{Fate, Judge, Scope};
use crate::object::{Slot, SlotVisitor};
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

#[derive(Default)]
struct Changes {
    /// An object may have several.
    list: Watchlist<isize>,
    /// The lengths of the young and old lists when they were last merged.
    merged: [usize; 2],
}

#[derive(Default)]
pub struct External {
    changes: Mutex<Changes>,
    total: AtomicIsize,
    /// The total after the last collection.
    settled: AtomicIsize,
    /// What the last full mark found live, before finalizers revived any more.
    live: AtomicIsize,
}

impl External {
    pub fn total(&self) -> usize {
        self.total.load(Relaxed).max(0) as usize
    }

    pub fn live(&self) -> usize {
        self.live.load(Relaxed).max(0) as usize
    }

    pub fn count_live(&self, judge: &mut impl Judge) {
        let list = &mut self.changes.lock().unwrap().list;
        let changes = list.young.iter_mut().chain(&mut list.old);
        let live = changes
            .filter_map(|(word, bytes)| (judge(Slot::of(word)) != Fate::Dead).then_some(*bytes));
        self.live.store(live.sum(), Relaxed);
    }

    /// How far the total has risen since the last collection.
    pub fn growth(&self) -> usize {
        (self.total.load(Relaxed) - self.settled.load(Relaxed)).max(0) as usize
    }

    /// Counts `bytes` for the object that `word` refers to, unless that would pass `limit`.
    pub fn add(&self, word: usize, bytes: isize, limit: usize) -> bool {
        let changes = &mut *self.changes.lock().unwrap();
        if bytes > 0 && self.total().saturating_add(bytes as usize) > limit {
            return false;
        }
        self.total.fetch_add(bytes, Relaxed);
        changes.list.young.push((word, bytes));
        merge_if_doubled(&mut changes.list.young, &mut changes.merged[0]);
        true
    }

    pub fn sweep(&self, scope: Scope, judge: &mut impl Judge) {
        let (changes, mut freed) = (&mut *self.changes.lock().unwrap(), 0);
        changes.list.sweep(scope, judge, |_, bytes| freed += bytes);
        merge_if_doubled(&mut changes.list.old, &mut changes.merged[1]);
        self.settled.store(self.total.fetch_sub(freed, Relaxed) - freed, Relaxed);
    }

    pub(super) fn scan(&self, visitor: &mut dyn SlotVisitor) {
        self.changes.lock().unwrap().list.scan(visitor);
    }
}

/// Leaves one change for each object, often enough to keep the list in proportion to the objects.
fn merge_if_doubled(changes: &mut Vec<(usize, isize)>, merged: &mut usize) {
    if changes.len() > 2 * *merged + 4096 {
        changes.sort_unstable_by_key(|change| change.0);
        let sum = |run: &[(usize, isize)]| (run[0].0, run.iter().map(|change| change.1).sum());
        *changes =
            changes.chunk_by(|a, b| a.0 == b.0).map(sum).filter(|change| change.1 != 0).collect();
        *merged = changes.len();
    }
    *merged = changes.len().min(*merged);
}
