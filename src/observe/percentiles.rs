//! The distribution of pauses, in constant memory.

/// Each doubling has `1 << BITS` buckets.
const BITS: u32 = 5;

#[derive(Default)]
pub(super) struct Percentiles {
    counts: Vec<u64>,
    pub count: u64,
    longest: u64,
}

fn bucket(nanoseconds: u64) -> usize {
    let shift = (nanoseconds | 1).ilog2().saturating_sub(BITS);
    ((shift as usize) << BITS) + (nanoseconds >> shift) as usize
}

fn longest_in(bucket: usize) -> u64 {
    let shift = (bucket >> BITS).saturating_sub(1);
    ((bucket - (shift << BITS)) as u64) << shift | ((1 << shift) - 1)
}

impl Percentiles {
    pub fn record(&mut self, nanoseconds: u64) {
        let bucket = bucket(nanoseconds);
        self.counts.resize(self.counts.len().max(bucket + 1), 0);
        self.counts[bucket] += 1;
        self.count += 1;
        self.longest = self.longest.max(nanoseconds);
    }

    /// By nearest rank, and too high by at most a 32nd.
    pub fn at(&self, percent: f64) -> u64 {
        let (rank, mut seen) = ((percent * self.count as f64 / 100.0).ceil().max(1.0) as u64, 0);
        let found = self.counts.iter().position(|count| {
            seen += count;
            seen >= rank
        });
        found.map_or(u64::MAX, longest_in).min(self.longest)
    }
}

#[test]
fn percentiles_are_never_low_and_at_most_a_32nd_high() {
    let mut pauses = Percentiles::default();
    assert_eq!(pauses.at(50.0), 0);
    let cube = |rank: u64| rank.pow(3);
    (1..=10_000).rev().for_each(|rank| pauses.record(cube(rank)));
    for percent in 1..=100 {
        let exact = cube(percent * 100);
        assert!((exact..=exact + exact / 32).contains(&pauses.at(percent as f64)), "{percent}");
    }
    assert_eq!([pauses.at(0.0), pauses.at(100.0)], [1, cube(10_000)]);
    assert_eq!(longest_in(bucket(u64::MAX)), u64::MAX);
}
