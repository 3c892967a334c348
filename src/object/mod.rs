//! What an object is: its header, its klass, and how a slot refers to it.

mod encoding;
mod header;
mod klass;
mod layout;
mod reference;
mod scan;
mod visitor;

pub use encoding::{Decoder, Encoding, EncodingDesc};
pub use header::{ArrayHeader, Header, HeaderWord, MAX_AGE, WATCHED};
pub use klass::{Klass, KlassPrefix, KlassTable, Klasses, Shape};
pub use layout::{KlassDesc, Layout, MAX_OBJECT_SIZE, TaggedSlot};
pub use reference::{ObjectRef, Slot, Span};
pub use visitor::{SlotVisitor, Visitor};

/// Objects, sizes and slots are all multiples of this many bytes.
pub const WORD: usize = 8;
