//! The objects that must stay where they are. They are all found before anything moves.

use crate::mutator::{Parked, Pause, RootVisitor};
use crate::object::{ObjectRef, Slot, SlotVisitor};
use crate::registry::Scope;
use crate::space::{Candidate, Decoder, Locator, Space};
use std::ops::Range;

/// An object may be there more than once.
pub struct Pins(Vec<ObjectRef>);

struct Finder<'a> {
    space: &'a Space,
    decoder: Decoder<'a>,
    scope: Scope,
    candidates: Vec<Candidate>,
    objects: Vec<ObjectRef>,
}

impl SlotVisitor for Finder<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        self.objects
            .extend(first.run(count).filter_map(|slot| self.decoder.decode::<true>(slot.load())));
    }

    fn ambiguous(&mut self, words: Range<usize>) {
        let (heap, codec) = (self.space.committed(), self.decoder.codec);
        let mut add = |found: Candidate| {
            if self.scope != Scope::Young || found.may_be_young(self.space) {
                self.candidates.push(found);
            }
        };
        Slot::words(words).for_each(|slot| Candidate::each(&codec, &heap, slot.load(), &mut add));
    }
}

impl RootVisitor for Finder<'_> {
    fn pinned(&mut self, object: ObjectRef) {
        self.objects.push(object);
    }
}

impl Pins {
    pub fn find(pause: &Pause, scope: Scope) -> Self {
        Self::among(pause, scope, |finder| pause.scan_pinning_roots(scope, finder))
    }

    /// All that the fibers which have run or been touched, and are now parked, refer to directly.
    pub(super) fn of_touched_fibers(pause: &Pause) -> Self {
        Self::among(pause, Scope::All, |finder| {
            pause.scan_fiber_words(Parked::Touched, finder);
            pause.scan_fiber_slots(Parked::Touched, finder);
        })
    }

    fn among(pause: &Pause, scope: Scope, scan: impl FnOnce(&mut Finder)) -> Self {
        pause.phase(c"Find Pins");
        let space = pause.space();
        let mut finder = Finder {
            space,
            decoder: space.decoder().checking(),
            scope,
            candidates: Vec::new(),
            objects: Vec::new(),
        };
        scan(&mut finder);
        let Finder { mut candidates, mut objects, .. } = finder;
        candidates.sort_unstable();
        candidates.dedup();
        let mut locator = Locator::new(space);
        objects.extend(candidates.into_iter().filter_map(|candidate| locator.find(candidate)));
        Self(objects)
    }

    pub(super) fn objects(&self) -> &[ObjectRef] {
        &self.0
    }
}
