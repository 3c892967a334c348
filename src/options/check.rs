//! Refusing options that contradict each other, or that would have no effect.

use super::table::{FLAGS, Given, MAX_HEAP};
use super::value::Setting;
use super::{CollectorKind, size_text};
use crate::error::{Result, ensure};

/// The one collector that was asked for.
pub(super) fn collector(given: &Given) -> Result<CollectorKind> {
    let switches = [
        (given.use_parallel, "UseParallelGC", CollectorKind::Parallel),
        (given.use_parallel_old, "UseParallelOldGC", CollectorKind::Parallel),
        (given.use_serial, "UseSerialGC", CollectorKind::Serial),
        (given.use_serial_old, "UseSerialOldGC", CollectorKind::Serial),
        (given.use_cms, "UseConcMarkSweepGC", CollectorKind::ConcMarkSweep),
        (given.use_g1, "UseG1GC", CollectorKind::G1),
        (given.use_mark_sweep, "UseMarkSweepGC", CollectorKind::MarkSweep),
        (given.use_epsilon, "UseEpsilonGC", CollectorKind::Epsilon),
    ];
    let chosen = switches.iter().find(|switch| switch.0 == Some(true));
    let kind = chosen.map_or(CollectorKind::Parallel, |switch| switch.2);
    for (on, name, other) in switches {
        let Some(on) = on.filter(|&on| on != (other == kind)) else { continue };
        return Err(match chosen {
            Some((_, first, _)) => format!(
                "options -XX:+{first} and -XX:{}{name} contradict each other: choose one collector",
                if on { '+' } else { '-' }
            ),
            None => format!(
                "option -XX:-{name} leaves no collector: choose one, such as -XX:+UseSerialGC"
            ),
        });
    }
    Ok(kind)
}

/// Checks `given`, of which `latest` was said last. An earlier option that a later one leaves
/// without effect has been overridden, and is dropped.
pub(super) fn agreement(given: &mut Given, latest: &Given, collector: CollectorKind) -> Result<()> {
    let size = |name: &str| {
        FLAGS.iter().find(|flag| name.starts_with(flag.name)).expect("it is in the table")
    };
    let [initial, max, new, max_new] =
        ["InitialHeapSize (-Xms)", "MaxHeapSize (-Xmx)", "NewSize (-Xmn)", "MaxNewSize (-Xmn)"];
    for (lower_name, upper_name, strict) in
        [(initial, max, false), (new, max_new, false), (new, max, true), (max_new, max, true)]
    {
        let flags = [size(lower_name), size(upper_name)];
        let [Some(lower), Some(upper)] = flags.map(|flag| (flag.get)(given).map(Setting::number))
        else {
            continue;
        };
        if lower + usize::from(strict) <= upper {
            continue;
        }
        let earlier = flags.iter().find(|flag| (flag.get)(latest).is_none());
        let Some(earlier) = earlier
            .filter(|flag| flag.name != "MaxHeapSize" || lower + usize::from(strict) <= MAX_HEAP)
        else {
            return Err(format!(
                "options contradict each other: {lower_name} of {} must be {} {upper_name} of {}",
                size_text(lower),
                if strict { "less than" } else { "at most" },
                size_text(upper)
            ));
        };
        // Dropping a limit would let the heap grow without bound; it is raised instead.
        (earlier.set)(
            given,
            (earlier.name == "MaxHeapSize").then_some(Setting::Number(if strict {
                (lower / 2 * 3).min(MAX_HEAP)
            } else {
                lower
            })),
        );
    }
    if let (Some(least), Some(most)) = (given.min_free_ratio, given.max_free_ratio) {
        ensure!(
            least <= most,
            "options contradict each other: MinHeapFreeRatio={least} is over MaxHeapFreeRatio={most}"
        );
    }
    if let (Some(least), Some(most)) = (given.g1_new_percent, given.g1_max_new_percent) {
        ensure!(
            least <= most,
            "options contradict each other: G1NewSizePercent={least} is over G1MaxNewSizePercent={most}"
        );
    }
    if let Some(size) = given.g1_region_size {
        ensure!(
            size.is_power_of_two(),
            "option G1HeapRegionSize={} is not a power of two",
            size_text(size)
        );
    }
    let (moving, parallel) = match collector {
        CollectorKind::Parallel | CollectorKind::ConcMarkSweep | CollectorKind::G1 => (true, true),
        CollectorKind::Serial => (true, false),
        CollectorKind::MarkSweep => (false, true),
        CollectorKind::Epsilon => (false, false),
    };
    ensure!(
        parallel || latest.parallel_threads.is_none_or(|threads| threads == 1),
        "option ParallelGCThreads above 1 needs a collector with helpers, such as -XX:+UseParallelGC, not -XX:+Use{collector:?}GC"
    );
    ensure!(
        moving || latest.move_objects != Some(true),
        "options -XX:+MoveObjects and -XX:+Use{collector:?}GC contradict each other: it never moves an object"
    );
    // Turning it off says something about the host, which holds if the environment verifies.
    ensure!(
        given.verifies() || latest.verify_maps != Some(true),
        "option VerifyReferenceMaps would have no effect without -XX:+VerifyBeforeGC or -XX:+VerifyAfterGC"
    );
    given.parallel_threads.take_if(|&mut threads| !parallel && threads != 1);
    given.move_objects.take_if(|&mut moves| !moving && moves);
    given.verify_maps = given.verify_maps.filter(|&checks| given.verifies() || !checks);

    // Each row: a setting, whether it holds, and the groups or options that it leaves idle.
    let is_g1 = collector == CollectorKind::G1;
    let without_effect: &[(&str, bool, &[&str])] = &[
        (
            "-XX:-SafepointTimeout",
            given.safepoint_timeout != Some(true),
            &["SafepointTimeoutDelay"],
        ),
        ("any collector but -XX:+UseG1GC", !is_g1, &["G1", "G1's mixed collections"]),
        (
            "any collector but -XX:+UseConcMarkSweepGC or -XX:+UseG1GC",
            !is_g1 && collector != CollectorKind::ConcMarkSweep,
            &["CMS and G1"],
        ),
        (
            "NewSize or NewRatio",
            given.new_size.or(given.new_ratio).is_some(),
            &["G1NewSizePercent"],
        ),
        (
            "MaxNewSize or NewRatio",
            given.max_new_size.or(given.new_ratio).is_some(),
            &["G1MaxNewSizePercent"],
        ),
        (
            "any collector but -XX:+UseConcMarkSweepGC",
            collector != CollectorKind::ConcMarkSweep,
            &["CMS"],
        ),
        (
            "-XX:-UseCMSCompactAtFullCollection",
            given.cms_compact_at_full == Some(false),
            &["CMSFullGCsBeforeCompaction"],
        ),
        (
            "-XX:+UseEpsilonGC",
            collector == CollectorKind::Epsilon,
            &[
                "Generations",
                "Adaptive sizing",
                "Overhead limit",
                "MinHeapFreeRatio",
                "MaxHeapFreeRatio",
                "MetaspaceSize",
                "GCStressInterval",
            ],
        ),
        (
            "-XX:+UseMarkSweepGC",
            collector == CollectorKind::MarkSweep,
            &["Generations", "MaxGCPauseMillis"],
        ),
        (
            "-XX:-MoveObjects",
            given.move_objects == Some(false),
            &[
                "SurvivorRatio",
                "MaxTenuringThreshold",
                "TargetSurvivorRatio",
                "UseCMSCompactAtFullCollection",
                "CMSFullGCsBeforeCompaction",
                "G1's mixed collections",
            ],
        ),
        ("-XX:-UseAdaptiveSizePolicy", given.adaptive == Some(false), &["GCTimeRatio"]),
        (
            "-XX:-UseAdaptiveSizePolicy",
            given.adaptive == Some(false) && !is_g1,
            &["MaxGCPauseMillis"],
        ),
        (
            "-XX:-UseGCOverheadLimit",
            given.overhead_limit == Some(false),
            &["GCTimeLimit", "GCHeapFreeLimit"],
        ),
        (
            "-XX:-UseTLAB",
            given.use_tlab == Some(false),
            &["TLABSize", "ResizeTLAB", "TLABRefillWasteFraction"],
        ),
        ("-Xmn", given.new_size.is_some() && given.new_size == given.max_new_size, &["NewRatio"]),
    ];
    let present: Vec<_> = FLAGS.iter().filter(|flag| (flag.get)(given).is_some()).collect();
    for (setting, _, idle) in without_effect.iter().filter(|row| row.1) {
        for flag in
            present.iter().filter(|flag| idle.contains(&flag.group) || idle.contains(&flag.name))
        {
            ensure!(
                (flag.get)(latest).is_none(),
                "option {} would have no effect with {setting}: drop one of them",
                flag.name
            );
            (flag.set)(given, None);
        }
    }
    Ok(())
}
