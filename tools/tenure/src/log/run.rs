//! What a log says about one heap's life, or a stretch of it.

use super::line::{Change, Message};
use crate::text::printable;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Young,
    Mixed,
    /// A pause of a concurrent cycle.
    Cycle,
    Full,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Young, Self::Mixed, Self::Cycle, Self::Full];

    fn of(name: &str) -> Self {
        match name {
            _ if name.starts_with("Young (Mixed)") => Self::Mixed,
            _ if name.starts_with("Young") => Self::Young,
            _ if name.starts_with("Full") => Self::Full,
            _ => Self::Cycle,
        }
    }
}

pub struct Pause {
    /// When it ended.
    pub time: f64,
    pub seconds: f64,
    pub kind: Kind,
    /// With its cause: `Young (Allocation Failure)`.
    pub name: Rc<str>,
    pub heap: Change,
    pub young: Option<Change>,
    pub old: Option<Change>,
    pub promoted: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: usize,
    pub seconds: f64,
    pub longest: f64,
}

impl Total {
    pub fn add(&mut self, seconds: f64) {
        self.merge(Self { count: 1, seconds, longest: seconds });
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.seconds += other.seconds;
        self.longest = self.longest.max(other.longest);
    }
}

impl FromIterator<f64> for Total {
    fn from_iter<I: IntoIterator<Item = f64>>(lengths: I) -> Self {
        let mut total = Self::default();
        lengths.into_iter().for_each(|seconds| total.add(seconds));
        total
    }
}

pub type Totals = BTreeMap<(Kind, Rc<str>), Total>;

fn merge_totals<Key: Ord>(totals: &mut BTreeMap<Key, Total>, more: BTreeMap<Key, Total>) {
    more.into_iter().for_each(|(key, total)| totals.entry(key).or_default().merge(total));
}

/// The lines that come before a pause's own.
#[derive(Default)]
struct Details {
    id: Option<u64>,
    young: Option<Change>,
    old: Option<Change>,
    promoted: Option<f64>,
    phases: Vec<(Rc<str>, f64)>,
}

#[derive(Default)]
pub struct Run {
    /// Known if this has the run's first line.
    pub collector: Option<String>,
    pub start: f64,
    pub end: f64,
    pub last_id: Option<u64>,
    /// In order of time.
    pub pauses: Vec<Pause>,
    pub phases: Totals,
    pub concurrent_phases: Totals,
    /// The seconds that threads took to stop, from the safepoint lines and from the phases.
    safepoint_waits: Vec<f64>,
    phase_waits: Vec<f64>,
    /// The waits for each thread that was the last to stop.
    pub latecomers: BTreeMap<Rc<str>, Total>,
    details: Details,
    names: HashSet<Rc<str>>,
}

impl Run {
    pub fn starting_at(time: f64) -> Self {
        Self { start: time, end: time, ..Self::default() }
    }

    pub fn seconds(&self) -> f64 {
        self.end - self.start
    }

    /// The seconds that threads took to stop, at each pause. Empty if the log does not say.
    pub fn waits(&self) -> &[f64] {
        if self.safepoint_waits.is_empty() { &self.phase_waits } else { &self.safepoint_waits }
    }

    pub fn record(&mut self, time: f64, id: Option<u64>, message: Message) {
        self.end = self.end.max(time);
        self.last_id = self.last_id.max(id);
        match message {
            Message::Start { collector } => self.collector = Some(collector.into()),
            Message::Young(young) => self.details_of(id).young = Some(young),
            Message::Old(old) => self.details_of(id).old = Some(old),
            Message::Promoted(bytes) => self.details_of(id).promoted = Some(bytes),
            Message::Latecomer { thread, seconds } => {
                let thread = self.intern(thread);
                self.latecomers.entry(thread).or_default().add(seconds);
            }
            Message::Phase { name, seconds } => {
                if name == "Time To Safepoint" {
                    self.phase_waits.push(seconds);
                }
                let name = self.intern(name);
                self.details_of(id).phases.push((name, seconds));
            }
            Message::Concurrent { name, seconds } => {
                let key = (Kind::Cycle, self.intern(name));
                self.concurrent_phases.entry(key).or_default().add(seconds);
            }
            Message::Safepoint { seconds_to_reach } => self.safepoint_waits.push(seconds_to_reach),
            Message::Pause { name, heap, seconds } => {
                let Details { young, old, promoted, phases, .. } =
                    std::mem::take(self.details_of(id));
                let (kind, name) = (Kind::of(name), self.intern(name));
                for (phase, seconds) in phases {
                    self.phases.entry((kind, phase)).or_default().add(seconds);
                }
                // The generations' lines are in KiB, and the pause's own only in MiB.
                let heap = young.zip(old).map_or(heap, |(young, old)| Change {
                    before: young.before + old.before,
                    after: young.after + old.after,
                    ..heap
                });
                let old_growth = old.map(|old| (old.after - old.before).max(0.0));
                let promoted = promoted.or(old_growth).filter(|_| kind != Kind::Full);
                let time = self.end;
                self.pauses.push(Pause { time, seconds, kind, name, heap, young, old, promoted });
            }
            Message::Other => {}
        }
    }

    /// Adds the stretch that comes next.
    pub fn append(&mut self, next: Self) {
        self.end = next.end;
        self.last_id = next.last_id;
        self.pauses.extend(next.pauses);
        self.safepoint_waits.extend(next.safepoint_waits);
        self.phase_waits.extend(next.phase_waits);
        merge_totals(&mut self.phases, next.phases);
        merge_totals(&mut self.concurrent_phases, next.concurrent_phases);
        merge_totals(&mut self.latecomers, next.latecomers);
    }

    fn details_of(&mut self, id: Option<u64>) -> &mut Details {
        if self.details.id != id {
            self.details = Details { id, ..Details::default() };
        }
        &mut self.details
    }

    /// A log may hold anything, so control characters are spelled out here.
    fn intern(&mut self, name: &str) -> Rc<str> {
        let name = &*printable(name);
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Rc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }
}
