//! Marking the whole heap in place.
//!
//! 1. The live bitmap is cleared, once the pins have been resolved against it.
//! 2. Setting an object's bit claims it, and touches only the bitmap.
//! 3. A claimed object waits in a short queue while its cache line loads. Then it is made old,
//!    counted in its region, and scanned.
//!
//! Nothing is young afterwards, so the remembered set starts empty.

use super::tasks::{self, CALLBACK, SLICE, TAG, Task, Tracer, drain};
use super::workers::Scratch;
use super::{Pins, Workers};
use crate::mutator::{Pause, RootScope};
use crate::object::{Decoder, Klass, Klasses, ObjectRef, Shape, Slot};
use crate::os::prefetch;
use crate::space::{CARD, Space};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

const QUEUE: usize = 16;

struct Context<'a> {
    space: &'a Space,
    /// Held around each trace callback.
    host: Mutex<()>,
    young_bytes: AtomicUsize,
}

/// Marks all that is reachable, and returns how many bytes of it were young.
pub fn mark(pause: &Pause, workers: &Workers, pins: &Pins) -> usize {
    let space = pause.space();
    space.remembered.lock().unwrap().clear(space);
    for region in space.used_regions() {
        let large = space.regions.large_head(region);
        if large.is_none_or(|head| head == region) {
            space.live.clear_cards(if large.is_some() {
                region.start()..region.start() + CARD
            } else {
                region.range()
            });
        }
    }
    let context = Context { space, host: Mutex::default(), young_bytes: AtomicUsize::new(0) };
    match space.decoder().is_tagged() {
        true => trace::<true>(pause, workers, &context, pins),
        false => trace::<false>(pause, workers, &context, pins),
    }
    pause.handles.skip_old_chunks(|_| false);
    context.young_bytes.into_inner()
}

fn trace<const TAGGED: bool>(pause: &Pause, workers: &Workers, context: &Context, pins: &Pins) {
    let space = context.space;
    let new_marker = |index| Marker::<TAGGED> {
        context,
        space,
        decoder: space.decoder(),
        klasses: space.klasses(),
        stack: Vec::new(),
        scratch: workers.scratch(index, space),
        young_bytes: 0,
    };
    let mut leader = new_marker(0);
    pins.objects().iter().for_each(|&object| leader.claim::<false>(object));
    pause.scan_roots(RootScope::All, &mut |slot: Slot| leader.visit::<false>(slot));
    drain(workers, &mut leader, new_marker);
    leader.finish();
}

struct Marker<'a, const TAGGED: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    decoder: Decoder,
    klasses: Klasses<'a>,
    /// A claimed object's address is a task.
    stack: Vec<Task>,
    scratch: MutexGuard<'a, Scratch>,
    young_bytes: usize,
}

impl<const TAGGED: bool> Marker<'_, TAGGED> {
    #[inline(always)]
    fn visit<const SHARED: bool>(&mut self, slot: Slot) {
        if let Some(object) = self.decoder.decode::<TAGGED>(slot.load()) {
            self.claim::<SHARED>(object);
        }
    }

    #[inline(always)]
    fn claim<const SHARED: bool>(&mut self, object: ObjectRef) {
        if self.space.live.set::<SHARED>(object.address()) {
            self.stack.push(object.address());
        }
    }

    #[inline(always)]
    fn scan<const SHARED: bool>(&mut self, object: ObjectRef) {
        let header = object.header();
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        if !header.is_tenured_and_watched() {
            self.young_bytes += if header.is_old() { 0 } else { size };
            object.set_mark(header.tenured());
        }
        self.scratch.count_live(self.space, object, size);
        if klass.shape == Shape::Mask {
            klass.each_masked_slot(object, |slot| self.visit::<SHARED>(slot));
        } else {
            let offsets = tasks::split(&mut self.stack, object, klass, size);
            self.scan_offsets::<SHARED>(object, klass, offsets);
        }
    }

    #[inline(never)]
    fn scan_offsets<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        klass: &Klass,
        offsets: Range<usize>,
    ) {
        klass.each_slot(object, offsets, |slot| self.visit::<SHARED>(slot));
    }

    #[inline(always)]
    fn work_on<const SHARED: bool>(&mut self, task: Task) {
        // SAFETY: every task but a slice was made from an object.
        let object = || unsafe { ObjectRef::at(task & !TAG) };
        match task & TAG {
            0 => self.scan::<SHARED>(object()),
            SLICE => {
                let (object, offsets) = tasks::slice(self.space, task);
                self.scan_offsets::<SHARED>(object, self.klasses.of(object.header()), offsets);
            }
            tag => {
                debug_assert_eq!(tag, CALLBACK);
                let _one_at_a_time = self.context.host.lock().unwrap();
                self.klasses
                    .of(object().header())
                    .trace(object(), &mut |slot| self.visit::<SHARED>(slot));
            }
        }
    }
}

impl<const TAGGED: bool> Tracer for Marker<'_, TAGGED> {
    fn stack(&mut self) -> &mut Vec<Task> {
        &mut self.stack
    }

    #[inline(never)]
    fn work<const SHARED: bool>(&mut self, quota: usize) {
        let (mut queue, mut head, mut tail) = ([0; QUEUE], 0, 0);
        while head < quota {
            while tail - head < QUEUE
                && let Some(task) = self.stack.pop()
            {
                prefetch(task);
                queue[tail % QUEUE] = task;
                tail += 1;
            }
            if head == tail {
                return;
            }
            self.work_on::<SHARED>(queue[head % QUEUE]);
            head += 1;
        }
        self.stack.extend((head..tail).rev().map(|index| queue[index % QUEUE]));
    }

    fn finish(self) {
        self.context.young_bytes.fetch_add(self.young_bytes, Relaxed);
    }
}
