//! A thread goes back to the regions that it filled last time, which its own cache may still hold.

use super::pool::Pool;
use super::{Region, Space};

/// No cache holds more regions than this.
const MOST: usize = 1024;

#[derive(Default)]
pub struct Habit {
    /// The empty regions that it took before the last collection and has yet to try, last first.
    before: Vec<Region>,
    since: Vec<Region>,
}

impl Habit {
    /// The habit to go on with after a collection.
    pub fn renewed(mut self) -> Self {
        if !self.since.is_empty() {
            self.before.clear();
            self.before.extend(self.since.drain(..).rev());
        }
        self
    }

    pub(super) fn take_empty(&mut self, pool: &mut Pool, space: &Space) -> Option<Region> {
        let region = std::iter::from_fn(|| self.before.pop())
            .find(|&region| pool.take_again(space, region))
            .or_else(|| pool.take(space, 1, |_| ()).ok())?;
        if self.since.len() < MOST {
            self.since.push(region);
        }
        Some(region)
    }
}
