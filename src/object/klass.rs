//! Klasses: what tracing and allocation need of a layout, in one cache line.

use super::layout::{Layout, MAX_OBJECT_SIZE};
use super::{ArrayHeader, Builtin, Header, HeaderWord, ObjectRef, Slot, Strength, WORD};
use crate::error::{Result, ensure};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An `inline_size` that fits no allocation buffer.
const NEVER_INLINE: usize = 1 << 62;

/// The largest `simple` object. It is small enough to be copied.
const SIMPLE_BYTES: usize = 16 << 10;

/// A type. The fields are the frozen prefix that inline allocation reads; never write them.
#[repr(C)]
pub struct KlassPrefix {
    /// The header of a new object.
    pub header: u64,
    /// The bytes of an object, or a huge number if it must take the slow path.
    pub inline_size: usize,
    /// An array with fewer elements than this may be allocated inline.
    pub inline_length: u32,
    pub fixed_size: u32,
    pub element_size: u32,
}

impl KlassPrefix {
    pub(super) const UNLOADED: Self = Self {
        header: 0,
        inline_size: NEVER_INLINE,
        inline_length: 0,
        fixed_size: 0,
        element_size: 0,
    };
}

/// Which loop finds an object's references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `ref_words` has them all, if there are any.
    Mask,
    /// `ref_words` for the fixed part, and then every word of the elements.
    Vector,
    /// A block in which any word may be a pointer.
    Ambiguous,
    /// Anything else, from the `Layout`.
    General,
}

#[repr(C, align(64))]
pub struct Klass {
    pub prefix: KlassPrefix,
    /// Bit `n` is set if word `n` is a reference, in an object that is long enough to have it.
    pub(super) ref_words: u64,
    /// The size of an object, if it is no array and is `simple`; otherwise 0.
    pub(super) simple_size: u16,
    /// An array with fewer elements than this is `simple`.
    pub(super) simple_length: u16,
    pub shape: Shape,
    pub has_trace_callback: bool,
    /// Whether the address must be a multiple of 16.
    pub aligned: bool,
    pub immovable: bool,
    pub is_builtin: bool,
    /// Whether it is unloaded along with an owner.
    pub owned: bool,
    /// Whether the full collection under way has reached an instance. Only if `owned`.
    instance_seen: AtomicBool,
    warned: AtomicBool,
    pub strength: Option<Strength>,
    pub layout: Box<Layout>,
}

const _: () = assert!(size_of::<Klass>() == 64);

impl Klass {
    pub(super) fn new(id: u32, layout: Layout, inline_limit: usize) -> Self {
        let (fixed, element) = (&layout.fixed, &layout.element);
        let strength = match layout.builtin {
            Some(Builtin::Reference(strength)) => Some(strength),
            _ => None,
        };
        let regular = layout.trace.is_none()
            && strength.is_none()
            && !layout.has_tagged_slots()
            && fixed.fields.iter().all(|field| field.offset < 64 * WORD);
        let shape = match element.fields.len() {
            _ if matches!(layout.builtin, Some(Builtin::Block { atomic: false, .. })) => {
                Shape::Ambiguous
            }
            0 if regular => Shape::Mask,
            count if regular && count * WORD == element.size => Shape::Vector,
            _ => Shape::General,
        };
        let starts = (fixed.size..64 * WORD).step_by(element.size.max(WORD));
        let in_elements =
            starts.flat_map(|start| element.fields.iter().map(move |field| start + field.offset));
        let offsets = fixed.fields.iter().map(|field| field.offset).chain(in_elements);
        let ref_words = offsets.filter(|&offset| offset < 64 * WORD).map(|at| 1 << (at / WORD));
        let simple_bytes = match shape {
            Shape::Mask => SIMPLE_BYTES,
            Shape::Vector | Shape::General if regular => 64 * WORD,
            _ => 0,
        };
        let size = fixed.size.next_multiple_of(WORD);
        let inline = !layout.aligned && size <= inline_limit;
        let prefix = KlassPrefix {
            header: HeaderWord::new(id, layout.host_bits).0,
            inline_size: if inline { size } else { NEVER_INLINE },
            inline_length: match element.size {
                1.. if inline => ((inline_limit - size) / element.size) as u32,
                _ => 0,
            },
            fixed_size: fixed.size as u32,
            element_size: element.size as u32,
        };
        Self {
            prefix,
            ref_words: ref_words.sum(),
            simple_size: if element.size == 0 && size <= simple_bytes { size as u16 } else { 0 },
            simple_length: (simple_bytes.checked_sub(fixed.size))
                .and_then(|room| room.checked_div(element.size))
                .map_or(0, |most| most as u16 + 1),
            shape,
            has_trace_callback: layout.trace.is_some(),
            aligned: layout.aligned,
            immovable: layout.immovable,
            is_builtin: layout.builtin.is_some(),
            owned: layout.owner.is_some(),
            instance_seen: AtomicBool::new(false),
            warned: AtomicBool::new(false),
            strength,
            layout: Box::new(layout),
        }
    }

    #[inline(always)]
    pub fn is_block(&self) -> bool {
        self.is_builtin && self.immovable
    }

    /// How far past the header the host's pointer to an object is.
    #[inline(always)]
    pub fn payload_offset(&self) -> usize {
        if self.is_block() { self.header_size() } else { 0 }
    }

    #[inline(always)]
    fn header_size(&self) -> usize {
        if self.is_array() { size_of::<ArrayHeader>() } else { size_of::<Header>() }
    }

    #[inline(always)]
    pub fn owner(&self) -> Option<Slot> {
        let word = if self.owned { self.layout.owner.as_ref()? } else { return None };
        // SAFETY: it is a word that lasts as long as the klass.
        Some(unsafe { Slot::at(word.as_ptr() as usize) })
    }

    /// Notes that an instance is live, and says whether that may be news.
    #[inline(always)]
    pub fn see_instance(&self) -> bool {
        !self.instance_seen.load(Relaxed) && !self.instance_seen.swap(true, Relaxed)
    }

    pub fn has_instances(&self) -> bool {
        self.instance_seen.load(Relaxed)
    }

    pub fn forget_instances(&self) {
        self.instance_seen.store(false, Relaxed);
    }

    pub fn is_first_warning(&self) -> bool {
        !self.warned.swap(true, Relaxed)
    }

    /// The host's name for the reference slot at `offset`.
    pub fn field_name(&self, offset: usize) -> Option<&str> {
        self.layout.field_names.iter().find(|field| field.0 == offset).map(|field| &*field.1)
    }

    /// Names the word at `offset`, for a person.
    pub fn place(&self, offset: usize) -> String {
        let (fixed, element) = (self.layout.fixed.size, self.layout.element.size);
        match self.field_name(offset) {
            Some(name) => format!("field {name:?} at offset {offset}"),
            None if self.is_block() => format!("word at offset {}", offset - self.payload_offset()),
            None if offset >= fixed && element != 0 => {
                format!("field at offset {offset} (element {})", (offset - fixed) / element)
            }
            None => format!("field at offset {offset}"),
        }
    }

    /// The offsets after the header at which a host could have declared a pointer.
    pub fn word_offsets(&self, object: ObjectRef) -> Range<usize> {
        let (fixed, element) = (self.layout.fixed.size, self.layout.element.size);
        let elements = if element != 0 && (fixed | element).is_multiple_of(WORD) {
            object.length()
        } else {
            0
        };
        self.header_size()..(fixed + elements * element) / WORD * WORD
    }

    /// Whether calls of the trace callback may overlap.
    pub fn traces_in_parallel(&self) -> bool {
        self.layout.parallel_trace
    }

    pub fn has_plain_elements(&self) -> bool {
        self.is_array() && self.layout.element.fields.is_empty()
    }

    fn element_bytes(&self, array: ObjectRef) -> *mut [u8] {
        let start = array.address() + self.prefix.fixed_size as usize;
        std::ptr::slice_from_raw_parts_mut(
            start as *mut u8,
            array.length() * self.prefix.element_size as usize,
        )
    }

    /// The bytes of an interned array of this klass.
    pub fn elements(&self, array: ObjectRef) -> &[u8] {
        // SAFETY: they are inside the array, and never change.
        unsafe { &*self.element_bytes(array) }
    }

    /// Fills a new array of this klass.
    pub fn set_elements(&self, array: ObjectRef, bytes: &[u8]) {
        // SAFETY: they are inside the array, which no one else has seen.
        unsafe { &mut *self.element_bytes(array) }.copy_from_slice(bytes);
    }

    #[inline(always)]
    pub fn is_array(&self) -> bool {
        self.prefix.element_size != 0
    }

    #[inline(always)]
    pub fn may_hold_references(&self) -> bool {
        self.shape != Shape::Mask || self.ref_words != 0
    }

    /// The bytes of an object with `length` elements.
    #[inline(always)]
    pub fn size(&self, length: usize) -> usize {
        let KlassPrefix { fixed_size, element_size, .. } = self.prefix;
        (fixed_size as usize + length * element_size as usize + WORD - 1) & !(WORD - 1)
    }

    /// As `size`, for a length that the host chose.
    #[inline(always)]
    pub fn checked_size(&self, length: usize) -> Result<usize> {
        ensure!(
            length.saturating_mul(self.prefix.element_size as usize) <= MAX_OBJECT_SIZE,
            "array length {length} of {self} overflows the largest object, 1 TiB"
        );
        Ok(self.size(length))
    }

    /// The spare bytes that an allocation needs in order to align the object.
    #[inline(always)]
    pub fn alignment_slack(&self) -> usize {
        usize::from(self.aligned) * WORD
    }
}

impl fmt::Display for Klass {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "klass {:?}", self.layout.name.to_string_lossy())
    }
}
