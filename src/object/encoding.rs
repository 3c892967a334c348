//! How a slot's word says that it is a reference, and to what.

use super::{ObjectRef, WORD};
use crate::error::{Result, ensure};
use std::ops::Range;

/// How the slots of one heap encode references. All zero, the default, means raw pointers.
///
/// A word is a reference if its box bits match, its tag is a reference tag, and what is left
/// without both, less the displacement, is an 8-byte aligned address inside the heap. Moving an
/// object changes only that address.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct EncodingDesc {
    /// The bits that must equal `box_value`: for NaN-boxing, say, `0xFFFF000000000000`.
    pub box_mask: u64,
    pub box_value: u64,
    /// A field of up to six adjacent bits, outside the address: 7 for three low tag bits.
    pub tag_mask: u64,
    /// Bit `t` is set if the value `t` of that field marks a reference.
    pub reference_tags: u64,
    /// How far past an object's header its references point.
    pub displacement: usize,
}

const MAX_DISPLACEMENT: usize = 4096;

/// A checked `EncodingDesc`.
#[derive(Clone, Copy)]
pub struct Encoding {
    desc: EncodingDesc,
    tag_shift: u32,
}

impl Encoding {
    pub const RAW: Self = Self {
        desc: EncodingDesc {
            box_mask: 0,
            box_value: 0,
            tag_mask: 0,
            reference_tags: 1,
            displacement: 0,
        },
        tag_shift: 0,
    };

    /// Checks `desc` for a heap whose addresses end at `heap_end`.
    pub fn new(desc: &EncodingDesc, heap_end: usize) -> Result<Self> {
        let EncodingDesc { box_mask, box_value, tag_mask, reference_tags, displacement } = *desc;
        let address_bits = (heap_end.next_power_of_two() - WORD) as u64;
        for (name, mask) in [("box_mask", box_mask), ("tag_mask", tag_mask)] {
            ensure!(
                mask & address_bits == 0,
                "encoding: {name} {mask:#x} overlaps the address bits, {address_bits:#x}"
            );
        }
        ensure!(
            box_value & !box_mask == 0,
            "encoding: box_value {box_value:#x} has bits outside box_mask"
        );
        ensure!(
            displacement <= MAX_DISPLACEMENT,
            "encoding: displacement {displacement} is over the limit of {MAX_DISPLACEMENT}"
        );
        ensure!(
            displacement as u64 & (box_mask | tag_mask) == 0,
            "encoding: displacement {displacement} overlaps the tag bits"
        );
        if tag_mask == 0 {
            ensure!(reference_tags == 0, "encoding: reference_tags needs a tag_mask");
            return Ok(Self { desc: EncodingDesc { reference_tags: 1, ..*desc }, tag_shift: 0 });
        }
        let tag_shift = tag_mask.trailing_zeros();
        let largest_tag = tag_mask >> tag_shift;
        ensure!(
            largest_tag < 64 && (largest_tag + 1).is_power_of_two(),
            "encoding: tag_mask {tag_mask:#x} must be one to six adjacent bits"
        );
        ensure!(
            reference_tags != 0 && reference_tags >> largest_tag <= 1,
            "encoding: reference_tags {reference_tags:#x} must have a bit for each reference tag, \
             from 0 to {largest_tag}"
        );
        Ok(Self { desc: *desc, tag_shift })
    }

    /// A codec for references into `heap`.
    pub fn codec(self, heap: Range<usize>) -> Codec {
        Codec {
            encoding: self,
            base: heap.start,
            displaced_base: heap.start + self.desc.displacement,
            words: heap.len() / WORD,
        }
    }
}

/// An encoding bound to the addresses that a heap is using.
#[derive(Clone, Copy)]
pub struct Codec {
    encoding: Encoding,
    base: usize,
    displaced_base: usize,
    words: usize,
}

impl Codec {
    /// Whether words need more than a range check.
    pub fn is_tagged(&self) -> bool {
        self.encoding.desc.box_mask | self.encoding.desc.tag_mask != 0
    }

    pub fn displacement(&self) -> usize {
        self.encoding.desc.displacement
    }

    /// `address` with the box and the first tag that mark a reference.
    pub fn tag(&self, address: usize) -> usize {
        let Encoding { desc, tag_shift } = self.encoding;
        address
            | (desc.box_value | u64::from(desc.reference_tags.trailing_zeros()) << tag_shift)
                as usize
    }

    /// `word` without its box and tag, if those mark a reference.
    #[inline(always)]
    pub fn untag(&self, word: usize) -> Option<usize> {
        let (desc, word) = (&self.encoding.desc, word as u64);
        let tag = (word & desc.tag_mask) >> self.encoding.tag_shift;
        (word & desc.box_mask == desc.box_value && desc.reference_tags >> tag & 1 != 0)
            .then_some((word & !(desc.box_mask | desc.tag_mask)) as usize)
    }

    /// The object that a precise slot's word refers to. `TAGGED` may be false unless `is_tagged`.
    #[inline(always)]
    pub fn decode<const TAGGED: bool>(&self, word: usize) -> Option<ObjectRef> {
        let address = if TAGGED { self.untag(word)? } else { word };
        let offset = address.wrapping_sub(self.displaced_base);
        // Rotating turns a misaligned offset into a huge one, so one comparison rejects both.
        // SAFETY: the host promises that an aligned heap address in a precise slot is an object.
        (offset.rotate_right(3) < self.words).then(|| unsafe { ObjectRef::at(self.base + offset) })
    }
}
