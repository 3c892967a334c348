//! What a young or mixed pause will cost, learned from earlier ones.
//!
//! A pause has a fixed part, which follows the roots and tables; a part for each byte of eden; and
//! a part for each unit of old work. Each is a decaying mean with its deviation, and a prediction
//! is a few deviations over the mean, so a noisy machine or a changeable host gets more margin.

use crate::space::Group;
use crate::trace::Scavenged;

/// The share of the goal that is planned for. The rest covers stopping the threads, and luck.
const PLANNED: f64 = 0.7;
const DEVIATIONS: f64 = 3.0;
/// How far one pause moves the mean and the deviation.
const MEAN_WEIGHT: f64 = 0.25;
const DEVIATION_WEIGHT: f64 = 0.08;
/// A sample counts for at most this many times the prediction: the thread may have lost its processor.
const OUTLIER: f64 = 2.0;
/// A remembered reference takes about as long as this many live bytes, and so does a region.
const BYTES_PER_ENTRY: usize = 32;
const BYTES_PER_REGION: usize = 1024;
/// The seconds for a byte of old work, until one has been timed.
const FIRST_OLD_COST: f64 = 1.5e-9;

#[derive(Clone, Copy, Default)]
struct Estimate(Option<(f64, f64)>);

impl Estimate {
    fn learn(&mut self, sample: f64) {
        let Some((mean, deviation)) = self.0 else { return self.0 = Some((sample, sample / 8.0)) };
        let error = sample.min(OUTLIER * self.high().max(1e-12)) - mean;
        self.0 = Some((
            mean + error * MEAN_WEIGHT,
            deviation + (error.abs() - deviation) * DEVIATION_WEIGHT,
        ));
    }

    fn mean(self) -> f64 {
        self.0.map_or(0.0, |(mean, _)| mean)
    }

    fn high(self) -> f64 {
        self.0.map_or(0.0, |(mean, deviation)| mean + DEVIATIONS * deviation)
    }
}

/// The work of evacuating a group, in live bytes or their equal.
pub(super) fn old_work(group: &Group) -> usize {
    group.live_bytes + group.places.len() * BYTES_PER_ENTRY + group.regions.len() * BYTES_PER_REGION
}

pub(super) struct Predictor {
    /// In seconds, as all the estimates are.
    goal: f64,
    /// Of a young pause, and of a mixed one.
    fixed: [Estimate; 2],
    eden_byte: Estimate,
    old_byte: Estimate,
}

impl Predictor {
    pub fn new(goal_millis: Option<usize>) -> Self {
        Self {
            goal: goal_millis.map_or(f64::INFINITY, |millis| millis as f64 / 1e3),
            fixed: Default::default(),
            eden_byte: Estimate::default(),
            old_byte: Estimate(Some((FIRST_OLD_COST, 0.0))),
        }
    }

    /// Takes a pause that covered `allocated` bytes of an `eden`, and the `old` groups.
    pub fn learn(&mut self, scavenged: &Scavenged, allocated: usize, eden: usize, old: &[Group]) {
        let tracing = scavenged.tracing_time.as_secs_f64();
        self.fixed[usize::from(!old.is_empty())].learn(scavenged.fixed_time.as_secs_f64());
        if !old.is_empty() {
            let young = (self.eden_byte.mean() * allocated as f64).min(tracing * 0.75);
            self.old_byte.learn((tracing - young) / old.iter().map(old_work).sum::<usize>() as f64);
        } else if allocated >= eden / 2 {
            // A collection that came early says little about one that comes when eden is full.
            self.eden_byte.learn(tracing / allocated as f64);
        }
    }

    /// The time for tracing. Once the fixed part leaves little, more pauses would only repeat it.
    fn budget(&self, mixed: bool) -> f64 {
        let fixed = self.fixed[usize::from(mixed)];
        (self.goal * PLANNED - fixed.high()).max(self.goal / 8.0).max(fixed.mean())
    }

    /// The largest eden whose collection keeps to the goal.
    pub fn most_eden(&self) -> usize {
        (self.budget(false) / self.eden_byte.high()) as usize
    }

    /// The `old_work` that fits in a pause beside `allocated` bytes of eden. If eden leaves little,
    /// evacuation must still keep up with it.
    pub fn most_old_work(&self, allocated: usize) -> usize {
        let [likely, most] =
            [Estimate::mean, Estimate::high].map(|of| of(self.eden_byte) * allocated as f64);
        ((self.budget(true) - most).max(likely) / self.old_byte.high()) as usize
    }
}

#[test]
fn eden_follows_the_cost_of_a_byte_and_shrugs_off_one_stall() {
    let mut predictor = Predictor::new(Some(10));
    assert_eq!(predictor.most_eden(), usize::MAX);
    let mut settle = |millis: u64, pauses: usize| {
        let mut scavenged = Scavenged::default();
        scavenged.tracing_time = std::time::Duration::from_millis(millis);
        (0..pauses).for_each(|_| predictor.learn(&scavenged, 1_000_000, 1_000_000, &[]));
        predictor.most_eden()
    };
    assert!((6_900_000..=7_000_000).contains(&settle(1, 100)));
    assert!(settle(500, 1) > 4_000_000);
    assert!((690_000..=700_000).contains(&settle(10, 200)));
}
