//! The allocation slow path.
//!
//! An allocation that its budget refuses stops the world and collects, more deeply each time, until
//! it succeeds. It is tried inside the pause, so that no other thread can take the space first.

mod due;

use super::Heap;
use crate::collector::{Cause, Depth, Request};
use crate::error::{Result, ensure};
use crate::mutator::{Mutator, Pause, Shortage};
use crate::object::{Klass, ObjectRef};
use crate::options::size_text;
use crate::space::{LARGE_OBJECT, Purpose, REGION_SIZE};
use std::sync::atomic::Ordering::Relaxed;

/// Every this many stress collections, one is full.
const STRESS_FULL_INTERVAL: usize = 8;

const TINY: usize = 128;

const OVERHEAD_LIMIT: &str =
    "collections keep taking nearly all the time and freeing next to nothing (UseGCOverheadLimit)";

/// The depth of the stress collection with this number, from 1.
fn stress_depth(number: usize) -> Depth {
    if number.is_multiple_of(STRESS_FULL_INTERVAL) { Depth::Compacting } else { Depth::Young }
}

/// An object to allocate.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub mutator: &'a Mutator,
    pub klass: &'a Klass,
    pub length: usize,
    pub size: usize,
    /// For a small block, the list to take it from.
    pub list: Option<usize>,
    /// If not, the object may keep what its memory held.
    pub zeroed: bool,
}

impl Heap {
    #[inline(always)]
    pub(crate) fn check_klass<'a>(&self, klass: &'a Klass) -> Result<&'a Klass> {
        ensure!(
            self.space().klass_table.owns(klass),
            "the klass belongs to another heap, or has been unloaded"
        );
        ensure!(!klass.is_builtin, "{klass} is the library's own: only its functions allocate it");
        Ok(klass)
    }

    /// Allocates an object that `Span::zero` needs no call for, in memory that the thread has.
    #[inline(always)]
    pub(crate) fn allocate_at_once(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        length: usize,
    ) -> Option<ObjectRef> {
        let usable = self.space().klass_table.owns(klass) && !klass.is_builtin && !klass.aligned;
        let size = (usable && length <= TINY)
            .then(|| klass.size(length))
            .filter(|&size| size <= TINY.min(self.inline_limit))?;
        let is_paced =
            || self.background.as_ref().is_some_and(|background| background.wants_help());
        let memory = if let Some(memory) = mutator.bump(size) {
            memory
        } else {
            mutator.hop(size, is_paced)?
        };
        Some(memory.initialize(klass, length, true))
    }

    /// Allocates a small object if that needs no collection and nothing is amiss.
    #[inline(always)]
    pub(crate) fn allocate_quickly(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        length: usize,
        zeroed: bool,
    ) -> Option<ObjectRef> {
        let usable = self.space().klass_table.owns(klass) && !klass.is_builtin;
        let size = (usable && length <= LARGE_OBJECT)
            .then(|| klass.size(length))
            .filter(|&size| size <= self.inline_limit)?;
        let order = Order { mutator, klass, length, size, list: None, zeroed };
        mutator
            .bump(size + klass.alignment_slack())
            .map(|memory| memory.make_object(klass, length, zeroed))
            .or_else(|| mutator.is_running().then(|| self.fill_quickly(order))?)
    }

    /// A zeroed object, which takes plain stores until the thread's next call that may collect.
    #[inline(always)]
    pub(crate) fn allocate(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        length: usize,
    ) -> Result<ObjectRef> {
        self.allocate_maybe_unzeroed(mutator, klass, length, true)
    }

    /// References are zeroed anyway, since a pause may see the object before the host does.
    #[inline(always)]
    pub(crate) fn allocate_maybe_unzeroed(
        &self,
        mutator: &Mutator,
        klass: &Klass,
        length: usize,
        zeroed: bool,
    ) -> Result<ObjectRef> {
        let zeroed = zeroed || klass.may_hold_references();
        let size = klass
            .checked_size(length)
            .map_err(|why| mutator.run_out(Shortage::TN_OOM_HEAP_SPACE, usize::MAX, why))?;
        self.fill(Order { mutator, klass, length, size, list: None, zeroed })
    }

    #[inline(always)]
    fn fill_quickly(&self, order: Order) -> Option<ObjectRef> {
        self.background.as_ref().inspect(|background| background.assist(self.space(), order.size));
        let simple = order.size <= self.inline_limit
            && self.stress_interval == 0
            && !order.mutator.is_interrupted();
        simple.then(|| Self::allocate_small_young(order, false))?
    }

    #[inline(always)]
    pub(super) fn fill(&self, order: Order) -> Result<ObjectRef> {
        if let Some(object) = self.fill_quickly(order) {
            return Ok(object);
        }
        // The host may have no other reference to the owner, and the klass must outlast this call.
        let owner = order.klass.owner().map_or(0, |owner| owner.load());
        order.mutator.rooted([owner], || self.allocate_or_collect(order)).0
    }

    #[inline(always)]
    fn allocate_small_young(order: Order, insist: bool) -> Option<ObjectRef> {
        let Order { mutator, klass, length, size, list, zeroed } = order;
        if let Some(list) = list {
            return mutator.allocate_cell(list, klass, insist);
        }
        Some(
            mutator
                .allocate_young(size + klass.alignment_slack(), insist)?
                .make_object(klass, length, zeroed),
        )
    }

    #[inline(never)]
    fn allocate_or_collect(&self, order: Order) -> Result<ObjectRef> {
        let Order { mutator, klass, size, .. } = order;
        let fail = |(cause, why)| {
            mutator.run_out(cause, size, format!("{size} bytes of {klass} do not fit: {why}"))
        };
        if size > self.space().max_bytes {
            return Err(fail(self.at_limit()));
        }
        let object = match self.registry().due_hook.is_set() {
            true => match self.overdraw(order) {
                Ok(object) => object.ok_or_else(|| self.at_limit()),
                Err(why) => Err((Shortage::TN_OOM_HEAP_SPACE, why)),
            },
            false => self.allocate_collecting(order),
        }
        .map_err(fail)?;
        // It was born old, or another thread's collection has already promoted it.
        if object.is_watched() {
            mutator.log_object(object);
        }
        Ok(object)
    }

    fn allocate_collecting(
        &self,
        order: Order,
    ) -> std::result::Result<ObjectRef, (Shortage, String)> {
        let mutator = order.mutator;
        mutator.safepoint();
        if let Some(number) = self.count_stress() {
            self.stop_and_collect(stress_depth(number), Cause::Stress);
        }
        loop {
            let epoch = self.space().epoch.load(Relaxed);
            if let Ok(Some(object)) = self.try_allocate(order, self.is_disabled()) {
                return Ok(object);
            }
            let in_pause = |pause: &Pause| {
                let overtaken = self.space().epoch.load(Relaxed) != epoch;
                let object = match overtaken.then(|| self.try_allocate(order, false)) {
                    Some(Ok(Some(object))) => object,
                    _ => self.collect_and_allocate(pause, order)?,
                };
                // Another pause may come before this thread resumes.
                mutator.held.set(Some(object));
                Ok(object)
            };
            if let Some(result) = self.world.pause(in_pause) {
                mutator.held.set(None);
                return result;
            }
        }
    }

    pub(crate) fn marks_concurrently(&self) -> bool {
        self.background.is_some()
    }

    fn at_limit(&self) -> (Shortage, String) {
        (
            Shortage::TN_OOM_HEAP_SPACE,
            format!(
                "the heap's limit is {} (-Xmx), and objects take {}k of it",
                size_text(self.space().max_bytes),
                self.stats().used >> 10
            ),
        )
    }

    fn collect_and_allocate(
        &self,
        pause: &Pause,
        order: Order,
    ) -> std::result::Result<ObjectRef, (Shortage, String)> {
        // Where cycles collect old space, it is young collections that start them.
        let depth = if self.is_born_old(order) && self.background.is_none() {
            Depth::Full
        } else {
            Depth::Young
        };
        let (mut object, mut refusal) = (None, None);
        let relieved = self.collect_until(
            pause,
            Request::new(depth, Cause::AllocationFailure, order.size),
            |futile| {
                if futile {
                    return false;
                }
                object = self
                    .try_allocate(order, true)
                    .unwrap_or_else(|why| refusal.replace(why).and(None));
                object.is_some()
            },
        );
        match (relieved, object) {
            (Ok(()), Some(object)) => Ok(object),
            (Err(true), _)
                if self.space().max_bytes - self.space().supply().pool.used_bytes()
                    >= order.size =>
            {
                Err((Shortage::TN_OOM_OVERHEAD_LIMIT, OVERHEAD_LIMIT.into()))
            }
            _ => {
                Err(refusal
                    .map_or_else(|| self.at_limit(), |why| (Shortage::TN_OOM_HEAP_SPACE, why)))
            }
        }
    }

    fn is_born_old(&self, order: Order) -> bool {
        let space = self.space();
        let overflows_eden = !space.flexible.load(Relaxed) && order.size > space.eden.capacity();
        order.list.is_none() && (order.size > self.pretenure_size || overflows_eden)
    }

    /// Allocates within the generation's budget, or within the heap's limit when `insist`.
    fn try_allocate(&self, order: Order, insist: bool) -> Result<Option<ObjectRef>> {
        let (space, Order { klass, length, size, zeroed, .. }) = (self.space(), order);
        let large = size > LARGE_OBJECT;
        let bytes = if large { size.next_multiple_of(REGION_SIZE) } else { size };
        if self.is_born_old(order) {
            if !insist
                && space.old_bytes() + bytes > space.old_limit.load(Relaxed)
                && !(space.flexible.load(Relaxed) && space.eden.charge(bytes, false))
            {
                return Ok(None);
            }
            let object = match large {
                true => Some(space.allocate_large(klass, length, size, Purpose::Old, zeroed)?),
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
            .allocate_large(klass, length, size, Purpose::Eden, zeroed)
            .map(Some)
            .inspect_err(|_| space.eden.unclaim(bytes))
    }

    /// Counts an allocation, and gives the number of the stress collection that it calls for.
    fn count_stress(&self) -> Option<usize> {
        let interval = Some(self.stress_interval).filter(|&interval| interval != 0)?;
        let count = self.allocations.fetch_add(1, Relaxed) + 1;
        count.is_multiple_of(interval).then_some(count / interval)
    }
}
