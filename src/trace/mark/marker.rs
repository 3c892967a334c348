//! One worker of a mark.
//!
//! 1. Scanning an object stacks its referents without looking at them, so that the cache misses
//!    on an object and on its bit are both taken while it waits in the queue.
//! 2. The worker that sets an object's bit counts it in its region, and scans it.
//! 3. In a `CYCLE` the host may be writing to the slots, so a word may be stale, or torn from its
//!    tag. It counts only if the live bitmap has an old object there. What it misses is logged.

mod ambiguous;

use super::Marked;
use crate::mutator::Pause;
use crate::object::{HeaderWord, Klass, Klasses, ObjectRef, Reference, Run, Shape, Slot};
use crate::os::{prefetch, prefetch_to_write};
use crate::registry::Scope;
use crate::space::{Bitmap, Decoder, LARGE_OBJECT, REGION_SIZE, Space};
use crate::trace::Pins;
use crate::trace::spill::Spill;
use crate::trace::tasks::{
    self, CALLBACK, Found, RESCAN, SHADED, SLICE, SPILLED, TAG, Task, Top, Tracer, prefetch_object,
};
use crate::trace::weak::Leader;
use crate::trace::workers::{Desk, Scratch};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

/// What markers hand in.
#[derive(Default)]
pub struct Results<'a> {
    pub marked: Marked,
    pub found: Found<'a>,
    pub unfinished: Vec<Task>,
    /// Tasks that need a pause.
    pub callbacks: Vec<Task>,
}

pub struct Context<'a> {
    pub space: &'a Space,
    /// Held around each trace callback. Outside a pause there is none, and they are put off.
    host: Option<Mutex<()>>,
    /// Whether a full collection leaves objects watched.
    pub watches: bool,
    results: Mutex<Results<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(space: &'a Space, in_pause: bool) -> Self {
        Self {
            space,
            host: in_pause.then(Mutex::default),
            watches: true,
            results: Mutex::default(),
        }
    }

    pub fn take_results(&self) -> Results<'a> {
        std::mem::take(&mut self.results.lock().unwrap())
    }
}

pub struct Marker<'a, const GENERAL: bool, const CYCLE: bool> {
    context: &'a Context<'a>,
    space: &'a Space,
    marks: &'a Bitmap,
    /// The committed addresses when this marker was made. No later object is one that it needs.
    end: usize,
    decoder: Decoder<'a>,
    /// What a full collection sets in each header.
    reached: HeaderWord,
    klasses: Klasses<'a>,
    /// An object's address is a task.
    stack: Vec<Task>,
    spill: Spill<true>,
    desk: Desk<'a>,
    marked: Marked,
    found: Found<'a>,
    callbacks: Vec<Task>,
}

impl<'a, const GENERAL: bool, const CYCLE: bool> Marker<'a, GENERAL, CYCLE> {
    pub fn new(context: &'a Context<'a>, scratch: MutexGuard<'a, Scratch>) -> Self {
        let (space, end) = (context.space, context.space.committed().end);
        Self {
            context,
            space,
            marks: if CYCLE { &space.marks } else { &space.live },
            end,
            decoder: if context.host.is_some() {
                space.decoder().checking()
            } else {
                space.decoder()
            },
            reached: HeaderWord(0).old(context.watches),
            klasses: space.klasses(),
            stack: Vec::new(),
            spill: Spill::default(),
            desk: Desk::new(scratch, space),
            marked: Marked::default(),
            found: Found::default(),
            callbacks: Vec::new(),
        }
    }

    pub fn add_roots(&mut self, pause: &Pause, pins: &Pins) {
        let addresses = pins.objects().iter().map(|object| object.address());
        self.stack.extend(addresses.filter(|&address| !self.marks.get(address)));
        pause.scan_roots(Scope::All, &mut |slot: Slot| self.push_unmarked(slot));
    }

    /// Stacks all that an object refers to, however weakly.
    pub fn add_referents(&mut self, object: ObjectRef) {
        let klass = self.klasses.of(object.header());
        klass.each_slot(object, 0..usize::MAX, |slot| self.push(slot.load()));
    }

    /// Stacks what the owned klasses hold, of those that are known to be live by now.
    pub fn add_live_klasses(&mut self, pause: &Pause) {
        for klass in pause.klasses.borrow().iter() {
            if let Some(owner) =
                klass.owner().filter(|&owner| klass.has_instances() || self.is_marked(owner))
            {
                let (first, count) = klass.layout.statics();
                first.run(count).chain([owner]).for_each(|slot| self.push_unmarked(slot));
            }
        }
    }

    pub fn add_references(&mut self, references: impl Iterator<Item = Reference>) {
        self.found.references.extend(references);
    }

    /// Traces through a reference that is already sure not to be cleared, and says whether it is.
    pub fn preclean(&mut self, reference: Reference, soft_cutoff: usize) -> bool {
        let kept = reference.stamp().map(Slot::load).filter(|&stamp| stamp >= soft_cutoff);
        self.marked.soft_stamps.extend(kept.filter(|_| reference.referent().load() != 0));
        let stays = kept.is_some() || self.is_marked(reference.referent());
        if stays {
            self.push(reference.referent().load());
            self.push(reference.value().load());
        }
        stays
    }

    /// Also true of a word that is no reference.
    fn is_marked(&self, slot: Slot) -> bool {
        self.decoder
            .decode::<GENERAL>(slot.load())
            .is_none_or(|object| self.marks.get(object.address()))
    }

    #[inline(always)]
    fn push(&mut self, word: usize) {
        if let Some(object) = self.decoder.decode::<GENERAL>(word) {
            self.stack.push(object.address());
        }
    }

    /// For long runs of slots, which often repeat themselves. Only in a pause.
    #[inline(always)]
    fn push_unmarked(&mut self, slot: Slot) {
        if !self.is_marked(slot) {
            self.push(slot.load());
            self.make_room();
        }
    }

    /// Sets the bit for the address of a referent, and returns the object if that is news.
    #[inline(always)]
    fn claim<const SHARED: bool>(&mut self, address: usize) -> Option<ObjectRef> {
        let is_news = (!CYCLE || address < self.end && self.space.is_old_object(address))
            && self.marks.set::<SHARED>(address);
        // SAFETY: the address was decoded from a reference.
        is_news.then(|| unsafe { ObjectRef::at(address) })
    }

    /// Makes a claimed object old, and counts its bytes.
    #[inline(always)]
    fn count(&mut self, object: ObjectRef, header: HeaderWord, size: usize) {
        if CYCLE {
            self.marked.bytes += size;
        } else if header != header.like(self.reached) {
            self.marked.young_bytes += if header.is_old() { 0 } else { size };
            object.set_mark(header.like(self.reached));
        }
        // SAFETY: nothing is claimed beyond `end`.
        unsafe { self.desk.count_live(object, size) };
    }

    #[inline(always)]
    fn reach(&mut self, object: ObjectRef) {
        assert!(object.address() < self.end, "a slot points into the heap, but at no object");
        let mut header = object.header();
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        if header.is_awaited() {
            header = header.reached();
            object.set_mark(header);
            self.found.awaited.push(object);
        }
        if klass.owned && klass.see_instance() {
            self.found.klasses.push(klass);
        }
        self.count(object, header, size);
        if CYCLE
            && size > LARGE_OBJECT
            && self.space.regions.kind_at(object.address()).is_large_head()
        {
            self.marked.bytes += size.next_multiple_of(REGION_SIZE) - size;
        }
        match klass.may_hold_references() {
            true => self.scan(object, klass, size),
            false => self.marked.unread_bytes += size.saturating_sub(64),
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef, klass: &Klass, size: usize) {
        if let Some((_, mask)) = klass.simple(object) {
            mask.each_slot(object, |slot| self.push(slot.load()));
        } else if GENERAL && klass.shape == Shape::Ambiguous && !klass.is_array() {
            self.scan_words(object.address() + klass.payload_offset()..object.address() + size);
        } else {
            let offsets = tasks::split(&mut self.stack, &mut self.found, object, klass, size);
            self.scan_offsets(object, klass, offsets);
        }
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
        klass.each_run(
            object,
            offsets,
            #[inline(always)]
            |Run { word, .. }| {
                if std::mem::replace(&mut previous, word) != word {
                    self.push(word);
                }
            },
        );
    }

    #[inline(never)]
    fn work_on_bulk<const SHARED: bool>(&mut self, task: Task) {
        if task & TAG == SPILLED {
            return Spill::<true>::take(self.space, task, |address| self.stack.push(address));
        }
        if task & TAG == SLICE {
            let (object, offsets) = tasks::slice(self.space, task);
            return self.scan_offsets(object, self.klasses.of(object.header()), offsets);
        }
        // SAFETY: the other tasks are made from objects.
        let object = unsafe { ObjectRef::at(task & !TAG) };
        let klass = self.klasses.of(object.header());
        match (task & TAG, &self.context.host) {
            // If it is unmarked, it will be scanned when it is marked.
            (RESCAN, _) if !self.marks.get(object.address()) => {}
            (RESCAN, _) => self.scan(object, klass, self.klasses.size_of(object)),
            (CALLBACK, None) => self.callbacks.push(task),
            (CALLBACK, Some(host)) => {
                let _one_at_a_time =
                    (SHARED && !klass.traces_in_parallel()).then(|| host.lock().unwrap());
                klass.trace(object, &mut |slot| self.push_unmarked(slot));
            }
            _ => unreachable!("a marker has no other tasks"),
        }
    }
}

impl<const GENERAL: bool, const CYCLE: bool> Tracer for Marker<'_, GENERAL, CYCLE> {
    fn stack(&mut self) -> &mut Vec<Task> {
        &mut self.stack
    }

    #[inline(always)]
    fn shorten_stack(&mut self) {
        self.spill.shorten(self.space, &mut self.stack);
    }

    #[inline(always)]
    fn prefetch(&self, task: Task) {
        prefetch_object(task, prefetch);
        prefetch_to_write(self.marks.address_of_word(task));
        if CYCLE {
            prefetch(self.space.live.address_of_word(task));
        }
    }

    #[inline(always)]
    fn work_quickly<const SHARED: bool>(&mut self, task: Task, top: &mut Top) -> Option<Task> {
        if task & TAG != 0 {
            return Some(task);
        }
        let object = self.claim::<SHARED>(task)?;
        let header = object.header();
        let klass = self.klasses.of(header);
        let Some((size, mask)) = klass.simple(object).filter(|_| header.is_plain() && !klass.owned)
        else {
            let is_cell = GENERAL
                && klass.shape == Shape::Ambiguous
                && !klass.is_array()
                && header.is_plain();
            return if is_cell {
                self.reach_cell(object, header, klass, top)
            } else {
                Some(task | SHADED)
            };
        };
        self.count(object, header, size);
        if size > 64 && mask.is_empty() {
            self.marked.unread_bytes += size - 64;
        }
        mask.each_slot(
            object,
            #[inline(always)]
            |slot| {
                if let Some(referent) = self.decoder.decode::<GENERAL>(slot.load()) {
                    // SAFETY: a mask has 64 bits.
                    unsafe { top.push(referent.address()) };
                }
            },
        );
        None
    }

    #[inline(always)]
    fn work_on<const SHARED: bool>(&mut self, task: Task) -> bool {
        if task & TAG == SHADED {
            // SAFETY: the task was made from an object.
            self.reach(unsafe { ObjectRef::at(task & !TAG) });
        } else {
            self.work_on_bulk::<SHARED>(task);
        }
        task & TAG != SHADED
    }

    fn finish(mut self) {
        let mut results = self.context.results.lock().unwrap();
        results.marked.add(self.marked);
        results.found.append(&mut self.found);
        results.unfinished.append(&mut self.stack);
        results.callbacks.append(&mut self.callbacks);
    }
}

impl<'a, const GENERAL: bool, const CYCLE: bool> Leader<'a> for Marker<'a, GENERAL, CYCLE> {
    fn survivor(&self, object: ObjectRef) -> Option<ObjectRef> {
        self.marks.get(object.address()).then_some(object)
    }

    fn keep(&mut self, slot: Slot) {
        let referent = self.decoder.decode::<GENERAL>(slot.load());
        if let Some(object) = referent.and_then(|object| self.claim::<false>(object.address())) {
            self.reach(object);
        }
    }

    fn take_found(&mut self) -> Found<'a> {
        self.found.append(&mut self.context.results.lock().unwrap().found);
        std::mem::take(&mut self.found)
    }
}
