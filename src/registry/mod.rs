//! What the host has registered about objects: handles, pins, finalizers and the like.
//!
//! Each table holds encoded words, so its entries are slots like any other. Each keeps what may be
//! young apart from what is old, so a young collection costs only what is young.

mod due;
mod external;
mod finalizers;
mod handles;
mod hook;
mod interned;
mod klasses;
mod pinned;
mod watchlist;

pub use finalizers::Action;
pub use handles::Handle;
pub use hook::{WeakFn, WeakHook, WeakPhase};
pub use klasses::KlassRoots;

use crate::object::{Slot, SlotVisitor};
use crossbeam_utils::atomic::AtomicCell;
pub use due::DueFn;
use due::DueHook;
use external::External;
use finalizers::Finalizers;
use handles::Handles;
use interned::Interned;
use pinned::Pinned;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// Which part of the heap a collection covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Young,
    /// The young generation and some old regions, which any entry may refer to.
    Mixed,
    All,
}

/// What a collection has made of the object in a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Dead,
    Young,
    /// Also for a word that is no reference.
    Old,
}

/// Tells a slot's fate, and updates the slot if its object has moved.
pub trait Judge: FnMut(Slot) -> Fate {}
impl<F: FnMut(Slot) -> Fate> Judge for F {}

/// No running thread holds one of these locks across a safepoint.
#[derive(Default)]
pub struct Registry {
    handles: Mutex<Handles>,
    weak_handles: Mutex<Handles>,
    pinned: Mutex<Pinned>,
    finalizers: Mutex<Finalizers>,
    interned: Mutex<Interned>,
    klasses: Mutex<KlassRoots>,
    weak_hook: Mutex<WeakHook>,
    pub due_hook: DueHook,
    /// The scope of the trace under way, if it will end by calling the weak hook.
    pub tracing: AtomicCell<Option<Scope>>,
    pub external: External,
    /// The length of the finalizers' queue, to be read without its lock.
    queued: AtomicUsize,
    /// Ticks at each use of a soft reference.
    soft_clock: AtomicUsize,
    /// Held to take from any reference queue.
    pub polling: Mutex<()>,
}

macro_rules! locks {
    ($($name:ident: $type:ty),*) => {$(
        pub fn $name(&self) -> MutexGuard<'_, $type> {
            self.$name.lock().unwrap()
        }
    )*};
}

impl Registry {
    locks!(
        handles: Handles, weak_handles: Handles, pinned: Pinned, finalizers: Finalizers,
        interned: Interned, klasses: KlassRoots, weak_hook: WeakHook
    );

    /// A time later than any that this thread has seen. Threads that race may get the same one.
    pub fn soft_stamp(&self) -> usize {
        let stamp = self.soft_clock.load(Relaxed) + 1;
        self.soft_clock.store(stamp, Relaxed);
        stamp
    }

    #[inline(always)]
    pub fn queued(&self) -> usize {
        self.queued.load(Relaxed)
    }

    /// Changes the finalizers' queue.
    pub fn with_queue<R>(&self, change: impl FnOnce(&mut Finalizers) -> R) -> R {
        let mut finalizers = self.finalizers();
        let result = change(&mut finalizers);
        self.queued.store(finalizers.queued(), Relaxed);
        result
    }

    pub fn queue_all_final_actions(&self) {
        self.with_queue(Finalizers::queue_all);
    }

    /// Visits the library's slots that keep nothing alive, in the same order each time.
    pub fn scan_weak_slots(&self, visitor: &mut dyn SlotVisitor) {
        self.weak_handles().scan(Scope::All, visitor);
        self.finalizers().scan_watched(visitor);
        self.interned().scan(visitor);
        self.external.scan(visitor);
    }
}
