//! Klasses, and the table that compressed klass pointers index.

use super::layout::{Layout, MAX_OBJECT_SIZE};
use super::{HeaderWord, ObjectRef, WORD};
use crate::error::{Result, ensure};
use crate::os::Mapping;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

const MAX_KLASSES: usize = 1 << 20;
/// An `inline_size` that fits no allocation buffer.
const NEVER_INLINE: usize = 1 << 62;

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

/// Which loop finds an object's references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `ref_words` has them all, if there are any.
    Mask,
    /// `ref_words`, and then every word of the elements.
    Vector,
    /// Anything else, from the `Layout`.
    General,
}

#[repr(C, align(64))]
pub struct Klass {
    pub prefix: KlassPrefix,
    /// Bit `63 - n` is set if word `n` is a reference. Not used for `Shape::General`.
    pub(super) ref_words: u64,
    pub shape: Shape,
    pub has_trace_callback: bool,
    /// Whether the address must be a multiple of 16.
    pub aligned: bool,
    pub layout: Box<Layout>,
}

impl Klass {
    fn new(id: u32, layout: Layout, inline_limit: usize) -> Self {
        let (fixed, element) = (&layout.fixed, &layout.element);
        let regular = layout.trace.is_none()
            && !layout.has_tagged_slots()
            && fixed.fields.iter().all(|field| field.offset < 64 * WORD);
        let shape = match element.fields.len() {
            0 if regular => Shape::Mask,
            count if regular && count * WORD == element.size => Shape::Vector,
            _ => Shape::General,
        };
        let ref_words = match shape {
            Shape::General => 0,
            _ => fixed.fields.iter().map(|field| 1 << (63 - field.offset / WORD)).sum(),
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
        let (has_trace_callback, aligned) = (layout.trace.is_some(), layout.aligned);
        Self { prefix, ref_words, shape, has_trace_callback, aligned, layout: Box::new(layout) }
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

/// A heap's klasses. A klass's id is its byte offset in the table; 0 is left for fillers.
pub struct KlassTable {
    memory: Mapping,
    /// The offset after the last klass.
    end: AtomicUsize,
    any_tagged: AtomicBool,
    any_trace_callback: AtomicBool,
    defining: Mutex<()>,
}

impl KlassTable {
    pub fn new() -> Result<Self> {
        Ok(Self {
            memory: Mapping::reserve((MAX_KLASSES + 1) * size_of::<Klass>())?,
            end: AtomicUsize::new(size_of::<Klass>()),
            any_tagged: AtomicBool::new(false),
            any_trace_callback: AtomicBool::new(false),
            defining: Mutex::new(()),
        })
    }

    /// Adds a klass whose objects are allocated inline up to `inline_limit` bytes.
    pub fn define(&self, layout: Layout, inline_limit: usize) -> Result<&Klass> {
        let _defining = self.defining.lock().unwrap();
        let id = self.end.load(Relaxed);
        ensure!(
            id / size_of::<Klass>() <= MAX_KLASSES,
            "the heap has its limit of {MAX_KLASSES} klasses"
        );
        self.memory.commit(id + size_of::<Klass>())?;
        self.any_tagged.fetch_or(layout.has_tagged_slots(), Relaxed);
        self.any_trace_callback.fetch_or(layout.trace.is_some(), Relaxed);
        let place = (self.memory.base() + id) as *mut Klass;
        // SAFETY: the place is committed, aligned, and unused until `end` publishes it.
        unsafe { place.write(Klass::new(id as u32, layout, inline_limit)) };
        self.end.store(id + size_of::<Klass>(), Release);
        // SAFETY: it was just written, and stays until the table is dropped.
        Ok(unsafe { &*place })
    }

    #[inline(always)]
    pub fn klasses(&self) -> Klasses<'_> {
        Klasses { base: self.memory.base(), table: std::marker::PhantomData }
    }

    #[inline(always)]
    pub fn owns(&self, klass: &Klass) -> bool {
        self.klasses().base + HeaderWord(klass.prefix.header).klass_id() as usize
            == std::ptr::from_ref(klass) as usize
    }

    /// The klass that a header names, if that header can be trusted no further than this.
    pub fn checked(&self, header: HeaderWord) -> Option<&Klass> {
        let id = header.klass_id() as usize;
        let valid = id != 0 && id.is_multiple_of(size_of::<Klass>()) && id < self.end.load(Acquire);
        (valid && header.forwarded_to().is_none()).then(|| self.klasses().of(header))
    }

    /// Whether any slot in the heap may depend on a tag byte.
    pub fn any_tagged(&self) -> bool {
        self.any_tagged.load(Relaxed)
    }

    pub fn any_trace_callback(&self) -> bool {
        self.any_trace_callback.load(Relaxed)
    }
}

impl Drop for KlassTable {
    fn drop(&mut self) {
        for id in (0..*self.end.get_mut()).step_by(size_of::<Klass>()).skip(1) {
            // SAFETY: `define` wrote every klass below `end`.
            unsafe { ((self.memory.base() + id) as *mut Klass).drop_in_place() };
        }
    }
}

/// The table's address, to keep in a register.
#[derive(Clone, Copy)]
pub struct Klasses<'a> {
    base: usize,
    table: std::marker::PhantomData<&'a KlassTable>,
}

impl<'a> Klasses<'a> {
    /// The klass in the header of an object that is not forwarded.
    #[inline(always)]
    pub fn of(self, header: HeaderWord) -> &'a Klass {
        // SAFETY: an object's header holds the id of a klass in its heap's table.
        unsafe { &*((self.base + header.klass_id() as usize) as *const Klass) }
    }

    #[inline(always)]
    pub fn size_of(self, object: ObjectRef) -> usize {
        let header = object.header();
        object.size(header, self.of(header))
    }
}
