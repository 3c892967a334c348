//! What the page and the findings both work out from the pauses.

use crate::log::{Kind, Pause, Run, Total, Totals};

/// Bytes, at a time in seconds.
pub type Point = (f64, f64);

pub struct Figures {
    pub pauses: Total,
    pub by_cause: Totals,
    sorted_lengths: Vec<f64>,
    /// Since the pause before, at each pause.
    pub allocated: Vec<Point>,
    /// At each pause but the full ones. Empty if the log does not say.
    pub promoted: Vec<Point>,
    /// The pauses, by index, that end a collection of old space. What they leave is the nearest
    /// that a log comes to the live data.
    pub live: Vec<usize>,
}

impl Figures {
    pub fn new(run: &Run) -> Self {
        let mut by_cause = Totals::new();
        for pause in &run.pauses {
            by_cause.entry((pause.kind, pause.name.clone())).or_default().add(pause.seconds);
        }
        let mut sorted_lengths: Vec<f64> = run.pauses.iter().map(|pause| pause.seconds).collect();
        sorted_lengths.sort_unstable_by(f64::total_cmp);
        Self {
            pauses: sorted_lengths.iter().copied().collect(),
            by_cause,
            sorted_lengths,
            allocated: allocated(run),
            promoted: run
                .pauses
                .iter()
                .filter_map(|pause| Some((pause.time, pause.promoted?)))
                .collect(),
            live: live(&run.pauses),
        }
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.sorted_lengths[(self.pauses.count * percent).div_ceil(100).max(1) - 1]
    }

    /// Over the pauses whose kind and name are `wanted`.
    pub fn total(&self, wanted: impl Fn(Kind, &str) -> bool) -> Total {
        let mut sum = Total::default();
        for (_, total) in self.by_cause.iter().filter(|((kind, name), _)| wanted(*kind, name)) {
            sum.merge(*total);
        }
        sum
    }
}

pub fn sum(points: &[Point]) -> f64 {
    points.iter().map(|(_, bytes)| bytes).sum()
}

fn allocated(run: &Run) -> Vec<Point> {
    let first = &run.pauses[0];
    let since_start = (first.time, if run.collector.is_some() { first.heap.before } else { 0.0 });
    let between = run.pauses.array_windows().map(|[last, pause]| {
        // A concurrent sweep hides growth in the whole heap, but not in the young generation.
        let young = last.young.zip(pause.young).map_or(0.0, |(last, now)| now.before - last.after);
        (pause.time, (pause.heap.before - last.heap.after).max(young).max(0.0))
    });
    [since_start].into_iter().chain(between).collect()
}

/// A cycle frees memory some time after its remark, so it counts at the lowest point from there to
/// the next cycle's start. The last cycle may not have got that far, and does not count.
fn live(pauses: &[Pause]) -> Vec<usize> {
    let mut found = Vec::new();
    let mut lowest_since_remark: Option<usize> = None;
    for (index, pause) in pauses.iter().enumerate() {
        let is_lower =
            lowest_since_remark.is_some_and(|at| pause.heap.after < pauses[at].heap.after);
        if is_lower || pause.name.starts_with("Remark") {
            lowest_since_remark = Some(index);
        }
        if pause.kind == Kind::Full {
            lowest_since_remark = None;
            found.push(index);
        } else if pause.name.starts_with("Initial Mark") || pause.name.contains("Concurrent Start")
        {
            found.extend(lowest_since_remark.take());
        }
    }
    found
}
