//! Marking the whole heap in place.
//!
//! 1. The live bitmap is cleared, once the pins have been resolved against it.
//! 2. Scanning an object stacks its referents without looking at them, so that the cache misses
//!    on an object and on its bit are both taken while it waits in the queue.
//! 3. The worker that sets an object's bit makes it old, counts it in its region, and scans it.
//!
//! Nothing is young afterwards, so the remembered set starts empty.

use super::tasks::{self, CALLBACK, SLICE, TAG, Task, Tracer, drain, prefetch_object};
use super::workers::Scratch;
use super::{Pins, Workers};
use crate::mutator::{Pause, RootScope};
use crate::object::{Decoder, Klass, Klasses, ObjectRef, Shape, Slot};
use crate::os::prefetch;
use crate::space::{CARD, Space};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub struct Marked {
    /// The live bytes that were young.
    pub young_bytes: usize,
    /// The live bytes of objects without references, past the first cache line of each.
    pub unread_bytes: usize,
}

struct Context<'a> {
    space: &'a Space,
    /// Held around each trace callback.
    host: Mutex<()>,
    marked: Mutex<Marked>,
}

pub fn mark(pause: &Pause, workers: &Workers, pins: &Pins) -> Marked {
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
    let context = Context { space, host: Mutex::default(), marked: Mutex::default() };
    match space.decoder().is_tagged() {
        true => trace::<true>(pause, workers, &context, pins),
        false => trace::<false>(pause, workers, &context, pins),
    }
    pause.handles.skip_old_chunks(|_| false);
    context.marked.into_inner().unwrap()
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
        marked: Marked::default(),
    };
    let mut leader = new_marker(0);
    leader.stack.extend(pins.objects().iter().map(|object| object.address()));
    pause.scan_roots(RootScope::All, &mut |slot: Slot| leader.push_unmarked(slot));
    drain(workers, &mut leader, new_marker);
    leader.finish();
}

struct Marker<'a, const TAGGED: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    decoder: Decoder,
    klasses: Klasses<'a>,
    /// An object's address is a task.
    stack: Vec<Task>,
    scratch: MutexGuard<'a, Scratch>,
    marked: Marked,
}

impl<const TAGGED: bool> Marker<'_, TAGGED> {
    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        if let Some(object) = self.decoder.decode::<TAGGED>(slot.load()) {
            self.stack.push(object.address());
        }
    }

    /// For long runs of slots, which often repeat themselves.
    #[inline(always)]
    fn push_unmarked(&mut self, slot: Slot) {
        if let Some(object) = self.decoder.decode::<TAGGED>(slot.load())
            && !self.space.live.get(object.address())
        {
            self.stack.push(object.address());
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef) {
        let header = object.header();
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        if !header.is_tenured_and_watched() {
            self.marked.young_bytes += if header.is_old() { 0 } else { size };
            object.set_mark(header.tenured());
        }
        self.scratch.count_live(self.space, object, size);
        if !klass.may_hold_references() {
            self.marked.unread_bytes += size.saturating_sub(64);
        } else if klass.shape == Shape::Mask {
            klass.each_masked_slot(object, |slot| self.push(slot));
        } else {
            let offsets = tasks::split(&mut self.stack, object, klass, size);
            self.scan_offsets(object, klass, offsets);
        }
    }

    #[inline(never)]
    fn scan_offsets(&mut self, object: ObjectRef, klass: &Klass, offsets: Range<usize>) {
        let mut previous = 0;
        klass.each_slot(object, offsets, |slot| {
            if std::mem::replace(&mut previous, slot.load()) != previous {
                self.push(slot);
            }
        });
    }
}

impl<const TAGGED: bool> Tracer for Marker<'_, TAGGED> {
    fn stack(&mut self) -> &mut Vec<Task> {
        &mut self.stack
    }

    #[inline(always)]
    fn prefetch(&self, task: Task) {
        prefetch_object(task);
        prefetch(self.space.live.word(task).as_ptr() as usize);
    }

    #[inline(always)]
    fn work_on<const SHARED: bool>(&mut self, task: Task) {
        if self.space.live.set::<SHARED>(task) {
            // SAFETY: the task was made from a reference.
            self.scan(unsafe { ObjectRef::at(task) });
        }
    }

    #[inline(never)]
    fn work_on_bulk<const SHARED: bool>(&mut self, task: Task) {
        if task & TAG == SLICE {
            let (object, offsets) = tasks::slice(self.space, task);
            return self.scan_offsets(object, self.klasses.of(object.header()), offsets);
        }
        debug_assert_eq!(task & TAG, CALLBACK);
        // SAFETY: `split` made the task from an object.
        let object = unsafe { ObjectRef::at(task & !TAG) };
        let _one_at_a_time = self.context.host.lock().unwrap();
        self.klasses.of(object.header()).trace(object, &mut |slot| self.push_unmarked(slot));
    }

    fn finish(self) {
        let mut total = self.context.marked.lock().unwrap();
        total.young_bytes += self.marked.young_bytes;
        total.unread_bytes += self.marked.unread_bytes;
    }
}
