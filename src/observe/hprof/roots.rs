//! The roots, in batches that each have one name.

use super::writer::Id;
use crate::mutator::{Pause, RootVisitor, Source};
use crate::object::{ObjectRef, Slot, SlotVisitor};
use crate::observe::resolve::Resolver;
use crate::registry::Scope;
use std::ops::Range;

const BATCH: usize = 64 << 10;

struct Batcher<'a, F> {
    resolver: Resolver<'a>,
    /// `None` for static slots, which are written with their classes.
    name: Option<String>,
    /// Whether a slot that holds no object has an entry, so that indexes are the host's.
    keeps_nulls: bool,
    ids: Vec<Id>,
    emit: F,
}

/// Calls `emit` with the same batches each time in one pause. None is all null.
pub fn each_batch(pause: &Pause, emit: impl FnMut(&str, &[Id])) {
    let resolver = Resolver::new(pause.space());
    let mut batcher = Batcher { resolver, name: None, keeps_nulls: false, ids: Vec::new(), emit };
    pause.scan_roots(Scope::All, &mut batcher);
    pause.scan_pinning_roots(Scope::All, &mut batcher);
    batcher.flush();
}

impl<F: FnMut(&str, &[Id])> Batcher<'_, F> {
    fn push(&mut self, object: Option<ObjectRef>) {
        self.ids.extend(object.map(ObjectRef::address).or(self.keeps_nulls.then_some(0)));
        if self.ids.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let Some(name) = self.name.as_ref().filter(|_| self.ids.iter().any(|&id| id != 0)) {
            (self.emit)(name, &self.ids);
        }
        self.ids.clear();
    }
}

impl<F: FnMut(&str, &[Id])> SlotVisitor for Batcher<'_, F> {
    fn slots(&mut self, first: Slot, count: usize) {
        first.run(count).for_each(|slot| self.push(self.resolver.precise(slot)));
    }

    fn ambiguous(&mut self, words: Range<usize>) {
        for slot in Slot::words(words) {
            self.resolver.ambiguous(slot).for_each(|object| self.push(Some(object)));
        }
    }
}

impl<F: FnMut(&str, &[Id])> RootVisitor for Batcher<'_, F> {
    fn source(&mut self, source: Source) {
        let name = (!matches!(source, Source::Statics(_))).then(|| source.to_string());
        if name != self.name || self.keeps_nulls {
            self.flush();
        }
        (self.name, self.keeps_nulls) = (name, matches!(source, Source::Registered(_)));
    }

    fn pinned(&mut self, object: ObjectRef) {
        self.push(Some(object));
    }
}
