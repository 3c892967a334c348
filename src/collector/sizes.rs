//! The generations' budgets, the bounds that options put on them, and HotSpot's fixed ratios.

use super::adaptive::BASE_EDEN;
use super::{Cause, Depth, Request};
use crate::object::MAX_AGE;
use crate::options::{Given, M};
use crate::space::{REGION_SIZE, Space};
use crate::trace::AgeTable;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;

/// The default for `-Xms`.
const MIN_CAPACITY: usize = 12 * M;

/// Budgets in bytes. They steer collections; only `-Xmx` makes an allocation fail.
#[derive(Clone, Copy, Default, Debug)]
pub struct Sizes {
    pub capacity: usize,
    pub eden: usize,
    /// Of each of the two survivor spaces.
    pub survivor: usize,
    pub survivor_used: usize,
    pub old: usize,
    /// Whether an object may be born young though larger than eden, or old on eden's budget.
    pub flexible: bool,
    pub tenuring_threshold: usize,
    /// Whether eden fills the holes of old regions, and its survivors are promoted where they lie.
    pub in_place: bool,
    /// The bytes of small holes that eden may leave unfilled.
    pub may_skip: usize,
}

impl Sizes {
    /// Opens an empty eden with these budgets.
    pub(super) fn apply(&self, space: &Space) {
        space.eden.reset(
            self.eden,
            if self.in_place && !space.poisons {
                0
            } else {
                self.capacity + self.eden.min(BASE_EDEN)
            },
            self.may_skip,
        );
        space.old_limit.store(self.old, Relaxed);
        space.flexible.store(self.flexible, Relaxed);
    }
}

/// Rounds down to whole regions, and to at least one.
pub(super) fn whole_regions(bytes: usize) -> usize {
    (bytes / REGION_SIZE).max(1) * REGION_SIZE
}

pub(super) struct Bounds {
    pub min_capacity: usize,
    pub max_capacity: usize,
    new_size: Option<usize>,
    max_new_size: Option<usize>,
    new_ratio: Option<usize>,
    /// Of the capacity, where the sizes are not given.
    new_percent: Option<usize>,
    max_new_percent: Option<usize>,
    pub survivor_ratio: Option<usize>,
    pub moves: bool,
    pub max_threshold: usize,
    pub target_survivor_percent: usize,
    /// The percentage of the capacity that a full collection leaves free.
    free_percent: RangeInclusive<usize>,
}

impl Bounds {
    pub fn new(given: &Given, max_capacity: usize) -> Self {
        let most_free =
            given.max_free_ratio.unwrap_or(if given.time_ratio.is_some() { 100 } else { 50 });
        let least_free = given.min_free_ratio.unwrap_or(most_free.min(25));
        let moves = given.move_objects.unwrap_or(true);
        let with_room_for_old = given.new_size.map_or(0, |young| young / 2 * 3);
        Self {
            min_capacity: whole_regions(
                given
                    .initial_heap
                    .unwrap_or(MIN_CAPACITY)
                    .max(M)
                    .max(with_room_for_old)
                    .min(max_capacity),
            ),
            max_capacity,
            new_size: given.new_size,
            max_new_size: given.max_new_size,
            new_ratio: given.new_ratio,
            new_percent: given.g1_new_percent,
            max_new_percent: given.g1_max_new_percent,
            survivor_ratio: given.survivor_ratio,
            moves,
            max_threshold: if moves { given.max_tenuring_threshold.unwrap_or(MAX_AGE) } else { 0 },
            target_survivor_percent: given.target_survivor_ratio.unwrap_or(50),
            free_percent: least_free..=most_free.max(least_free),
        }
    }

    /// The capacity after a full collection that would like `wanted`. It falls gradually, since
    /// live data often comes back, faster if the mark came only because old space
    /// `is_stale`, and at once if the host asked for the collection.
    pub fn next_capacity(
        &self,
        current: usize,
        wanted: usize,
        live: usize,
        request: Request,
        is_stale: bool,
    ) -> usize {
        let floor = match request.cause {
            Cause::Explicit => 0,
            _ if is_stale || wanted < current / 8 => current / 2,
            _ => current / 8 * 7,
        };
        wanted
            .max(live + request.bytes)
            .max(floor)
            .clamp(self.min_capacity, self.max_capacity)
            .next_multiple_of(REGION_SIZE)
    }

    /// Gives back the free memory that the heap is not about to need.
    pub fn trim(&self, space: &Space, sizes: &Sizes, request: Request) {
        let mut supply = space.supply();
        let keep = match (request.cause, request.depth) {
            (Cause::Explicit, Depth::Compacting) => supply.pool.used_bytes() + sizes.eden,
            _ => sizes.capacity / 4 * 5 + request.bytes,
        };
        supply.pool.trim(space, keep.max(self.min_capacity));
    }

    /// A survivor space of about `bytes`, if there is a use for one.
    pub fn survivor(&self, bytes: usize) -> usize {
        if self.moves { whole_regions(bytes) } else { 0 }
    }

    /// The capacity nearest to `current` that leaves the permitted share free around `used` bytes.
    pub fn nearest_permitted(&self, used: usize, current: usize) -> usize {
        let permitted = self.capacities_around(used);
        current.clamp(*permitted.start(), *permitted.end())
    }

    /// The capacities that leave the permitted share free around `used` bytes.
    pub fn capacities_around(&self, used: usize) -> RangeInclusive<usize> {
        let with_free =
            |percent: usize| (used * 100).checked_div(100 - percent).unwrap_or(usize::MAX / 2);
        with_free(*self.free_percent.start())..=with_free(*self.free_percent.end())
    }

    /// The sizes that the options allow the young generation in a heap of `capacity`.
    pub fn young(&self, capacity: usize, default_ratio: Option<usize>) -> RangeInclusive<usize> {
        let share = |percent: Option<usize>| percent.map(|percent| capacity / 100 * percent);
        let least = self.new_size.or(share(self.new_percent)).unwrap_or(0);
        let most =
            self.max_new_size.or(share(self.max_new_percent)).unwrap_or(usize::MAX).max(least);
        let by_ratio = self
            .new_ratio
            .or(default_ratio)
            .map(|ratio| (capacity / (ratio + 1)).clamp(least, most));
        by_ratio.map_or(least..=most, |young| young..=young)
    }

    pub fn divide_by_ratios(&self, sizes: &mut Sizes) {
        let young = *self.young(sizes.capacity, Some(2)).start();
        sizes.survivor = self.survivor(young / (self.survivor_ratio.unwrap_or(8) + 2));
        sizes.in_place = !self.moves;
        sizes.eden = whole_regions(young.saturating_sub(2 * sizes.survivor));
        sizes.old = sizes.capacity.saturating_sub(sizes.eden + 2 * sizes.survivor);
    }

    /// The capacity nearest to `current` whose old generation, by the ratios, has the permitted
    /// share free around `live` bytes and has room for a promotion.
    pub fn fixed_capacity(&self, live: usize, promotion: usize, current: usize) -> usize {
        let old = current.saturating_sub(*self.young(current, Some(2)).start());
        let old = self.nearest_permitted(live, old).max(live + 2 * promotion);
        let ratio = self.new_ratio.unwrap_or(2);
        old + *self.young(old / ratio * (ratio + 1), Some(2)).start()
    }

    /// The first age at which the survivors, youngest first, pass their target share of the space.
    pub fn tenuring_threshold(&self, stayed_young: &AgeTable, survivor: usize) -> usize {
        let (target, mut total) = (survivor * self.target_survivor_percent / 100, 0);
        let over = stayed_young.iter().position(|bytes| {
            total += bytes;
            total > target
        });
        // The table is by the age before the collection.
        over.map_or(MAX_AGE, |age| age + 1).min(self.max_threshold)
    }
}
