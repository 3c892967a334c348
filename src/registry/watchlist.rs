//! Items that wait for objects to die.

use super::{Fate, Judge, Scope};
use crate::object::{Slot, SlotVisitor};

/// Each item comes with a word that refers to its object.
pub(super) struct Watchlist<T> {
    /// Added since the last collection, or young after it.
    pub young: Vec<(usize, T)>,
    pub old: Vec<(usize, T)>,
}

impl<T> Default for Watchlist<T> {
    fn default() -> Self {
        Self { young: Vec::new(), old: Vec::new() }
    }
}

impl<T: Copy> Watchlist<T> {
    /// Takes out the items whose objects are dead.
    pub fn sweep(&mut self, scope: Scope, judge: &mut impl Judge, mut dead: impl FnMut(usize, T)) {
        let Self { young, old } = self;
        if scope != Scope::Young {
            old.retain_mut(|(word, item)| {
                let alive = judge(Slot::of(word)) != Fate::Dead;
                if !alive {
                    dead(*word, *item);
                }
                alive
            });
        }
        young.retain_mut(|(word, item)| {
            let fate = judge(Slot::of(word));
            match fate {
                Fate::Dead => dead(*word, *item),
                Fate::Old => old.push((*word, *item)),
                Fate::Young => {}
            }
            fate == Fate::Young
        });
        if scope != Scope::Young {
            [young, old].into_iter().for_each(|list| list.shrink_to(2 * list.len()));
        }
    }

    pub fn scan(&mut self, visitor: &mut dyn SlotVisitor) {
        self.young
            .iter_mut()
            .chain(&mut self.old)
            .for_each(|(word, _)| visitor.slots(Slot::of(word), 1));
    }
}
