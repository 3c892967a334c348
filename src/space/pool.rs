//! The free regions, and which of them still have memory behind them.
//!
//! Low regions go out first, and resident ones before those that would fault, so eden keeps
//! returning to the same memory. No more than `max_bytes` is ever resident.

use super::{MOST_AHEAD, REGION_SIZE, Region, Space};
use crate::error::{Result, ensure};
use crate::options::size_text;
use std::collections::VecDeque;
use std::ops::Range;

/// How many freed regions a poisoning heap holds back, so that stale pointers keep seeing poison.
const QUARANTINE: usize = 32;

/// A set of region indices.
#[derive(Default)]
struct Set {
    words: Vec<u64>,
    len: usize,
    /// No member is below this.
    floor: usize,
}

impl Set {
    fn insert(&mut self, index: usize) {
        if self.words.len() <= index / 64 {
            self.words.resize(index / 64 + 1, 0);
        }
        self.words[index / 64] |= 1 << (index % 64);
        self.len += 1;
        self.floor = self.floor.min(index);
    }

    fn contains(&self, index: usize) -> bool {
        self.words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    fn remove(&mut self, index: usize) -> bool {
        let member = self.contains(index);
        if member {
            self.words[index / 64] ^= 1 << (index % 64);
            self.len -= 1;
        }
        member
    }

    fn next(&self, from: usize) -> Option<usize> {
        let first = self.words.get(from / 64)? & u64::MAX << (from % 64);
        let words = std::iter::once(first).chain(self.words[from / 64 + 1..].iter().copied());
        (from / 64..)
            .zip(words)
            .find(|&(_, word)| word != 0)
            .map(|(at, word)| at * 64 + word.trailing_zeros() as usize)
    }

    /// The start of the lowest run of `count` members.
    fn first_run(&mut self, count: usize) -> Option<usize> {
        if self.len < count {
            return None;
        }
        self.floor = self.next(self.floor)?;
        let mut start = self.floor;
        // Probing from the far end skips a run that is too short in one step.
        while let Some(gap) = (start..start + count).rfind(|&index| !self.contains(index)) {
            start = self.next(gap)?;
        }
        Some(start)
    }

    /// The highest run of members, cut to `most`.
    fn last_run(&self, most: usize) -> Option<Range<usize>> {
        let at = self.words.iter().rposition(|&word| word != 0)?;
        let end = at * 64 + self.words[at].ilog2() as usize + 1;
        let length = (0..end).rev().take(most).take_while(|&index| self.contains(index)).count();
        Some(end - length..end)
    }
}

#[derive(Default)]
pub struct Pool {
    free: Set,
    /// The free regions that have been written to. The others read as zero.
    dirty: Set,
    quarantine: VecDeque<usize>,
    used: usize,
    /// The regions committed so far.
    known: usize,
}

impl Pool {
    pub fn used_bytes(&self) -> usize {
        self.used * REGION_SIZE
    }

    pub fn resident_bytes(&self) -> usize {
        (self.used + self.dirty.len + self.quarantine.len()) * REGION_SIZE
    }

    /// Takes a run of `count` regions, and passes `dirty` each one that may not be all zero.
    pub fn take(
        &mut self,
        space: &Space,
        count: usize,
        mut dirty: impl FnMut(Region),
    ) -> Result<Region> {
        let bytes = count * REGION_SIZE;
        ensure!(
            self.used_bytes() + bytes <= space.max_bytes,
            "the heap is at its limit of {} (-Xmx)",
            size_text(space.max_bytes)
        );
        if self.resident_bytes() + bytes > space.max_bytes {
            self.end_quarantine(0);
        }
        let first = loop {
            if let Some(first) = self.dirty.first_run(count).or_else(|| self.free.first_run(count))
            {
                break first;
            }
            let free_at_end =
                (0..self.known).rev().take_while(|&index| self.free.contains(index)).count();
            space.grow((count - free_at_end) * REGION_SIZE)?;
            let known = std::mem::replace(&mut self.known, space.committed().len() / REGION_SIZE);
            (known..self.known).for_each(|index| self.free.insert(index));
        };
        let head = Region::containing(space.reserved().start + first * REGION_SIZE);
        for (index, region) in (first..).zip(head.run(count)) {
            self.free.remove(index);
            if self.dirty.remove(index) {
                dirty(region);
            }
        }
        self.used += count;
        self.trim(space, space.max_bytes);
        Ok(head)
    }

    /// Takes `region` if it is free and resident. Locked memory can be resident beyond the limit.
    pub fn take_again(&mut self, space: &Space, region: Region) -> bool {
        let index = region.index(space.reserved().start);
        let is_taken = self.used_bytes() + REGION_SIZE <= space.max_bytes
            && self.dirty.remove(index)
            && self.free.remove(index);
        self.used += usize::from(is_taken);
        is_taken
    }

    pub fn give_back(&mut self, space: &Space, region: Region) {
        self.used -= 1;
        self.quarantine.push_back(region.index(space.reserved().start));
        self.end_quarantine(if space.poisons { QUARANTINE } else { 0 });
    }

    fn end_quarantine(&mut self, keep: usize) {
        for index in self.quarantine.drain(..self.quarantine.len().saturating_sub(keep)) {
            self.free.insert(index);
            self.dirty.insert(index);
        }
    }

    /// Gives free memory back to the system, highest first, until `resident_bytes` is at most `goal`.
    pub fn trim(&mut self, space: &Space, goal: usize) {
        if self.resident_bytes() > goal + MOST_AHEAD {
            let end = self.known * REGION_SIZE;
            // SAFETY: no region lies there yet. The pages may have been faulted in ahead.
            unsafe { space.memory.discard(end..(end + MOST_AHEAD).min(space.memory.size())) };
        }
        while self.resident_bytes() > goal {
            let excess = (self.resident_bytes() - goal).div_ceil(REGION_SIZE);
            let Some(run) = self.dirty.last_run(excess) else { return };
            let offsets = run.start * REGION_SIZE..run.end * REGION_SIZE;
            // SAFETY: the regions are free.
            if !unsafe { space.memory.discard(offsets.clone()) } {
                return; // Locked memory stays, and stays dirty.
            }
            // SAFETY: so their bits are clear, or waiting to be.
            space.bitmaps().iter().for_each(|bitmap| unsafe { bitmap.discard(offsets.clone()) });
            run.for_each(|index| _ = self.dirty.remove(index));
        }
    }
}

#[test]
fn runs_are_found_lowest_first_across_words() {
    let mut set = Set::default();
    [3, 5, 6, 62, 63, 64, 65, 200].into_iter().for_each(|index| set.insert(index));
    assert_eq!(
        [1, 2, 3, 4, 5].map(|count| set.first_run(count)),
        [Some(3), Some(5), Some(62), Some(62), None]
    );
    assert!(set.remove(200));
    assert_eq!(set.last_run(3), Some(63..66));
}

#[test]
fn a_locked_region_is_not_taken_again_past_the_limit() {
    let space = Space::new(4 * REGION_SIZE, false, false).unwrap();
    let mut pool = Pool::default();
    let regions = [(); 4].map(|()| pool.take(&space, 1, drop).unwrap());
    // SAFETY: the range is mapped, and locking changes none of its bytes.
    assert_eq!(unsafe { libc::mlock(regions[2].start() as *const _, 1) }, 0);
    pool.give_back(&space, regions[0]);
    pool.give_back(&space, regions[2]);
    pool.take(&space, 2, drop).unwrap();
    assert!(pool.resident_bytes() > space.max_bytes);
    assert!(!pool.take_again(&space, regions[2]));
    assert_eq!(pool.used_bytes(), space.max_bytes);
}
