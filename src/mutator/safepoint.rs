//! Stopping and resuming threads, with no signals.
//!
//! 1. A mutator is running or suspended. A thread suspends all its running mutators together,
//!    before it waits for anything, so a thread in two heaps never holds up one for the other.
//! 2. A pause closes the gate, sets each mutator's poll word, and waits until it has seen each
//!    one suspended.
//! 3. To resume, a thread marks its mutators running and then looks at their gates; a pause closes
//!    its gate and then looks at the marks. Both are sequentially consistent, so one sees the
//!    other. A thread that sees a closed gate suspends again, having touched nothing.
//! 4. The list of mutators only grows while the gate is closed.
//! 5. A shared mutator is not waited for: only the thread that is using it can start a pause.

use super::Suspension;
use super::attachment::{Mutator, on_this_thread};
use crate::error::warn;
use crate::options::Given;
use crate::os::{self, ThreadId};
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// How long a thread with a processor to itself spins before it sleeps. Many pauses are shorter,
/// and waking takes about as long.
const SPIN: Duration = Duration::from_micros(300);
/// How often a pause takes a running thread's allocation buffer away again.
pub(super) const NUDGE: Duration = Duration::from_millis(1);

/// The bits of the poll word. A thread in several heaps always takes the slow path, and there
/// polls them all.
const INTERRUPTED: usize = 1;
const HAS_SIBLINGS: usize = 2;

pub const IN_PAUSE: &str = "this thread is inside a collection: a callback or hook may use only the \
                            functions that its description names";

thread_local! {
    static IS_IN_PAUSE: Cell<bool> = const { Cell::new(false) };
}

/// Runs a thread's part of a pause.
pub fn in_pause<R>(work: impl FnOnce() -> R) -> R {
    let outer = IS_IN_PAUSE.replace(true);
    let result = work();
    IS_IN_PAUSE.set(outer);
    result
}

#[inline(never)]
pub fn is_in_pause() -> bool {
    IS_IN_PAUSE.get()
}

#[derive(Default)]
pub(super) struct Gate {
    closed: AtomicBool,
    /// The addresses of the attached mutators.
    mutators: Mutex<Vec<usize>>,
    pub attached: AtomicUsize,
    /// How long a pause waits for a thread before it names it.
    patience: Option<Duration>,
    pub has_admitted: AtomicBool,
    /// The address of the shared mutator, or 0.
    shared: AtomicUsize,
    /// The mutator that the pause is asleep waiting for.
    awaited: AtomicUsize,
    arrived: Condvar,
    opened: Condvar,
    /// The threads that wait for `opened`, attached or not. It changes only with the list locked.
    sleepers: AtomicUsize,
}

impl Gate {
    pub fn new(given: &Given) -> Self {
        let delay = Duration::from_millis(given.safepoint_delay.unwrap_or(10_000) as u64);
        Self {
            patience: (given.safepoint_timeout == Some(true)).then_some(delay),
            ..Self::default()
        }
    }

    pub fn list(&self) -> MutexGuard<'_, Vec<usize>> {
        self.mutators.lock().unwrap()
    }

    pub fn attached(&self) -> usize {
        self.mutators.lock().unwrap().len()
    }

    pub fn shared(&self) -> Option<&Mutator> {
        // SAFETY: a shared mutator lasts as long as its heap.
        unsafe { (self.shared.load(Relaxed) as *const Mutator).as_ref() }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// `read` may use only what is atomic or constant.
    pub fn map_mutators<R>(&self, read: impl Fn(&Mutator) -> R) -> Vec<R> {
        // SAFETY: no mutator is dismissed while the list is locked.
        let read = |&address| read(unsafe { &*(address as *const Mutator) });
        self.mutators.lock().unwrap().iter().map(read).collect()
    }

    /// Adds a mutator that is suspended or shared.
    pub fn admit(&self, mutator: &Mutator) {
        if mutator.is_shared {
            self.shared.store(mutator.address(), Relaxed);
        }
        let mut mutators = self.mutators.lock().unwrap();
        mutators.push(mutator.address());
        self.has_admitted.store(true, SeqCst);
        self.attached.store(mutators.len(), Relaxed);
    }

    /// Removes a running mutator, once no pause is counting on it.
    pub fn dismiss(&self, mutator: &Mutator) {
        loop {
            let mut mutators = self.mutators.lock().unwrap();
            if !self.closed.load(SeqCst) {
                mutators.retain(|&address| address != mutator.address());
                return self.attached.store(mutators.len(), Relaxed);
            }
            drop(mutators);
            suspended(|_| ());
        }
    }

    /// Asks every mutator to stop and returns them, or returns `None` if another thread is doing
    /// that. The caller is suspended.
    pub fn close(&self) -> Option<Vec<&Mutator>> {
        self.closed.compare_exchange(false, true, SeqCst, SeqCst).ok()?;
        // SAFETY: no mutator is dismissed while the gate is closed.
        let borrow = |&address| unsafe { &*(address as *const Mutator) };
        let mutators: Vec<&Mutator> = self.mutators.lock().unwrap().iter().map(borrow).collect();
        mutators.iter().for_each(|mutator| mutator.interrupt());
        Some(mutators)
    }

    /// Waits until all have stopped, and gives the one that it slept longest for. Fails with
    /// one that is still running at the deadline.
    pub fn await_stop(
        &self,
        mutators: &[&Mutator],
        deadline: Option<Instant>,
    ) -> Result<Option<ThreadId>, ThreadId> {
        let mut latecomer = None;
        for mutator in mutators.iter().filter(|mutator| !mutator.is_shared) {
            let has_stopped = || mutator.suspended.load(SeqCst);
            if self.spin_until(has_stopped) {
                continue;
            }
            let (since, mut lock) = (Instant::now(), self.mutators.lock().unwrap());
            self.awaited.store(mutator.address(), SeqCst);
            let mut patience = self.patience;
            while !has_stopped() {
                if let Some(waited) = patience.take_if(|patience| since.elapsed() > *patience) {
                    warn(format!(
                        "a pause has waited {} ms for thread {:?} (tid {}), which must allocate, call \
                         tn_safepoint, or wait inside tn_call_blocking",
                        waited.as_millis(),
                        os::thread_fact(mutator.thread(), "comm"),
                        mutator.thread()
                    ));
                }
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    self.awaited.store(0, SeqCst);
                    return Err(mutator.thread());
                }
                lock = self.arrived.wait_timeout(lock, NUDGE).unwrap().0;
                mutator.interrupt();
            }
            self.awaited.store(0, SeqCst);
            latecomer = latecomer.max(Some((since.elapsed(), mutator.thread())));
        }
        Ok(latecomer.map(|(_, thread)| thread))
    }

    pub fn open(&self, stopped: &[&Mutator]) {
        stopped.iter().for_each(|mutator| _ = mutator.poll().fetch_and(!INTERRUPTED, Relaxed));
        let lock = self.mutators.lock().unwrap();
        self.closed.store(false, SeqCst);
        let has_sleepers = self.sleepers.load(Relaxed) != 0;
        drop(lock);
        if has_sleepers {
            self.opened.notify_one();
        }
    }

    pub fn wait_until_open(&self) {
        if !self.spin_until(|| !self.closed.load(SeqCst)) {
            let lock = self.mutators.lock().unwrap();
            self.sleepers.fetch_add(1, Relaxed);
            let lock = self.opened.wait_while(lock, |_| self.closed.load(SeqCst));
            let has_others = self.sleepers.fetch_sub(1, Relaxed) > 1;
            drop(lock);
            // Each wakes the next. Those that would find no processor before the next pause sleep on.
            if has_others {
                self.opened.notify_one();
            }
        }
    }

    fn spin_until(&self, done: impl Fn() -> bool) -> bool {
        if done() || self.attached.load(Relaxed) > os::cpu_count() {
            return done();
        }
        let start = Instant::now();
        while !done() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        done()
    }
}

/// Runs `body`, which is told the frame that it is in, with this thread suspended in every heap.
pub(super) fn suspended<R>(body: impl FnOnce(usize) -> R) -> R {
    suspended_for(Suspension::Waiting, 0, body)
}

/// No root lies below the address `saved`.
#[inline(always)]
pub(super) fn suspended_for<R>(
    reason: Suspension,
    saved: usize,
    body: impl FnOnce(usize) -> R,
) -> R {
    os::with_saved_registers(|frame| {
        for mutator in on_this_thread().filter(|mutator| !mutator.suspended.load(Relaxed)) {
            mutator.suspend_at(mutator.entry.get().max(saved).max(frame), frame, reason);
        }
        let result = body(frame);
        resume(frame);
        result
    })
}

/// Resumes the mutators that `frame` suspended: all of them, or none until it can be all.
fn resume(frame: usize) {
    let mutators = on_this_thread().filter(|mutator| mutator.suspended_by.get() == frame);
    loop {
        mutators.clone().for_each(|mutator| mutator.suspended.store(false, SeqCst));
        let mut gates = mutators.clone().map(|mutator| &mutator.world().gate);
        let Some(closed) = gates.find(|gate| gate.closed.load(SeqCst)) else { break };
        mutators.clone().for_each(|mutator| mutator.announce_suspended(Suspension::Waiting));
        // A blocking function may have attached to one more heap, in which the thread is running.
        match on_this_thread().all(|mutator| mutator.suspended.load(Relaxed)) {
            true => closed.wait_until_open(),
            false => wait_suspended(closed),
        }
    }
    mutators.for_each(|mutator| mutator.suspended_by.set(0));
}

fn wait_suspended(gate: &Gate) {
    suspended(|_| gate.wait_until_open());
}

/// Runs a host function with this thread suspended. `saved` is as for `Mutator::entered`, or 0.
pub fn blocking<R>(saved: usize, function: impl FnOnce() -> R) -> R {
    suspended_for(Suspension::Blocking, saved, |_| function())
}

impl Mutator {
    fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// Sends the next poll or allocation to the slow path. The thread may be restoring its limit at
    /// this moment, which only delays it.
    pub(super) fn interrupt(&self) {
        self.poll().fetch_or(INTERRUPTED, Relaxed);
        self.limit().store(0, Relaxed);
    }

    fn suspend_at(&self, stack_pointer: usize, frame: usize, reason: Suspension) {
        self.suspended_by.set(frame);
        self.stack().stop_at(stack_pointer);
        // An allocation inside a blocking region then reaches the slow path, which refuses it.
        self.limit().store(0, Relaxed);
        self.announce_suspended(reason);
    }

    /// Sends every later call to the slow path, which refuses it.
    pub(super) fn suspend_for_good(&self) {
        self.interrupt();
        self.suspended_by.set(0);
        self.suspended.store(true, SeqCst);
    }

    fn announce_suspended(&self, reason: Suspension) {
        self.suspension.store(reason);
        self.suspended.store(true, SeqCst);
        let gate = &self.world().gate;
        if gate.awaited.load(SeqCst) == self.address() {
            drop(gate.mutators.lock());
            gate.arrived.notify_one();
        }
    }

    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        let asked = |mutator: &Mutator| mutator.poll().load(Relaxed) & INTERRUPTED != 0;
        self.poll().load(Relaxed) != 0 && (self.is_shared || on_this_thread().any(asked))
    }

    pub(super) fn set_has_siblings(&self, has_siblings: bool) {
        match has_siblings {
            true => self.poll().fetch_or(HAS_SIBLINGS, Relaxed),
            false => self.poll().fetch_and(!HAS_SIBLINGS, Relaxed),
        };
    }

    #[inline(always)]
    pub fn safepoint(&self) {
        match self.is_interrupted() {
            // The pause takes the interruption back, even if its errand has been given up.
            true if self.is_shared => _ = self.world().pause(|_| ()),
            true => suspended(|_| ()),
            false => {}
        }
    }

    /// Runs a host function with this mutator running, and then puts it back as it was.
    pub fn unblocked<R>(&self, function: impl FnOnce() -> R) -> R {
        if !self.suspended.load(Relaxed) {
            return function();
        }
        let (stack_pointer, outer) = (self.stack().pointer.load(Relaxed), self.suspended_by.get());
        suspended(|frame| self.suspended_by.set(frame));
        self.callbacks.set(self.callbacks.get() + 1);
        let result = function();
        self.callbacks.set(self.callbacks.get() - 1);
        self.suspend_at(stack_pointer, outer, Suspension::Blocking);
        result
    }
}
