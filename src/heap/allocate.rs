//! The allocation slow path.
//!
//! An allocation that its budget refuses stops the world and collects, more deeply each time, until
//! it succeeds. It is tried inside the pause, so that no other thread can take the space first.

use super::Heap;
use crate::collector::{Cause, Depth, Request};
use crate::error::{Result, ensure};
use crate::mutator::{Mutator, Pause};
use crate::object::{Klass, ObjectRef};
use crate::options::size_text;
use crate::space::{LARGE_OBJECT, Purpose, REGION_SIZE};
use std::sync::atomic::Ordering::Relaxed;

/// Every this many stress collections, one is full.
const STRESS_FULL_INTERVAL: usize = 8;

/// An object to allocate.
#[derive(Clone, Copy)]
struct Order<'a> {
    mutator: &'a Mutator,
    klass: &'a Klass,
    length: usize,
    size: usize,
}

impl Heap {
    /// A zeroed object, which takes plain stores until the thread's next call that may collect.
    #[inline(always)]
    pub(crate) fn allocate(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        length: usize,
    ) -> Result<ObjectRef> {
        ensure!(self.space().klass_table.owns(klass), "{klass} belongs to another heap");
        let order = Order { mutator, klass, length, size: klass.checked_size(length)? };
        mutator.safepoint();
        if order.size <= self.inline_limit
            && self.stress_interval == 0
            && let Some(object) = Self::allocate_small_young(order, false)
        {
            return Ok(object);
        }
        self.allocate_or_collect(order)
    }

    #[inline(always)]
    fn allocate_small_young(
        Order { mutator, klass, length, size }: Order,
        insist: bool,
    ) -> Option<ObjectRef> {
        let memory = mutator.allocate_young(size + klass.alignment_slack(), insist)?;
        Some(if klass.aligned { memory.aligned() } else { memory }.initialize(klass, length, false))
    }

    #[inline(never)]
    fn allocate_or_collect(&self, order: Order) -> Result<ObjectRef> {
        let max_bytes = self.space().max_bytes;
        let out_of_memory = |why| {
            format!("out of memory: {} bytes of {} do not fit: {why}", order.size, order.klass)
        };
        ensure!(
            order.size <= max_bytes,
            "{}",
            out_of_memory(format!("the heap's limit is {} (-Xmx)", size_text(max_bytes)))
        );
        self.stress();
        let object = loop {
            let epoch = self.space().epoch.load(Relaxed);
            if let Ok(Some(object)) = self.try_allocate(order, false) {
                break object;
            }
            let in_pause = |pause: &Pause| {
                let overtaken = self.space().epoch.load(Relaxed) != epoch;
                let object = match overtaken.then(|| self.try_allocate(order, false)) {
                    Some(Ok(Some(object))) => object,
                    _ => self.collect_and_allocate(pause, order)?,
                };
                order.mutator.hold_newborn(pause, object);
                Ok(object)
            };
            if let Some(result) = self.world.pause(in_pause) {
                order.mutator.release_newborn();
                break result.map_err(out_of_memory)?;
            }
        };
        // It was born old, or another thread's collection has already promoted it.
        if object.is_watched() {
            order.mutator.log_object(object);
        }
        Ok(object)
    }

    fn collect_and_allocate(&self, pause: &Pause, order: Order) -> Result<ObjectRef> {
        let mut depth = if self.is_born_old(order) { Depth::Full } else { Depth::Young };
        loop {
            self.collect(
                pause,
                Request { depth, cause: Cause::AllocationFailure, bytes: order.size },
            );
            match self.try_allocate(order, true) {
                Ok(Some(object)) => return Ok(object),
                Ok(None) if depth == Depth::Compacting => {
                    return Err(format!(
                        "the heap is at its limit of {} (-Xmx)",
                        size_text(self.space().max_bytes)
                    ));
                }
                Err(why) if depth == Depth::Compacting => return Err(why),
                _ => depth = Depth::Compacting,
            }
        }
    }

    fn is_born_old(&self, order: Order) -> bool {
        order.size > self.pretenure_size.min(self.space().largest_young.load(Relaxed))
    }

    /// Allocates within the generation's budget, or within the heap's limit when `insist`.
    fn try_allocate(&self, order: Order, insist: bool) -> Result<Option<ObjectRef>> {
        let (space, Order { klass, length, size, .. }) = (self.space(), order);
        let large = size > LARGE_OBJECT;
        let bytes = if large { size.next_multiple_of(REGION_SIZE) } else { size };
        if self.is_born_old(order) {
            if !insist && space.old_bytes() + bytes > space.old_limit.load(Relaxed) {
                return Ok(None);
            }
            let object = match large {
                true => Some(space.allocate_large(klass, length, size, Purpose::Old)?),
                false => space.allocate_small_old(klass, length, size),
            };
            return Ok(object.inspect(|_| _ = self.born_old.fetch_add(bytes, Relaxed)));
        }
        if !large {
            return Ok(Self::allocate_small_young(order, insist));
        }
        if !space.eden.claim(bytes, insist) {
            return Ok(None);
        }
        space
            .allocate_large(klass, length, size, Purpose::Eden)
            .map(Some)
            .inspect_err(|_| space.eden.unclaim(bytes))
    }

    fn stress(&self) {
        if self.stress_interval == 0 {
            return;
        }
        let count = self.allocations.fetch_add(1, Relaxed) + 1;
        if count.is_multiple_of(self.stress_interval) {
            let full = (count / self.stress_interval).is_multiple_of(STRESS_FULL_INTERVAL);
            self.stop_and_collect(
                if full { Depth::Compacting } else { Depth::Young },
                Cause::Stress,
            );
        }
    }
}
