//! The library's own klasses.

use super::layout::{Field, Layout, Part};
use super::{ArrayHeader, Strength};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Reference(Strength),
    Queue,
    /// An untyped block: a cell of a fixed size, or else a large array of bytes.
    Block {
        index: usize,
        cell_size: Option<usize>,
        atomic: bool,
    },
}

impl Builtin {
    pub(super) const COUNT: usize = 96;

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        match self {
            Self::Reference(strength) => strength as usize,
            Self::Queue => 4,
            Self::Block { index, .. } => 5 + index,
        }
    }

    pub(super) fn layout(self) -> Layout {
        let (name, size, fields) = match self {
            Self::Reference(strength) => Strength::layout(Some(strength)),
            Self::Queue => Strength::layout(None),
            Self::Block { cell_size, atomic, .. } => (
                if atomic { "atomic block" } else { "block" },
                cell_size.unwrap_or(size_of::<ArrayHeader>()),
                &[][..],
            ),
        };
        let is_large_block = matches!(self, Self::Block { cell_size: None, .. });
        Layout {
            name: std::ffi::CString::new(name).unwrap_or_default(),
            fixed: Part {
                size,
                fields: fields.iter().map(|&(offset, _)| Field { offset, tag: None }).collect(),
            },
            element: Part { size: is_large_block.into(), fields: Box::default() },
            field_names: fields.iter().map(|&(offset, name)| (offset, name.into())).collect(),
            immovable: matches!(self, Self::Block { .. }),
            builtin: Some(self),
            ..Layout::default()
        }
    }
}
