//! A host's description of a type, checked and copied.

use super::{ArrayHeader, Builtin, Header, Klass, Slot, Visitor, WORD};
use crate::error::{Result, ensure};
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::AtomicUsize;

/// The largest object: 1 TiB.
pub const MAX_OBJECT_SIZE: usize = 1 << 40;
/// The largest fixed part, and the largest element: 1 GiB.
const MAX_PART_SIZE: usize = 1 << 30;
const MAX_STATICS: usize = 1 << 24;

/// A slot that is a reference only when a tag byte says so.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TaggedSlot {
    /// The offset of the 8-byte payload.
    pub slot: u32,
    /// The offset of the tag byte.
    pub tag: u32,
}

/// Reports the references of an irregular `object` with `tn_visit` and `tn_visit_range`; `data` is
/// the klass's. Calls run one at a time unless the klass says otherwise, in pauses, on any thread,
/// and perhaps several times for one object, which may still be all zero. The callback may use only
/// the functions whose contracts allow it, and must return normally.
pub type TraceFn =
    Option<unsafe extern "C" fn(visitor: *mut Visitor, object: *mut c_void, data: *mut c_void)>;

/// Describes a type. Zero is the default for every field but `size`.
#[repr(C)]
pub struct KlassDesc {
    /// For diagnostics.
    pub name: *const c_char,
    /// The bytes of the fixed part, header included. Elements follow it directly.
    pub size: usize,
    /// The offsets of the reference slots in the fixed part.
    pub refs: *const u32,
    pub ref_count: usize,
    /// The bytes of one element, or 0 if the type is not an array.
    pub element_size: usize,
    /// The offsets of the reference slots in one element.
    pub element_refs: *const u32,
    pub element_ref_count: usize,
    /// The tag-and-union values in the fixed part.
    pub tagged: *const TaggedSlot,
    pub tagged_count: usize,
    /// The tag-and-union values in one element.
    pub element_tagged: *const TaggedSlot,
    pub element_tagged_count: usize,
    /// The values of a tag byte that make its payload a reference.
    pub reference_tags: *const u8,
    pub reference_tag_count: usize,
    /// Reports the references that the fields above do not describe.
    pub trace: TraceFn,
    /// The host's own, returned by `tn_klass_data`.
    pub data: *mut c_void,
    /// The alignment of the object's address: 8, the default, or 16.
    pub alignment: usize,
    /// The first value of `tn_header.host` in each object, from 0 to 65535.
    pub host_bits: usize,
    /// For diagnostics: a name for each of `refs`.
    pub ref_names: *const *const c_char,
    /// How many slots `tn_klass_statics` gives.
    pub static_count: usize,
    /// Whether the objects stay at one address all their lives.
    pub immovable: bool,
    /// Whether calls of `trace` for different objects may overlap, with each other and with those
    /// of other klasses.
    pub parallel_trace: bool,
    /// Leave it zero.
    pub reserved: [u8; 6],
}

/// A word that may hold a reference.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: usize,
    /// The offset of the byte that decides, if one does.
    pub tag: Option<usize>,
}

/// The fixed part of an object, or one element.
#[derive(Default)]
pub(super) struct Part {
    pub size: usize,
    /// In order of offset.
    pub fields: Box<[Field]>,
}

#[derive(Default)]
pub struct Layout {
    pub name: CString,
    pub data: usize,
    pub(super) fixed: Part,
    pub(super) element: Part,
    pub(super) reference_tags: [u64; 4],
    pub(super) trace: TraceFn,
    pub(super) parallel_trace: bool,
    pub(super) aligned: bool,
    pub(super) host_bits: u16,
    pub(super) immovable: bool,
    pub(super) builtin: Option<Builtin>,
    /// By offset.
    pub(super) field_names: Box<[(usize, String)]>,
    pub(super) statics: Box<[AtomicUsize]>,
    /// A word that refers to the object whose life the klass shares.
    pub(super) owner: Option<AtomicUsize>,
}

impl Layout {
    /// # Safety
    /// Each list in `desc` must be NULL or as long as its count says.
    pub unsafe fn new(desc: &KlassDesc, name: String) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::check(desc, &name) }.map_err(|fault| format!("klass {name:?}: {fault}"))
    }

    unsafe fn check(desc: &KlassDesc, name: &str) -> Result<Self> {
        let (header, header_name) = match desc.element_size {
            0 => (size_of::<Header>(), "tn_header"),
            _ => (size_of::<ArrayHeader>(), "tn_array_header"),
        };
        ensure!(
            desc.size >= header,
            "size {} leaves no room for its {header}-byte {header_name}",
            desc.size
        );
        for (field, size) in [("size", desc.size), ("element_size", desc.element_size)] {
            ensure!(size <= MAX_PART_SIZE, "{field} {size} is over the limit of {MAX_PART_SIZE}");
        }
        ensure!(
            matches!(desc.alignment, 0 | 8 | 16),
            "alignment {} is neither 8 nor 16",
            desc.alignment
        );

        // SAFETY: the caller's promise.
        let (fixed, element, tags) = unsafe {
            let refs = list(desc.refs, desc.ref_count, "refs")?;
            let tagged = list(desc.tagged, desc.tagged_count, "tagged")?;
            let element_refs = list(desc.element_refs, desc.element_ref_count, "element_refs")?;
            let element_tagged =
                list(desc.element_tagged, desc.element_tagged_count, "element_tagged")?;
            (
                Part::new("fixed part", header, desc.size, refs, tagged)?,
                Part::new("element", 0, desc.element_size, element_refs, element_tagged)?,
                list(desc.reference_tags, desc.reference_tag_count, "reference_tags")?,
            )
        };
        ensure!(
            element.fields.is_empty() || (fixed.size | element.size).is_multiple_of(WORD),
            "size {} and element_size {} leave the elements' references misaligned: both must be \
             multiples of 8",
            fixed.size,
            element.size
        );
        let has_tagged = desc.tagged_count + desc.element_tagged_count != 0;
        ensure!(
            has_tagged != tags.is_empty(),
            "tagged slots and reference_tags must be given together"
        );
        let mut reference_tags = [0; 4];
        tags.iter().for_each(|&tag| reference_tags[usize::from(tag / 64)] |= 1 << (tag % 64));

        ensure!(
            desc.static_count <= MAX_STATICS,
            "static_count {} is over the limit of {MAX_STATICS}",
            desc.static_count
        );
        ensure!(
            desc.reserved == [0; 6],
            "it uses fields from a tenure.h that is newer than this library"
        );
        let named = if desc.ref_names.is_null() { 0 } else { desc.ref_count };
        // SAFETY: the caller's promise; each name is NULL or a C string.
        let field_names = unsafe {
            let names = list(desc.refs, named, "refs")?.iter().zip(list(
                desc.ref_names,
                named,
                "ref_names",
            )?);
            names
                .filter(|(_, name)| !name.is_null())
                .map(|(&offset, &name)| {
                    (offset as usize, CStr::from_ptr(name).to_string_lossy().into())
                })
                .collect()
        };

        Ok(Self {
            field_names,
            statics: (0..desc.static_count).map(|_| AtomicUsize::new(0)).collect(),
            owner: None,
            builtin: None,
            immovable: desc.immovable,
            name: CString::new(name).unwrap_or_default(),
            data: desc.data as usize,
            fixed,
            element,
            reference_tags,
            trace: desc.trace,
            parallel_trace: desc.parallel_trace,
            aligned: desc.alignment == 16,
            host_bits: u16::try_from(desc.host_bits)
                .map_err(|_| format!("host_bits {} does not fit in 16 bits", desc.host_bits))?,
        })
    }

    pub fn owned_by(self, word: usize) -> Self {
        Self { owner: Some(AtomicUsize::new(word)), ..self }
    }

    /// The first static slot, and how many there are.
    pub fn statics(&self) -> (Slot, usize) {
        // SAFETY: they are words that last as long as the klass.
        (unsafe { Slot::at(self.statics.as_ptr() as usize) }, self.statics.len())
    }

    /// The memory that a klass with this layout takes.
    pub fn footprint(&self) -> usize {
        let names: usize =
            self.field_names.iter().map(|name| size_of_val(name) + name.1.len()).sum();
        let lists = size_of_val(&*self.fixed.fields)
            + size_of_val(&*self.element.fields)
            + size_of_val(&*self.statics);
        size_of::<Klass>() + size_of::<Self>() + self.name.count_bytes() + names + lists
    }

    pub fn has_tagged_slots(&self) -> bool {
        self.reference_tags != [0; 4]
    }
}

impl Part {
    /// Checks that the fields lie in `header..size`, aligned and apart.
    fn new(
        name: &str,
        header: usize,
        size: usize,
        refs: &[u32],
        tagged: &[TaggedSlot],
    ) -> Result<Self> {
        let plain = refs.iter().map(|&offset| Field { offset: offset as usize, tag: None });
        let tagged =
            tagged.iter().map(|t| Field { offset: t.slot as usize, tag: Some(t.tag as usize) });
        let mut fields: Box<[Field]> = plain.chain(tagged).collect();
        fields.sort_by_key(|field| field.offset);
        for (index, &Field { offset, tag }) in fields.iter().enumerate() {
            let fault = if !offset.is_multiple_of(WORD) {
                "is misaligned: it must be a multiple of 8"
            } else if offset < header {
                "is inside the header"
            } else if offset + WORD > size {
                "is out of range"
            } else if index > 0 && fields[index - 1].offset == offset {
                "is listed twice"
            } else if tag.is_some_and(|tag| tag >= size) {
                "has a tag offset that is out of range"
            } else if tag.is_some_and(|tag| tag < header && !(2..4).contains(&tag)) {
                "has a tag offset inside the header, outside the host's bits"
            } else if tag.is_some_and(|tag| {
                fields.binary_search_by_key(&(tag / WORD * WORD), |field| field.offset).is_ok()
            }) {
                "has a tag offset inside a reference slot"
            } else {
                continue;
            };
            return Err(format!("reference offset {offset} in the {name} of {size} bytes {fault}"));
        }
        Ok(Self { size, fields })
    }
}

unsafe fn list<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    ensure!(!items.is_null(), "{name} is NULL, but its count is {count}");
    ensure!(
        count <= MAX_PART_SIZE / WORD,
        "{name} has a count of {count}, more than any object holds"
    );
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}
