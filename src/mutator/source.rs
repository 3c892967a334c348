//! Visitors of roots, and the names of the places that roots come from.

use crate::object::{Klass, ObjectRef, Slot, SlotVisitor, WORD};
use std::cell::Cell;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Registered(&'a str),
    AmbiguousRange(&'a str),
    StaticData,
    /// These three say whose it is.
    Hook(&'static str),
    AmbiguousHook(&'static str),
    Stack(&'static str),
    Handle,
    Frame,
    Local(ObjectRef, &'a Klass),
    Statics(&'a Klass),
    FinalizerQueue,
    Pin,
    Uncollectable,
    /// An argument or result of a call that is in progress.
    Call,
    Weak,
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Registered(name) => write!(out, "root {name:?}"),
            Self::AmbiguousRange(name) => write!(out, "an ambiguous word in root {name:?}"),
            Self::StaticData => write!(out, "an ambiguous word in static data"),
            Self::Hook(whose) => write!(out, "{whose} scanning hook"),
            Self::AmbiguousHook(whose) => {
                write!(out, "an ambiguous word from {whose} scanning hook")
            }
            Self::Stack(whose) => write!(out, "an ambiguous word on {whose} stack"),
            Self::Handle => write!(out, "a handle"),
            Self::Frame => write!(out, "a shadow-stack frame"),
            Self::Local(_, klass) => write!(out, "a local object of {klass}"),
            Self::Statics(klass) => write!(out, "a static slot of {klass}"),
            Self::FinalizerQueue => write!(out, "the queue of finalizers"),
            Self::Pin => write!(out, "a pin"),
            Self::Uncollectable => write!(out, "the set of uncollectable blocks"),
            Self::Call => write!(out, "a call in progress"),
            Self::Weak => write!(out, "a weak table"),
        }
    }
}

pub trait RootVisitor: SlotVisitor {
    /// Names where the roots that follow come from.
    fn source(&mut self, _source: Source) {}

    fn pinned(&mut self, _object: ObjectRef) {}
}

impl<F: FnMut(Slot)> RootVisitor for F {}

/// Passes on the precise slots, or else the rest, of what a scanning hook reports.
pub(super) struct Only<'a, const PRECISE: bool>(pub &'a mut dyn RootVisitor);

impl<const PRECISE: bool> SlotVisitor for Only<'_, PRECISE> {
    fn slots(&mut self, first: Slot, count: usize) {
        if PRECISE {
            self.0.slots(first, count);
        }
    }

    fn ambiguous(&mut self, words: Range<usize>) {
        if !PRECISE {
            self.0.ambiguous(words);
        }
    }
}

/// Adds up the bytes of the roots that pass through it.
pub(super) struct Counting<'a>(&'a mut dyn RootVisitor, &'a Cell<usize>);

impl<'a> Counting<'a> {
    pub fn new(visitor: &'a mut dyn RootVisitor, bytes: &'a Cell<usize>) -> Self {
        bytes.set(0);
        Self(visitor, bytes)
    }
}

impl SlotVisitor for Counting<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        self.1.update(|bytes| bytes + count * WORD);
        self.0.slots(first, count);
    }

    fn ambiguous(&mut self, words: Range<usize>) {
        self.1.update(|bytes| bytes + words.len());
        self.0.ambiguous(words);
    }
}

impl RootVisitor for Counting<'_> {
    fn source(&mut self, source: Source) {
        self.0.source(source);
    }

    fn pinned(&mut self, object: ObjectRef) {
        self.1.update(|bytes| bytes + WORD);
        self.0.pinned(object);
    }
}
