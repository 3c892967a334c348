//! A stopped world, and its roots.

use super::fibers::{Fibers, Parked};
use super::roots::RootSet;
use super::source::Counting;
use super::{Mutator, Notes, RootVisitor, Source, Suspension, World, safepoint};
use crate::object::Feature;
use crate::os::ThreadId;
use crate::registry::{KlassRoots, Registry, Scope, WeakHook};
use crate::space::Space;
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

/// Proof that no mutator is running. It holds the locks of all that an unattached thread could change.
pub struct Pause<'a> {
    world: &'a World,
    mutators: &'a [&'a Mutator],
    roots: MutexGuard<'a, RootSet>,
    fibers: RefCell<MutexGuard<'a, Fibers>>,
    pub klasses: RefCell<MutexGuard<'a, KlassRoots>>,
    pub weak_hook: MutexGuard<'a, WeakHook>,
    lap_start: Cell<Instant>,
    /// Taken by the first lap that reports it.
    pub time_to_stop: Cell<Duration>,
    /// The thread that was slowest to stop, if any was slow.
    pub latecomer: Option<ThreadId>,
    /// The cause to report for an explicit collection that the host did not ask for.
    pub occasion: Cell<Option<&'static CStr>>,
    pub(super) notes: RefCell<Option<Notes>>,
    /// Ambiguous bytes, and precise ones.
    scanned: [Cell<usize>; 2],
}

impl World {
    /// Runs `work` with the world stopped. If another thread is stopping it, waits for that
    /// instead and returns `None`.
    pub fn pause<R>(&self, work: impl FnOnce(&Pause) -> R) -> Option<R> {
        if self.gate.shared().is_some() {
            self.run_errand();
        }
        self.pause_by(None, work)?.ok()
    }

    /// As `pause`. If a thread is still running at the deadline, lets the others go and names it.
    pub(super) fn pause_by<R>(
        &self,
        deadline: Option<Instant>,
        work: impl FnOnce(&Pause) -> R,
    ) -> Option<Result<R, ThreadId>> {
        safepoint::suspended_for(Suspension::Collecting, 0, |_| {
            let start = Instant::now();
            let mutators = self.gate.close()?;
            let result = self.gate.await_stop(&mutators, deadline).map(|latecomer| {
                let _no_steps = self.space.turns.exclude_steps();
                safepoint::in_pause(|| {
                    work(&Pause {
                        world: self,
                        mutators: &mutators,
                        roots: self.roots(),
                        fibers: RefCell::new(self.fibers()),
                        klasses: RefCell::new(self.registry.klasses()),
                        weak_hook: self.registry.weak_hook(),
                        lap_start: Cell::new(start),
                        time_to_stop: Cell::new(start.elapsed()),
                        latecomer,
                        occasion: Cell::new(None),
                        notes: RefCell::new(None),
                        scanned: Default::default(),
                    })
                })
            });
            self.gate.open(&mutators);
            Some(result)
        })
    }

    /// As `pause`, waiting for its turn.
    pub fn own_pause<R>(&self, mut work: impl FnMut(&Pause) -> R) -> R {
        loop {
            if let Some(result) = self.pause(&mut work) {
                return result;
            }
        }
    }
}

impl<'a> Pause<'a> {
    pub fn space(&self) -> &'a Space {
        &self.world.space
    }

    pub fn registry(&self) -> &'a Registry {
        &self.world.registry
    }

    /// Takes back every buffer, so that eden can be walked and the space holds the whole remembered
    /// set. Must come before each use of the heap, since the pause may have allocated since the last.
    pub fn retire_buffers(&self) {
        self.mutators.iter().for_each(|mutator| mutator.hand_over());
        self.space().eden.retire(self.space());
    }

    pub fn thread_count(&self) -> usize {
        self.mutators.len()
    }

    /// The bytes of roots that the last scan of each kind covered.
    pub fn root_bytes(&self) -> usize {
        self.scanned.iter().map(Cell::get).sum()
    }

    /// When the threads were asked to stop, or when the last collection in this pause ended.
    pub fn lap_start(&self) -> Instant {
        self.lap_start.get()
    }

    pub fn end_lap(&self) -> Duration {
        let now = Instant::now();
        now - self.lap_start.replace(now)
    }

    /// Visits the roots that keep objects in place: pins and ambiguous words. Parked fibers are
    /// left out of `Scope::Young`.
    pub fn scan_pinning_roots(&self, scope: Scope, visitor: &mut dyn RootVisitor) {
        let visitor = &mut Counting::new(visitor, &self.scanned[0]);
        visitor.source(Source::Pin);
        self.registry().pinned().objects(scope).for_each(|object| visitor.pinned(object));
        if self.space().klass_table.has(Feature::ScannedBlocks) {
            visitor.source(Source::Uncollectable);
            self.space().each_uncollectable(|block| visitor.pinned(block));
        }
        self.roots.scan_ambiguous("the heap's", visitor);
        for mutator in self.mutators {
            visitor.source(Source::Call);
            mutator.held.get().into_iter().for_each(|object| visitor.pinned(object));
            mutator.roots().scan_ambiguous("a thread's", visitor);
            mutator.fiber().inspect(|fiber| fiber.roots().scan_ambiguous("a fiber's", visitor));
            if self.world.conservative_stacks {
                mutator.own_stack.scan_words("a thread's", visitor);
                mutator.fiber().inspect(|fiber| fiber.stack.scan_words("a fiber's", visitor));
            }
        }
        if scope != Scope::Young {
            self.scan_fiber_words(Parked::All, visitor);
        }
    }

    pub fn scan_fiber_words(&self, which: Parked, visitor: &mut dyn RootVisitor) {
        for fiber in self.fibers.borrow().parked(which) {
            fiber.roots().scan_ambiguous("a fiber's", visitor);
            if self.world.conservative_stacks {
                fiber.stack.scan_words("a fiber's", visitor);
            }
        }
    }

    pub fn scan_fiber_slots(&self, which: Parked, visitor: &mut dyn RootVisitor) {
        for fiber in self.fibers.borrow().parked(which) {
            fiber.roots().scan_precise("a fiber's", visitor);
            fiber.stack.scan_frames(self.space(), visitor);
        }
    }

    /// Visits the precise roots, in the same order each time. A slot may come more than once.
    /// `Scope::Young` leaves out parked fibers, and `Scope::All` what owned klasses hold.
    pub fn scan_roots(&self, scope: Scope, visitor: &mut dyn RootVisitor) {
        let visitor = &mut Counting::new(visitor, &self.scanned[1]);
        self.roots.scan_precise("the heap's", visitor);
        visitor.source(Source::Handle);
        self.registry().handles().scan(scope, visitor);
        visitor.source(Source::FinalizerQueue);
        self.registry().finalizers().scan_queue(scope, visitor);
        self.scan_klasses(|owned| !owned || scope != Scope::All, visitor);
        for mutator in self.mutators {
            mutator.roots().scan_precise("a thread's", visitor);
            mutator.own_stack.scan_frames(self.space(), visitor);
            if let Some(fiber) = mutator.fiber() {
                fiber.roots().scan_precise("a fiber's", visitor);
                fiber.stack.scan_frames(self.space(), visitor);
            }
        }
        if scope != Scope::Young {
            self.scan_fiber_slots(Parked::All, visitor);
        }
    }

    fn scan_klasses(&self, wanted: impl Fn(bool) -> bool, visitor: &mut dyn RootVisitor) {
        for klass in self.klasses.borrow().iter().filter(|klass| wanted(klass.owned)) {
            visitor.source(Source::Statics(klass));
            let (first, count) = klass.layout.statics();
            visitor.slots(first, count);
            klass.owner().into_iter().for_each(|owner| visitor.slots(owner, 1));
        }
    }

    /// Whether `address` is on a running stack, and if so whether it is in a frame that is gone.
    pub fn is_in_dead_frame(&self, address: usize) -> Option<bool> {
        let fibers = self.mutators.iter().filter_map(|mutator| Some(&mutator.fiber()?.stack));
        let mut stacks = self.mutators.iter().map(|mutator| &mutator.own_stack).chain(fibers);
        stacks.find_map(|stack| stack.is_in_dead_frame(address))
    }

    /// Visits every precise slot outside the heap but those of the weak hook: the roots, and the
    /// slots that keep nothing alive.
    pub fn scan_all_slots(&self, visitor: &mut dyn RootVisitor) {
        self.scan_roots(Scope::All, visitor);
        self.scan_klasses(|owned| owned, visitor);
        visitor.source(Source::Weak);
        self.registry().scan_weak_slots(visitor);
    }

    /// Lets later young collections skip the roots that refer to nothing young. Ends each trace.
    pub fn settle_roots(&self) {
        let (registry, decoder) = (self.registry(), self.space().decoder());
        registry.handles().skip_old_chunks(|word| decoder.is_young(word));
        registry.weak_handles().skip_old_chunks(|word| decoder.is_young(word));
        registry.finalizers().settle(|word| decoder.is_young(word));
        registry.pinned().settle(self.space());
        self.fibers.borrow_mut().settle();
    }
}
