//! Between the words in slots, the host's pointers, and objects.

use super::blocks::REGISTERED;
use super::{Kind, POISON, Space};
use crate::error::{Result, fatal};
use crate::object::{Codec, Feature, ObjectRef, WORD};

/// Decodes precise slots. One is good for a pause.
#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    pub codec: Codec,
    space: &'a Space,
    /// Whether a slot may point into a block.
    blocks: bool,
    /// Whether to stop at a reference to poisoned memory.
    checks: bool,
}

impl Decoder<'_> {
    /// The same, for a tracer, which must not follow a stale reference that stress has exposed.
    pub fn checking(self) -> Self {
        Self { checks: self.space.poisons, ..self }
    }

    /// Whether words need more than a range check.
    pub fn is_general(&self) -> bool {
        self.codec.is_tagged() || self.blocks || self.checks
    }

    /// The object that a word refers to. `GENERAL` may be false unless `is_general`.
    #[inline(always)]
    pub fn decode<const GENERAL: bool>(&self, word: usize) -> Option<ObjectRef> {
        if GENERAL && self.blocks {
            let address = self.codec.untag(word)?;
            // A displaced reference may reach a few bytes into the next region, where no block is.
            if self.space.holds_blocks_at(address) {
                let block = self.space.block_at(address);
                if block.is_some()
                    || self.space.holds_blocks_at(address - self.codec.displacement())
                {
                    return block;
                }
            }
        }
        let object = self.codec.decode::<GENERAL>(word)?;
        if GENERAL && self.checks {
            self.space.check_not_stale(object, "a collection found a reference to");
        }
        Some(object)
    }

    pub fn is_young(&self, word: usize) -> bool {
        self.decode::<true>(word).is_some_and(|object| self.space.is_young(object))
    }
}

impl Space {
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder {
            codec: self.codec(),
            space: self,
            blocks: self.klass_table.has(Feature::Blocks),
            checks: false,
        }
    }

    /// A word that refers to `object`: the same one each time, while it stays in place.
    pub fn encode(&self, object: ObjectRef) -> usize {
        let (codec, klass) = (self.codec(), self.klasses().of(object.header()));
        codec.tag(
            object.address()
                + if klass.is_block() { klass.payload_offset() } else { codec.displacement() },
        )
    }

    /// `encode`, for a table that outlives the host's use of the object.
    pub fn register(&self, object: ObjectRef) -> usize {
        if self.klasses().of(object.header()).is_block() {
            object.add_host_bits(REGISTERED);
        }
        self.encode(object)
    }

    /// The same, for a word that the host has encoded.
    pub fn register_word(&self, word: usize) -> usize {
        if self.klass_table.has(Feature::Blocks) {
            self.decoder().decode::<true>(word).inspect(|&object| _ = self.register(object));
        }
        word
    }

    /// What the host calls the object that `encode` gave `word` for.
    pub fn host_pointer(&self, word: usize) -> usize {
        let object = self.decoder().decode::<true>(word);
        object.map_or(0, |object| {
            object.address() + self.klasses().of(object.header()).payload_offset()
        })
    }

    /// The object or block that the host means by `pointer`, checked as far as is cheap.
    pub fn object_for(&self, pointer: usize) -> Result<ObjectRef> {
        let in_use =
            self.committed().contains(&pointer) && self.regions.kind_at(pointer) != Kind::Free;
        let object = if self.holds_blocks_at(pointer) {
            self.block_at(pointer)
        } else {
            // SAFETY: the memory can be read, and the header is checked before anything else is.
            (in_use && pointer.is_multiple_of(WORD)).then(|| unsafe { ObjectRef::at(pointer) })
        };
        object
            .filter(|object| self.klass_table.checked(object.header()).is_some())
            .ok_or_else(|| format!("{pointer:#x} is not an object of this heap"))
    }

    #[inline(always)]
    pub fn holds_blocks_at(&self, address: usize) -> bool {
        self.committed().contains(&address)
            && self.regions.block_list(super::Region::containing(address)).is_some()
    }

    #[inline(always)]
    pub fn is_young(&self, object: ObjectRef) -> bool {
        self.regions.kind_at(object.address()).may_hold_young() && !object.header().is_old()
    }

    /// Stops the program if `object` is where a collection has left poison or a free region.
    #[inline(never)]
    pub fn check_not_stale(&self, object: ObjectRef, what_happened: &str) {
        let address = object.address();
        if !self.committed().contains(&address)
            || self.regions.kind_at(address) == Kind::Free
            || object.header().0 == u64::from_ne_bytes([POISON; 8])
        {
            fatal(format!(
                "{what_happened} {address:#x}, whose object an earlier collection freed or moved: \
                 a missing root or barrier hid that reference. -XX:+VerifyBeforeGC names the holder"
            ));
        }
    }
}
