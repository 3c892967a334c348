//! Which old regions G1 evacuates, and how many of them in each mixed collection.

use super::predictor::old_work;
use crate::options::{Given, K};
use crate::space::{Candidates, Group, REGION_SIZE, Region, Space};

const DEFAULT_REGION_SIZE: usize = 256 * K;
/// The remembered sets' share of the capacity. Growing one takes a little more for a moment.
const REMEMBERED_PERMILLE: usize = 25;

pub(super) struct Selection {
    /// The span of addresses whose regions are ranked, remembered and evacuated together.
    group_size: usize,
    most_live_percent: usize,
    waste_percent: usize,
    count_target: usize,
    most_percent_at_once: usize,
    /// The groups that each mixed collection of this cycle should take.
    share: usize,
}

impl Selection {
    pub fn new(given: &Given) -> Self {
        Self {
            group_size: given.g1_region_size.unwrap_or(DEFAULT_REGION_SIZE),
            most_live_percent: given.g1_live_threshold.unwrap_or(85),
            waste_percent: given.g1_waste_percent.unwrap_or(5),
            count_target: given.g1_count_target.unwrap_or(8),
            most_percent_at_once: given.g1_old_threshold.unwrap_or(10),
            share: 0,
        }
    }

    /// The garbage that is not worth evacuating for.
    pub fn tolerated_waste(&self, capacity: usize) -> usize {
        capacity / 100 * self.waste_percent
    }

    /// Ranks the regions that a remark has found sparse. `regions` are in address order, or its
    /// reverse, and come with their live bytes.
    pub fn choose(
        &mut self,
        space: &Space,
        regions: &[(Region, u32)],
        capacity: usize,
    ) -> Candidates {
        let facts = &space.regions;
        let is_sparse = |&&(region, live): &&(Region, u32)| {
            live != 0
                && live as usize * 100 < REGION_SIZE * self.most_live_percent
                && facts.large_head(region).is_none()
                && facts.block_list(region).is_none()
                && !facts.holds_immovable(region)
        };
        let sparse: Vec<_> = regions.iter().filter(is_sparse).collect();
        let span = |region: Region| (region.start() - space.reserved().start) / self.group_size;
        let mut groups: Vec<_> = sparse
            .chunk_by(|one, other| span(one.0) == span(other.0))
            .map(|members| Group {
                regions: members.iter().map(|member| member.0).collect(),
                live_bytes: members.iter().map(|member| member.1 as usize).sum(),
                places: Vec::new(),
            })
            .collect();
        groups.sort_by_cached_key(|group| (group.garbage() << 16) / old_work(group));

        let mut tolerance = self.tolerated_waste(capacity);
        let is_tolerated = |group: &&Group| {
            tolerance.checked_sub(group.garbage()).map(|rest| tolerance = rest).is_some()
        };
        groups.drain(..groups.iter().take_while(is_tolerated).count());
        if groups.is_empty() {
            return Candidates::default();
        }
        self.share = groups.len().div_ceil(self.count_target);
        let holders = regions
            .iter()
            .filter(|(_, live)| *live != 0)
            .flat_map(|&(region, _)| region.run(facts.run_length(region)))
            .collect();
        // A set that is larger than its group would make a pause long for little gain.
        Candidates::new(
            space,
            groups,
            holders,
            capacity / 1000 * REMEMBERED_PERMILLE,
            self.group_size,
        )
    }

    /// Takes the groups for one mixed collection: at least one, and more while their copies are within
    /// `room`, and they are within `most_work` or needed to finish in `pauses_left`.
    pub fn take(
        &self,
        space: &Space,
        capacity: usize,
        most_work: usize,
        room: usize,
        pauses_left: usize,
    ) -> Vec<Group> {
        let mut candidates = space.candidates();
        let most = self.share.min(capacity / 100 * self.most_percent_at_once / self.group_size);
        let (mut work, mut live) = (0, 0);
        let least = candidates.groups().count().div_ceil(pauses_left.max(1));
        let fits = |&(index, group): &(usize, &Group)| {
            work += old_work(group);
            live += group.live_bytes;
            (work <= most_work || index < least) && live <= room
        };
        let count =
            candidates.groups().take(most.max(least)).enumerate().take_while(fits).count().max(1);
        (0..count).map_while(|_| candidates.take_best(space)).collect()
    }
}
