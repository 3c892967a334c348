//! The young collection.
//!
//! 1. Objects that stayed young and in place last time lose their live bits.
//! 2. Pinned objects are kept in place before anything moves.
//! 3. Tracing starts from the precise roots and the remembered set. Each young object that it
//!    reaches is copied to survivor space, copied to old space, or kept in place. An object stays
//!    in place if it is large, if the plan says so, or if there is no room for a copy, so the
//!    collection cannot fail.
//! 4. A slot of an old object that still points to a young one is logged again.
//! 5. Young regions with nothing left in them are freed; the others keep their holes for reuse.

mod scavenger;

use super::tasks::{Tracer, drain};
use super::{Pins, Workers};
use crate::mutator::{Pause, RootScope};
use crate::object::{MAX_AGE, ObjectRef, Slot};
use crate::space::{Kind, REGION_SIZE, Region, Remembered, Space};
use scavenger::Scavenger;
use std::mem::take;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Bytes, by the age that objects had when the collection found them.
pub type AgeTable = [usize; MAX_AGE + 1];

pub struct ScavengePlan {
    /// An object of this age or more is promoted.
    pub tenuring_threshold: usize,
    pub survivor_capacity: usize,
    /// Whether to promote every survivor where it lies.
    pub in_place: bool,
    /// Promotion takes no empty region once this many bytes of regions are in use.
    pub footprint_limit: usize,
}

#[derive(Default)]
pub struct Scavenged {
    pub stayed_young: AgeTable,
    pub promoted: AgeTable,
    /// Whether an object stayed in place for lack of room.
    pub ran_out: bool,
}

/// The young objects that the last young collection left in place.
#[derive(Default)]
pub struct Retained(Vec<ObjectRef>);

/// What the workers of one young collection share.
struct Context<'a> {
    space: &'a Space,
    plan: &'a ScavengePlan,
    /// The cards that were logged when the pause began.
    cards: Vec<usize>,
    survivor_room: AtomicUsize,
    /// Held around each trace callback.
    host: Mutex<()>,
    results: Mutex<(Scavenged, Retained, Remembered)>,
}

pub fn scavenge(
    pause: &Pause,
    workers: &Workers,
    retained: &mut Retained,
    plan: &ScavengePlan,
) -> Scavenged {
    let (space, pins) = (pause.space(), Pins::find(pause));
    let regions = space.supply().take_young(space);
    for object in take(&mut retained.0) {
        let region = Region::containing(object.address());
        space.live.clear(object.address());
        space
            .regions
            .add_live_bytes(region, -(space.klasses().size_of(object).min(REGION_SIZE) as isize));
    }
    let Remembered { cards, objects } = take(&mut *space.remembered.lock().unwrap());
    let context = Context {
        space,
        plan,
        cards,
        survivor_room: AtomicUsize::new(plan.survivor_capacity),
        host: Mutex::default(),
        results: Mutex::default(),
    };
    match space.decoder().is_tagged() {
        true => trace::<true>(pause, workers, &context, &pins, &objects),
        false => trace::<false>(pause, workers, &context, &pins, &objects),
    }
    let (scavenged, kept, remembered) = context.results.into_inner().unwrap();
    *space.remembered.lock().unwrap() = remembered;
    space.old_bytes.fetch_add(scavenged.promoted.iter().sum(), Relaxed);
    *retained = kept;
    settle(space, workers, &regions, retained);
    let decoder = space.decoder();
    pause.handles.skip_old_chunks(|word| {
        decoder.decode::<true>(word).is_some_and(|object| {
            space.regions.kind_at(object.address()).may_hold_young() && !object.header().is_old()
        })
    });
    scavenged
}

fn trace<const TAGGED: bool>(
    pause: &Pause,
    workers: &Workers,
    context: &Context,
    pins: &Pins,
    logged: &[ObjectRef],
) {
    let new_scavenger =
        |index| Scavenger::<TAGGED>::new(context, workers.scratch(index, context.space));
    let mut leader = new_scavenger(0);
    pins.objects().iter().for_each(|&object| leader.pin(object));
    pause.scan_roots(RootScope::Young, &mut |slot: Slot| _ = leader.update::<false>(slot));
    leader.add_remembered(logged);
    drain(workers, &mut leader, new_scavenger);
    leader.finish();
}

fn settle(space: &Space, workers: &Workers, regions: &[Region], retained: &Retained) {
    for mut scratch in workers.each_scratch() {
        for &region in regions {
            let bytes =
                scratch.live_bytes.get_mut(region.index(space.reserved().start)).map_or(0, take);
            space.regions.add_live_bytes(region, bytes as isize);
        }
    }
    let mut with_young: Vec<_> =
        retained.0.iter().map(|object| Region::containing(object.address())).collect();
    with_young.sort_unstable();
    retained.0.iter().for_each(|object| object.set_mark(object.header().kept(false)));
    let mut supply = space.supply();
    supply.flip(space);
    for &region in regions {
        debug_assert!(space.regions.kind(region) > Kind::ToSpace);
        supply.settle(space, region, with_young.binary_search(&region).is_ok());
    }
}
