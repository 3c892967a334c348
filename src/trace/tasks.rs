//! Tracing without recursion, on one worker or many.
//!
//! 1. A tracer keeps its tasks on a private stack, which costs no atomic operation.
//! 2. The leader works alone, with plain stores, until the pause has run long enough to pay for
//!    waking helpers and there is work to share.
//! 3. From then on, a worker whose deque is empty moves the older half of its stack there, as one
//!    packet for others to steal.
//! 4. `active` counts the workers that have or are stealing work. A worker leaves the count only
//!    with its stack and deque empty, so at zero no work is left.

use super::Workers;
use super::spill::LONGEST_STACK;
use crate::object::{Klass, ObjectRef, Reference, SLICE_BYTES};
use crate::os::{can_double, may_grow};
use crate::space::{REGION_SIZE, Space};
use crossbeam_deque::Worker as Deque;
use crossbeam_utils::Backoff;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The tasks that the leader does alone: about as long as a helper takes to wake.
const SOLO_QUOTA: usize = 16 << 10;
/// The tasks between looks at the deque.
const SHARED_QUOTA: usize = 1024;
/// A shorter stack is a chain that only one worker can follow.
const WORTH_SHARING: usize = 4;
/// What a slice or a batch counts as, in ordinary tasks.
const BULK_COST: usize = 64;
/// The tasks that wait for memory at once.
const QUEUE: usize = 32;
/// The tasks between looks at the size of the stack.
const ROUND: usize = 64;

/// An aligned address or a shifted index, with its meaning in the low three bits.
pub type Task = usize;
pub const TAG: Task = 7;
/// Part of a large object, from this address.
pub const SLICE: Task = 2;
/// An object whose trace callback is to be run.
pub const CALLBACK: Task = 3;
/// An old object that may have changed since a marking cycle scanned it.
pub const RESCAN: Task = 5;
/// An object that a mutator has marked, and done no more for.
pub const SHADED: Task = 6;
/// A region with tasks in a bitmap. See `Spill`.
pub const SPILLED: Task = 7;

/// A tracer's stack for one `ROUND`, in a form that stays in registers.
pub struct Top {
    bottom: *mut Task,
    next: *mut Task,
}

impl Top {
    /// # Safety
    /// One task may push at most 64 others.
    #[inline(always)]
    pub unsafe fn push(&mut self, task: Task) {
        // SAFETY: `work` has reserved that many for each task of the round.
        unsafe {
            self.next.write(task);
            self.next = self.next.add(1);
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Task> {
        // SAFETY: all from `bottom` to `next` are tasks.
        (self.next != self.bottom).then(|| unsafe {
            self.next = self.next.sub(1);
            self.next.read()
        })
    }
}

pub trait Tracer {
    fn stack(&mut self) -> &mut Vec<Task>;

    /// As `Spill::shorten`.
    fn shorten_stack(&mut self);

    /// Comes after each slot that the host reports, since it may report any number at once.
    #[inline(always)]
    fn make_room(&mut self) {
        let stack = self.stack();
        if stack.len() > LONGEST_STACK && !can_double(size_of_val(&stack[..])) {
            self.shorten_stack();
        }
    }

    /// Starts loading the memory that `task` will need.
    fn prefetch(&self, task: Task);

    /// Does the commonest tasks in the fewest instructions, and returns any other for `work_on`.
    /// It leaves `stack` alone. `SHARED` is set whenever another tracer may be running.
    fn work_quickly<const SHARED: bool>(&mut self, task: Task, top: &mut Top) -> Option<Task>;

    /// Does any task, and says whether it was a slice, a batch or the like.
    fn work_on<const SHARED: bool>(&mut self, task: Task) -> bool;

    /// Does about `quota` tasks, and leaves the rest on the stack. Each waits its turn in a queue,
    /// so that many cache misses are in flight at once.
    #[inline(never)]
    fn work<const SHARED: bool>(&mut self, mut quota: usize) {
        let (mut queue, mut head, mut tail) = ([0; QUEUE], 0, 0);
        while head < quota && (head != tail || !self.stack().is_empty()) {
            self.shorten_stack();
            self.stack().reserve(ROUND * 64);
            let bottom = self.stack().as_mut_ptr();
            let mut top = Top { bottom, next: bottom.wrapping_add(self.stack().len()) };
            let end = quota.min(head + ROUND);
            let unusual = loop {
                if let Some(task) = top.pop() {
                    self.prefetch(task);
                    queue[tail % QUEUE] = task;
                    tail += 1;
                    if tail != head + QUEUE {
                        continue;
                    }
                } else if head == tail {
                    break None;
                }
                let unusual = self.work_quickly::<SHARED>(queue[head % QUEUE], &mut top);
                head += 1;
                if unusual.is_some() || head == end {
                    break unusual;
                }
            };
            // SAFETY: the stack has not moved, and `top` has kept within its capacity.
            unsafe { self.stack().set_len(top.next.offset_from_unsigned(bottom)) };
            if unusual.is_some_and(|task| self.work_on::<SHARED>(task)) {
                quota = quota.saturating_sub(BULK_COST);
            }
        }
        self.stack().extend((head..tail).rev().map(|index| queue[index % QUEUE]));
    }

    /// Hands in the results.
    fn finish(self);
}

/// Starts loading a header and the first fields, which may be in the next cache line.
#[inline(always)]
pub fn prefetch_object(address: usize, prefetch: impl Fn(usize)) {
    prefetch(address);
    prefetch(address + 24);
}

/// What a tracer has reached that weak processing must hear of.
#[derive(Default)]
pub struct Found<'a> {
    pub references: Vec<Reference>,
    /// By the addresses that they had when the collection began.
    pub awaited: Vec<ObjectRef>,
    /// Owned klasses that have a live instance.
    pub klasses: Vec<&'a Klass>,
}

impl Found<'_> {
    pub fn append(&mut self, other: &mut Self) {
        if self.references.is_empty() {
            std::mem::swap(&mut self.references, &mut other.references); // It spares a copy.
        }
        self.references.append(&mut other.references);
        self.awaited.append(&mut other.awaited);
        self.klasses.append(&mut other.klasses);
    }
}

/// Stacks the tasks that an object of `size` bytes needs besides a scan of the offsets returned.
#[inline(always)]
pub fn split(
    stack: &mut Vec<Task>,
    found: &mut Found,
    object: ObjectRef,
    klass: &Klass,
    size: usize,
) -> Range<usize> {
    // A reference that cannot be listed is strong, this time.
    if let Some(strength) = klass.strength.filter(|_| may_grow(&found.references)) {
        found.references.push(Reference::new(object, strength));
        return 0..strength.strong_bytes();
    }
    if klass.has_trace_callback {
        stack.push(object.address() | CALLBACK);
    }
    if size <= REGION_SIZE {
        return 0..size;
    }
    stack.extend(
        (0..size).step_by(SLICE_BYTES).rev().map(|offset| (object.address() + offset) | SLICE),
    );
    0..0
}

/// The object and offsets of a `SLICE` task.
pub fn slice(space: &Space, task: Task) -> (ObjectRef, Range<usize>) {
    let object = space.owner(task).expect("a slice is inside a large object");
    let offset = (task & !TAG) - object.address();
    (object, offset..offset + SLICE_BYTES)
}

/// Does the leader's tasks and all that follow from them, and returns true. Past `deadline` it
/// returns false, with what is left on the tracers' stacks.
pub fn drain<T: Tracer>(
    workers: &Workers,
    leader: &mut T,
    new_helper: impl Fn(usize) -> T + Sync,
    deadline: Option<Instant>,
) -> bool {
    let gave_up = AtomicBool::new(false);
    let gives_up = || {
        deadline
            .filter(|&deadline| Instant::now() > deadline)
            .inspect(|_| gave_up.store(true, SeqCst))
            .is_some()
    };
    let mut first = true;
    loop {
        match leader.stack().len() {
            0 => return true,
            _ if !first && gives_up() => return false,
            WORTH_SHARING.. if !first && workers.are_parallel() => break,
            _ => leader.work::<false>(SOLO_QUOTA),
        }
        first = false;
    }
    let deques: Vec<_> = (0..workers.count()).map(|_| Deque::<Vec<Task>>::new_lifo()).collect();
    let stealers: Vec<_> = deques.iter().map(Deque::stealer).collect();
    let deques: Vec<_> = deques.into_iter().map(Mutex::new).collect();
    let active = AtomicUsize::new(1);

    let steal = |index: usize| {
        let backoff = Backoff::new();
        while active.load(SeqCst) != 0 {
            let (before, after) = stealers.split_at(index);
            if let Some(victim) = after.iter().chain(before).find(|victim| !victim.is_empty()) {
                active.fetch_add(1, SeqCst);
                if let Some(packet) = victim.steal().success() {
                    return Some(packet);
                }
                active.fetch_sub(1, SeqCst);
            }
            if backoff.is_completed() {
                std::thread::sleep(Duration::from_micros(20))
            } else {
                backoff.snooze()
            }
        }
        None
    };
    let take_part = |index: usize, tracer: &mut T| {
        let deque = deques[index].lock().unwrap();
        loop {
            while !tracer.stack().is_empty() {
                let stack = tracer.stack();
                if gives_up() {
                    stack.extend(std::iter::from_fn(|| deque.pop()).flatten());
                    active.fetch_sub(1, SeqCst);
                    return;
                }
                if stack.len() >= WORTH_SHARING && deque.is_empty() {
                    deque.push(stack.drain(..stack.len() / 2).collect());
                }
                tracer.work::<true>(SHARED_QUOTA);
            }
            let packet = deque.pop().or_else(|| {
                active.fetch_sub(1, SeqCst);
                steal(index)
            });
            match packet {
                Some(packet) => tracer.stack().extend(packet),
                None => return,
            }
        }
    };
    let help = |index| {
        let Some(packet) = steal(index) else { return };
        let mut tracer = new_helper(index);
        tracer.stack().extend(packet);
        take_part(index, &mut tracer);
        tracer.finish();
    };
    workers.run(&help, || take_part(0, leader));
    !gave_up.into_inner()
}
