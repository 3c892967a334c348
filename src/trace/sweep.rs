//! What follows a mark, region by region. Holes are found later, by whoever allocates into them.

use super::Workers;
use crate::mutator::Pause;
use crate::space::{Kind, REGION_SIZE, Region, Space};
use std::sync::atomic::Ordering::Relaxed;

/// The regions in use and the first regions of large objects, highest first. The supply's lists
/// are stacks, so settling in this order fills the lowest first and leaves the highest to empty.
fn to_settle(space: &Space) -> impl Iterator<Item = Region> {
    space.used_regions().rev().filter(|&region| space.regions.kind(region) != Kind::LargeTail)
}

/// Takes every region back from the allocators, and returns those that must then be settled.
pub(super) fn withdraw_regions<'a>(
    pause: &Pause<'a>,
    workers: &Workers,
) -> impl Iterator<Item = Region> + use<'a> {
    pause.phase(c"Sweep");
    let space = pause.space();
    space.forget_pretenuring_regions();
    workers.each_scratch().for_each(|mut scratch| scratch.old = Default::default());
    space.supply().take_all();
    to_settle(space)
}

/// Records each region's live bytes, and withdraws it. Returns the live bytes and the bytes of the
/// regions that hold them. `settle_all` must follow.
pub fn sweep_regions(pause: &Pause, workers: &Workers) -> (usize, usize) {
    let space = pause.space();
    for region in withdraw_regions(pause, workers) {
        space.regions.set_live_bytes(region, 0);
        space.regions.set_barren(region, false);
    }
    for mut scratch in workers.each_scratch() {
        let regions = space.committed().step_by(REGION_SIZE).map(Region::containing);
        for (region, bytes) in regions.zip(&mut scratch.live_bytes) {
            space.regions.add_live_bytes(region, std::mem::take(bytes) as isize);
        }
    }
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
    pause.phase(c"Sweep");
    let space = pause.space();
    space.old_bytes.store(measure(pause).0, Relaxed);
    let mut supply = space.supply();
    // Freeing a large object changes only regions that have been passed.
    to_settle(space).for_each(|region| supply.settle(space, region, false));
}
