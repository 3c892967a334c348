//! The heap's sizes, laid out as HotSpot does.

use super::Stats;
use crate::options::CollectorKind;

pub(super) fn generation_names(collector: CollectorKind) -> [&'static str; 2] {
    match collector {
        CollectorKind::Parallel => ["PSYoungGen", "ParOldGen"],
        CollectorKind::Serial => ["DefNew", "Tenured"],
        CollectorKind::ConcMarkSweep => ["ParNew", "CMS"],
        _ => ["Young", "Old"],
    }
}

pub(super) fn summary(collector: CollectorKind, stats: &Stats) -> String {
    let [young, old] = generation_names(collector);
    let sized = |name: &str, [used, capacity]: [u64; 2]| {
        format!(" {name:<15} total {}K, used {}K", capacity >> 10, used >> 10)
    };
    let space = |name: &str, [used, capacity]: [u64; 2]| {
        format!("  {name:<4} space {}K, {}% used", capacity >> 10, used * 100 / capacity.max(1))
    };
    let whole = sized("Whole heap", [stats.used, stats.capacity]);
    let lines = [
        format!("{whole}, committed {}K, max {}K", stats.committed >> 10, stats.max_capacity >> 10),
        sized(young, stats.young()),
        space("eden", stats.eden()),
        space("from", stats.survivor()),
        space("to", [0, stats.survivor_capacity]),
        sized(old, stats.old()),
        format!(" Metaspace       used {}K", stats.metaspace_used >> 10),
        format!(" External        used {}K", stats.external >> 10),
    ];
    lines.join("\n")
}

/// Each gives the bytes in use, and the capacity.
impl Stats {
    pub(super) fn eden(&self) -> [u64; 2] {
        [self.eden_used, self.eden_capacity]
    }

    pub(super) fn survivor(&self) -> [u64; 2] {
        [self.survivor_used, self.survivor_capacity]
    }

    pub(super) fn young(&self) -> [u64; 2] {
        [self.eden_used + self.survivor_used, self.eden_capacity + self.survivor_capacity]
    }

    pub(super) fn old(&self) -> [u64; 2] {
        [self.old_used, self.old_capacity]
    }
}
