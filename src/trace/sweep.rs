//! What follows a mark, region by region. Holes are found later, by whoever allocates into them.

use super::Workers;
use crate::mutator::Pause;
use crate::space::{Kind, REGION_SIZE};
use std::sync::atomic::Ordering::Relaxed;

/// Records each region's live bytes, and takes every region back from the allocators. Returns the
/// live bytes and the bytes of the regions that hold them. `settle_all` must follow.
pub fn sweep_regions(pause: &Pause, workers: &Workers) -> (usize, usize) {
    let space = pause.space();
    space.forget_pretenuring_regions();
    for region in space.used_regions() {
        space.regions.set_live_bytes(region, 0);
        space.regions.set_barren(region, false);
    }
    for mut scratch in workers.each_scratch() {
        scratch.old = Default::default();
        let regions = space.committed().step_by(REGION_SIZE).map(crate::space::Region::containing);
        for (region, bytes) in regions.zip(&mut scratch.live_bytes) {
            space.regions.add_live_bytes(region, std::mem::take(bytes) as isize);
        }
    }
    space.supply().take_all();
    measure(pause)
}

fn measure(pause: &Pause) -> (usize, usize) {
    let regions = &pause.space().regions;
    let occupied = pause.space().used_regions().filter(|&region| regions.live_bytes(region) != 0);
    occupied.fold((0, 0), |(live, footprint), region| {
        let bytes = regions.run_length(region) * REGION_SIZE;
        (
            live + if regions.kind(region).is_large_head() {
                bytes
            } else {
                regions.live_bytes(region)
            },
            footprint + bytes,
        )
    })
}

/// Frees the regions with nothing live, and files the others for their holes.
pub fn settle_all(pause: &Pause) {
    let space = pause.space();
    space.old_bytes.store(measure(pause).0, Relaxed);
    let regions: Vec<_> = space
        .used_regions()
        .filter(|&region| space.regions.kind(region) != Kind::LargeTail)
        .collect();
    let mut supply = space.supply();
    // The lists are stacks, so the lowest regions fill first and the highest are left to empty.
    regions.into_iter().rev().for_each(|region| supply.settle(space, region, false));
}
