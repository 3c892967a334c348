//! Untyped blocks, by the pointers that the host has to them, and pins.

use super::Heap;
use super::allocate::Order;
use crate::error::{Result, ensure};
use crate::mutator::Mutator;
use crate::object::{ObjectRef, Shape, Span, WORD};
use crate::options::CollectorKind;
use crate::space::{Region, block_list};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// In the host's bits of a block's header, which no host sees.
const UNCOLLECTABLE: u16 = 1;

impl Heap {
    #[inline(always)]
    fn new_block(&self, mutator: &Mutator, size: usize, atomic: bool) -> Result<ObjectRef> {
        ensure!(
            atomic || matches!(self.kind, CollectorKind::MarkSweep | CollectorKind::Epsilon),
            "a block that may hold pointers takes no barriers, so it needs -XX:+UseMarkSweepGC or \
             -XX:+UseEpsilonGC, not -XX:+Use{:?}GC; tn_malloc_atomic works with every collector",
            self.kind
        );
        let list = block_list(size, atomic);
        let klass = self.space().block_klass(list, atomic)?;
        match list {
            Some(_) => self.fill(Order { mutator, klass, length: 0, size: klass.size(0), list }),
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
        block.set_host_bits(UNCOLLECTABLE);
        self.registry().pinned().pin(self.space(), block);
        Ok(self.space().payload(block).start)
    }

    /// The payload of the block that `pointer` is in, or an empty range at 0.
    pub(crate) fn block_around(&self, pointer: usize) -> Range<usize> {
        let space = self.space();
        space
            .holds_blocks_at(pointer)
            .then(|| space.block_at(pointer))
            .flatten()
            .map_or(0..0, |block| space.payload(block))
    }

    #[inline(always)]
    fn block_starting_at(&self, pointer: usize) -> Result<ObjectRef> {
        let space = self.space();
        let block = space.holds_blocks_at(pointer).then(|| space.block_at(pointer)).flatten();
        block
            .filter(|&block| space.payload(block).start == pointer)
            .ok_or_else(|| format!("{pointer:#x} is not the start of a block of this heap"))
    }

    pub(crate) fn free_block(&self, mutator: &Mutator, pointer: usize) -> Result<()> {
        let (space, block) = (self.space(), self.block_starting_at(pointer)?);
        if block.header().host_bits() == UNCOLLECTABLE {
            block.set_host_bits(0);
            self.registry().pinned().unpin(space, block)?;
        }
        if self.has_final_actions.load(Relaxed) {
            self.cancel_final_actions(pointer)?;
        }
        // A large block waits for a collection, since weak tables may still refer to its regions.
        let list = space
            .regions
            .block_list(Region::containing(pointer))
            .filter(|_| !space.klasses().of(block.header()).is_array());
        // SAFETY: the host has just said that it is done with the block.
        let freed = list.is_none_or(|list| unsafe { mutator.free_cell(list, block) });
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
        let old = space.payload(block);
        if (old.len() / 2..=old.len()).contains(&size) {
            // SAFETY: the host has given up those bytes. They must be zero if it grows again.
            unsafe { Span::new(old.start + size, old.end) }.set_bytes(0);
            return Ok(pointer);
        }
        let atomic = space.klasses().of(block.header()).shape != Shape::Ambiguous;
        // Room to spare makes growing by small steps take linear time.
        let roomy = if size > old.len() { size.max(old.len() / 4 * 5) } else { size };
        let allocate = || match block.header().host_bits() {
            UNCOLLECTABLE => self.allocate_uncollectable(mutator, roomy),
            _ => self.allocate_block(mutator, roomy, atomic),
        };
        let new = mutator.rooted([space.encode(block)], allocate).0?;
        // SAFETY: the two blocks are apart, and each has that many bytes.
        unsafe {
            (old.start as *const u8).copy_to_nonoverlapping(new as *mut u8, size.min(old.len()))
        };
        self.free_block(mutator, pointer).map(|()| new)
    }

    pub(crate) fn pin(&self, pointer: usize) -> Result<()> {
        self.space()
            .object_for(pointer)
            .map(|object| self.registry().pinned().pin(self.space(), object))
    }

    pub(crate) fn unpin(&self, pointer: usize) -> Result<()> {
        self.registry().pinned().unpin(self.space(), self.space().object_for(pointer)?)
    }
}
