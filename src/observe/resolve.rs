//! From a slot to what it keeps alive, in a pause.

use crate::object::{ObjectRef, Slot};
use crate::space::{Candidate, Decoder, Locator, Space};

pub(super) struct Resolver<'a> {
    space: &'a Space,
    decoder: Decoder<'a>,
    locator: Locator<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self { space, decoder: space.decoder(), locator: Locator::new(space) }
    }

    #[inline]
    pub fn precise(&self, slot: Slot) -> Option<ObjectRef> {
        self.decoder.decode::<true>(slot.load())
    }

    /// What the word may mean, the likeliest first.
    pub fn ambiguous(&mut self, slot: Slot) -> impl Iterator<Item = ObjectRef> + use<> {
        let mut objects = Vec::new();
        Candidate::each(&self.decoder.codec, &self.space.committed(), slot.load(), |candidate| {
            let found = self.locator.find(candidate).filter(|found| !objects.contains(found));
            objects.extend(found);
        });
        objects.into_iter()
    }
}
