//! What mutators do for a cycle that marks a snapshot: all that was reachable when it started.
//!
//! 1. The first store to a slot since the last young collection reports the word that it replaces.
//!    That covers the first store since the snapshot, which is the only one that can cut a path.
//! 2. A read of something weak reports what it found, which the snapshot may not have reached.
//! 3. The reporting thread marks those objects, and leaves them here for the cycle to scan. So each
//!    is here at most once.
//! 4. An object that becomes old meanwhile is marked at once, and never scanned: it can refer only
//!    to what the snapshot has, or to what is newer.

use super::Space;
use crate::object::ObjectRef;
use crate::os::prefetch;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub struct Snapshot {
    /// Changes only in a pause.
    active: AtomicBool,
    shaded: Mutex<Vec<ObjectRef>>,
}

impl Snapshot {
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.active.load(Relaxed)
    }

    pub fn set_active(&self, active: bool) {
        self.active.store(active, Relaxed);
        *self.shaded() = Vec::new();
    }

    /// The objects that mutators have marked, and that are neither counted nor scanned.
    pub fn shaded(&self) -> MutexGuard<'_, Vec<ObjectRef>> {
        self.shaded.lock().unwrap()
    }
}

impl Space {
    /// Whether an old object starts at a committed `address`. Any thread may ask, at any time.
    #[inline(always)]
    pub fn is_old_object(&self, address: usize) -> bool {
        let known = self.live.get(address);
        fence(Acquire); // One that was born old had its header before its bit.
        // SAFETY: a live bit marks an object.
        known && unsafe { ObjectRef::at(address) }.header().is_old()
    }

    /// Marks the old objects that `words` refer to. A word need not be a reference.
    pub fn shade(&self, words: &[usize]) {
        let (decoder, end) = (self.decoder(), self.committed().end);
        let objects = words
            .iter()
            .filter_map(|&word| decoder.decode::<true>(word))
            .filter(|object| object.address() < end);
        objects.clone().for_each(|object| prefetch(self.marks.address_of_word(object.address())));
        let mut white: Vec<_> =
            objects.filter(|object| !self.marks.get(object.address())).collect();
        white.retain(|object| self.live.get(object.address()));
        fence(Acquire); // One that was born old had its mark before its live bit.
        // Reading a header costs a cache miss, and only a region with young objects calls for it.
        white.retain(|&object| !self.is_young(object) && self.marks.set::<true>(object.address()));
        if !white.is_empty() {
            self.snapshot.shaded().append(&mut white);
        }
    }
}
