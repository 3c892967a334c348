//! The young collection.
//!
//! 1. Objects that stayed young and in place last time lose their live bits.
//! 2. Pinned objects are kept in place before anything moves.
//! 3. Tracing starts from the precise roots and the remembered set. Each young object that it
//!    reaches is copied to survivor space, copied to old space, or kept in place. An object stays
//!    in place if it is large or immovable, if the plan says so, or if there is no room for a
//!    copy, so the collection cannot fail.
//! 4. A slot of an old object that still points to a young one is logged again.
//! 5. Young regions with nothing left in them are freed; the others keep their holes for reuse.

mod scavenger;

use super::tasks::{Found, Task, Tracer};
use super::weak::trace_to_end;
use super::{Pins, Workers};
use crate::mutator::Pause;
use crate::object::{MAX_AGE, ObjectRef, Slot};
use crate::registry::Scope;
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
    /// Whether a cycle is marking, and must be told what has changed.
    pub marking: bool,
}

#[derive(Default)]
pub struct Scavenged {
    pub stayed_young: AgeTable,
    pub promoted: AgeTable,
    /// Whether an object stayed in place for lack of room.
    pub ran_out: bool,
    /// For a cycle that is marking: tasks for all that has changed in old space.
    pub changed: Vec<Task>,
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
    found: Mutex<Found<'a>>,
    results: Mutex<(Scavenged, Retained, Remembered)>,
}

pub fn scavenge(
    pause: &Pause,
    workers: &Workers,
    retained: &mut Retained,
    plan: &ScavengePlan,
) -> Scavenged {
    let space = pause.space();
    // A fiber's come first, since they must be promoted even if they have other pins.
    let pins = [
        (Pins::of_touched_fibers(pause), 0),
        (Pins::find(pause, Scope::Young), plan.tenuring_threshold),
    ];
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
        found: Mutex::default(),
        results: Mutex::default(),
    };
    match space.decoder().checking().is_general() {
        true => trace::<true>(pause, workers, &context, &pins, &objects),
        false => trace::<false>(pause, workers, &context, &pins, &objects),
    }
    let (scavenged, kept, remembered) = take(&mut *context.results.lock().unwrap());
    *space.remembered.lock().unwrap() = remembered;
    space.old_bytes.fetch_add(scavenged.promoted.iter().sum(), Relaxed);
    *retained = kept;
    settle(space, workers, &regions, retained);
    pause.settle_roots();
    scavenged
}

/// Each set of `pins` comes with the age at which its objects are promoted.
fn trace<'a, const GENERAL: bool>(
    pause: &Pause,
    workers: &'a Workers,
    context: &'a Context<'a>,
    pins: &[(Pins, usize)],
    logged: &[ObjectRef],
) {
    let new_scavenger =
        |index| Scavenger::<GENERAL>::new(context, workers.scratch(index, context.space));
    let mut leader = new_scavenger(0);
    for (pins, threshold) in pins {
        pins.objects().iter().for_each(|&object| leader.pin(object, *threshold));
    }
    pause.scan_roots(Scope::Young, &mut |slot: Slot| _ = leader.update::<false>(slot));
    leader.add_remembered(logged);
    trace_to_end(pause, workers, Scope::Young, 0, &mut leader, new_scavenger);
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
