//! The young collection.
//!
//! 1. Objects that stayed young and in place last time lose their live bits.
//! 2. Pinned objects are kept in place before anything moves.
//! 3. Tracing starts from the precise roots and the remembered set. Each young object that it
//!    reaches is copied to survivor space, copied to old space, or kept in place. An object stays
//!    in place if it is large or immovable, if the plan says so, or if there is no room for a
//!    copy, so the collection cannot fail.
//! 4. A slot of an old object that still points to a young one is logged again. One that points to
//!    a candidate for evacuation gets an entry in its remembered set.
//! 5. Young regions with nothing left in them are freed; the others keep their holes for reuse.

mod mixed;
mod scavenger;

use super::tasks::{Found, Task, Tracer, drain};
use super::weak::trace_to_end;
use super::{Pins, Workers, rebuild};
use crate::mutator::Pause;
use crate::object::{MAX_AGE, ObjectRef, Slot};
use crate::registry::Scope;
use crate::space::{Entry, Group, Kind, REGION_SIZE, Region, Remembered, Space};
use scavenger::Scavenger;
use std::mem::take;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Bytes, by the age that objects had when the collection found them.
pub type AgeTable = [usize; MAX_AGE + 1];

/// How the cycle that is marking, if there is one, keeps up with the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marking {
    No,
    /// It is told of all that has changed.
    Updates,
    /// Promoted objects are marked for it.
    Snapshot,
}

pub struct ScavengePlan {
    /// An object of this age or more is promoted.
    pub tenuring_threshold: usize,
    pub survivor_capacity: usize,
    /// Whether to promote every survivor where it lies.
    pub in_place: bool,
    /// Promotion takes no empty region once this many bytes of regions are in use.
    pub footprint_limit: usize,
    pub marking: Marking,
    /// The old regions to evacuate too.
    pub old: Vec<Group>,
}

#[derive(Default)]
pub struct Scavenged {
    pub stayed_young: AgeTable,
    pub promoted: AgeTable,
    /// The bytes of old objects that survived, which `promoted` leaves out.
    pub evacuated: usize,
    /// The time that followed how much survived, and the rest, which followed the roots and tables.
    pub tracing_time: Duration,
    pub fixed_time: Duration,
    /// How many cards the host had stored into.
    pub cards: usize,
    /// Whether an object stayed in place for lack of room.
    pub ran_out: bool,
    /// For a cycle that is marking: tasks for all that has changed in old space.
    pub changed: Vec<Task>,
    entries: Vec<Entry>,
    /// The old objects whose callbacks may have kept references to candidates from the trace.
    callbacks: Vec<ObjectRef>,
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
    scope: Scope,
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
    let (space, start) = (pause.space(), Instant::now());
    let scope = if plan.old.is_empty() { Scope::Young } else { Scope::Mixed };
    // A fiber's come first, since they must be promoted even if they have other pins.
    let pins =
        [(Pins::of_touched_fibers(pause), 0), (Pins::find(pause, scope), plan.tenuring_threshold)];
    pause.phase(c"Scan Roots");
    let mut regions = space.supply().take_young(space);
    for object in take(&mut retained.0) {
        let region = Region::containing(object.address());
        space.live.clear(object.address());
        space
            .regions
            .add_live_bytes(region, -(space.klasses().size_of(object).min(REGION_SIZE) as isize));
    }
    let (mut remembered, demotion_start) =
        (take(&mut *space.remembered.lock().unwrap()), Instant::now());
    if scope == Scope::Mixed {
        pause.phase(c"Merge Remembered Sets");
        mixed::demote(space, &plan.old, &mut remembered);
        regions.extend(plan.old.iter().flat_map(|group| &group.regions));
        pause.phase(c"Scan Roots");
    }
    let (Remembered { cards, objects, .. }, demotion_time) = (remembered, demotion_start.elapsed());
    let context = Context {
        space,
        plan,
        cards,
        scope,
        survivor_room: AtomicUsize::new(plan.survivor_capacity),
        host: Mutex::default(),
        found: Mutex::default(),
        results: Mutex::default(),
    };
    let drain_time = match space.decoder().checking().is_general() {
        true => trace::<true>(pause, workers, &context, &pins, &objects),
        false => trace::<false>(pause, workers, &context, &pins, &objects),
    };
    let (mut scavenged, kept, remembered) = take(&mut *context.results.lock().unwrap());
    *space.remembered.lock().unwrap() = remembered;
    space.old_bytes.fetch_add(scavenged.promoted.iter().sum(), Relaxed);
    scavenged.promoted[MAX_AGE] -= scavenged.evacuated;
    if !scavenged.entries.is_empty() {
        space.candidates().unfiled.append(&mut scavenged.entries);
    }
    scavenged.callbacks.iter().for_each(|&object| rebuild::run_callback(space, object));
    *retained = kept;
    scavenged.cards = context.cards.len();
    pause.note_survivors(&scavenged.stayed_young);
    pause.phase(c"Sweep");
    settle(space, workers, &regions, retained);
    pause.settle_roots();
    scavenged.tracing_time = demotion_time + drain_time;
    scavenged.fixed_time = start.elapsed().saturating_sub(scavenged.tracing_time);
    scavenged
}

/// Each set of `pins` comes with the age at which its objects are promoted. Returns how long it took
/// to reach all that is strongly reachable from the roots.
fn trace<'a, const GENERAL: bool>(
    pause: &Pause,
    workers: &'a Workers,
    context: &'a Context<'a>,
    pins: &[(Pins, usize)],
    logged: &[ObjectRef],
) -> Duration {
    let new_scavenger = |index| Scavenger::<GENERAL>::new(context, workers.scratch(index));
    let mut leader = new_scavenger(0);
    for (pins, threshold) in pins {
        pins.objects().iter().for_each(|&object| leader.pin(object, *threshold));
    }
    pause.scan_roots(context.scope, &mut |slot: Slot| {
        leader.update::<false>(slot);
        leader.make_room();
    });
    pause.phase(c"Trace");
    pause.registry().tracing.store(Some(context.scope));
    let start = Instant::now();
    leader.add_remembered(logged);
    drain(workers, &mut leader, new_scavenger, None);
    let drain_time = start.elapsed();
    trace_to_end(pause, workers, context.scope, 0, &mut leader, new_scavenger);
    leader.finish();
    drain_time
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
