//! Starting a snapshot, and counting what became old after it.

use super::marker::Marker;
use crate::mutator::Pause;
use crate::object::Feature;
use crate::space::{REGION_SIZE, Region, Space};

/// The old bytes when the snapshot was taken. Until the remark they only grow, by objects that are
/// marked without being counted.
pub(super) struct Baseline {
    total: usize,
    by_region: Vec<u32>,
}

/// Whether a barrier sees every reference that the host replaces or reads weakly. It does not see
/// into the host's own weak tables, the statics of owned klasses, or what a trace callback follows.
pub fn can_snapshot(pause: &Pause) -> bool {
    !pause.weak_hook.is_set()
        && !pause.space().klass_table.has(Feature::TraceCallback)
        && !pause.klasses.borrow().iter().any(|klass| klass.owned)
}

impl Baseline {
    /// Follows a young collection. Gives `marker` what is referred to by the objects that take no
    /// barrier: the survivors, and those that are logged whole.
    pub fn take(space: &Space, marker: &mut Marker<true, true>) -> Self {
        let regions = space.committed().step_by(REGION_SIZE).map(Region::containing);
        let mut by_region: Vec<_> =
            regions.map(|region| space.regions.live_bytes(region) as u32).collect();
        for &region in space.supply().young() {
            let Ok(()) = space.walk::<std::convert::Infallible>(region, |object| {
                let size = space.klasses().size_of(object);
                if !object.header().is_old() {
                    marker.add_referents(object);
                    if space.live.get(object.address()) {
                        by_region[region.index(space.reserved().start)] -=
                            size.min(REGION_SIZE) as u32;
                    }
                }
                Ok(size)
            });
        }
        space
            .remembered
            .lock()
            .unwrap()
            .objects
            .iter()
            .for_each(|&object| marker.add_referents(object));
        Self { total: space.old_bytes(), by_region }
    }

    pub fn growth(&self, space: &Space) -> usize {
        space.old_bytes() - self.total
    }

    /// Only while nothing is young.
    pub fn growth_in(&self, space: &Space, region: Region) -> u32 {
        let before = self.by_region.get(region.index(space.reserved().start));
        space.regions.live_bytes(region) as u32 - before.unwrap_or(&0)
    }
}
