//! What the host does with references, interned arrays and finalizers.

use super::Heap;
use crate::error::{Result, ensure};
use crate::mutator::Mutator;
use crate::object::{Builtin, Klass, ObjectRef, Reference, Strength};
use crate::registry::Action;

/// What a finalizer takes on its way through the lists and the queue.
const ENTRY_BYTES: usize = 96;

impl Heap {
    pub(crate) fn new_reference(
        &self,
        mutator: &Mutator,
        strength: Strength,
        referent: usize,
        value: usize,
        queue: usize,
    ) -> Result<ObjectRef> {
        let space = self.space();
        let queue = if queue == 0 { 0 } else { space.encode(self.queue(queue)?) };
        let klass = space.klass_table.builtin(Builtin::Reference(strength))?;
        let (object, [referent, value, queue]) =
            mutator.rooted([referent, value, queue], || self.allocate(mutator, klass, 0));
        let reference = Reference::new(object?, strength);
        Reference::link(reference.object()).store(queue);
        reference.value().store(value);
        reference.referent().store(space.register_word(referent));
        self.count_use(reference);
        Ok(reference.object())
    }

    fn count_use(&self, reference: Reference) {
        reference.stamp().inspect(|stamp| stamp.store(self.registry().soft_stamp()));
    }

    pub(crate) fn reference(&self, pointer: usize) -> Result<Reference> {
        let object = self.space().object_for(pointer)?;
        let klass = self.space().klasses().of(object.header());
        Ok(Reference::new(
            object,
            klass.strength.ok_or_else(|| format!("an object of {klass} is not a reference"))?,
        ))
    }

    pub(crate) fn referent(&self, pointer: usize) -> Result<usize> {
        let reference = self.reference(pointer)?;
        self.count_use(reference);
        Ok(if reference.strength == Strength::TN_REF_PHANTOM {
            0
        } else {
            reference.referent().load()
        })
    }

    pub(crate) fn new_queue(&self, mutator: &Mutator) -> Result<ObjectRef> {
        self.allocate(mutator, self.space().klass_table.builtin(Builtin::Queue)?, 0)
    }

    fn queue(&self, pointer: usize) -> Result<ObjectRef> {
        let (space, object) = (self.space(), self.space().object_for(pointer)?);
        let klass = space.klasses().of(object.header());
        ensure!(
            std::ptr::eq(klass, space.klass_table.builtin(Builtin::Queue)?),
            "an object of {klass} is not a reference queue"
        );
        Ok(object)
    }

    pub(crate) fn poll_queue(
        &self,
        mutator: &Mutator,
        pointer: usize,
    ) -> Result<Option<ObjectRef>> {
        let queue = self.queue(pointer)?;
        let _polling = self.registry().polling.lock().unwrap();
        let first = self.space().codec().decode::<true>(Reference::link(queue).load());
        Ok(first.inspect(|&first| {
            mutator.store_whole(queue, Reference::link(queue), Reference::link(first).load());
            mutator.store_whole(first, Reference::link(first), 0);
        }))
    }

    /// The bytes of `length` elements of a klass that can be interned.
    pub(crate) fn interned_bytes(&self, klass: &Klass, length: usize) -> Result<usize> {
        ensure!(
            self.check_klass(klass)?.has_plain_elements(),
            "{klass} cannot be interned: it must be an array whose elements hold no references"
        );
        klass.checked_size(length).map(|_| length * klass.prefix.element_size as usize)
    }

    pub(crate) fn intern(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        bytes: &[u8],
    ) -> Result<ObjectRef> {
        let array = self.find_or_insert(mutator, klass, bytes)?;
        if self.space().snapshot.is_active() {
            mutator.keep_in_snapshot(self.space().encode(array));
        }
        Ok(array)
    }

    #[inline(always)]
    fn find_or_insert(&self, mutator: &Mutator, klass: &Klass, bytes: &[u8]) -> Result<ObjectRef> {
        let (space, table) = (self.space(), self.registry().interned());
        let hash = table.hash(klass, bytes);
        if let Some(found) = table.find(space, hash, klass, bytes) {
            return Ok(found);
        }
        drop(table);
        self.check_reserve()?;
        // The bytes may be in an object that the allocation moves.
        let copy = space.reserved().contains(&(bytes.as_ptr() as usize)).then(|| bytes.to_vec());
        let bytes = copy.as_deref().unwrap_or(bytes);
        let array =
            self.allocate(mutator, klass, bytes.len() / klass.prefix.element_size as usize)?;
        klass.set_elements(array, bytes);
        let mut table = self.registry().interned();
        Ok(table.find(space, hash, klass, bytes).unwrap_or_else(|| {
            table.insert(hash, space.encode(array));
            array
        }))
    }

    pub(crate) fn add_final_action(&self, pointer: usize, action: Action) -> Result<()> {
        self.check_reserve()?;
        let word = self.space().register(self.space().object_for(pointer)?);
        // The entry takes memory until a collection, as an object would.
        if self.registry().finalizers().add(word, action).is_multiple_of(64) {
            self.space().eden.charge(64 * ENTRY_BYTES, true);
        }
        Ok(())
    }

    pub(crate) fn cancel_final_actions(&self, pointer: usize) -> Result<()> {
        let (space, object) = (self.space(), self.space().object_for(pointer)?);
        self.registry().finalizers().cancel(space.encode(object), space.is_young(object));
        Ok(())
    }

    /// The next finalizer with its object, or cleaner.
    #[inline(always)]
    pub(crate) fn next_final_action(&self, mutator: &Mutator) -> Option<(usize, Action)> {
        let registry = self.registry();
        let (word, action) = (registry.queued() != 0)
            .then(|| registry.with_queue(|finalizers| finalizers.pop()))??;
        Some((self.space().host_pointer(mutator.keep_in_snapshot(word)), action))
    }
}
