//! The work that a cycle does outside pauses, a step at a time, on any thread.

use super::{Cycle, Phase, State};
use crate::object::Reference;
use crate::space::{Kind, Space};
use crate::trace::mark::marker::{Context, Marker};
use crate::trace::rebuild;
use crate::trace::tasks::{Task, Tracer};
use crate::trace::workers::Scratch;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;

/// The most tasks that a step takes from the shared stack.
const PACKET: usize = 512;
/// What sweeping or resetting one region counts as, in marking tasks.
const REGION_COST: usize = 32;

impl Cycle {
    /// Does about `quota` tasks, and says whether there were any to be had. The caller is a running
    /// mutator, or has one of `Space::turns`.
    pub fn step(&self, space: &Space, quota: usize) -> bool {
        let mut state = self.state();
        match state.phase {
            Phase::Idle => return false,
            Phase::Sweep | Phase::Reset => {
                return Self::sweep(&mut state, space, quota.div_ceil(REGION_COST));
            }
            Phase::Rebuild | Phase::Evacuate => return self.rebuild(state, space, quota),
            // Steps only list references and callbacks. The remark can do without the lists.
            _ if !state.can_list_more() => return false,
            _ => state.take_shaded(space),
        }
        let Some(scratch) = self.scratch.iter().find_map(|scratch| scratch.try_lock().ok()) else {
            return false;
        };
        // Half stays, so that others can go on if this thread loses its processor.
        let (length, discovered) = (state.greys.len(), state.discovered.len());
        let greys = state.greys.split_off(length - length.div_ceil(2).min(PACKET));
        let precleans = length == 0 && state.busy == 0;
        let references = state
            .discovered
            .split_off(discovered - if precleans { discovered.min(quota) } else { 0 });
        if precleans && state.phase == Phase::Mark {
            state.enter(Phase::Preclean);
        }
        if greys.is_empty() && references.is_empty() {
            if precleans && state.phase == Phase::Preclean {
                state.enter(Phase::AbortablePreclean);
            }
            return false;
        }
        state.busy += 1;
        let soft_cutoff = state.soft_cutoff;
        drop(state);

        let context = Context::new(space, false);
        let mark =
            if space.decoder().is_general() { Self::mark::<true> } else { Self::mark::<false> };
        let mut undecided = references;
        mark(&context, scratch, greys, &mut undecided, soft_cutoff, quota);

        let mut state = self.state();
        state.absorb(context.take_results());
        let State { spill, greys, .. } = &mut *state;
        spill.shorten(space, greys);
        state.undecided.append(&mut undecided);
        state.busy -= 1;
        self.progress.store(state.marked.bytes, Relaxed);
        true
    }

    /// Leaves in `references` those that it could not preclean.
    fn mark<'a, const GENERAL: bool>(
        context: &'a Context<'a>,
        scratch: MutexGuard<'a, Scratch>,
        greys: Vec<Task>,
        references: &mut Vec<Reference>,
        soft_cutoff: usize,
        quota: usize,
    ) {
        let mut marker = Marker::<GENERAL, true>::new(context, scratch);
        *marker.stack() = greys;
        references.retain(|&reference| !marker.preclean(reference, soft_cutoff));
        marker.work::<true>(quota);
        marker.finish();
    }

    fn rebuild(&self, mut state: MutexGuard<State>, space: &Space, quota: usize) -> bool {
        state.busy += 1;
        drop(state);
        let scanned = rebuild::step(space, quota);
        self.progress.fetch_add(scanned.unwrap_or(0), Relaxed);
        let mut state = self.state();
        state.busy -= 1;
        if scanned.is_none() && state.busy == 0 && state.phase == Phase::Rebuild {
            state.enter(Phase::Evacuate);
        }
        drop(state);
        self.end_if_evacuated(space);
        scanned.is_some()
    }

    pub(super) fn sweep(state: &mut State, space: &Space, most: usize) -> bool {
        let batch = &state.regions[state.done..];
        let batch = &batch[..batch.len().min(most)];
        state.done += batch.len();
        if state.phase == Phase::Sweep {
            let mut supply = space.supply();
            for &(region, live_bytes) in batch {
                space.regions.set_live_bytes(region, live_bytes as usize);
                space.regions.set_barren(region, false);
                if space.regions.kind(region) != Kind::Candidate {
                    supply.settle(space, region, false);
                }
            }
        } else {
            batch.iter().for_each(|(region, _)| space.marks.clear_cards(region.range()));
        }
        if state.done == state.regions.len() {
            space.sweeping.store(false, Relaxed);
            state.enter(match state.phase {
                Phase::Sweep => Phase::Reset,
                _ if space.candidates().is_empty() => Phase::Idle,
                _ => Phase::Rebuild,
            });
        }
        true
    }
}
