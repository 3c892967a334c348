//! The statistics struct.

use super::Event;
use crate::collector::{Depth, Sizes};

/// A heap's sizes, in bytes, and its counters since it was created.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Stats {
    /// Eden, survivor and old together. An allocation buffer counts in full once it is handed out,
    /// and an object over 32 KiB as a multiple of 64 KiB.
    pub used: u64,
    /// The memory that objects may be occupying: at most `max_capacity`.
    pub committed: u64,
    /// The size that the heap is keeping to for now.
    pub capacity: u64,
    /// `-Xmx`.
    pub max_capacity: u64,
    pub eden_used: u64,
    pub eden_capacity: u64,
    pub survivor_used: u64,
    /// Of each of the two survivor spaces.
    pub survivor_capacity: u64,
    pub old_used: u64,
    pub old_capacity: u64,
    /// The age at which the next young collection promotes an object.
    pub tenuring_threshold: u64,
    /// All that has been allocated.
    pub allocated: u64,
    /// All that young collections have made old.
    pub promoted: u64,
    pub young_collections: u64,
    pub full_collections: u64,
    /// The full collections that compacted.
    pub compactions: u64,
    /// The young collections that ran out of room for what they had to move.
    pub promotion_failures: u64,
    pub young_pause_ns: u64,
    pub full_pause_ns: u64,
    pub longest_pause_ns: u64,
    /// The allocation buffers handed out. A thread adds its own at each collection and on detaching.
    pub tlab_refills: u64,
    /// The objects up to 32 KiB that were allocated outside a buffer, counted the same way.
    pub shared_allocations: u64,
    /// The helper and background threads that collections have started.
    pub worker_threads: u64,
    /// The finalizers and cleaners that are queued.
    pub pending_finalizers: u64,
    /// What `tn_external_add` has counted for objects that are not yet gone.
    pub external: u64,
    /// The memory that klasses take.
    pub metaspace_used: u64,
    pub klasses_loaded: u64,
    pub klasses_unloaded: u64,
    /// CMS's initial marks, and the remarks of CMS and G1; and their time.
    pub cycle_pauses: u64,
    pub cycle_pause_ns: u64,
    /// The concurrent cycles that have started, and those that have finished marking.
    pub cycles_started: u64,
    pub cycles: u64,
    /// The full collections that were needed because a cycle did not make room in time.
    pub concurrent_mode_failures: u64,
    /// The steps of a cycle that allocating threads took because it was behind.
    pub assists: u64,
    /// The young collections that also evacuated old regions.
    pub mixed_collections: u64,
    /// The memory that the remembered sets of the regions that are still to be evacuated take.
    pub remembered_set_bytes: u64,
}

impl Stats {
    pub(crate) fn collections(&self) -> u64 {
        self.young_collections + self.full_collections + self.cycle_pauses
    }

    pub(crate) fn record(&mut self, event: &Event) {
        let nanoseconds = event.duration.as_nanos() as u64;
        let (count, total) = match event.request.depth {
            Depth::Young | Depth::Mixed | Depth::ConcurrentStart => {
                (&mut self.young_collections, &mut self.young_pause_ns)
            }
            Depth::InitialMark | Depth::Remark => {
                (&mut self.cycle_pauses, &mut self.cycle_pause_ns)
            }
            _ => (&mut self.full_collections, &mut self.full_pause_ns),
        };
        *count += 1;
        *total += nanoseconds;
        self.longest_pause_ns = self.longest_pause_ns.max(nanoseconds);
        self.mixed_collections += u64::from(event.request.depth == Depth::Mixed);
        self.cycles_started += u64::from(event.request.depth.starts_cycle());
        self.promoted += event.outcome.promoted as u64;
        self.cycles +=
            u64::from(event.request.depth == Depth::Remark && event.outcome.ended_marking);
        self.concurrent_mode_failures += u64::from(event.outcome.concurrent_mode_failed);
        self.compactions += u64::from(event.outcome.compacted);
        self.promotion_failures += u64::from(event.outcome.promotion_failed);
    }

    pub(crate) fn set_sizes(&mut self, sizes: &Sizes) {
        self.capacity = sizes.capacity as u64;
        self.eden_capacity = sizes.eden as u64;
        self.survivor_capacity = sizes.survivor as u64;
        self.survivor_used = sizes.survivor_used as u64;
        self.old_capacity = sizes.old as u64;
        self.tenuring_threshold = sizes.tenuring_threshold as u64;
    }
}
