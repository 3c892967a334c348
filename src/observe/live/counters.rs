//! The counters that `jps` and `jstat` read, summed over the heaps that publish them.

use super::{Entry, Process};
use crate::observe::Stats;
use crate::observe::observers::NO_CAUSE;
use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Unit {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

pub enum Value<'a> {
    Number(Unit, u64),
    /// With the room that it has, which never changes.
    Text(&'a str, usize),
}

/// One heap at one moment.
struct Reading {
    stats: Stats,
    born: Instant,
    causes: [&'static CStr; 2],
    last_collection: Option<Instant>,
    desired_survivor_size: u64,
    max_tenuring_threshold: u64,
    arguments: String,
}

type Row = (&'static str, Unit, fn(&Stats) -> u64);

/// Survivors are shown in the first survivor space. Either generation may take the whole heap.
#[rustfmt::skip]
const SUMS: &[Row] = &[
    ("sun.gc.collector.0.invocations", Unit::Events, |s| s.young_collections),
    ("sun.gc.collector.0.time", Unit::Ticks, |s| s.young_pause_ns),
    ("sun.gc.collector.1.invocations", Unit::Events, |s| s.full_collections),
    ("sun.gc.collector.1.time", Unit::Ticks, |s| s.full_pause_ns),
    ("sun.gc.collector.2.invocations", Unit::Events, |s| s.cycle_pauses),
    ("sun.gc.collector.2.time", Unit::Ticks, |s| s.cycle_pause_ns),
    ("sun.gc.generation.0.capacity", Unit::Bytes, |s| s.eden_capacity + 2 * s.survivor_capacity),
    ("sun.gc.generation.0.minCapacity", Unit::Bytes, |_| 0),
    ("sun.gc.generation.0.maxCapacity", Unit::Bytes, |s| s.max_capacity),
    ("sun.gc.generation.0.space.0.capacity", Unit::Bytes, |s| s.eden_capacity),
    ("sun.gc.generation.0.space.0.maxCapacity", Unit::Bytes, |s| s.max_capacity),
    ("sun.gc.generation.0.space.0.used", Unit::Bytes, |s| s.eden_used),
    ("sun.gc.generation.0.space.1.capacity", Unit::Bytes, |s| s.survivor_capacity),
    ("sun.gc.generation.0.space.1.maxCapacity", Unit::Bytes, |s| s.max_capacity / 2),
    ("sun.gc.generation.0.space.1.used", Unit::Bytes, |s| s.survivor_used),
    ("sun.gc.generation.0.space.2.capacity", Unit::Bytes, |s| s.survivor_capacity),
    ("sun.gc.generation.0.space.2.maxCapacity", Unit::Bytes, |s| s.max_capacity / 2),
    ("sun.gc.generation.0.space.2.used", Unit::Bytes, |_| 0),
    ("sun.gc.generation.1.capacity", Unit::Bytes, |s| s.old_capacity),
    ("sun.gc.generation.1.minCapacity", Unit::Bytes, |_| 0),
    ("sun.gc.generation.1.maxCapacity", Unit::Bytes, |s| s.max_capacity),
    ("sun.gc.generation.1.space.0.capacity", Unit::Bytes, |s| s.old_capacity),
    ("sun.gc.generation.1.space.0.maxCapacity", Unit::Bytes, |s| s.max_capacity),
    ("sun.gc.generation.1.space.0.used", Unit::Bytes, |s| s.old_used),
    ("sun.gc.metaspace.capacity", Unit::Bytes, |s| s.metaspace_used),
    ("sun.gc.metaspace.minCapacity", Unit::Bytes, |_| 0),
    ("sun.gc.metaspace.maxCapacity", Unit::Bytes, |s| s.metaspace_used),
    ("sun.gc.metaspace.used", Unit::Bytes, |s| s.metaspace_used),
    ("sun.gc.compressedclassspace.capacity", Unit::Bytes, |_| 0),
    ("sun.gc.compressedclassspace.minCapacity", Unit::Bytes, |_| 0),
    ("sun.gc.compressedclassspace.maxCapacity", Unit::Bytes, |_| 0),
    ("sun.gc.compressedclassspace.used", Unit::Bytes, |_| 0),
    ("java.cls.loadedClasses", Unit::Events, |s| s.klasses_loaded),
    ("java.cls.unloadedClasses", Unit::Events, |s| s.klasses_unloaded),
    ("tenure.allocated", Unit::Bytes, |s| s.allocated),
    ("tenure.promoted", Unit::Bytes, |s| s.promoted),
    ("tenure.committed", Unit::Bytes, |s| s.committed),
    ("tenure.external", Unit::Bytes, |s| s.external),
];

/// Gives every counter, in the same order each time, or none if no heap is publishing.
pub fn each_counter(process: &Process, command: &str, mut put: impl FnMut(&str, Value)) {
    let heaps = process.heaps(|entry| entry.has_counters);
    let read = |entry: &Arc<Entry>| {
        entry.with(|heap| {
            let (stats, facts) = (heap.stats(), &heap.observers().facts);
            let history = heap.observers().history();
            Reading {
                born: facts.born,
                causes: history.causes,
                last_collection: history.last_end,
                desired_survivor_size: facts.desired_survivor_size(&stats),
                max_tenuring_threshold: facts.max_tenuring_threshold,
                arguments: facts.options.command_line(),
                stats,
            }
        })
    };
    let heaps: Vec<_> = heaps.iter().filter_map(read).collect();
    let (Some(first), Some(latest)) =
        (heaps.first(), heaps.iter().max_by_key(|heap| heap.last_collection))
    else {
        return;
    };
    let current = heaps.iter().find(|heap| heap.causes[0] != NO_CAUSE);
    let attachable = u8::from(process.is_listening.load(SeqCst));
    let text = |cause: &'static CStr| cause.to_str().unwrap_or_default();
    for (name, text, room) in [
        ("sun.rt.jvmCapabilities", &*format!("{attachable:0<64}"), 72),
        ("sun.rt.javaCommand", command, 1024),
        ("java.rt.vmArgs", &first.arguments, 2048),
        ("java.rt.vmFlags", "", 8),
        ("java.property.java.vm.name", "Tenure", 8),
        ("java.property.java.vm.version", env!("CARGO_PKG_VERSION"), 32),
        ("sun.gc.cause", text(current.unwrap_or(first).causes[0]), 80),
        ("sun.gc.lastCause", text(latest.causes[1]), 80),
    ] {
        put(name, Value::Text(text, room));
    }
    for (name, unit, number) in [
        ("sun.os.hrt.frequency", Unit::Hertz, 1_000_000_000),
        ("sun.os.hrt.ticks", Unit::Ticks, first.born.elapsed().as_nanos() as u64),
        ("sun.gc.policy.tenuringThreshold", Unit::None, first.stats.tenuring_threshold),
        ("sun.gc.policy.maxTenuringThreshold", Unit::None, first.max_tenuring_threshold),
        ("sun.gc.policy.desiredSurvivorSize", Unit::Bytes, first.desired_survivor_size),
        ("tenure.heaps", Unit::None, heaps.len() as u64),
    ] {
        put(name, Value::Number(unit, number));
    }
    for &(name, unit, read) in SUMS {
        put(name, Value::Number(unit, heaps.iter().map(|heap| read(&heap.stats)).sum()));
    }
}
