//! Untyped blocks, by the pointers that the host has to them, and pins.

use super::Heap;
use super::allocate::Order;
use crate::error::{Result, ensure};
use crate::mutator::{Mutator, without_fork};
use crate::object::{ObjectRef, Shape, Span, WORD};
use crate::options::CollectorKind;
use crate::space::{FREED, REGISTERED, Region, UNCOLLECTABLE, block_list};
use std::ops::Range;

/// A displaced reference to an object that ends a region must stop short of the next one's blocks.
const MAX_DISPLACEMENT: usize = 2 * WORD;

impl Heap {
    #[inline(always)]
    fn new_block(&self, mutator: &Mutator, size: usize, atomic: bool) -> Result<ObjectRef> {
        ensure!(
            atomic || matches!(self.kind, CollectorKind::MarkSweep | CollectorKind::Epsilon),
            "a block that may hold pointers takes no barriers, so it needs -XX:+UseMarkSweepGC or \
             -XX:+UseEpsilonGC, not -XX:+Use{:?}GC; tn_malloc_atomic works with every collector",
            self.kind
        );
        ensure!(
            self.space().codec().displacement() <= MAX_DISPLACEMENT,
            "blocks need an encoding whose displacement is at most {MAX_DISPLACEMENT}"
        );
        let list = block_list(size, atomic);
        let klass = self.space().block_klass(list, atomic)?;
        match list {
            Some(_) => self.fill(Order {
                mutator,
                klass,
                length: 0,
                size: klass.size(0),
                list,
                zeroed: true,
            }),
            None => self.allocate(mutator, klass, size.saturating_add(WORD)),
        }
    }

    #[inline(always)]
    pub(crate) fn allocate_block(
        &self,
        mutator: &Mutator,
        size: usize,
        atomic: bool,
    ) -> Result<usize> {
        self.new_block(mutator, size, atomic).map(|block| self.space().payload(block).start)
    }

    pub(crate) fn allocate_uncollectable(&self, mutator: &Mutator, size: usize) -> Result<usize> {
        let block = self.new_block(mutator, size, false)?;
        self.space().set_uncollectable(block);
        Ok(self.space().payload(block).start)
    }

    /// The payload of the block that `pointer` is in, or an empty range at 0.
    #[inline(always)]
    pub(crate) fn block_around(&self, pointer: usize) -> Range<usize> {
        self.space().payload_around(pointer, |read| without_fork(read)).unwrap_or(0..0)
    }

    #[inline(always)]
    fn block_starting_at(&self, pointer: usize) -> Result<ObjectRef> {
        let space = self.space();
        let block = space.holds_blocks_at(pointer).then(|| space.block_at(pointer)).flatten();
        block
            .filter(|&block| space.payload(block).start == pointer)
            .ok_or_else(|| format!("{pointer:#x} is not the start of a block of this heap"))
    }

    #[inline(always)]
    pub(crate) fn free_block(&self, mutator: &Mutator, pointer: usize) -> Result<()> {
        let (space, block) = (self.space(), self.block_starting_at(pointer)?);
        let (bits, klass) = (block.header().host_bits(), space.klasses().of(block.header()));
        let waits = bits & (REGISTERED | FREED) != 0 || klass.is_array();
        if bits & REGISTERED != 0 {
            self.cancel_final_actions(pointer)?;
            while self.unpin(pointer).is_ok() {}
        }
        block.set_host_bits(if waits { FREED } else { 0 });
        let list = space.regions.block_list(Region::containing(pointer)).filter(|_| !waits);
        // SAFETY: the host has just said that it is done with the block.
        let freed =
            bits & FREED == 0 && list.is_none_or(|list| unsafe { mutator.free_cell(list, block) });
        ensure!(freed, "the block at {pointer:#x} is already free");
        Ok(())
    }

    pub(crate) fn resize_block(
        &self,
        mutator: &Mutator,
        pointer: usize,
        size: usize,
    ) -> Result<usize> {
        if pointer == 0 {
            return self.allocate_block(mutator, size, false);
        }
        if size == 0 {
            return self.free_block(mutator, pointer).map(|()| 0);
        }
        let (space, block) = (self.space(), self.block_starting_at(pointer)?);
        let (old, klass) = (space.payload(block), space.klasses().of(block.header()));
        if (old.len() / 2..=old.len()).contains(&size) {
            // A large block's spare word has the size that it was last given, past which it is zero.
            let spare = klass.is_array().then(|| block.slot(old.end - block.address()));
            let used =
                spare.map(|spare| spare.load()).filter(|&used| used != 0).unwrap_or(old.len());
            // SAFETY: the host has given up those bytes. They must be zero if it grows again.
            unsafe { Span::new(old.start + size, old.start + used.clamp(size, old.len())) }
                .set_bytes(0);
            spare.inspect(|spare| spare.store(size));
            return Ok(pointer);
        }
        // Room to spare, if the heap has plenty, makes growing by small steps take linear time.
        let plenty = (space.max_bytes - space.supply().pool.used_bytes()) / 2;
        let roomy = if size > old.len() { (old.len() / 4 * 5).min(plenty).max(size) } else { size };
        let allocate = || match block.header().host_bits() & UNCOLLECTABLE {
            0 => self.allocate_block(mutator, roomy, klass.shape != Shape::Ambiguous),
            _ => self.allocate_uncollectable(mutator, roomy),
        };
        let new = mutator.rooted([space.encode(block)], allocate).0?;
        // SAFETY: the two blocks are apart, and each has that many bytes.
        unsafe {
            (old.start as *const u8).copy_to_nonoverlapping(new as *mut u8, size.min(old.len()))
        };
        self.free_block(mutator, pointer).map(|()| new)
    }

    pub(crate) fn pin(&self, pointer: usize) -> Result<()> {
        self.check_reserve()?;
        self.space().object_for(pointer).map(|object| {
            self.space().register(object);
            self.registry().pinned().pin(self.space(), object);
        })
    }

    pub(crate) fn unpin(&self, pointer: usize) -> Result<()> {
        self.registry().pinned().unpin(self.space(), self.space().object_for(pointer)?)
    }
}
