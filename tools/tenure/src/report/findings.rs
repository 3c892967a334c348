//! The faults that a log can show, and what to try for each.

use super::figures::{Figures, Point, sum};
use crate::log::{Kind, Run, Total};
use crate::units::{MIB, bytes, count, counted, duration, percent};

pub enum Verdict {
    /// `advice` has code between backticks, and no text from the log.
    Found {
        evidence: String,
        advice: String,
    },
    Clear,
    /// With the reason.
    Unchecked(&'static str),
}

pub struct Check {
    pub fault: &'static str,
    pub verdict: Verdict,
}

const NEEDS_DETAIL: Verdict = Verdict::Unchecked("needs `-Xlog:gc*`");

pub fn check(run: &Run, figures: &Figures) -> [Check; 5] {
    [
        ("Memory leak", leak(run, figures)),
        ("Premature promotion", premature_promotion(run, figures)),
        ("Concurrent mode failure", concurrent_mode_failure(run, figures)),
        ("Explicit collections", explicit_collections(figures)),
        ("Slow safepoints", slow_safepoints(run)),
    ]
    .map(|(fault, verdict)| Check { fault, verdict })
}

/// A least-squares line.
struct Trend {
    slope: f64,
    /// The share of the variance that it explains.
    fit: f64,
}

fn trend(points: &[Point]) -> Trend {
    let mean =
        |of: &dyn Fn(&Point) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let (mean_x, mean_y) = (mean(&|point| point.0), mean(&|point| point.1));
    let covariance = mean(&|(x, y)| (x - mean_x) * (y - mean_y));
    let slope = covariance / mean(&|(x, _)| (x - mean_x).powi(2));
    Trend { slope, fit: slope * covariance / mean(&|(_, y)| (y - mean_y).powi(2)) }
}

/// Live data grows steadily, and still does as the log ends: a host that loads its data and then
/// levels off is no leak. Growth is set against allocation, so that idle spells do not hide it.
fn leak(run: &Run, figures: &Figures) -> Verdict {
    const LEAST_POINTS: usize = 4;
    const WARM_UP_SHARE: f64 = 1.0 / 3.0;
    const TAIL_SHARE: f64 = 0.25;
    const LEAST_FIT: f64 = 0.8;
    const LEAST_GROWTH: f64 = 4.0 * MIB;
    const LEAST_GROWTH_SHARE: f64 = 0.1;
    const LEAST_LATE_SLOPE_SHARE: f64 = 0.25;
    /// Growth that was over sooner than this, in the run's time, was loading.
    const LEAST_TIME_SHARE: f64 = 0.2;
    const LOADING_SLOPE: f64 = 0.5;

    let Some(latest_start) = figures.live.len().checked_sub(LEAST_POINTS) else {
        let (first, last) = (&run.pauses[0], &run.pauses[run.pauses.len() - 1]);
        let is_level = last.heap.after - first.heap.after < LEAST_GROWTH;
        return match is_level && run.pauses.len() >= LEAST_POINTS {
            true => Verdict::Clear,
            false => Verdict::Unchecked("needs four collections of old space"),
        };
    };
    let mut allocated = 0.0;
    let kept: Vec<Point> = (run.pauses.iter().zip(&figures.allocated))
        .map(|(pause, (_, bytes))| {
            allocated += bytes;
            (allocated, pause.heap.after)
        })
        .collect();
    let index_at = |points: &[Point], share| points.partition_point(|at| at.0 < share * allocated);
    let live: Vec<Point> = figures.live.iter().map(|&index| kept[index]).collect();
    let start = index_at(&live, WARM_UP_SHARE).min(latest_start);
    let overall = trend(&live[start..]);

    // A growing heap collects old space ever more rarely, so the tail may have no point of live
    // data. Then all that the heap keeps has to grow too.
    let late = index_at(&live, 1.0 - TAIL_SHARE);
    let mut late_slope = trend(&live[late.min(live.len() - 2)..]).slope;
    if late == live.len() {
        late_slope = late_slope.min(trend(&kept[index_at(&kept, 1.0 - TAIL_SHARE)..]).slope);
    }

    let [first, last] = [start, live.len() - 1].map(|at| &run.pauses[figures.live[at]]);
    let (from, to) = (first.heap.after, last.heap.after);
    let is_leak = overall.fit >= LEAST_FIT
        && to - from >= LEAST_GROWTH.max(LEAST_GROWTH_SHARE * from)
        && late_slope >= LEAST_LATE_SLOPE_SHARE * overall.slope
        && last.time - run.start >= LEAST_TIME_SHARE * run.seconds();
    if !is_leak {
        return Verdict::Clear;
    }
    let caveat = if overall.slope > LOADING_SLOPE {
        " Most of what was allocated stayed live, as it also does while a host loads its data."
    } else {
        ""
    };
    Verdict::Found {
        evidence: format!(
            "Live data grew steadily from {} to {} in {}, with no sign of levelling off.{caveat}",
            bytes(from),
            bytes(to),
            duration(last.time - first.time)
        ),
        advice:
            "Run the host with `-XX:+StartAttachListener`. Compare two runs of `tenure histo PID` \
                 to see which klass grows, and open the file from `tenure dump PID` to see what \
                 holds it."
                .into(),
    }
}

/// Much of what is allocated reaches old space, only to die there.
fn premature_promotion(run: &Run, figures: &Figures) -> Verdict {
    const LEAST_PROMOTED_SHARE: f64 = 0.2;
    const LEAST_DEAD_SHARE: f64 = 0.5;
    const LEAST_OLD_COLLECTIONS: usize = 3;

    if figures.promoted.is_empty() {
        let has_young = figures.total(|kind, _| kind == Kind::Young).count > 0;
        return if has_young { NEEDS_DETAIL } else { Verdict::Clear };
    }
    let (allocated, promoted) = (sum(&figures.allocated), sum(&figures.promoted));
    let mut old_sizes = run.pauses.iter().filter_map(|pause| pause.old);
    let first = old_sizes.next().unwrap_or_default();
    let growth = old_sizes.next_back().unwrap_or(first).after - first.before;
    let dead = promoted - growth.max(0.0);
    if promoted <= LEAST_PROMOTED_SHARE * allocated
        || dead < LEAST_DEAD_SHARE * promoted
        || figures.live.len() < LEAST_OLD_COLLECTIONS
    {
        return Verdict::Clear;
    }
    let young = run.pauses.iter().filter_map(|pause| pause.young);
    let young_size = young.map(|young| young.capacity).fold(0.0, f64::max);
    // What dies in old space lives about as long as it takes to replace the live data.
    let live: f64 = figures.live.iter().map(|&index| run.pauses[index].heap.after).sum();
    let larger = 4.0 * young_size.max(live / figures.live.len() as f64);
    Verdict::Found {
        evidence: format!(
            "Young collections promoted {} of the {} allocated. Of that, {} died in old space, which was collected {} times.",
            percent((promoted / allocated).min(1.0)),
            bytes(allocated),
            percent(dead / promoted),
            count(figures.live.len())
        ),
        advice: format!(
            "Objects outlive a young generation of {}. Try `-Xmn{}m`, if `-Xmx` has room for it and \
             young pauses may be longer.",
            bytes(young_size),
            (larger / MIB).ceil()
        ),
    }
}

/// A concurrent collector ran out of room, and stopped the host for a full collection.
fn concurrent_mode_failure(run: &Run, figures: &Figures) -> Verdict {
    const CAUSES: [&str; 4] = ["Failure", "G1 Compaction", "G1 Evacuation", "G1 Humongous"];

    let has = |text: &str| figures.total(|_, name| name.contains(text)).count > 0;
    let collector = run.collector.as_deref();
    let flag = if collector == Some("G1") || has("(Normal)") || has("Concurrent Start") {
        "-XX:InitiatingHeapOccupancyPercent=30"
    } else if collector == Some("Concurrent Mark Sweep") || has("Remark") || has("Concurrent Mode")
    {
        "-XX:CMSInitiatingOccupancyFraction=50"
    } else {
        return Verdict::Clear;
    };
    let failures = figures
        .total(|kind, name| kind == Kind::Full && CAUSES.iter().any(|cause| name.contains(cause)));
    if failures.count == 0 {
        return Verdict::Clear;
    }
    Verdict::Found {
        evidence: format!(
            "The heap filled before a cycle had made room, which forced {} of up to {}.",
            counted(failures.count, "full collection"),
            duration(failures.longest)
        ),
        advice: format!(
            "Raise `-Xmx`, start cycles sooner with `{flag}`, or add to `-XX:ConcGCThreads`."
        ),
    }
}

/// Only full ones count: a host that steps a cycle in its idle time has the same cause.
fn explicit_collections(figures: &Figures) -> Verdict {
    const LEAST_COUNT: usize = 3;
    const LEAST_SHARE: f64 = 0.1;

    let explicit = figures.total(|kind, name| kind == Kind::Full && name.contains("System.gc()"));
    if explicit.count < LEAST_COUNT || explicit.seconds <= LEAST_SHARE * figures.pauses.seconds {
        return Verdict::Clear;
    }
    Verdict::Found {
        evidence: format!(
            "The host asked for {}. They took {}, or {} of all pause time.",
            counted(explicit.count, "full collection"),
            duration(explicit.seconds),
            percent(explicit.seconds / figures.pauses.seconds)
        ),
        advice: "Try `-XX:+DisableExplicitGC`. If that helps, remove the calls to `tn_collect`."
            .into(),
    }
}

fn slow_safepoints(run: &Run) -> Verdict {
    const SLOW_SECONDS: f64 = 0.01;
    const LEAST_COUNT: usize = 3;
    const SLOW_EVEN_ONCE_SECONDS: f64 = 0.1;

    if run.waits().is_empty() {
        return NEEDS_DETAIL;
    }
    let slow: Total = run.waits().iter().copied().filter(|wait| *wait >= SLOW_SECONDS).collect();
    if slow.count < LEAST_COUNT && slow.longest < SLOW_EVEN_ONCE_SECONDS {
        return Verdict::Clear;
    }
    let worst = run.latecomers.iter().max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    let culprit =
        worst.map(|(thread, _)| format!(" The most time went on waiting for thread \"{thread}\"."));
    Verdict::Found {
        evidence: format!(
            "Threads took over {} to stop for {} of {}, and at worst {}.{}",
            duration(SLOW_SECONDS),
            count(slow.count),
            counted(run.waits().len(), "pause"),
            duration(slow.longest),
            culprit.unwrap_or_default()
        ),
        advice:
            "Call `tn_safepoint` in long loops, wait inside `tn_call_blocking`, and run no more \
                 busy threads than cores."
                .into(),
    }
}
