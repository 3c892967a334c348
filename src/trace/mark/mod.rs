//! Marking the whole heap in one pause.
//!
//! 1. The live bitmap is cleared, once the pins have been resolved against it.
//! 2. Each object that is reached gets its bit back, and is made old where it lies.
//!
//! Nothing is young afterwards, so the remembered set starts empty.

mod background;
mod baseline;
mod cycle;
mod marker;

pub use background::Background;
pub use baseline::can_snapshot;
pub use cycle::{Cycle, Phase};

use super::tasks::Tracer;
use super::weak::trace_to_end;
use super::{Pins, Workers};
use crate::mutator::Pause;
use crate::object::Feature;
use crate::registry::Scope;
use crate::space::{CARD, Kind};
use marker::{Context, Marker};

#[derive(Default)]
pub struct Marked {
    /// The live bytes that were young.
    pub young_bytes: usize,
    /// The live bytes of objects without references, past the first cache line of each.
    pub unread_bytes: usize,
    /// All the live bytes. Only a cycle counts them as it goes.
    pub bytes: usize,
    /// When each soft reference that was kept was last used.
    pub soft_stamps: Vec<usize>,
}

impl Marked {
    fn add(&mut self, other: Self) {
        self.soft_stamps.extend(other.soft_stamps);
        self.young_bytes += other.young_bytes;
        self.unread_bytes += other.unread_bytes;
        self.bytes += other.bytes;
    }
}

/// Soft references last used before `soft_cutoff` keep nothing alive. Unless it `watches` the
/// survivors, no young collection may come before the next mark or `watch_all`.
pub fn mark(
    pause: &Pause,
    workers: &Workers,
    pins: &Pins,
    soft_cutoff: usize,
    watches: bool,
) -> Marked {
    pause.phase(c"Scan Roots");
    let space = pause.space();
    let needs_index = space.klass_table.has(Feature::ScannedBlocks);
    if needs_index {
        space.index_objects();
    }
    space.remembered.lock().unwrap().clear(space);
    for region in space.used_regions() {
        match space.regions.large_head(region) {
            None => space.live.clear_cards(region.range()),
            Some(head) => space.live.clear_cards(region.start()..head.start() + CARD),
        }
    }
    let mut context = Context::new(space, true);
    context.watches = watches;
    let soft_stamps = match space.decoder().checking().is_general() {
        true => trace::<true>(pause, workers, &context, pins, soft_cutoff),
        false => trace::<false>(pause, workers, &context, pins, soft_cutoff),
    };
    if needs_index {
        space.clear_index();
    }
    pause.settle_roots();
    Marked { soft_stamps, ..context.take_results().marked }
}

/// Turns the barrier on for every object, in the pause of a mark that left it off.
pub fn watch_all(pause: &Pause) {
    let space = pause.space();
    for region in
        space.used_regions().filter(|&region| space.regions.kind(region) != Kind::LargeTail)
    {
        space.live_objects(region).for_each(|object| object.set_mark(object.header().tenured()));
    }
}

fn trace<'a, const GENERAL: bool>(
    pause: &Pause,
    workers: &'a Workers,
    context: &'a Context<'a>,
    pins: &Pins,
    soft_cutoff: usize,
) -> Vec<usize> {
    let new_marker = |index| Marker::<GENERAL, false>::new(context, workers.scratch(index));
    let mut leader = new_marker(0);
    leader.add_roots(pause, pins);
    let soft_stamps =
        trace_to_end(pause, workers, Scope::All, soft_cutoff, &mut leader, new_marker);
    leader.finish();
    soft_stamps
}
