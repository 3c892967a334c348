//! The weak table of interned arrays, keyed by klass and contents.

use super::{Fate, Judge, Scope};
use crate::object::{Klass, ObjectRef, Slot, SlotVisitor};
use crate::space::Space;
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::BuildHasher;

/// A word that refers to the array, and its hash, so that rehashing reads no object.
type Entry = (usize, u64);

#[derive(Default)]
pub struct Interned {
    young: HashTable<Entry>,
    old: HashTable<Entry>,
    hasher: DefaultHashBuilder,
}

impl Interned {
    pub fn hash(&self, klass: &Klass, bytes: &[u8]) -> u64 {
        self.hasher.hash_one((klass.prefix.header, bytes))
    }

    pub fn find(&self, space: &Space, hash: u64, klass: &Klass, bytes: &[u8]) -> Option<ObjectRef> {
        let codec = space.codec();
        let matching = |entry: &Entry| {
            let array = codec.decode::<true>(entry.0).filter(|_| entry.1 == hash)?;
            (std::ptr::eq(space.klasses().of(array.header()), klass)
                && klass.elements(array) == bytes)
                .then_some(array)
        };
        self.old.iter_hash(hash).chain(self.young.iter_hash(hash)).find_map(matching)
    }

    pub fn insert(&mut self, hash: u64, word: usize) {
        self.young.insert_unique(hash, (word, hash), |entry| entry.1);
    }

    pub fn sweep(&mut self, scope: Scope, judge: &mut impl Judge) {
        let Self { young, old, .. } = self;
        if scope != Scope::Young {
            old.retain(|entry| judge(Slot::of(&mut entry.0)) != Fate::Dead);
            old.shrink_to(2 * old.len(), |entry| entry.1);
        }
        // A new table has no tombstones, and follows the size of this cycle.
        for mut entry in std::mem::replace(young, HashTable::with_capacity(young.len())) {
            let table = match judge(Slot::of(&mut entry.0)) {
                Fate::Dead => continue,
                Fate::Young => &mut *young,
                Fate::Old => &mut *old,
            };
            table.insert_unique(entry.1, entry, |entry| entry.1);
        }
    }

    pub(super) fn scan(&mut self, visitor: &mut dyn SlotVisitor) {
        self.young
            .iter_mut()
            .chain(self.old.iter_mut())
            .for_each(|entry| visitor.slots(Slot::of(&mut entry.0), 1));
    }
}
