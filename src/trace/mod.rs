//! The algorithms that collectors are composed of. All but a cycle's steps run in a pause.

mod compact;
mod mark;
mod pins;
mod scavenge;
mod sweep;
mod tasks;
mod weak;
mod workers;

pub use compact::compact;
pub use mark::{Background, Marked, Phase, mark};
pub use pins::Pins;
pub use scavenge::{AgeTable, Retained, ScavengePlan, Scavenged, scavenge};
pub use sweep::{settle_all, sweep_regions};
pub use workers::Workers;
