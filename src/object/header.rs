//! The 8-byte header.
//!
//! ```text
//! 63        32 31   16 15  11 10  7  6       5         4      3    2   1        0
//! klass        host    salt   age    awaited appended  hashed kept old watched  forwarded
//! ```
//! With `forwarded` set, the word is the copy's address. With klass 0 it is a filler, and its low
//! half is the size of the unused space.

/// The first field of every object.
#[repr(C, align(8))]
pub struct Header {
    /// The collector's half of the mark word. Never write it.
    pub mark: u16,
    /// The host's half, for its flags and locks. It moves with the object.
    pub host: u16,
    /// The compressed klass pointer. Never write it.
    pub klass: u32,
}

/// The first field of every array.
#[repr(C)]
pub struct ArrayHeader {
    pub header: Header,
    /// The number of elements. Never write it.
    pub length: usize,
}

const FORWARDED: u64 = 1;
/// Stores must log the slot. Set on every old object that is not logged as a whole, unless
/// the next collection will be a full one.
pub const WATCHED: u16 = 1 << 1;
const OLD: u64 = 1 << 2;
/// Young, and staying in place for the collection under way.
const KEPT: u64 = 1 << 3;
const HASHED: u64 = 1 << 4;
/// The hash is in a word after the object.
const APPENDED: u64 = 1 << 5;
/// Something weak is waiting to hear that the collection under way has reached the object.
const AWAITED: u64 = 1 << 6;
const AGE_SHIFT: u32 = 7;
pub const MAX_AGE: usize = 15;
const AGE: u64 = (MAX_AGE as u64) << AGE_SHIFT;
const SALT_SHIFT: u32 = 11;
const SALT: u64 = 31 << SALT_SHIFT;

/// A header's value at one moment.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct HeaderWord(pub u64);

impl HeaderWord {
    pub fn new(klass_id: u32, host: u16) -> Self {
        Self(u64::from(klass_id) << 32 | u64::from(host) << 16)
    }

    pub fn filler(bytes: usize) -> Self {
        Self(bytes as u64)
    }

    pub fn forwarding(address: usize) -> Self {
        Self(address as u64 | FORWARDED)
    }

    #[inline(always)]
    pub fn forwarded_to(self) -> Option<usize> {
        (self.0 & FORWARDED != 0).then_some((self.0 - (self.0 & FORWARDED)) as usize)
    }

    #[inline(always)]
    pub fn filler_size(self) -> Option<usize> {
        (self.klass_id() == 0).then_some(self.0 as usize)
    }

    #[inline(always)]
    pub fn klass_id(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn mark(self) -> u16 {
        self.0 as u16
    }

    pub fn is_old(self) -> bool {
        self.0 & OLD != 0
    }

    pub fn is_kept(self) -> bool {
        self.0 & KEPT != 0
    }

    /// Whether a young collection has yet to reach the object.
    #[inline(always)]
    pub fn is_unvisited_young(self) -> bool {
        self.0 & (FORWARDED | OLD | KEPT) == 0
    }

    /// Whether it is neither hashed nor awaited.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.0 & (HASHED | AWAITED) == 0
    }

    /// Old or young, and watched or not, as `model` is.
    #[inline(always)]
    pub fn like(self, model: Self) -> Self {
        Self(self.0 & !(OLD | WATCHED as u64) | model.0)
    }

    /// No longer awaited.
    pub fn reached(self) -> Self {
        Self(self.0 & !AWAITED)
    }

    pub fn host_bits(self) -> u16 {
        (self.0 >> 16) as u16
    }

    pub fn tenured(self) -> Self {
        self.old(true)
    }

    /// This and `aged` say that it has been reached.
    #[inline(always)]
    pub fn old(self, watched: bool) -> Self {
        Self(self.0 & !(KEPT | AWAITED) | OLD | if watched { WATCHED.into() } else { 0 })
    }

    /// Young again, with an age at which any young collection promotes it.
    pub fn demoted(self) -> Self {
        Self(self.0 & !(OLD | WATCHED as u64) | AGE)
    }

    pub fn kept(self, kept: bool) -> Self {
        Self(self.0 & !KEPT | if kept { KEPT } else { 0 })
    }

    pub fn awaited(self) -> Self {
        Self(self.0 | AWAITED)
    }

    #[inline(always)]
    pub fn is_awaited(self) -> bool {
        self.0 & AWAITED != 0
    }

    pub fn age(self) -> usize {
        ((self.0 & AGE) >> AGE_SHIFT) as usize
    }

    /// One collection older. The age must be under `MAX_AGE`.
    pub fn aged(self) -> Self {
        Self((self.0 & !AWAITED) + (1 << AGE_SHIFT))
    }

    pub fn is_hashed(self) -> bool {
        self.0 & HASHED != 0
    }

    pub fn hashed(self, salt: u32) -> Self {
        Self(self.0 | HASHED | u64::from(salt) << SALT_SHIFT & SALT)
    }

    pub fn salt(self) -> u64 {
        (self.0 & SALT) >> SALT_SHIFT
    }

    /// The bytes after the object that hold its hash: none, or a word.
    #[inline(always)]
    pub fn hash_bytes(self) -> usize {
        (self.0 & APPENDED) as usize >> 2
    }

    /// Whether the hash still depends on the address, so that a move must append it.
    pub fn grows_when_moved(self) -> bool {
        self.0 & (HASHED | APPENDED) == HASHED
    }

    pub fn with_hash_appended(self) -> Self {
        Self(self.0 | APPENDED)
    }
}
