// A thread uses its buffers only while it runs, a pause uses everyone's, and loom reports any two
// uses that nothing orders. No thread may be left waiting.

use crate::sync::{AtomicBool, AtomicUsize, Condvar, Mutex, MutexGuard};
use loom::cell::UnsafeCell;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::*;
use std::time::{Duration, Instant};

type ThreadId = usize;

mod os {
    /// With no processor to spare nothing spins, so the clock decides nothing.
    pub fn cpu_count() -> usize {
        0
    }

    pub fn thread_fact(_: usize, _: &str) {}

    pub fn with_saved_registers<R>(body: impl FnOnce(usize) -> R) -> R {
        let frame = 0;
        body(std::hint::black_box(&raw const frame) as usize)
    }
}

fn warn(_: String) {}

struct Given {
    safepoint_timeout: Option<bool>,
    safepoint_delay: Option<usize>,
}

#[derive(Clone, Copy)]
enum Suspension {
    Waiting,
    Blocking,
    Collecting,
}

/// For what plays no part in the handshake.
#[derive(Default)]
struct Ignored {
    pointer: std::sync::atomic::AtomicUsize,
}

impl Ignored {
    fn store(&self, _: Suspension) {}
    fn stop_at(&self, _: usize) {}
}

#[derive(Default)]
struct World {
    gate: Gate,
}

#[derive(Default)]
struct Mutator {
    world: Option<Rc<World>>,
    buffers: UnsafeCell<()>,
    suspended: AtomicBool,
    poll: AtomicUsize,
    suspended_by: Cell<usize>,
    entry: Cell<usize>,
    callbacks: Cell<usize>,
    is_shared: bool,
    suspension: Ignored,
}

loom::thread_local!(static ON_THREAD: RefCell<Vec<&'static Mutator>> = RefCell::default());

fn on_this_thread<'a>() -> impl Iterator<Item = &'a Mutator> + Clone {
    ON_THREAD.with(|mutators| mutators.borrow().clone()).into_iter().map(|mutator| &*mutator)
}

impl Mutator {
    fn world(&self) -> &World {
        self.world.as_ref().unwrap()
    }

    fn thread(&self) -> ThreadId {
        0
    }

    fn poll(&self) -> &AtomicUsize {
        &self.poll
    }

    fn limit(&self) -> &std::sync::atomic::AtomicUsize {
        &self.suspension.pointer
    }

    fn stack(&self) -> &Ignored {
        &self.suspension
    }

    fn use_buffers(&self) {
        self.buffers.with_mut(|_| ());
    }

    fn detach(&self) {
        self.use_buffers();
        self.world().gate.dismiss(self);
        ON_THREAD.with(|mutators| mutators.borrow_mut().retain(|&own| !std::ptr::eq(own, self)));
        self.use_buffers(); // It is freed.
    }
}

impl World {
    fn attach(self: &Rc<Self>) -> &'static Mutator {
        let world = Some(self.clone());
        let mutator = &*Box::leak(Box::new(Mutator { world, ..Mutator::default() }));
        ON_THREAD.with(|mutators| mutators.borrow_mut().push(mutator));
        suspended(|_| self.gate.admit(mutator));
        mutator
    }

    fn pause(&self, work: impl FnOnce(())) {
        suspended_for(Suspension::Collecting, 0, |_| {
            let Some(stopped) = self.gate.close() else { return };
            self.gate.await_stop(&stopped, None).unwrap();
            stopped.iter().for_each(|mutator| mutator.use_buffers());
            self.gate.open(&stopped);
        })
    }
}

/// One thread pauses, while another attaches, does `action` and detaches.
fn beside_a_pause(action: fn(&Mutator)) {
    crate::explore(3, move || {
        let world = Rc::new(World::default());
        let (own, other) = (world.attach(), world.clone());
        let thread = loom::thread::spawn(move || {
            let mutator = other.attach();
            mutator.use_buffers();
            action(mutator);
            mutator.detach();
        });
        world.pause(|_| ());
        own.detach();
        thread.join().unwrap();
    });
}

/// Two threads are in the same two heaps, and each pauses a different one.
fn across_two_heaps() {
    crate::explore(2, || {
        let worlds = [(); 2].map(|()| Rc::new(World::default()));
        let play = move |index: usize| {
            let mutators = worlds.each_ref().map(World::attach);
            worlds[index].pause(|_| ());
            mutators.map(Mutator::detach);
        };
        let other = play.clone();
        let thread = loom::thread::spawn(move || other(1));
        play(0);
        thread.join().unwrap();
    });
}

/// Two threads wait for one pause to end, and only the first is woken by it.
fn two_beside_a_pause() {
    crate::explore(1, || {
        let world = Rc::new(World::default());
        let threads = [world.clone(), world.clone()]
            .map(|world| loom::thread::spawn(move || world.attach().detach()));
        let stopped = world.gate.close().unwrap();
        loom::thread::yield_now();
        world.gate.open(&stopped);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

fn check() {
    two_beside_a_pause();
    beside_a_pause(Mutator::safepoint);
    beside_a_pause(|mutator| blocking(0, || mutator.unblocked(|| mutator.use_buffers())));
    beside_a_pause(|mutator| mutator.world().pause(|_| ()));
    across_two_heaps();
}
