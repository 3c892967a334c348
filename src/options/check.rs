//! Refusing options that contradict each other, or that would have no effect.

use super::table::{FLAGS, Given};
use super::{CollectorKind, size_text};
use crate::error::{Result, ensure};

/// The one collector that was asked for.
pub(super) fn collector(given: &Given) -> Result<CollectorKind> {
    let switches = [
        (given.use_parallel, "UseParallelGC", CollectorKind::Parallel),
        (given.use_parallel_old, "UseParallelOldGC", CollectorKind::Parallel),
        (given.use_serial, "UseSerialGC", CollectorKind::Serial),
        (given.use_serial_old, "UseSerialOldGC", CollectorKind::Serial),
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

pub(super) fn agreement(given: &Given, collector: CollectorKind) -> Result<()> {
    let (initial, max) =
        (("InitialHeapSize (-Xms)", given.initial_heap), ("MaxHeapSize (-Xmx)", given.max_heap));
    let (new, max_new) =
        (("NewSize (-Xmn)", given.new_size), ("MaxNewSize (-Xmn)", given.max_new_size));
    for (lower, upper, strict) in
        [(initial, max, false), (new, max_new, false), (new, max, true), (max_new, max, true)]
    {
        if let ((lower_name, Some(lower)), (upper_name, Some(upper))) = (lower, upper) {
            ensure!(
                lower + usize::from(strict) <= upper,
                "options contradict each other: {lower_name} of {} must be {} {upper_name} of {}",
                size_text(lower),
                if strict { "less than" } else { "at most" },
                size_text(upper)
            );
        }
    }
    if let (Some(least), Some(most)) = (given.min_free_ratio, given.max_free_ratio) {
        ensure!(
            least <= most,
            "options contradict each other: MinHeapFreeRatio={least} is over MaxHeapFreeRatio={most}"
        );
    }
    ensure!(
        collector == CollectorKind::Parallel
            || given.parallel_threads.is_none_or(|threads| threads == 1),
        "option ParallelGCThreads above 1 needs -XX:+UseParallelGC, not -XX:+Use{collector:?}GC"
    );

    // Each row: a setting, whether it holds, and the groups or options that it leaves without effect.
    let without_effect: [(&str, bool, &[&str]); 4] = [
        (
            "-XX:+UseEpsilonGC",
            collector == CollectorKind::Epsilon,
            &[
                "Generations",
                "Adaptive sizing",
                "MinHeapFreeRatio",
                "MaxHeapFreeRatio",
                "GCStressInterval",
            ],
        ),
        (
            "-XX:-UseAdaptiveSizePolicy",
            given.adaptive == Some(false),
            &["MaxGCPauseMillis", "GCTimeRatio"],
        ),
        (
            "-XX:-UseTLAB",
            given.use_tlab == Some(false),
            &["TLABSize", "ResizeTLAB", "TLABRefillWasteFraction"],
        ),
        ("-Xmn", given.new_size.is_some() && given.new_size == given.max_new_size, &["NewRatio"]),
    ];
    for (setting, _, idle) in without_effect.iter().filter(|row| row.1) {
        for flag in
            FLAGS.iter().filter(|flag| idle.contains(&flag.group) || idle.contains(&flag.name))
        {
            ensure!(
                (flag.get)(given).is_none(),
                "option {} would have no effect with {setting}: drop one of them",
                flag.name
            );
        }
    }
    Ok(())
}
