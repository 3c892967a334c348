//! Keeping a tracer's stack small, whatever shape the heap has.
//!
//! A stack that grows too long moves its ordinary tasks, which are addresses, into a bitmap, and
//! keeps one `SPILLED` task for each region that has some. The bitmap is committed with the heap.

use super::tasks::{SLICE, SPILLED, TAG, Task};
use crate::space::{Bitmap, CARD, Region, Space};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::fence;

pub const LONGEST_STACK: usize = 128 << 10;

/// A cycle's spills outlast young collections, so the two have a bitmap each.
#[derive(Default)]
pub struct Spill<const MARKING: bool> {
    /// Tasks that cannot spill raise the length that is allowed.
    left_after_last: usize,
}

impl<const MARKING: bool> Spill<MARKING> {
    fn bits(space: &Space) -> &Bitmap {
        if MARKING { &space.spilled } else { &space.spare }
    }

    #[inline(always)]
    pub fn shorten(&mut self, space: &Space, stack: &mut Vec<Task>) {
        if stack.len() > LONGEST_STACK && stack.len() > 2 * self.left_after_last {
            Self::spill(space, stack);
            self.left_after_last = stack.len();
        }
    }

    #[cold]
    fn spill(space: &Space, stack: &mut Vec<Task>) {
        let (bits, end) = (Self::bits(space), space.committed().end);
        fence(Release); // Whoever takes a bit reads the copy that it lies in.
        stack.retain_mut(|task| {
            if *task & TAG >= SLICE {
                return true;
            }
            let (address, region) = (*task & !TAG, Region::containing(*task));
            *task = region.start() | SPILLED;
            let is_listed = || space.regions.is_spilled(region, MARKING);
            // A cycle's task may be no object's. A bit that was set already has its task.
            address < end && bits.set::<true>(address) && !is_listed().swap(true, AcqRel)
        });
    }

    /// Takes the addresses that a `SPILLED` task stands for.
    pub fn take(space: &Space, task: Task, mut visit: impl FnMut(usize)) {
        let (bits, region) = (Self::bits(space), Region::containing(task));
        space.regions.is_spilled(region, MARKING).swap(false, AcqRel);
        for card in region.range().step_by(CARD).filter(|&card| bits.word(card).load(Relaxed) != 0)
        {
            Bitmap::addresses(card, &mut bits.word(card).swap(0, Acquire)).for_each(&mut visit);
        }
    }
}
