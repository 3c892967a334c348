//! Identity hashes.
//!
//! Until an object first moves, its hash is computed from where it is. Eden reuses addresses, so
//! the region's epoch and a few bits of the heap's, kept in the header, are mixed in. The first
//! move appends the hash to the object.

use super::{Region, Space};
use crate::object::{HeaderWord, ObjectRef, WORD};
use std::sync::atomic::Ordering::Relaxed;

impl Space {
    pub fn hash(&self, object: ObjectRef) -> u32 {
        if !self.committed().contains(&object.address()) || self.holds_blocks_at(object.address()) {
            return mix(object.address() as u64);
        }
        let header = object.ensure_hashed(self.epoch.load(Relaxed));
        if header.grows_when_moved() {
            return self.address_hash(object, header);
        }
        object.slot(self.klasses().size_of(object) - WORD).load() as u32
    }

    /// The hash of an object that is still where it was hashed.
    pub fn address_hash(&self, object: ObjectRef, header: HeaderWord) -> u32 {
        let epoch = u64::from(self.regions.epoch(Region::containing(object.address()))) << 5
            | header.salt();
        mix((object.address() - self.reserved().start) as u64
            ^ (epoch + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }
}

fn mix(bits: u64) -> u32 {
    let product = u128::from(bits ^ 0x2D35_8DCC_AA6C_78A5) * 0x8BB8_4B93_962E_ACC9;
    let folded = product as u64 ^ (product >> 64) as u64;
    (folded.wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32) as u32
}
