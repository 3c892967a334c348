// Each task is done once or handed back, every worker comes home, and plain stores are used only
// by a worker that is alone.

use crate::sync::{AtomicBool, AtomicUsize, Mutex};
use loom::cell::UnsafeCell;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::*;
use std::time::Duration;

type Task = usize;
/// Task 0 yields all the others.
const TASKS: usize = 7;

/// Time is the number of looks at the clock.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Instant(usize);

thread_local!(static CLOCK: Cell<usize> = const { Cell::new(0) });

impl Instant {
    fn now() -> Self {
        Self(CLOCK.replace(CLOCK.get() + 1))
    }
}

struct Backoff;

impl Backoff {
    fn new() -> Self {
        Self
    }

    fn is_completed(&self) -> bool {
        false
    }

    fn snooze(&self) {
        loom::thread::yield_now();
    }
}

/// `drain` keeps at most one packet in a deque.
struct Deque<T>(Rc<Mutex<Option<T>>>);
struct Steal<T>(Option<T>);

impl<T> Deque<T> {
    fn new_lifo() -> Self {
        Self(Rc::new(Mutex::new(None)))
    }

    fn stealer(&self) -> Self {
        Self(self.0.clone())
    }

    fn is_empty(&self) -> bool {
        self.0.lock().unwrap().is_none()
    }

    fn push(&self, packet: T) {
        assert!(self.0.lock().unwrap().replace(packet).is_none());
    }

    fn pop(&self) -> Option<T> {
        self.0.lock().unwrap().take()
    }

    fn steal(&self) -> Steal<T> {
        Steal(self.pop())
    }
}

impl<T> Steal<T> {
    fn success(self) -> Option<T> {
        self.0
    }
}

struct Workers;

impl Workers {
    fn count(&self) -> usize {
        2
    }

    fn are_parallel(&self) -> bool {
        true
    }

    fn run(&self, help: &dyn Fn(usize), lead: impl FnOnce()) {
        // SAFETY: the helper is joined before this returns.
        let help: &'static dyn Fn(usize) = unsafe { std::mem::transmute(help) };
        let helper = loom::thread::spawn(move || help(1));
        lead();
        helper.join().unwrap();
    }
}

trait Tracer {
    fn stack(&mut self) -> &mut Vec<Task>;
    fn work<const SHARED: bool>(&mut self, quota: usize);
    fn finish(self);
}

#[derive(Default)]
struct Heap {
    bitmap: UnsafeCell<()>,
    done: std::sync::Mutex<Vec<Task>>,
    handed_back: std::sync::Mutex<Vec<Task>>,
}

// SAFETY: loom's threads share one real thread, and loom checks the cell.
unsafe impl Sync for Heap {}

struct Worker<'a>(&'a Heap, Vec<Task>);

impl Tracer for Worker<'_> {
    fn stack(&mut self) -> &mut Vec<Task> {
        &mut self.1
    }

    fn work<const SHARED: bool>(&mut self, _: usize) {
        if SHARED {
            self.0.bitmap.with(|_| ())
        } else {
            self.0.bitmap.with_mut(|_| ())
        }
        let task = self.1.pop().unwrap();
        self.1.extend((1..TASKS).filter(|_| task == 0));
        self.0.done.lock().unwrap().push(task);
    }

    fn finish(self) {
        self.0.handed_back.lock().unwrap().extend(self.1);
    }
}

fn check() {
    for deadline in [None, Some(Instant(1)), Some(Instant(3))] {
        crate::explore(3, move || {
            CLOCK.set(0);
            let heap = Heap::default();
            let mut leader = Worker(&heap, vec![0]);
            let finished = drain(&Workers, &mut leader, |_| Worker(&heap, Vec::new()), deadline);
            leader.finish();
            let [done, left] = [heap.done, heap.handed_back].map(|list| list.into_inner().unwrap());
            assert_eq!(finished, left.is_empty(), "a task was lost, or the result is wrong");
            let mut all = [done, left].concat();
            all.sort();
            assert!(all.into_iter().eq(0..TASKS), "a task was lost, or done twice");
        });
    }
}
