//! A stopped world, and its roots.

use super::handles::Handles;
use super::roots::RootSet;
use super::{Mutator, World, safepoint};
use crate::error::fatal;
use crate::object::{ObjectRef, Slot, SlotVisitor, WORD};
use crate::space::Space;
use std::cell::Cell;
use std::fmt::Arguments;
use std::ops::Range;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Takes precise roots.
pub trait RootVisitor: SlotVisitor {
    /// Names where the slots that follow come from.
    fn source(&mut self, _name: Arguments) {}
}

impl<F: FnMut(Slot)> RootVisitor for F {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootScope {
    /// May leave out roots that cannot refer to young objects.
    Young,
    All,
}

/// Proof that no mutator is running. When it is made, eden can be walked and the space holds the
/// whole remembered set.
pub struct Pause<'a> {
    world: &'a World,
    mutators: &'a [&'a Mutator],
    roots: MutexGuard<'a, RootSet>,
    pub handles: MutexGuard<'a, Handles>,
    lap_start: Cell<Instant>,
}

impl World {
    /// Runs `work` with the world stopped. If another thread is stopping it, waits for that
    /// instead and returns `None`.
    pub fn pause<R>(&self, work: impl FnOnce(&Pause) -> R) -> Option<R> {
        safepoint::suspended(|_| {
            let start = Instant::now();
            let mutators = self.gate.close()?;
            mutators.iter().for_each(|mutator| mutator.hand_over());
            self.space.eden.retire();
            let result = work(&Pause {
                world: self,
                mutators: &mutators,
                roots: self.roots(),
                handles: self.handles(),
                lap_start: Cell::new(start),
            });
            self.gate.open(&mutators);
            Some(result)
        })
    }
}

impl Mutator {
    /// Keeps an object that was allocated in a pause until `release_newborn`, since another pause
    /// may come before this thread resumes.
    pub fn hold_newborn(&self, _: &Pause, object: ObjectRef) {
        self.newborn.store(object.address(), Relaxed);
    }

    pub fn release_newborn(&self) {
        self.newborn.store(0, Relaxed);
    }
}

/// Passes on one kind of what a scanning hook reports.
struct OnlyPrecise<'a>(&'a mut dyn SlotVisitor);
struct OnlyAmbiguous<F>(F);

impl SlotVisitor for OnlyPrecise<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        self.0.slots(first, count);
    }

    fn ambiguous(&mut self, _: Range<usize>) {}
}

impl<F: FnMut(usize)> SlotVisitor for OnlyAmbiguous<F> {
    fn slots(&mut self, _: Slot, _: usize) {}

    fn ambiguous(&mut self, words: Range<usize>) {
        // SAFETY: it is a live stack, or memory that the host reported.
        unsafe { Slot::at(words.start) }
            .run(words.len() / WORD)
            .for_each(|slot| (self.0)(slot.load()));
    }
}

impl<'a> Pause<'a> {
    pub fn space(&self) -> &'a Space {
        &self.world.space
    }

    /// When the threads were asked to stop, or when the last collection in this pause ended.
    pub fn lap_start(&self) -> Instant {
        self.lap_start.get()
    }

    pub fn end_lap(&self) -> Duration {
        let now = Instant::now();
        now - self.lap_start.replace(now)
    }

    /// Visits every word that may or may not be a reference.
    pub fn each_ambiguous_word(&self, visit: impl FnMut(usize)) {
        let mut visitor = OnlyAmbiguous(visit);
        self.roots.run_scanner(&mut visitor);
        for mutator in self.mutators {
            (visitor.0)(mutator.newborn.load(Relaxed));
            mutator.roots().run_scanner(&mut visitor);
            if self.world.conservative_stacks {
                let stack_pointer = mutator.stack_pointer.load(Relaxed);
                if !mutator.stack.contains(&stack_pointer) {
                    fatal(
                        "a thread stopped on a stack that is not its own, such as a coroutine's, so its roots cannot be found",
                    );
                }
                visitor.ambiguous(stack_pointer..mutator.stack.end);
            }
        }
    }

    /// Visits the precise roots, in the same order each time. A slot may come more than once.
    pub fn scan_roots(&self, scope: RootScope, visitor: &mut dyn RootVisitor) {
        let scan_set = |roots: &RootSet, whose: &str, visitor: &mut dyn RootVisitor| {
            roots.scan_slots(visitor);
            visitor.source(format_args!("{whose} scanning hook"));
            roots.run_scanner(&mut OnlyPrecise(visitor));
        };
        scan_set(&self.roots, "the heap's", visitor);
        visitor.source(format_args!("a handle"));
        self.handles.scan(scope == RootScope::Young, visitor);
        for mutator in self.mutators {
            scan_set(&mutator.roots(), "a thread's", visitor);
            visitor.source(format_args!("a shadow-stack frame"));
            let mut next = mutator.innermost_frame();
            // SAFETY: a frame and its variables are valid until it is popped.
            while let Some(frame) = unsafe { next.as_ref() } {
                for index in 0..frame.count {
                    // SAFETY: as above.
                    visitor.slots(unsafe { Slot::at(*frame.slots.add(index) as usize) }, 1);
                }
                next = frame.previous;
            }
        }
    }
}
