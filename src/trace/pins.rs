//! The objects that ambiguous words point into. They are all found before anything moves.

use crate::mutator::Pause;
use crate::object::ObjectRef;
use crate::space::Locator;

/// In address order.
pub struct Pins(Vec<ObjectRef>);

impl Pins {
    pub fn find(pause: &Pause) -> Self {
        let space = pause.space();
        let (decoder, heap) = (space.decoder(), space.committed());
        // An address, and whether only an array counts there.
        let mut candidates = Vec::new();
        let mut consider = |address: usize| {
            if address.wrapping_sub(heap.start) <= heap.len() + decoder.displacement() {
                candidates.extend([
                    (address, false),
                    (address - 1, true),
                    (address - decoder.displacement(), false),
                ]);
            }
        };
        pause.each_ambiguous_word(|word| {
            consider(word);
            decoder.untag(word).filter(|&address| address != word).map(&mut consider);
        });
        candidates.sort_unstable();
        candidates.dedup();

        let mut locator = Locator::new(space);
        let resolve = |(address, arrays_only): (usize, bool)| {
            locator
                .find(address)
                .filter(|object| !arrays_only || space.klasses().of(object.header()).is_array())
        };
        let mut objects: Vec<_> = candidates.into_iter().filter_map(resolve).collect();
        objects.dedup();
        Self(objects)
    }

    pub(super) fn objects(&self) -> &[ObjectRef] {
        &self.0
    }
}
