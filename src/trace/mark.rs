//! Marking the whole heap in place.
//!
//! 1. The live bitmap is cleared, once the pins have been resolved against it.
//! 2. Scanning an object stacks its referents without looking at them, so that the cache misses
//!    on an object and on its bit are both taken while it waits in the queue.
//! 3. The worker that sets an object's bit makes it old, counts it in its region, and scans it.
//!
//! Nothing is young afterwards, so the remembered set starts empty.

use super::tasks::{self, CALLBACK, Found, SLICE, TAG, Task, Tracer, prefetch_object};
use super::weak::{Leader, trace_to_end};
use super::workers::Scratch;
use super::{Pins, Workers};
use crate::mutator::Pause;
use crate::object::{Feature, Klass, Klasses, ObjectRef, Shape, Slot};
use crate::os::prefetch;
use crate::registry::Scope;
use crate::space::{CARD, Candidate, Decoder, Region, Space};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub struct Marked {
    /// The live bytes that were young.
    pub young_bytes: usize,
    /// The live bytes of objects without references, past the first cache line of each.
    pub unread_bytes: usize,
    /// When each soft reference that was kept was last used.
    pub soft_stamps: Vec<usize>,
}

struct Context<'a> {
    space: &'a Space,
    /// Held around each trace callback.
    host: Mutex<()>,
    marked: Mutex<Marked>,
    found: Mutex<Found<'a>>,
}

/// Soft references last used before `soft_cutoff` keep nothing alive.
pub fn mark(pause: &Pause, workers: &Workers, pins: &Pins, soft_cutoff: usize) -> Marked {
    let space = pause.space();
    let needs_index = space.klass_table.has(Feature::ScannedBlocks);
    if needs_index {
        space.index_objects();
    }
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
    let context = Context {
        space,
        host: Mutex::default(),
        marked: Mutex::default(),
        found: Mutex::default(),
    };
    let soft_stamps = match space.decoder().checking().is_general() {
        true => trace::<true>(pause, workers, &context, pins, soft_cutoff),
        false => trace::<false>(pause, workers, &context, pins, soft_cutoff),
    };
    if needs_index {
        space.clear_index();
    }
    pause.settle_roots();
    Marked { soft_stamps, ..std::mem::take(&mut context.marked.lock().unwrap()) }
}

fn trace<'a, const GENERAL: bool>(
    pause: &Pause,
    workers: &'a Workers,
    context: &'a Context<'a>,
    pins: &Pins,
    soft_cutoff: usize,
) -> Vec<usize> {
    let space = context.space;
    let new_marker = |index| Marker::<GENERAL> {
        context,
        space,
        decoder: space.decoder().checking(),
        has_barriers: space.has_barriers,
        found: Found::default(),
        klasses: space.klasses(),
        stack: Vec::new(),
        scratch: workers.scratch(index, space),
        marked: Marked::default(),
    };
    let mut leader = new_marker(0);
    leader.stack.extend(pins.objects().iter().map(|object| object.address()));
    pause.scan_roots(Scope::All, &mut |slot: Slot| leader.push_unmarked(slot));
    let soft_stamps =
        trace_to_end(pause, workers, Scope::All, soft_cutoff, &mut leader, new_marker);
    leader.finish();
    soft_stamps
}

struct Marker<'a, const GENERAL: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    decoder: Decoder<'a>,
    has_barriers: bool,
    klasses: Klasses<'a>,
    /// An object's address is a task.
    stack: Vec<Task>,
    scratch: MutexGuard<'a, Scratch>,
    marked: Marked,
    found: Found<'a>,
}

impl<const GENERAL: bool> Marker<'_, GENERAL> {
    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        if let Some(object) = self.decoder.decode::<GENERAL>(slot.load()) {
            self.stack.push(object.address());
        }
    }

    /// For long runs of slots, which often repeat themselves.
    #[inline(always)]
    fn push_unmarked(&mut self, slot: Slot) {
        if let Some(object) = self.decoder.decode::<GENERAL>(slot.load())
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
        let reached = header.old(self.has_barriers);
        if header != reached {
            self.marked.young_bytes += if header.is_old() { 0 } else { size };
            object.set_mark(reached);
            if header.is_awaited() {
                self.found.awaited.push(object);
            }
        }
        if klass.owned && klass.see_instance() {
            self.found.klasses.push(klass);
        }
        self.scratch.count_live(self.space, object, size);
        if !klass.may_hold_references() {
            self.marked.unread_bytes += size.saturating_sub(64);
        } else if klass.shape == Shape::Mask {
            klass.each_masked_slot(object, |slot| self.push(slot));
        } else if GENERAL && klass.shape == Shape::Ambiguous && !klass.is_array() {
            self.scan_words(object.address() + klass.payload_offset()..object.address() + size);
        } else {
            let offsets = tasks::split(&mut self.stack, &mut self.found, object, klass, size);
            self.scan_offsets(object, klass, offsets);
        }
    }

    /// Scans part of a block, in which any word may point into any object.
    #[inline(always)]
    fn scan_words(&mut self, bytes: Range<usize>) {
        let (space, heap) = (self.space, self.space.committed());
        let plain = !self.decoder.codec.is_tagged() && self.decoder.codec.displacement() == 0;
        for word in Slot::words(bytes).map(Slot::load) {
            let offset = word.wrapping_sub(heap.start);
            if plain
                && offset < heap.len()
                && space.regions.block_list(Region::containing(word)).is_some()
            {
                space.block_at(word).inspect(|block| self.stack.push(block.address()));
            } else if !plain || offset <= heap.len() {
                self.push_candidates(word);
            }
        }
    }

    #[inline(never)]
    fn push_candidates(&mut self, word: usize) {
        Candidate::each(&self.decoder.codec, &self.space.committed(), word, |candidate| {
            self.stack.extend(self.space.find_indexed(candidate).map(ObjectRef::address));
        });
    }

    #[inline(never)]
    fn scan_offsets(&mut self, object: ObjectRef, klass: &Klass, offsets: Range<usize>) {
        if klass.shape == Shape::Ambiguous {
            let (start, payload) = (object.address(), self.space.payload(object));
            return self.scan_words(
                payload.start.max(start + offsets.start)..payload.end.min(start + offsets.end),
            );
        }
        let mut previous = 0;
        klass.each_slot(object, offsets, |slot| {
            if std::mem::replace(&mut previous, slot.load()) != previous {
                self.push(slot);
            }
        });
    }
}

impl<const GENERAL: bool> Tracer for Marker<'_, GENERAL> {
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

    fn finish(mut self) {
        self.context.found.lock().unwrap().append(&mut self.found);
        let mut total = self.context.marked.lock().unwrap();
        total.young_bytes += self.marked.young_bytes;
        total.unread_bytes += self.marked.unread_bytes;
    }
}

impl<'a, const GENERAL: bool> Leader<'a> for Marker<'a, GENERAL> {
    fn survivor(&self, object: ObjectRef) -> Option<ObjectRef> {
        self.space.live.get(object.address()).then_some(object)
    }

    fn keep(&mut self, slot: Slot) {
        self.decoder
            .decode::<GENERAL>(slot.load())
            .inspect(|object| self.work_on::<false>(object.address()));
    }

    fn take_found(&mut self) -> Found<'a> {
        self.found.append(&mut self.context.found.lock().unwrap());
        std::mem::take(&mut self.found)
    }

    fn remember(&mut self, _: ObjectRef) {
        unreachable!("nothing is young after a mark");
    }
}
