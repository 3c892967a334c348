//! Who takes a cycle's steps: background threads, and allocating threads when those fall behind.

use super::{Cycle, Phase};
use crate::error::without_unwinding;
use crate::mutator::Pause;
use crate::os;
use crate::space::Space;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The tasks in a background step: how long a pause may have to wait for one.
const STEP: usize = 4096;
/// The tasks in an allocating thread's step, and the most steps that one allocation pays for.
const ASSIST_STEP: usize = 1024;
const MOST_ASSISTS: usize = 16;
/// A large allocation pays for one more step for each this many bytes.
const BYTES_PER_ASSIST: usize = 2 << 10;
/// How long a background thread sleeps when another thread has all the work.
const NAP: Duration = Duration::from_micros(200);

enum Next {
    Step,
    Nap,
    AwaitCall,
}

/// A cycle, and the threads that run it.
pub struct Background {
    pub cycle: Cycle,
    wanted_threads: usize,
    threads: Mutex<Vec<JoinHandle<()>>>,
    /// Counts the calls of `wake`; `None` tells the threads to end.
    calls: Mutex<Option<u64>>,
    called: Condvar,
    /// The bytes that should be marked by now: so many, and so many more for each KiB of eden used.
    due: (AtomicUsize, AtomicUsize),
    work_nanoseconds: AtomicU64,
    assists: AtomicU64,
}

impl Background {
    /// Up to `markers` threads may take steps at once, of which `threads` are its own.
    pub fn new(threads: usize, markers: usize) -> Arc<Self> {
        Arc::new(Self {
            cycle: Cycle::new(markers),
            wanted_threads: threads,
            threads: Mutex::default(),
            calls: Mutex::new(Some(0)),
            called: Condvar::new(),
            due: Default::default(),
            work_nanoseconds: AtomicU64::new(0),
            assists: AtomicU64::new(0),
        })
    }

    pub fn started(&self) -> usize {
        self.threads.lock().unwrap().len()
    }

    /// The steps that allocating threads have taken.
    pub fn assists(&self) -> u64 {
        self.assists.load(Relaxed)
    }

    /// The time in steps since the last call, summed over threads.
    pub fn take_work_time(&self) -> Duration {
        Duration::from_nanos(self.work_nanoseconds.swap(0, Relaxed))
    }

    /// Has the threads look for work once the pause is over. With `per_kib` above 0, allocating
    /// threads see to it that as many bytes are marked for each KiB of eden that they use.
    ///
    /// # Safety
    /// The space must stay where it is until `stop` has returned.
    pub unsafe fn wake(self: &Arc<Self>, pause: &Pause, per_kib: usize) {
        self.due.0.store(self.cycle.progress(), Relaxed);
        self.due.1.store(per_kib, Relaxed);
        if self.cycle.phase() == Phase::Idle {
            return;
        }
        let (mut threads, space) =
            (self.threads.lock().unwrap(), std::ptr::from_ref(pause.space()) as usize);
        let start = |_| {
            let this = self.clone();
            // SAFETY: the caller's promise.
            let serve = move || this.serve(unsafe { &*(space as *const Space) });
            os::spawn_without_signals("tenure-conc", move || without_unwinding(serve)).ok()
        };
        let missing = threads.len()..self.wanted_threads;
        threads.extend(missing.map_while(start));
        self.calls.lock().unwrap().iter_mut().for_each(|calls| *calls += 1);
        self.called.notify_all();
    }

    /// The next pause starts new ones.
    ///
    /// # Safety
    /// Only in a forked child.
    pub unsafe fn forget_threads(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            os::reset_in_child(&self.threads, Vec::new());
            os::reset_in_child(&self.calls, Some(0));
        }
    }

    pub fn stop(&self) {
        *self.calls.lock().unwrap() = None;
        self.called.notify_all();
        self.threads.lock().unwrap().drain(..).for_each(|thread| _ = thread.join());
    }

    fn serve(&self, space: &Space) {
        loop {
            let seen = *self.calls.lock().unwrap();
            if seen.is_none() {
                return;
            }
            let is_last_phase = || {
                matches!(
                    self.cycle.phase(),
                    Phase::Idle | Phase::AbortablePreclean | Phase::Evacuate
                )
            };
            // It takes the cycle's locks only in its turn, which a fork relies on.
            let next = space.turns.for_step(|| match self.step(space, STEP) {
                true => Next::Step,
                false if is_last_phase() && self.cycle.awaits_pause(space) => Next::AwaitCall,
                false => Next::Nap,
            });
            match next.unwrap_or(Next::Nap) {
                Next::Step => {}
                Next::Nap => std::thread::sleep(NAP),
                Next::AwaitCall => {
                    drop(self.called.wait_while(self.calls.lock().unwrap(), |calls| *calls == seen))
                }
            }
        }
    }

    /// As `Cycle::step`.
    pub fn step(&self, space: &Space, quota: usize) -> bool {
        let start = Instant::now();
        let worked = self.cycle.step(space, quota);
        self.work_nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        worked
    }

    #[inline(always)]
    pub fn wants_help(&self) -> bool {
        self.due.1.load(Relaxed) != 0
    }

    /// Has a running mutator that is about to allocate `bytes` make up some of the arrears.
    #[inline(always)]
    pub fn assist(&self, space: &Space, bytes: usize) {
        if self.wants_help() {
            self.catch_up(space, bytes);
        }
    }

    #[inline(never)]
    fn catch_up(&self, space: &Space, bytes: usize) {
        let due = self.due.0.load(Relaxed)
            + (space.eden.claimed() + bytes) / 1024 * self.due.1.load(Relaxed);
        for _ in 0..MOST_ASSISTS + bytes / BYTES_PER_ASSIST {
            if self.cycle.progress() >= due {
                return;
            }
            if self.step(space, ASSIST_STEP) {
                self.assists.fetch_add(1, Relaxed);
            } else if self.cycle.awaits_pause(space) {
                return self.due.1.store(0, Relaxed);
            } else {
                std::thread::yield_now(); // To whoever has the work.
            }
        }
    }
}
