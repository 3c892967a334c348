//! The old regions that mixed collections will evacuate, and their remembered sets.
//!
//! 1. Candidates come in groups, each with one remembered set. A group's rank is fixed when it is
//!    chosen, and higher ranks are evacuated first. Any other region has rank 0.
//! 2. A reference is remembered only if its holder has a lower rank than its target. A holder that
//!    goes first is scanned as it is copied, and its references are remembered then.
//! 3. So a holder stays where it is for as long as its entries are kept, and no entry is stale.
//! 4. The sets have a budget. A group that does not fit is dropped, and becomes a holder to scan.

use super::{Kind, REGION_SIZE, Region, Space};
use crate::object::{ObjectRef, WORD};
use crate::os::{can_double, may_grow};
use std::mem::take;

/// A slot's address; or, with this bit, that of an object whose trace callback has the reference.
pub const WHOLE: usize = 1;

/// A reference into the group of `rank`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub rank: usize,
    pub place: usize,
}

impl Entry {
    /// Stands for entries that there was no memory for. Filing it drops every group.
    pub(crate) const LOST: Self = Self { rank: 0, place: 0 };

    #[inline(always)]
    pub fn make_room(entries: &mut Vec<Self>) {
        if !may_grow(entries) {
            entries.clear();
            entries.push(Self::LOST);
        }
    }
}

#[derive(Default)]
pub struct Group {
    pub regions: Vec<Region>,
    pub live_bytes: usize,
    pub places: Vec<usize>,
}

impl Group {
    /// The bytes that evacuating it frees.
    pub fn garbage(&self) -> usize {
        self.regions.len() * REGION_SIZE - self.live_bytes
    }
}

#[derive(Default)]
pub struct Candidates {
    /// From rank 1 up. One that has been dropped has no regions.
    groups: Vec<Group>,
    /// The ranks up to this have all been dropped.
    dropped: usize,
    /// The memory that the sets take, and the most that they and any one of them may.
    bytes: usize,
    most_bytes: usize,
    most_bytes_each: usize,
    /// The regions whose old objects have yet to be scanned for references to candidates.
    pub unscanned: Vec<Region>,
    /// The objects in scanned regions whose trace callbacks have yet to be.
    pub callbacks: Vec<ObjectRef>,
    /// What young collections have found, and left to be filed outside a pause.
    pub unfiled: Vec<Entry>,
}

impl Candidates {
    /// `groups` come worst first, and no allocator may hold their regions. `holders` are all the
    /// regions that have old objects.
    pub fn new(
        space: &Space,
        groups: Vec<Group>,
        holders: Vec<Region>,
        most_bytes: usize,
        most_bytes_each: usize,
    ) -> Self {
        for (rank, group) in (1..).zip(&groups) {
            for &region in &group.regions {
                space.regions.set_kind(region, Kind::Candidate);
                space.regions.set_rank(region, rank);
            }
        }
        Self { groups, most_bytes, most_bytes_each, unscanned: holders, ..Self::default() }
    }

    /// Best first.
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().rev().filter(|group| !group.regions.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.groups().next().is_none()
    }

    pub fn bytes(&self) -> usize {
        self.bytes + self.unfiled.capacity() * size_of::<Entry>()
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let filed = (1..)
            .zip(&self.groups)
            .flat_map(|(rank, group)| group.places.iter().map(move |&place| Entry { rank, place }));
        filed.chain(self.unfiled.iter().copied())
    }

    /// Only once the sweep has given the candidates their live bytes.
    pub fn file(&mut self, space: &Space, entries: &[Entry]) {
        for &Entry { rank, place } in entries {
            if rank == Entry::LOST.rank {
                return self.drop_groups(space);
            }
            let Some(Group { places, .. }) =
                self.groups.get_mut(rank - 1).filter(|group| !group.regions.is_empty())
            else {
                continue;
            };
            if places.len() < places.capacity() {
                places.push(place);
                continue;
            }
            let before = places.capacity();
            places.reserve_exact(before / 2 + 32);
            places.push(place);
            self.bytes += (places.capacity() - before) * WORD;
            if places.len() * WORD > self.most_bytes_each || !can_double(before * WORD) {
                self.drop_group(space, rank);
            }
            while self.bytes > self.most_bytes {
                self.dropped += 1;
                self.drop_group(space, self.dropped);
            }
        }
    }

    fn drop_group(&mut self, space: &Space, rank: usize) {
        let group = take(&mut self.groups[rank - 1]);
        self.bytes -= group.places.capacity() * WORD;
        let mut supply = space.supply();
        for &region in &group.regions {
            space.regions.set_rank(region, 0);
            supply.settle(space, region, false);
        }
        // Its references to lower ranks were left out, and now count.
        if rank > self.dropped {
            self.unscanned.extend(group.regions);
        }
    }

    fn drop_groups(&mut self, space: &Space) {
        self.dropped = self.groups.len();
        (1..=self.dropped).for_each(|rank| self.drop_group(space, rank));
    }

    /// Gives the regions that are left back to the allocators.
    pub fn drop_all(&mut self, space: &Space) {
        self.drop_groups(space);
        *self = Self::default();
    }

    /// Takes out the best group, for a collection. Only once all has been scanned and filed.
    pub fn take_best(&mut self, space: &Space) -> Option<Group> {
        let group =
            std::iter::from_fn(|| self.groups.pop()).find(|group| !group.regions.is_empty())?;
        self.bytes -= group.places.capacity() * WORD;
        group.regions.iter().for_each(|&region| space.regions.set_rank(region, 0));
        Some(group)
    }
}

impl Space {
    /// The entry that a reference to `target` from the old `place` needs, if it needs one.
    #[inline(always)]
    pub fn entry_for(&self, place: usize, target: ObjectRef) -> Option<Entry> {
        let rank = |address| self.regions.rank(Region::containing(address));
        (self.regions.kind_at(target.address()) == Kind::Candidate)
            .then(|| Entry { rank: rank(target.address()), place })
            .filter(|entry| entry.rank > rank(place))
    }
}
