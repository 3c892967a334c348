//! Sizing by measured cost: first the pause goal, then the time goal, then footprint.
//!
//! 1. Eden starts small enough to stay in cache. It doubles while young pauses take more than
//!    their share of the time, up to all the free capacity, and shrinks when they take far less.
//! 2. When most of eden survives, copying buys nothing, and survivors are promoted in place.
//! 3. Objects age only as long as ageing is seen to kill them.
//! 4. A young collection is skipped for a full one when what it would free is not worth its cost.
//! 5. While they all are, the barrier is turned off, and the heap has one generation in effect.

use super::detour::Detour;
use super::pacer::Pacer;
use super::sizes::{Bounds, Sizes, whole_regions};
use crate::mutator::Pause;
use crate::object::MAX_AGE;
use crate::options::{Given, M};
use crate::space::{REGION_SIZE, Space};
use crate::trace::{AgeTable, Marked, Scavenged};

/// Eden's size when it costs nothing. Smaller ones spend more on fixed costs than they save.
pub const BASE_EDEN: usize = 4 * M;
/// The survival rates at which promotion in place starts and stops.
const IN_PLACE_ABOVE: f64 = 0.5;
const COPY_BELOW: f64 = 0.35;
/// When a full collection finds that more than this survived, eden takes all the room at once.
const GROWING_ABOVE: f64 = 0.8;
/// An age that more than this share of its objects outlive is not worth a copy, which costs about
/// as much as it does to promote a byte that then dies.
const FUTILE_SURVIVAL: f64 = 0.55;
/// While ageing is off, every this many young collections try it again.
const PROBE_INTERVAL: usize = 16;

pub(super) struct Adaptive {
    has_pause_goal: bool,
    is_concurrent: bool,
    /// Whether the barrier may be turned off. The verifier, cycles and a bounded eden need it.
    may_unwatch: bool,
    pub detour: Detour,
    pub pacer: Pacer,
    /// What `in_place` must be, if anything: objects may not move, or stress wants them to.
    forced: Option<bool>,
    /// The bytes since the last full collection.
    allocated: usize,
    wanted_eden: usize,
    /// The share of eden that survived the last collection.
    survival: f64,
    in_place: bool,
    /// The share of the time that recent young pauses took.
    young_share: f64,
    /// The seconds that a young collection takes for each surviving byte.
    young_cost: f64,
    /// The seconds that the last full collection took.
    full_pause: f64,
    /// What it found live.
    live: usize,
    /// A decaying maximum of the bytes that had the age to stay young.
    survivor_demand: usize,
    stayed_young: AgeTable,
    futile_age: usize,
    young_collections: usize,
    /// What the last young collection had to scan, however little survived.
    root_bytes: usize,
}

impl Adaptive {
    pub fn new(given: &Given, is_concurrent: bool) -> Self {
        let stressed = given.stress_interval.unwrap_or(0) != 0;
        let forced =
            if given.move_objects == Some(false) { Some(true) } else { stressed.then_some(false) };
        Self {
            has_pause_goal: given.max_pause_millis.is_some(),
            is_concurrent,
            may_unwatch: !stressed
                && !given.verifies()
                && !is_concurrent
                && given.max_pause_millis.is_none()
                && given.new_size.or(given.max_new_size).or(given.new_ratio).is_none(),
            detour: Detour::default(),
            pacer: Pacer::new(given),
            forced,
            allocated: 0,
            wanted_eden: BASE_EDEN,
            survival: 0.0,
            in_place: forced.unwrap_or(false),
            young_share: 0.0,
            young_cost: 0.0,
            full_pause: 0.0,
            live: 0,
            survivor_demand: 0,
            stayed_young: AgeTable::default(),
            futile_age: MAX_AGE,
            young_collections: 0,
            root_bytes: 0,
        }
    }

    /// Adds the pause so far to the cycle, and returns its seconds and those since the one before.
    fn account(
        &mut self,
        pause: &Pause,
        allocated: usize,
        survived: usize,
        sizes: &Sizes,
    ) -> (f64, f64) {
        self.allocated += allocated;
        // A collection that came early says little about one that comes when eden is full.
        if allocated >= sizes.eden / 2 {
            self.survival = (survived as f64 / allocated as f64).min(1.0);
            self.in_place = self
                .forced
                .unwrap_or(self.survival > if self.in_place { COPY_BELOW } else { IN_PLACE_ABOVE });
        }
        self.pacer.count(pause)
    }

    pub fn learn_young(
        &mut self,
        pause: &Pause,
        allocated: usize,
        scavenged: &Scavenged,
        sizes: &Sizes,
    ) {
        let survived = |age: usize| scavenged.stayed_young[age] + scavenged.promoted[age];
        let (paused, running) = self.account(pause, allocated, survived(0), sizes);
        self.young_collections += 1;
        self.root_bytes = pause.root_bytes();

        let demand = (0..sizes.tenuring_threshold).map(survived).sum();
        self.survivor_demand = (self.survivor_demand / 8 * 7).max(demand);
        let before = std::mem::replace(&mut self.stayed_young, scavenged.stayed_young);
        if before[0] != 0 {
            let futile = |&age: &usize| {
                before[age - 1] > sizes.eden / 128
                    && survived(age) as f64 > before[age - 1] as f64 * FUTILE_SURVIVAL
            };
            self.futile_age = (1..MAX_AGE).find(futile).unwrap_or(MAX_AGE.min(self.futile_age + 1));
        }
        if allocated < sizes.eden / 2 {
            return;
        }

        self.young_cost =
            paused / (0..=MAX_AGE).map(survived).sum::<usize>().max(REGION_SIZE) as f64;
        self.detour.learn_young(paused, allocated, scavenged.cards);
        self.young_share = (self.young_share + paused / (paused + running)) / 2.0;
        let goal = self.pacer.goal();
        self.wanted_eden = if self.young_share > goal {
            (2 * sizes.eden).max(self.wanted_eden)
        } else if self.young_share < goal / 4.0 && self.wanted_eden > BASE_EDEN {
            (sizes.eden / 8 * 7).max(BASE_EDEN)
        } else {
            self.wanted_eden
        };
    }

    /// Returns the capacity to aim for.
    pub fn learn_full(
        &mut self,
        pause: &Pause,
        allocated: usize,
        marked: &Marked,
        live: usize,
        sizes: &Sizes,
        bounds: &Bounds,
    ) -> usize {
        let survived = marked.young_bytes.saturating_sub(sizes.survivor_used);
        self.full_pause = self.account(pause, allocated, survived, sizes).0;
        (self.live, self.stayed_young) = (live, AgeTable::default());
        self.allocated = 0;
        let capacity = self.pacer.end_cycle(pause, marked, live, sizes.capacity, bounds);
        let free = capacity.min(bounds.max_capacity).saturating_sub(live);
        let cost = (self.may_unwatch && free > live / 4).then(|| self.full_pause / free as f64);
        self.detour.learn_full(cost, self.survival);
        if self.detour.is_under_way() || self.may_unwatch && self.survival > GROWING_ABOVE {
            (self.in_place, self.wanted_eden) = (true, self.wanted_eden.max(2 * capacity));
        }
        capacity
    }

    /// Whether a full collection now may expect no young one before the next.
    pub fn does_without_young(&self) -> bool {
        self.detour.is_due()
            || self.may_unwatch && self.live != 0 && self.allocated == 0 && self.shuns_young()
    }

    fn shuns_young(&self) -> bool {
        self.survival > COPY_BELOW || self.detour.is_under_way()
    }

    /// Whether the next full collection is likely to, given the `sizes` that one has just set.
    pub fn expects_no_young(&self, sizes: &Sizes) -> bool {
        let free = sizes.capacity.saturating_sub(self.live);
        self.shuns_young() && sizes.eden > free / 4 * 3 && free > self.live / 4
    }

    /// The age at which objects may as well be promoted.
    pub fn useful_ages(&self, sizes: &Sizes) -> usize {
        let probing = self.young_collections.is_multiple_of(PROBE_INTERVAL);
        if sizes.in_place || self.futile_age == 1 && !probing { 0 } else { self.futile_age }
    }

    /// The bytes that eden could take now, leaving room for copies of its survivors.
    fn eden_room(&self, space: &Space, capacity: usize) -> usize {
        let room = room(space, capacity);
        if self.in_place {
            return room;
        }
        // Holes are for the copies; eden keeps to empty regions, which it leaves empty again.
        let empty = capacity.saturating_sub(space.supply().pool.used_bytes());
        empty
            .max(BASE_EDEN)
            .max(self.root_bytes)
            .min((room as f64 / (1.0 + self.survival)) as usize)
    }

    pub fn divide(&self, space: &Space, bounds: &Bounds, most_eden: usize, sizes: &mut Sizes) {
        let young = bounds.young(sizes.capacity, None);
        let room = self.eden_room(space, sizes.capacity).max(least_eden(sizes));
        let eden = self.wanted_eden.min(room).min(most_eden.max(4 * REGION_SIZE));
        let survivor = match bounds.survivor_ratio {
            Some(ratio) => {
                (eden / ratio * (ratio + 2)).clamp(*young.start(), *young.end()) / (ratio + 2)
            }
            None => {
                let unstarved = self.survivor_demand * 125 / bounds.target_survivor_percent;
                unstarved.clamp(eden / 8, eden).max(young.start() / 10).min(young.end() / 3)
            }
        };
        sizes.survivor = bounds.survivor(survivor.min(sizes.capacity / 3));
        let young = (eden + 2 * sizes.survivor).clamp(*young.start(), *young.end());
        sizes.eden = whole_regions(young.saturating_sub(2 * sizes.survivor));
        sizes.old =
            sizes.capacity.saturating_sub(sizes.eden + sizes.survivor_used).max(space.old_bytes());
        sizes.flexible = true;
        sizes.in_place = self.in_place;
        // Near the limit every hole is needed, as it is by a cycle, which is paced by the room.
        let footprint = sizes.capacity.max(space.supply().pool.used_bytes());
        let spare = bounds.max_capacity.saturating_sub(footprint);
        sizes.may_skip =
            if self.in_place && !self.is_concurrent { sizes.eden.min(spare) / 2 } else { 0 };
    }

    /// Whether to collect the whole heap now, with eden full or just emptied, given a waiting `request`.
    pub fn prefers_full(&self, space: &Space, sizes: &Sizes, request: usize) -> bool {
        let allocated = space.eden.used();
        let survivors = (allocated as f64 * self.survival) as usize;
        let room_after = room(space, sizes.capacity + allocated).saturating_sub(survivors);
        if room_after < least_eden(sizes).min(sizes.eden)
            || room_after < request && space.old_bytes() != 0
        {
            return true;
        }
        if !self.has_pause_goal && room_after < self.root_bytes {
            return true;
        }
        // Skipped holes are no sign that old space has filled.
        let unfilled = room_after + space.supply().skipped_bytes;
        if self.has_pause_goal || unfilled > sizes.capacity.saturating_sub(self.live) / 3 * 2 {
            return false;
        }
        if self.live == 0 {
            // Only a full collection can justify the larger capacity that costly pauses ask for.
            return self.young_share > self.pacer.goal();
        }
        // Ending the cycle now has this cost for each byte; one more young collection must beat it.
        let cycle_cost =
            (self.pacer.paused + self.full_pause) / (self.allocated + allocated).max(1) as f64;
        self.young_cost * self.survival * sizes.eden as f64 > cycle_cost * room_after as f64
    }
}

/// The bytes of `capacity` that are in empty regions or in holes on offer.
pub(super) fn room(space: &Space, capacity: usize) -> usize {
    let supply = space.supply();
    (capacity + supply.hole_bytes()).saturating_sub(supply.pool.used_bytes())
}

/// With less room than this for eden, the heap counts as full.
fn least_eden(sizes: &Sizes) -> usize {
    whole_regions((sizes.capacity / 8).min(BASE_EDEN / 2))
}
