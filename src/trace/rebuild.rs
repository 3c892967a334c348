//! Filling the candidates' remembered sets.
//!
//! 1. Steps scan every old object once, beside the host, a region at a time.
//! 2. A slot that changes meanwhile, before or after its scan, is logged. Young collections find
//!    what it then holds, and what promoted objects hold, and steps file that too.
//! 3. Trace callbacks wait for a pause.

use crate::mutator::Pause;
use crate::object::{ObjectRef, Slot};
use crate::space::{Entry, REGION_SIZE, Region, Space, WHOLE};
use std::time::Instant;

/// The bytes of objects that take about as long to scan as a marking task does.
const BYTES_PER_TASK: usize = 128;
/// What a region costs however empty it is, in those bytes.
const REGION_OVERHEAD: usize = 1024;
/// In a pause. It bounds the entries that are waiting to be filed.
const TASKS_AT_ONCE: usize = 4096;
/// The callbacks between looks at the clock.
const CALLBACK_BATCH: usize = 256;

/// Does about `quota` tasks. Returns the bytes that it scanned, or `None` if it had nothing to do.
pub(super) fn step(space: &Space, quota: usize) -> Option<usize> {
    let (mut candidates, mut regions, mut bytes) = (space.candidates(), Vec::new(), 0);
    let unfiled = candidates.unfiled.len();
    let mut entries = candidates.unfiled.split_off(unfiled.saturating_sub(quota));
    candidates.unfiled.shrink_to(2 * unfiled);
    while bytes / BYTES_PER_TASK < quota
        && let Some(region) = candidates.unscanned.pop()
    {
        let large = space.regions.large_head(region).is_some();
        bytes +=
            REGION_OVERHEAD + if large { REGION_SIZE } else { space.regions.live_bytes(region) };
        regions.push(region);
    }
    drop(candidates);
    if entries.is_empty() && regions.is_empty() {
        return None;
    }
    let mut callbacks = Vec::new();
    regions.into_iter().for_each(|region| scan(space, region, &mut entries, &mut callbacks));
    let mut candidates = space.candidates();
    candidates.file(space, &entries);
    candidates.callbacks.append(&mut callbacks);
    Some(bytes)
}

/// A word may be stale, or torn from its tag. Its entry then names a slot that has been logged.
fn scan(space: &Space, region: Region, entries: &mut Vec<Entry>, callbacks: &mut Vec<ObjectRef>) {
    let (decoder, end) = (space.decoder(), space.committed().end);
    let mut scan_part = |object: ObjectRef, offset: usize| {
        let klass = space.klasses().of(object.header());
        if klass.has_trace_callback && offset == 0 {
            callbacks.push(object);
        }
        klass.each_slot(object, offset..offset + REGION_SIZE, |slot| {
            let target =
                decoder.decode::<true>(slot.load()).filter(|target| target.address() < end);
            entries.extend(target.and_then(|target| space.entry_for(slot.address(), target)));
        });
    };
    match space.regions.large_head(region).and_then(|head| space.owner(head.start())) {
        Some(object) => scan_part(object, region.start() - object.address()),
        None => space
            .live_objects(region)
            .filter(|object| space.is_old_object(object.address()))
            .for_each(|object| scan_part(object, 0)),
    }
}

/// Only in a pause, and outside a trace, so that the callback reports every slot.
pub(super) fn run_callback(space: &Space, object: ObjectRef) {
    let (decoder, mut entries) = (space.decoder(), Vec::new());
    space.klasses().of(object.header()).trace(object, &mut |slot: Slot| {
        let target = decoder.decode::<true>(slot.load());
        Entry::make_room(&mut entries);
        entries.extend(target.and_then(|target| space.entry_for(object.address() | WHOLE, target)));
    });
    entries.sort_unstable_by_key(|entry| entry.rank);
    entries.dedup();
    let unfiled = &mut space.candidates().unfiled;
    for entry in entries {
        Entry::make_room(unfiled);
        unfiled.push(entry);
    }
}

/// Runs the trace callbacks that are waiting: at least a few, and then until `deadline`.
pub fn run_callbacks(pause: &Pause, deadline: Option<Instant>) {
    let next = || pause.space().candidates().callbacks.pop();
    for (count, object) in (1usize..).zip(std::iter::from_fn(next)) {
        run_callback(pause.space(), object);
        if count.is_multiple_of(CALLBACK_BATCH)
            && deadline.is_some_and(|deadline| Instant::now() > deadline)
        {
            return;
        }
    }
}

/// Does all that is left, so that the sets are complete but for the logged slots.
pub fn complete(pause: &Pause) {
    pause.phase(c"Merge Remembered Sets");
    run_callbacks(pause, None);
    while step(pause.space(), TASKS_AT_ONCE).is_some() {
        run_callbacks(pause, None);
    }
}
