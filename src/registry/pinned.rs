//! The objects that the host has pinned.

use super::Scope;
use crate::error::Result;
use crate::object::ObjectRef;
use crate::space::Space;
use hashbrown::HashMap;

/// How many pins each object has.
#[derive(Default)]
pub struct Pinned {
    young: HashMap<ObjectRef, usize>,
    old: HashMap<ObjectRef, usize>,
}

impl Pinned {
    fn counts(&mut self, space: &Space, object: ObjectRef) -> &mut HashMap<ObjectRef, usize> {
        if space.is_young(object) { &mut self.young } else { &mut self.old }
    }

    pub fn pin(&mut self, space: &Space, object: ObjectRef) {
        *self.counts(space, object).entry(object).or_default() += 1;
    }

    pub fn unpin(&mut self, space: &Space, object: ObjectRef) -> Result<()> {
        let counts = self.counts(space, object);
        let count = counts.get_mut(&object).ok_or("the object is not pinned")?;
        *count -= 1;
        if *count == 0 {
            counts.remove(&object);
        }
        Ok(())
    }

    pub fn objects(&self, scope: Scope) -> impl Iterator<Item = ObjectRef> {
        self.young
            .keys()
            .chain((scope != Scope::Young).then(|| self.old.keys()).into_iter().flatten())
            .copied()
    }

    /// Follows the promotions of a collection.
    pub fn settle(&mut self, space: &Space) {
        self.old.extend(self.young.extract_if(|&object, _| !space.is_young(object)));
        [&mut self.young, &mut self.old]
            .into_iter()
            .for_each(|counts| counts.shrink_to(4 * counts.len()));
    }
}
