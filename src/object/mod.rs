//! What an object is: its header, its klass, and how a slot refers to it.

mod builtin;
mod encoding;
mod header;
mod klass;
mod klass_table;
mod layout;
mod reference;
mod scan;
mod strength;
mod visitor;

pub use builtin::Builtin;
pub use encoding::{Codec, Encoding, EncodingDesc};
pub use header::{ArrayHeader, Header, HeaderWord, MAX_AGE, WATCHED};
pub use klass::{Klass, KlassPrefix, Shape};
pub use klass_table::{Feature, KlassTable, Klasses};
pub use layout::{KlassDesc, Layout, MAX_OBJECT_SIZE, TaggedSlot};
pub use reference::{ObjectRef, Slot, Span};
pub use scan::{Run, SLICE_BYTES};
pub use strength::{Reference, Strength};
pub use visitor::{SlotVisitor, Visitor};

/// Objects, sizes and slots are all multiples of this many bytes.
pub const WORD: usize = 8;
