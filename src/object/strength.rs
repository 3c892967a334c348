//! Reference objects and their queues, which the library lays out itself.

use super::{ObjectRef, Slot, WORD};
use crate::error::Result;

/// How a reference object holds its referent.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(non_camel_case_types)]
pub enum Strength {
    /// Kept until the heap is nearly full, and then cleared, least recently used first.
    TN_REF_SOFT,
    /// Cleared once nothing stronger reaches the referent, before any finalizer can revive it.
    /// One that is itself revived with its referent is not.
    TN_REF_WEAK,
    /// Cleared once the referent is gone for good, after its finalizers. It can never be read.
    TN_REF_PHANTOM,
    /// Cleared when a phantom reference would be, along with its value. The value is kept alive
    /// only while the referent is alive for some other reason.
    TN_REF_EPHEMERON,
}

/// The queue to join; after joining it, the next reference there. In a queue, its first reference.
const LINK: usize = WORD;
const VALUE: usize = 2 * WORD;
const REFERENT: usize = 3 * WORD;
/// When a soft reference was last used.
const STAMP: usize = 4 * WORD;

impl Strength {
    pub(crate) fn from_number(number: u32) -> Result<Self> {
        let all =
            [Self::TN_REF_SOFT, Self::TN_REF_WEAK, Self::TN_REF_PHANTOM, Self::TN_REF_EPHEMERON];
        all.get(number as usize).copied().ok_or_else(|| format!("{number} is not a tn_strength"))
    }

    /// The name, the size and the reference slots of the klass for a strength, or for a queue.
    pub(super) fn layout(
        strength: Option<Self>,
    ) -> (&'static str, usize, &'static [(usize, &'static str)]) {
        const FIELDS: &[(usize, &str)] =
            &[(LINK, "link"), (VALUE, "value"), (REFERENT, "referent")];
        match strength {
            None => ("reference queue", LINK + WORD, &FIELDS[..1]),
            Some(Self::TN_REF_SOFT) => ("soft reference", STAMP + WORD, FIELDS),
            Some(Self::TN_REF_WEAK) => ("weak reference", STAMP, FIELDS),
            Some(Self::TN_REF_PHANTOM) => ("phantom reference", STAMP, FIELDS),
            Some(Self::TN_REF_EPHEMERON) => ("ephemeron", STAMP, FIELDS),
        }
    }

    /// The bytes at the start of the object whose slots are traced like any others.
    pub fn strong_bytes(self) -> usize {
        if self == Self::TN_REF_EPHEMERON { VALUE } else { REFERENT }
    }
}

/// An object of one of the klasses that `Strength::layout` describes.
#[derive(Clone, Copy)]
pub struct Reference {
    object: ObjectRef,
    pub strength: Strength,
}

impl Reference {
    /// `strength` is the one that the object's klass has.
    pub fn new(object: ObjectRef, strength: Strength) -> Self {
        Self { object, strength }
    }

    pub fn object(self) -> ObjectRef {
        self.object
    }

    /// The first slot of a reference or of a queue.
    pub fn link(object: ObjectRef) -> Slot {
        object.slot(LINK)
    }

    pub fn value(self) -> Slot {
        self.object.slot(VALUE)
    }

    pub fn referent(self) -> Slot {
        self.object.slot(REFERENT)
    }

    pub fn stamp(self) -> Option<Slot> {
        (self.strength == Strength::TN_REF_SOFT).then(|| self.object.slot(STAMP))
    }

    pub fn clear(self) {
        self.referent().store(0);
        if self.strength == Strength::TN_REF_EPHEMERON {
            self.value().store(0);
        }
    }
}
