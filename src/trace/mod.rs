//! The algorithms that collectors are composed of. All but a cycle's steps run in a pause.

mod compact;
mod mark;
mod pins;
pub mod rebuild;
mod scavenge;
mod spill;
mod sweep;
mod tasks;
mod weak;
mod workers;

pub use compact::compact;
pub use mark::{Background, Cycle, Marked, Phase, can_snapshot, mark, watch_all};
pub use pins::Pins;
pub use scavenge::{AgeTable, Marking, Retained, ScavengePlan, Scavenged, scavenge};
pub use sweep::{settle_all, sweep_regions};
pub use workers::Workers;
