//! The end of every trace, young or full: all that is weaker than a root.
//!
//! 1. Trace to a fixed point, through soft references that are being kept, ephemerons, owned klasses
//!    and the host's hook. What waits for an object is filed under it, and a bit in its header has
//!    the tracer report reaching it. So each waiter is handled once, and a chain takes linear time.
//! 2. Clear the soft and weak references and weak handles whose objects were not reached.
//! 3. Queue the finalizers of the unreached, and trace from their objects to a fixed point again.
//! 4. What is still unreached is gone: clear the other references, and sweep the tables.

use super::Workers;
use super::tasks::{Found, Tracer, drain};
use crate::mutator::Pause;
use crate::object::{Klass, ObjectRef, Reference, Slot, SlotVisitor, Strength};
use crate::os::may_grow;
use crate::registry::{Fate, Scope, WeakHook, WeakPhase};
use crate::space::{Decoder, Space};
use hashbrown::HashMap;

/// What the tracer that leads a collection can do between rounds of tracing.
pub trait Leader<'a>: Tracer {
    /// Where `object` is, if it has been reached or is not being collected.
    fn survivor(&self, object: ObjectRef) -> Option<ObjectRef>;

    /// Reaches the object in `slot`, and updates the slot.
    fn keep(&mut self, slot: Slot);

    /// What it and its helpers have found since the last call.
    fn take_found(&mut self) -> Found<'a>;

    /// The barrier for an old object whose slots weak processing has updated or rewritten.
    fn wrote(&mut self, _object: ObjectRef, _holds_young: bool) {}

    /// The barrier for a word that weak processing is moving from an old object to a newer one.
    fn displaces(&mut self, _word: usize) {}
}

#[derive(Clone, Copy)]
enum Waiter<'a> {
    Ephemeron(Reference),
    Klass(&'a Klass),
    /// A value that the host's hook wants kept.
    Value(usize),
}

struct Closure<'a, 'b, T, H> {
    hook: WeakHook,
    space: &'b Space,
    decoder: Decoder<'b>,
    scope: Scope,
    workers: &'b Workers,
    leader: &'b mut T,
    new_helper: H,
    /// Soft references last used before this are not kept.
    soft_cutoff: usize,
    soft_stamps: Vec<usize>,
    /// The references that were reached and whose referents had not been.
    undecided: Vec<Reference>,
    /// For each awaited object, its latest waiter; for each waiter, the one before.
    awaited: HashMap<ObjectRef, usize>,
    waiters: Vec<(Waiter<'a>, Option<usize>)>,
    /// Whether the hook has kept anything new.
    hook_progressed: bool,
    /// Whether it is too late to keep anything.
    is_sweeping: bool,
}

/// Finishes the trace that `leader` has been given the roots of. Returns when each soft reference
/// that was kept was last used.
pub fn trace_to_end<'a, T: Leader<'a>>(
    pause: &Pause,
    workers: &Workers,
    scope: Scope,
    soft_cutoff: usize,
    leader: &mut T,
    new_helper: impl Fn(usize) -> T + Sync,
) -> Vec<usize> {
    let (space, registry) = (pause.space(), pause.registry());
    let mut closure = Closure {
        hook: *pause.weak_hook,
        space,
        decoder: space.decoder(),
        scope,
        workers,
        leader,
        new_helper,
        soft_cutoff,
        soft_stamps: Vec::new(),
        undecided: Vec::new(),
        awaited: HashMap::new(),
        waiters: Vec::new(),
        hook_progressed: false,
        is_sweeping: false,
    };
    registry.tracing.store(Some(scope));
    pause.phase(c"Trace");
    registry.finalizers().drop_cancelled(scope);
    if scope == Scope::All {
        for klass in pause.klasses.borrow().iter() {
            klass.owner().inspect(|&owner| closure.when_reached(owner, Waiter::Klass(klass)));
        }
    }
    closure.reach_fixed_point();

    pause.phase(c"Weak Processing");
    closure.clear_references(|strength| {
        matches!(strength, Strength::TN_REF_SOFT | Strength::TN_REF_WEAK)
    });
    registry.weak_handles().scan(scope, &mut |slot: Slot| {
        if closure.fate(slot) == Fate::Dead {
            slot.store(0);
        }
    });
    if scope == Scope::All {
        registry.external.count_live(&mut |slot| closure.fate(slot));
    }
    let mut revived = closure.call_hook(WeakPhase::TN_WEAK_CLEAR);
    registry.with_queue(|finalizers| {
        let slots = finalizers.queue_dead(true, scope, &mut |slot| closure.fate(slot));
        revived |= !slots.is_empty();
        slots.into_iter().for_each(|slot| closure.leader.keep(slot));
    });
    if revived {
        closure.reach_fixed_point();
    }

    closure.clear_references(|_| true);
    let judge = &mut |slot| closure.fate(slot);
    registry.with_queue(|finalizers| finalizers.queue_dead(false, scope, judge));
    registry.interned().sweep(scope, judge);
    registry.external.sweep(scope, judge);
    closure.call_hook(WeakPhase::TN_WEAK_SWEEP);
    if scope == Scope::All {
        let is_dead = |klass: &Klass| {
            klass.forget_instances();
            klass.owner().is_some_and(|owner| closure.fate(owner) == Fate::Dead)
        };
        // SAFETY: a live instance would have kept the owner alive, and dead ones are never read.
        unsafe { pause.klasses.borrow_mut().unload(space, is_dead) };
    }
    registry.tracing.store(None);
    closure.soft_stamps
}

impl<'a, T: Leader<'a>, H: Fn(usize) -> T + Sync> Closure<'a, '_, T, H> {
    #[inline(always)]
    fn fate(&self, slot: Slot) -> Fate {
        let word = slot.load();
        let Some(object) = self.decoder.decode::<true>(word) else { return Fate::Old };
        let Some(survivor) = self.leader.survivor(object) else { return Fate::Dead };
        if survivor != object {
            slot.redirect(word, object, survivor.address());
        }
        if self.scope != Scope::All && self.space.is_young(survivor) {
            Fate::Young
        } else {
            Fate::Old
        }
    }

    fn reach_fixed_point(&mut self) {
        loop {
            drain(self.workers, self.leader, &self.new_helper, None);
            let Found { references, awaited, klasses } = self.leader.take_found();
            if references.is_empty() && awaited.is_empty() && klasses.is_empty() {
                if !self.call_hook(WeakPhase::TN_WEAK_MARK) {
                    return;
                }
                continue;
            }
            for object in awaited {
                let mut next = self.awaited.remove(&object);
                while let Some((waiter, before)) = next.map(|index| self.waiters[index]) {
                    self.release(waiter);
                    next = before;
                }
            }
            klasses
                .iter()
                .filter_map(|klass| klass.owner())
                .for_each(|owner| self.leader.keep(owner));
            references.into_iter().for_each(|reference| self.discover(reference));
        }
    }

    fn discover(&mut self, reference: Reference) {
        let referent = reference.referent();
        if let Some(stamp) =
            reference.stamp().map(Slot::load).filter(|&stamp| stamp >= self.soft_cutoff)
        {
            if self.decoder.decode::<true>(referent.load()).is_some() && may_grow(&self.soft_stamps)
            {
                self.soft_stamps.push(stamp);
            }
            self.leader.keep(referent);
        } else if !may_grow(&self.undecided) {
            self.leader.keep(referent);
        }
        if reference.strength == Strength::TN_REF_EPHEMERON {
            self.when_reached(referent, Waiter::Ephemeron(reference));
        }
        match self.fate(referent) {
            Fate::Dead => self.undecided.push(reference),
            _ => self.remember_if_needed(reference),
        }
    }

    /// A waiter that cannot be filed is released at once.
    fn when_reached(&mut self, slot: Slot, waiter: Waiter<'a>) {
        let unreached = self
            .decoder
            .decode::<true>(slot.load())
            .filter(|&object| self.leader.survivor(object).is_none());
        let Some(object) = unreached.filter(|_| may_grow(&self.waiters)) else {
            return self.release(waiter);
        };
        object.set_mark(object.header().awaited());
        let before = self.awaited.insert(object, self.waiters.len());
        self.waiters.push((waiter, before));
    }

    fn release(&mut self, waiter: Waiter) {
        let (first, count) = match waiter {
            Waiter::Ephemeron(ephemeron) => (ephemeron.value(), 1),
            Waiter::Klass(klass) => klass.layout.statics(),
            Waiter::Value(mut word) => return self.leader.keep(Slot::of(&mut word)),
        };
        first.run(count).for_each(|slot| self.leader.keep(slot));
    }

    /// Decides the references of the `chosen` strengths.
    fn clear_references(&mut self, chosen: impl Fn(Strength) -> bool) {
        for reference in std::mem::take(&mut self.undecided) {
            if !chosen(reference.strength) {
                self.undecided.push(reference);
                continue;
            }
            if self.fate(reference.referent()) == Fate::Dead {
                reference.clear();
                self.enqueue(reference);
            }
            self.remember_if_needed(reference);
        }
    }

    fn enqueue(&mut self, reference: Reference) {
        let link = Reference::link(reference.object());
        let Some(queue) = self.decoder.decode::<true>(link.load()) else { return };
        let first = Reference::link(queue);
        self.leader.displaces(first.load());
        link.store(first.load());
        first.store(self.space.encode(reference.object()));
        self.remember_for(queue, [first]);
    }

    fn remember_if_needed(&mut self, reference: Reference) {
        let object = reference.object();
        self.remember_for(
            object,
            [Reference::link(object), reference.value(), reference.referent()],
        );
    }

    fn remember_for<const N: usize>(&mut self, holder: ObjectRef, slots: [Slot; N]) {
        if self.scope != Scope::All && holder.header().is_old() {
            self.leader.wrote(holder, slots.iter().any(|slot| self.decoder.is_young(slot.load())));
        }
    }

    /// Says whether the hook kept anything new.
    fn call_hook(&mut self, phase: WeakPhase) -> bool {
        let (hook, young) = (self.hook, self.scope == Scope::Young);
        self.is_sweeping = phase == WeakPhase::TN_WEAK_SWEEP;
        hook.call(self, phase, young);
        if self.is_sweeping && self.hook_progressed {
            crate::error::fatal(
                "the weak hook called tn_visit on a dead object in TN_WEAK_SWEEP, when it is too late to keep it",
            );
        }
        std::mem::take(&mut self.hook_progressed)
    }
}

impl<'a, T: Leader<'a>, H: Fn(usize) -> T + Sync> SlotVisitor for Closure<'a, '_, T, H> {
    fn slots(&mut self, first: Slot, count: usize) {
        for slot in first.run(count) {
            if self.fate(slot) == Fate::Dead {
                self.hook_progressed = true;
                self.leader.keep(slot);
            }
        }
    }

    fn ephemeron(&mut self, key: Slot, value: Slot) {
        if self.fate(key) != Fate::Dead {
            self.slots(value, 1);
        } else if self.fate(value) == Fate::Dead && !self.is_sweeping {
            self.when_reached(key, Waiter::Value(value.load()));
            self.hook_progressed |= self.fate(value) != Fate::Dead;
        }
    }

    fn survives(&mut self, slot: Slot) -> bool {
        self.fate(slot) != Fate::Dead
    }
}
