//! The heaps that show themselves to other processes, or have something to say at exit. No other
//! heap is on any list.
//!
//! 1. The counters' file and the socket are named for the process, so its heaps share them. Each
//!    exists, with its thread, while some heap wants it.
//! 2. A heap is used from here only under its entry's lock, which freeing it waits for.
//! 3. The list belongs to one process. A forked child starts a new one, and so never takes the
//!    parent's locks or touches its files.
//! 4. The file says that tools may attach only while the socket is listening: otherwise they would
//!    send SIGQUIT to ask for one.

mod commands;
mod counters;
mod listener;
mod perf_file;
mod threads;

use super::{Observers, Stats};
use crate::error::Result;
use crate::mutator::{Pause, World, try_without_fork, without_fork};
use crate::os;
use listener::Listener;
use perf_file::{PerfFile, Sampler};
use std::sync::atomic::Ordering::{AcqRel, Acquire, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, Mutex, Once, RwLock};

/// What observers ask of a heap, from any thread.
pub trait Observed {
    fn observers(&self) -> &Observers;
    fn world(&self) -> &World;
    fn stats(&self) -> Stats;
    /// Whatever `DisableExplicitGC` says.
    fn collect_fully(&self, pause: &Pause);
}

/// A heap, until it is freed.
struct Entry {
    heap: RwLock<Option<*const (dyn Observed + Sync)>>,
    has_counters: bool,
    has_listener: bool,
}

// SAFETY: the heap is `Sync`.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    fn with<R>(&self, read: impl FnOnce(&(dyn Observed + Sync)) -> R) -> Option<R> {
        let heap = self.heap.read().unwrap();
        // SAFETY: the promise made to `Publication::new`.
        heap.map(|heap| read(unsafe { &*heap }))
    }
}

#[derive(Default)]
struct Threads {
    sampler: Option<Sampler>,
    listener: Option<Listener>,
}

#[derive(Default)]
struct Process {
    id: u32,
    /// Oldest first.
    heaps: Mutex<Vec<Arc<Entry>>>,
    /// Locked to start or stop them. They never take this lock.
    threads: Mutex<Threads>,
    perf_file: Mutex<Option<PerfFile>>,
    is_listening: AtomicBool,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

impl Process {
    fn current() -> &'static Self {
        let (known, id) = (PROCESS.load(Acquire), std::process::id());
        // SAFETY: a `Process` is never freed.
        if let Some(process) = unsafe { known.as_ref() }.filter(|process| process.id == id) {
            return process;
        }
        let new = Box::into_raw(Box::new(Self { id, ..Self::default() }));
        let _ = PROCESS.compare_exchange(known, new, AcqRel, Acquire);
        Self::current()
    }

    fn heaps(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Arc<Entry>> {
        self.heaps.lock().unwrap().iter().filter(|entry| wanted(entry)).cloned().collect()
    }

    /// While a fork is waiting, it is left to the sampler's next turn.
    fn try_sample(&self) {
        try_without_fork(|| self.sample());
    }

    /// It takes every heap's locks, so no fork may come meanwhile. A failed write leaves the last
    /// sample.
    fn sample(&self) {
        if let Some(file) = &mut *self.perf_file.lock().unwrap() {
            let _ = file.update(self);
        }
    }

    /// Takes a heap off the list, and waits until no one is using it.
    fn withdraw(&self, entry: &Arc<Entry>) {
        let is_own = |listed: &mut Arc<Entry>| Arc::ptr_eq(listed, entry);
        let was_listed = self.heaps.lock().unwrap().extract_if(.., is_own).count() != 0;
        let heap = entry.heap.write().unwrap().take();
        // SAFETY: the promise made to `Publication::new`.
        if let Some(heap) = heap.filter(|_| was_listed).map(|heap| unsafe { &*heap }) {
            heap.observers().say_last_words(&heap.stats());
        }
    }

    /// Starts what the heaps now want, and stops the rest.
    fn follow_heaps(&'static self) -> Result<()> {
        let threads = &mut *self.threads.lock().unwrap();
        let [wants_counters, wants_listener] =
            [|it: &Entry| it.has_counters, |it: &Entry| it.has_listener]
                .map(|wanted| !self.heaps(wanted).is_empty());
        if wants_listener && threads.listener.is_none() {
            let refuse = |why| format!("option -XX:+StartAttachListener: {why}");
            threads.listener = Some(Listener::start(self).map_err(refuse)?);
        }
        self.is_listening.store(wants_listener, SeqCst);
        if wants_counters && threads.sampler.is_none() {
            let refuse = |why| format!("option -XX:+UsePerfData: {why}");
            *self.perf_file.lock().unwrap() = Some(PerfFile::create(self).map_err(refuse)?);
            threads.sampler = Some(Sampler::start(self).map_err(refuse)?);
        }
        if !wants_counters {
            threads.sampler = None;
            *self.perf_file.lock().unwrap() = None;
        }
        self.sample();
        threads.listener.take_if(|_| !wants_listener);
        Ok(())
    }
}

extern "C" fn at_exit() {
    let process = Process::current();
    for entry in std::mem::take(&mut *process.heaps.lock().unwrap()) {
        entry.with(|heap| heap.observers().say_last_words(&heap.stats()));
    }
    // A request may be waiting for this very thread to stop.
    process.threads.lock().unwrap().listener.iter_mut().for_each(Listener::abandon_request);
    let _ = process.follow_heaps();
}

/// Keeps a heap on the list until it is dropped.
pub struct Publication {
    process: &'static Process,
    entry: Arc<Entry>,
}

impl Publication {
    /// # Safety
    /// `heap` must stay where it is until the result is dropped.
    pub unsafe fn new(heap: &(dyn Observed + Sync + 'static)) -> Result<Option<Self>> {
        let given = &heap.observers().facts.options.given;
        let (has_counters, has_listener) =
            (given.perf_data == Some(true), given.attach_listener == Some(true));
        if !(has_counters || has_listener || heap.observers().has_last_words()) {
            return Ok(None);
        }
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| os::at_exit(at_exit));
        let entry = Arc::new(Entry { heap: RwLock::new(Some(heap)), has_counters, has_listener });
        let process = Process::current();
        process.heaps.lock().unwrap().push(entry.clone());
        // Not by `drop`: the caller is in `without_fork`, which does not nest.
        process.follow_heaps().inspect_err(|_| {
            process.withdraw(&entry);
            let _ = process.follow_heaps();
        })?;
        Ok(Some(Self { process, entry }))
    }

    fn is_inherited(&self) -> bool {
        self.process.id != std::process::id()
    }

    /// Brings the counters up to date without waiting for the next sample.
    pub fn refresh(&self) {
        if self.entry.has_counters && !self.is_inherited() {
            self.process.try_sample();
        }
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        if self.is_inherited() {
            return;
        }
        self.process.withdraw(&self.entry);
        let _ = without_fork(|| self.process.follow_heaps());
    }
}
