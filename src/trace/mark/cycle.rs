//! Marking and sweeping the old generation while the host runs.
//!
//! 1. Marks go in a bitmap of their own, so the live one still says what an address may refer to.
//!    A cycle marks only old objects, which neither move nor die until it is over.
//! 2. It starts straight after a young collection, and its remark comes with nothing young.
//! 3. In between it keeps up with the host in one of two ways. It can mark a snapshot: see
//!    `Snapshot`. Or each young collection hands it all that has changed: the objects that it
//!    promoted, what the logged slots now hold, and the objects that were logged whole. That is
//!    incremental update. It is more work, but needs no barrier where roots or callbacks can be
//!    scanned again.
//! 4. Any thread takes a step: some tasks from one shared stack. No step overlaps a pause.
//! 5. Trace callbacks wait for a remark. One that outruns its deadline gives its work back, and
//!    marking goes on.
//! 6. A remark that finishes swaps the two bitmaps, and from then on the dead cannot be seen. It
//!    takes every region from the allocators; sweeping gives them back, and resetting clears the
//!    other bitmap.
//! 7. If some regions were chosen for evacuation instead, steps go on to build their remembered
//!    sets, and the cycle lasts until the last of them is gone.

mod step;

use super::Marked;
use super::baseline::Baseline;
use super::marker::{Context, Marker, Results};
use crate::mutator::Pause;
use crate::object::Reference;
use crate::os::can_double;
use crate::registry::Scope;
use crate::space::{Candidates, Region, Space};
use crate::trace::spill::Spill;
use crate::trace::sweep::withdraw_regions;
use crate::trace::tasks::{CALLBACK, SHADED, SPILLED, TAG, Task, Tracer, drain};
use crate::trace::weak::trace_to_end;
use crate::trace::workers::Scratch;
use crate::trace::{Marking, Pins, Workers};
use std::mem::take;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Phase {
    #[default]
    Idle,
    Mark,
    /// Dropping the discovered references whose referents have turned out to be live.
    Preclean,
    /// Keeping up with the young collections, until one is followed by the remark.
    AbortablePreclean,
    Sweep,
    Reset,
    Rebuild,
    /// Mixed collections, between which steps file what young collections have found.
    Evacuate,
}

impl Phase {
    pub fn is_marking(self) -> bool {
        matches!(self, Self::Mark | Self::Preclean | Self::AbortablePreclean)
    }
}

#[derive(Default)]
struct State {
    phase: Phase,
    phase_start: Option<Instant>,
    /// The phases that have ended and that no one has been told of.
    ended: Vec<(Phase, Duration)>,
    greys: Vec<Task>,
    spill: Spill<true>,
    callbacks: Vec<Task>,
    /// References that have not been precleaned, and those that are left for the remark.
    discovered: Vec<Reference>,
    undecided: Vec<Reference>,
    soft_cutoff: usize,
    /// While it is marking a snapshot.
    baseline: Option<Baseline>,
    marked: Marked,
    /// The threads that are in a marking step.
    busy: usize,
    /// Each region in use at the remark with its live bytes, and how many this phase has done.
    regions: Vec<(Region, u32)>,
    done: usize,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        let now = Instant::now();
        let start = self.phase_start.replace(now).filter(|_| self.phase != Phase::Idle);
        self.ended.extend(start.map(|start| (self.phase, now - start)));
        (self.phase, self.done) = (phase, 0);
    }

    fn can_list_more(&self) -> bool {
        let references = self.discovered.capacity() + self.undecided.capacity();
        let tasks = self.callbacks.capacity() + self.greys.capacity();
        can_double(references * size_of::<Reference>() + tasks * size_of::<Task>())
    }

    fn take_shaded(&mut self, space: &Space) {
        self.greys
            .extend(space.snapshot.shaded().drain(..).map(|object| object.address() | SHADED));
    }

    fn absorb(&mut self, mut results: Results) {
        self.callbacks.extend(results.unfinished.extract_if(.., |task| *task & TAG == CALLBACK));
        self.greys.append(&mut results.unfinished);
        self.callbacks.append(&mut results.callbacks);
        self.discovered.append(&mut results.found.references);
        self.marked.add(results.marked);
    }
}

pub struct Cycle {
    state: Mutex<State>,
    /// One for each thread that may mark at once.
    scratch: Box<[Mutex<Scratch>]>,
    /// A copy of `State::marked.bytes`, to be read without the lock.
    progress: AtomicUsize,
}

impl Cycle {
    pub fn new(threads: usize) -> Self {
        Self {
            state: Mutex::default(),
            scratch: (0..threads).map(|_| Mutex::default()).collect(),
            progress: AtomicUsize::new(0),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn phase(&self) -> Phase {
        self.state().phase
    }

    /// The bytes that this cycle has marked; or, after its remark, scanned for remembered sets.
    pub fn progress(&self) -> usize {
        self.progress.load(Relaxed)
    }

    /// Whether it has done all that it can outside a pause.
    pub fn awaits_pause(&self, space: &Space) -> bool {
        let state = self.state();
        match state.phase {
            Phase::Idle | Phase::Evacuate => true,
            Phase::Sweep | Phase::Reset | Phase::Rebuild => false,
            _ if !state.can_list_more() => state.busy == 0,
            _ => {
                state.greys.is_empty()
                    && state.discovered.is_empty()
                    && state.busy == 0
                    // Mutators may never stop shading, so in the end that is left to the remark.
                    && (state.phase != Phase::Mark || space.snapshot.shaded().is_empty())
            }
        }
    }

    pub fn marking(&self) -> Marking {
        let state = self.state();
        match state.baseline {
            Some(_) => Marking::Snapshot,
            None if state.phase.is_marking() => Marking::Updates,
            None => Marking::No,
        }
    }

    pub fn take_ended_phases(&self) -> Vec<(Phase, Duration)> {
        take(&mut self.state().ended)
    }

    /// Takes what a young collection has found changed.
    pub fn add_greys(&self, _: &Pause, mut greys: Vec<Task>) {
        self.state().greys.append(&mut greys);
    }

    /// The cycle must be idle, and eden empty. Only a snapshot may start with survivors.
    pub fn start(&self, pause: &Pause, soft_cutoff: usize, marking: Marking) {
        let (space, context) = (pause.space(), Context::new(pause.space(), true));
        let mut leader = self.marker(&context, 0);
        leader.add_roots(pause, &Pins::find(pause, Scope::All));
        let baseline = (marking == Marking::Snapshot).then(|| Baseline::take(space, &mut leader));
        leader.finish();
        space.snapshot.set_active(baseline.is_some());
        space.has_cycles.store(true, Relaxed);
        let mut state = self.state();
        state.baseline = baseline;
        (state.marked, state.soft_cutoff) = (Marked::default(), soft_cutoff);
        self.progress.store(0, Relaxed);
        state.absorb(context.take_results());
        state.enter(Phase::Mark);
    }

    fn marker<'a>(&'a self, context: &'a Context<'a>, index: usize) -> Marker<'a, true, true> {
        Marker::new(context, self.scratch[index].lock().unwrap())
    }

    /// Finishes marking and starts the sweep, unless tracing takes longer than `budget`. Nothing may be young.
    pub fn remark(
        &self,
        pause: &Pause,
        workers: &Workers,
        budget: Option<Duration>,
    ) -> Option<Marked> {
        let (space, mut state) = (pause.space(), self.state());
        let context = Context::new(space, true);
        let new_marker = |index| self.marker(&context, index);
        let mut leader = new_marker(0);
        state.take_shaded(space);
        leader.stack().append(&mut state.greys);
        leader.stack().append(&mut state.callbacks);
        leader.add_roots(pause, &Pins::find(pause, Scope::All));
        pause.phase(c"Trace");
        leader.add_live_klasses(pause);
        let deadline = budget.map(|budget| Instant::now() + budget);
        let soft_stamps = drain(workers, &mut leader, new_marker, deadline).then(|| {
            leader.add_references(
                take(&mut state.discovered).into_iter().chain(take(&mut state.undecided)),
            );
            trace_to_end(pause, workers, Scope::All, state.soft_cutoff, &mut leader, new_marker)
        });
        leader.finish();
        state.absorb(context.take_results());
        self.progress.store(state.marked.bytes, Relaxed);
        state.marked.soft_stamps.append(&mut soft_stamps?);

        let baseline = state.baseline.take();
        state.marked.bytes += baseline.as_ref().map_or(0, |baseline| baseline.growth(space));
        space.snapshot.set_active(false);
        space.live.swap(&space.marks);
        space.old_bytes.store(state.marked.bytes, Relaxed);
        // These lists keep their memory, since faulting it in again would double the pause.
        let mut scratch: Vec<_> =
            self.scratch.iter().map(|scratch| scratch.lock().unwrap()).collect();
        scratch.retain(|scratch| !scratch.live_bytes.is_empty());
        let live_bytes = |region: Region| {
            let index = region.index(space.reserved().start);
            let newer = baseline.as_ref().map_or(0, |baseline| baseline.growth_in(space, region));
            let counts = scratch.iter_mut().filter_map(|scratch| scratch.live_bytes.get_mut(index));
            (region, newer + counts.map(take).sum::<u32>())
        };
        state.regions.clear();
        state.regions.extend(withdraw_regions(pause, workers).map(live_bytes));
        space.sweeping.store(true, Relaxed);
        state.enter(Phase::Sweep);
        Some(take(&mut state.marked))
    }

    /// Just after the remark, lets `choose` keep some regions from the sweep. It is given each
    /// region in use, highest first, with its live bytes.
    pub fn choose_candidates(
        &self,
        pause: &Pause,
        choose: impl FnOnce(&[(Region, u32)]) -> Option<Candidates>,
    ) {
        if let Some(candidates) = choose(&self.state().regions) {
            *pause.space().candidates() = candidates;
            self.progress.store(0, Relaxed);
        }
    }

    /// Ends the cycle if it is waiting for candidates to go, and none is left.
    pub fn end_if_evacuated(&self, space: &Space) {
        let mut state = self.state();
        let mut candidates = space.candidates();
        if matches!(state.phase, Phase::Rebuild | Phase::Evacuate) && candidates.is_empty() {
            candidates.drop_all(space);
            state.enter(Phase::Idle);
        }
    }

    /// Says whether there was any sweeping left.
    pub fn finish_sweeping(&self, pause: &Pause) -> bool {
        let mut state = self.state();
        state.phase == Phase::Sweep && Self::sweep(&mut state, pause.space(), usize::MAX)
    }

    pub fn finish_resetting(&self, pause: &Pause) {
        let mut state = self.state();
        while matches!(state.phase, Phase::Sweep | Phase::Reset) {
            Self::sweep(&mut state, pause.space(), usize::MAX);
        }
    }

    /// Ends the cycle now: a sweep is finished, and marking and candidates are thrown away.
    pub fn abandon(&self, pause: &Pause) {
        self.finish_resetting(pause);
        let (space, mut state) = (pause.space(), self.state());
        space.candidates().drop_all(space);
        if matches!(state.phase, Phase::Rebuild | Phase::Evacuate) {
            state.enter(Phase::Idle);
        }
        if state.phase.is_marking() {
            space.snapshot.set_active(false);
            for &task in state.greys.iter().filter(|&task| task & TAG == SPILLED) {
                Spill::<true>::take(space, task, drop);
            }
            *state = State { ended: take(&mut state.ended), ..State::default() };
            space.used_regions().for_each(|region| space.marks.clear_cards(region.range()));
            self.scratch.iter().for_each(|scratch| scratch.lock().unwrap().live_bytes = Vec::new());
            pause.klasses.borrow().iter().for_each(|klass| klass.forget_instances());
        }
    }
}
