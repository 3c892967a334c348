//! Every `-XX:` option. The parser, the checks and the options page all come from this table.

use super::log::{FILE_COUNT, FILE_SIZE};
use super::value::{Kind, Value};
use super::{Flag, G, K, M};

pub(super) const MAX_HEAP: usize = 16 << 40;

macro_rules! options {
    ($($group:literal { $($field:ident: $type:ty = $name:literal, $kind:expr, $default:literal, $doc:literal;)* })*) => {
        /// What was asked for. `None` leaves the choice to whoever uses the option.
        #[derive(Clone, Default, Debug, PartialEq)]
        pub struct Given {
            $($(pub $field: Option<$type>,)*)*
        }

        pub(super) static FLAGS: &[Flag] = &[$($(Flag {
            group: $group,
            name: $name,
            kind: $kind,
            default: $default,
            doc: $doc,
            get: |given| given.$field.as_ref().map(Value::to_setting),
            set: |given, setting| given.$field = setting.map(Value::from_setting),
        },)*)*];
    };
}

options! {
    "Collector" {
        use_parallel: bool = "UseParallelGC", Kind::Collector, "on",
            "The generational collector, with helper threads in long pauses.";
        use_parallel_old: bool = "UseParallelOldGC", Kind::Collector, "off",
            "Another name for `UseParallelGC`.";
        use_serial: bool = "UseSerialGC", Kind::Collector, "off",
            "The same collector, on the thread that needs the memory.";
        use_serial_old: bool = "UseSerialOldGC", Kind::Collector, "off",
            "Another name for `UseSerialGC`.";
        use_cms: bool = "UseConcMarkSweepGC", Kind::Collector, "off",
            "The same young generation, with the old one marked and swept while the host runs.";
        use_g1: bool = "UseG1GC", Kind::Collector, "off",
            "The old generation is marked while the host runs, and compacted a few regions in each pause.";
        use_mark_sweep: bool = "UseMarkSweepGC", Kind::Collector, "off",
            "One generation that never moves. It needs no barriers, and allows `tn_malloc`. If the \
             host chooses it, the environment may choose only it or Epsilon.";
        use_epsilon: bool = "UseEpsilonGC", Kind::Collector, "off",
            "Never collect: allocation fails once the heap is full.";
        parallel_threads: usize = "ParallelGCThreads", Kind::Count(1, 256), "the CPUs, fewer past 8",
            "The threads that work in a pause, counting the one that started it.";
        disable_explicit: bool = "DisableExplicitGC", Kind::Switch, "off",
            "`tn_collect` does nothing.";
    }
    "What the host needs" {
        move_objects: bool = "MoveObjects", Kind::Switch, "on",
            "Copy and compact. With it off, survivors are promoted in place, and the environment \
             cannot turn it on again.";
        conservative_stacks: bool = "ConservativeStacks", Kind::Switch, "on",
            "Scan stacks and registers for words that may be references. Only the host's own \
             options can turn it off.";
    }
    "Heap size" {
        initial_heap: usize = "InitialHeapSize", Kind::Size(0, MAX_HEAP), "12m",
            "Also `-Xms`. The capacity never falls below it. Memory is taken only when first used.";
        max_heap: usize = "MaxHeapSize", Kind::Size(M, MAX_HEAP), "75% of physical or cgroup memory",
            "Also `-Xmx`. The limit on committed object memory. Side tables add up to 5%.";
        min_free_ratio: usize = "MinHeapFreeRatio", Kind::Count(0, 99), "25",
            "The least of the capacity, in percent, that a full collection leaves free.";
        max_free_ratio: usize = "MaxHeapFreeRatio", Kind::Count(0, 100), "50; 100 if `GCTimeRatio` is given",
            "The most of the capacity, in percent, that a full collection leaves free. \
             Adaptive sizing may add 8m to that, or up to 20m if this is not given, and always leaves 12m.";
    }
    "Other limits" {
        max_direct: usize = "MaxDirectMemorySize", Kind::Size(0, MAX_HEAP), "none",
            "The limit on what `tn_external_add` counts.";
        metaspace_size: usize = "MetaspaceSize", Kind::Size(0, MAX_HEAP), "4m",
            "The memory for klasses at which `tn_klass_new_owned` first collects, to unload some. \
             After that it is twice what survived, if that is more.";
        max_metaspace: usize = "MaxMetaspaceSize", Kind::Size(0, MAX_HEAP), "none",
            "The limit on memory for klasses.";
    }
    "Overhead limit" {
        overhead_limit: bool = "UseGCOverheadLimit", Kind::Switch, "on",
            "Fail an allocation after five full collections in a row that pass both limits below.";
        time_limit: usize = "GCTimeLimit", Kind::Count(0, 100), "98",
            "The percentage of time in pauses, since the full collection before.";
        heap_free_limit: usize = "GCHeapFreeLimit", Kind::Count(0, 100), "2",
            "The percentage of `-Xmx` that a full collection must leave free.";
    }
    "Generations" {
        new_size: usize = "NewSize", Kind::Size(256 * K, MAX_HEAP), "adaptive",
            "The least size of the young generation. `-Xmn` sets this and `MaxNewSize`.";
        max_new_size: usize = "MaxNewSize", Kind::Size(256 * K, MAX_HEAP), "adaptive",
            "The greatest size of the young generation.";
        new_ratio: usize = "NewRatio", Kind::Count(1, 1000), "adaptive, or 2",
            "The old generation's size over the young one's.";
        survivor_ratio: usize = "SurvivorRatio", Kind::Count(1, 1000), "adaptive, or 8",
            "Eden's size over one survivor space's.";
        max_tenuring_threshold: usize = "MaxTenuringThreshold", Kind::Count(0, 15), "15; 6 with CMS",
            "The most young collections that an object survives and stays young.";
        target_survivor_ratio: usize = "TargetSurvivorRatio", Kind::Count(1, 100), "50",
            "The age at which survivors, youngest first, pass this percentage of a survivor space \
             is promoted at the next collection.";
        pretenure_size: usize = "PretenureSizeThreshold", Kind::Size(0, MAX_HEAP), "0, for none",
            "Objects larger than this are born old.";
    }
    "Adaptive sizing" {
        adaptive: bool = "UseAdaptiveSizePolicy", Kind::Switch, "on",
            "Size the generations toward `MaxGCPauseMillis`, then `GCTimeRatio`, then footprint. \
             With it off, they keep to their ratios and survivors are always copied.";
        max_pause_millis: usize = "MaxGCPauseMillis", Kind::Count(1, 3_600_000), "none; 3 with CMS, 10 with G1",
            "The goal for young and mixed pauses, and for a remark's marking. A full pause follows the live data whatever the goal.";
        time_ratio: usize = "GCTimeRatio", Kind::Count(0, 1_000_000), "49",
            "The goal for time outside pauses over time in them.";
    }
    "CMS and G1" {
        concurrent_threads: usize = "ConcGCThreads", Kind::Count(0, 256), "a quarter of the CPUs",
            "The background threads. With none, allocation and `tn_collect_step` do a cycle's work.";
    }
    "CMS" {
        use_par_new: bool = "UseParNewGC", Kind::Switch, "on",
            "Young collections may use helper threads.";
        cms_occupancy: usize = "CMSInitiatingOccupancyFraction", Kind::Count(0, 100), "92",
            "A cycle starts when this percentage of old space is in use, if it has not by prediction.";
        cms_occupancy_only: bool = "UseCMSInitiatingOccupancyOnly", Kind::Switch, "off",
            "Start no cycle by prediction from the promotion rate and the marking speed.";
        cms_scavenge_before_remark: bool = "CMSScavengeBeforeRemark", Kind::Switch, "on",
            "A young collection comes just before each remark. With it off, the remark traces the \
             young generation itself, and promotes it in place.";
        cms_parallel_initial_mark: bool = "CMSParallelInitialMarkEnabled", Kind::Switch, "on",
            "The initial mark, which traces what is young and promotes it in place, may use \
             helper threads.";
        cms_parallel_remark: bool = "CMSParallelRemarkEnabled", Kind::Switch, "on",
            "The remark may use helper threads.";
        cms_compact_at_full: bool = "UseCMSCompactAtFullCollection", Kind::Switch, "on",
            "A full collection compacts. With it off, only the last resort before failing does.";
        cms_fulls_before_compaction: usize = "CMSFullGCsBeforeCompaction", Kind::Count(0, 1 << 30), "0",
            "The full collections that do not compact, before each one that does.";
    }
    "G1" {
        g1_occupancy: usize = "InitiatingHeapOccupancyPercent", Kind::Count(0, 100), "92; 45 if not adaptive",
            "Marking starts when this percentage of the capacity is old, if it has not by prediction.";
        g1_adaptive_ihop: bool = "G1UseAdaptiveIHOP", Kind::Switch, "on",
            "Start marking by prediction from the promotion rate and the marking speed.";
        g1_reserve_percent: usize = "G1ReservePercent", Kind::Count(0, 50), "10",
            "The percentage of the capacity that should still be free when marking ends, for copies.";
        g1_new_percent: usize = "G1NewSizePercent", Kind::Count(0, 90), "0",
            "The young generation's least percentage of the capacity. It overrides the pause goal.";
        g1_max_new_percent: usize = "G1MaxNewSizePercent", Kind::Count(1, 90), "60",
            "The young generation's greatest percentage of the capacity.";
    }
    "G1's mixed collections" {
        g1_region_size: usize = "G1HeapRegionSize", Kind::Size(64 * K, 32 * M), "256k",
            "A power of two. Old space is ranked, remembered and evacuated in spans of this size.";
        g1_live_threshold: usize = "G1MixedGCLiveThresholdPercent", Kind::Count(0, 100), "85",
            "Each 64k of old space is evacuated only if less than this percentage of it is live.";
        g1_waste_percent: usize = "G1HeapWastePercent", Kind::Count(0, 100), "5",
            "The dearest garbage, up to this percentage of the capacity, is not evacuated for.";
        g1_count_target: usize = "G1MixedGCCountTarget", Kind::Count(1, 1 << 20), "8",
            "The mixed collections that follow a mark. There are more if the pause goal needs it.";
        g1_old_threshold: usize = "G1OldCSetRegionThresholdPercent", Kind::Count(0, 100), "10",
            "The most of the capacity, in percent, that one mixed collection evacuates. It always takes one region, and more if the heap would otherwise reach its limit first.";
    }
    "Allocation buffers" {
        use_tlab: bool = "UseTLAB", Kind::Switch, "on",
            "Allocate inline from a thread-local buffer. With it off, every object is a call and \
             a compare-and-swap.";
        tlab_size: usize = "TLABSize", Kind::Size(256, G), "2k",
            "A thread's first buffer size. Over 64k, it takes that much in 64k pieces.";
        resize_tlab: bool = "ResizeTLAB", Kind::Switch, "on",
            "Fit each thread's buffers to its share of allocation.";
        tlab_waste_fraction: usize = "TLABRefillWasteFraction", Kind::Count(1, 1 << 20), "64",
            "A buffer with more than its size over this left is kept, and an object that does not \
             fit goes elsewhere. Each such object raises that limit.";
    }
    "Classic log switches" {
        print_gc: bool = "PrintGC", Kind::Switch, "off",
            "Also `-verbose:gc`. As `-Xlog:gc`.";
        log_file: String = "GCLogFile", Kind::Path, "none",
            "Also `-Xloggc:<path>`. Turns `PrintGC` on, and sends what this group selects to a file.";
        print_details: bool = "PrintGCDetails", Kind::Switch, "off",
            "As `-Xlog:gc*`.";
        print_tenuring: bool = "PrintTenuringDistribution", Kind::Switch, "off",
            "As `-Xlog:gc+age`.";
        print_heap: bool = "PrintHeapAtGC", Kind::Switch, "off",
            "As `-Xlog:gc+heap=debug`.";
        print_tlab: bool = "PrintTLAB", Kind::Switch, "off",
            "As `-Xlog:gc+tlab=debug`.";
        print_stopped_time: bool = "PrintGCApplicationStoppedTime", Kind::Switch, "off",
            "As `-Xlog:safepoint`.";
        print_date_stamps: bool = "PrintGCDateStamps", Kind::Switch, "off",
            "Add `time` to the default decorators of every log.";
        print_time_stamps: bool = "PrintGCTimeStamps", Kind::Switch, "on",
            "Keep `uptime` among them.";
        print_cause: bool = "PrintGCCause", Kind::Switch, "on",
            "Give each collection's cause.";
        rotate_log: bool = "UseGCLogFileRotation", Kind::Switch, "off",
            "Rotate the file of `-Xloggc`.";
        log_files: usize = "NumberOfGCLogFiles", FILE_COUNT, "5",
            "As `filecount`.";
        log_file_size: usize = "GCLogFileSize", FILE_SIZE, "20m",
            "As `filesize`.";
    }
    "Dumps and live tools" {
        dump_on_oom: bool = "HeapDumpOnOutOfMemoryError", Kind::Switch, "off",
            "Dump the heap the first time that a call runs out of memory, before the hook is told, \
             and say so on standard error.";
        heap_dump_path: String = "HeapDumpPath", Kind::Path, "`tenure_pid%p.hprof`",
            "The file or directory for that dump, and for `tn_heap_dump` with no path. `%p` is the \
             process id and `%t` the time. A name that is taken gets `-2`, `-3` and so on.";
        perf_data: bool = "UsePerfData", Kind::Switch, "off",
            "Publish counters for `jps` and `jstat`. See [live tools](live-tools.md).";
        attach_listener: bool = "StartAttachListener", Kind::Switch, "off",
            "Answer `jmap`, `jinfo`, `jstack` and `jcmd`, for the same user.";
    }
    "Listing options" {
        print_command_line: bool = "PrintCommandLineFlags", Kind::Switch, "off",
            "Write the options that were given, the collector and the heap's sizes to standard output.";
        print_flags: bool = "PrintFlagsFinal", Kind::Switch, "off",
            "Write every option with its value. A default that is no one number is given in words.";
    }
    "Checking" {
        verify_before: bool = "VerifyBeforeGC", Kind::Switch, "off",
            "Check every root, object and logged slot before each collection, and abort on a fault.";
        verify_after: bool = "VerifyAfterGC", Kind::Switch, "off",
            "The same, after each collection.";
        verify_maps: bool = "VerifyReferenceMaps", Kind::Switch, "on",
            "When verifying, warn once for each klass about a word that holds an object's address \
             and that its reference map leaves out. Turn it off if addresses are kept as numbers.";
        safepoint_timeout: bool = "SafepointTimeout", Kind::Switch, "off",
            "Name on standard error each thread that keeps a pause waiting for `SafepointTimeoutDelay`.";
        safepoint_delay: usize = "SafepointTimeoutDelay", Kind::Count(0, 3_600_000), "10000",
            "In milliseconds.";
        stress_interval: usize = "GCStressInterval", Kind::Count(0, 1 << 40), "0, for off",
            "Collect every this many allocations, and fill what was freed or moved with `0xDE`. \
             Every eighth of these collections is full, and compacts.";
    }
}
