//! Making one young object survive: by a copy, or where it lies.

use super::{IN_OLD, Scavenger};
use crate::object::{HeaderWord, ObjectRef, Slot, Span, WORD};
use crate::os::prefetch_to_write;
use crate::space::{Kind, REGION_SIZE, Region};
use crate::trace::scavenge::{Context, Marking};
use crate::trace::tasks::Top;
use std::sync::atomic::Ordering::Relaxed;

/// How far past a copy the memory for later ones starts to load.
const COPY_AHEAD: usize = 512;

impl<const GENERAL: bool> Scavenger<'_, GENERAL> {
    /// Keeps an object in place. Only before any has been copied.
    pub fn pin(&mut self, object: ObjectRef, threshold: usize) {
        let header = object.header();
        if header.is_unvisited_young() {
            self.keep_or_age::<false>(object, header, threshold);
        }
    }

    /// Makes the object that `slot` refers to survive, and says whether it is then young.
    #[inline(always)]
    pub fn update<const SHARED: bool>(&mut self, slot: Slot) -> bool {
        let word = slot.load();
        let Some(object) = self.decoder.decode::<GENERAL>(word) else { return false };
        let kind = self.space.regions.kind_at(object.address());
        if kind <= Kind::ToSpace {
            return kind == Kind::ToSpace;
        }
        loop {
            let header = object.header();
            if !header.is_unvisited_young() {
                return self.follow(slot, word, object, header);
            }
            let klass = self.klasses.of(header);
            // Each of these gives `None` if the header has to be looked at again.
            let young = if kind == Kind::LargeYoung {
                self.keep_or_age::<SHARED>(object, header, self.context.plan.tenuring_threshold)
            } else if kind >= self.copies_from && !klass.immovable {
                let size = object.size(header, klass);
                self.copy::<SHARED, false>(object, header, size, kind).map(|(copy, young)| {
                    slot.redirect(word, object, copy.address());
                    self.follow_up(object, header, copy, size, young);
                    young
                })
            } else {
                self.keep::<SHARED>(object, header, false)
            };
            if let Some(young) = young {
                return young;
            }
        }
    }

    /// `update` for the usual object. Gives `None`, with nothing done, for any other.
    #[inline(always)]
    pub(super) fn update_quickly<const SHARED: bool>(
        &mut self,
        slot: Slot,
        top: &mut Top,
    ) -> Option<bool> {
        let word = slot.load();
        let object = self.decoder.decode::<GENERAL>(word)?;
        if !matches!(self.space.regions.kind_at(object.address()), Kind::Young | Kind::Retained) {
            return None;
        }
        let header = object.header();
        if !header.is_unvisited_young() {
            return Some(self.follow(slot, word, object, header));
        }
        let klass = self.klasses.of(header);
        let (size, mask) = klass.simple(object).filter(|_| header.is_plain())?;
        let (survivor, young) = if self.copies_from != Kind::Young || klass.immovable {
            self.leave::<SHARED>(object, header, size, Kind::Young, false)?;
            (object, false)
        } else if klass.aligned {
            return None;
        } else {
            let (copy, young) = self.copy::<SHARED, true>(object, header, size, Kind::Young)?;
            slot.redirect(word, object, copy.address());
            (copy, young)
        };
        let holder = usize::from(!young) * IN_OLD;
        mask.each_slot(
            survivor,
            #[inline(always)]
            |slot| {
                if self.needs_task(slot, holder) {
                    // SAFETY: a mask has 64 bits.
                    unsafe { top.push(slot.address() | holder) };
                }
            },
        );
        Some(young)
    }

    /// `update` for an object that is old, or has been visited.
    #[inline(always)]
    fn follow(&self, slot: Slot, word: usize, object: ObjectRef, header: HeaderWord) -> bool {
        let Some(copy) = header.forwarded_to() else { return header.is_kept() };
        slot.redirect(word, object, copy);
        self.space.regions.kind_at(copy) == Kind::ToSpace
    }

    /// Stacks the work that follows from the survival of `object`, which had `header`.
    #[inline(always)]
    fn follow_up(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        survivor: ObjectRef,
        size: usize,
        young: bool,
    ) {
        if header.is_awaited() {
            self.found.awaited.push(object);
        }
        self.scan(survivor, self.klasses.of(header), size, usize::from(!young) * IN_OLD);
    }

    /// Copies an object, and returns the copy and whether it is young. A `PLAIN` one is neither
    /// hashed nor aligned.
    #[inline(always)]
    fn copy<const SHARED: bool, const PLAIN: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        size: usize,
        kind: Kind,
    ) -> Option<(ObjectRef, bool)> {
        let young = header.age() < self.threshold;
        let growth = usize::from(!PLAIN && header.grows_when_moved()) * WORD;
        let slack = if PLAIN { 0 } else { self.klasses.of(header).alignment_slack() };
        let mut memory = self.allocate(size + growth + slack, young)?;
        if slack != 0 {
            memory = if young { memory.aligned() } else { self.space.align_old(memory) };
        }
        prefetch_to_write(memory.start() + COPY_AHEAD);
        let copy = object.copy_body(size, memory);
        let mut new_header = if young { header.aged() } else { header.tenured() };
        if growth != 0 {
            copy.slot(size).store(self.space.address_hash(object, header) as usize);
            new_header = new_header.with_hash_appended();
        }
        copy.set_header(new_header);
        if !object.claim::<SHARED>(header, HeaderWord::forwarding(copy.address())) {
            self.undo(memory, young);
            return None;
        }
        if young {
            self.tally.stayed_young[header.age()] += memory.len();
        } else {
            // The region is this worker's alone.
            self.space.live.set::<false>(copy.address());
            self.count_promoted::<false>(copy, header, memory.len(), kind);
        }
        Some((copy, young))
    }

    /// When there is no room, changes course so that the next attempt does something else.
    #[inline(always)]
    fn allocate(&mut self, bytes: usize, young: bool) -> Option<Span> {
        let (context, space) = (self.context, self.space);
        if !young {
            let memory =
                self.desk.scratch.old.allocate_old(space, bytes, context.plan.footprint_limit);
            if memory.is_none() {
                (self.copies_from, self.tally.ran_out) = (Kind::LargeYoung, true);
            }
            return memory;
        }
        let memory = self.survivors.allocate(bytes, |holes, _| {
            let region = context
                .take_survivor_room(REGION_SIZE)
                .then(|| space.supply().take_to_space(space))??;
            holes.sweep(space, region);
            Some(())
        });
        if memory.is_none() {
            self.threshold = 0;
        }
        memory
    }

    #[cold]
    fn undo(&mut self, memory: Span, young: bool) {
        if young {
            return self.survivors.undo(memory);
        }
        self.space
            .regions
            .add_live_bytes(Region::containing(memory.start()), -(memory.len() as isize));
        self.desk.scratch.old.undo(memory);
    }

    /// Keeps a pinned or large object in place, young if it has the age and the room. A large one
    /// with references is promoted, so that from now on it is scanned by card.
    #[inline(never)]
    fn keep_or_age<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        threshold: usize,
    ) -> Option<bool> {
        let klass = self.klasses.of(header);
        let size = object.size(header, klass);
        let large = self.space.regions.kind_at(object.address()) == Kind::LargeYoung;
        let young = header.age() < threshold
            && (!large
                || !klass.may_hold_references()
                    && self.context.take_survivor_room(size.next_multiple_of(REGION_SIZE)));
        self.keep::<SHARED>(object, header, young)?;
        if large {
            let table = if young { &mut self.tally.stayed_young } else { &mut self.tally.promoted };
            table[header.age()] += size.next_multiple_of(REGION_SIZE) - size;
        }
        Some(young)
    }

    #[inline(always)]
    fn keep<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        young: bool,
    ) -> Option<bool> {
        let size = object.size(header, self.klasses.of(header));
        let kind = self.space.regions.kind_at(object.address());
        self.leave::<SHARED>(object, header, size, kind, young)?;
        self.follow_up(object, header, object, size, young);
        Some(young)
    }

    /// Makes an object survive where it lies.
    #[inline(always)]
    fn leave<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        size: usize,
        kind: Kind,
        young: bool,
    ) -> Option<()> {
        let new_header = if young { header.aged().kept(true) } else { header.tenured() };
        if SHARED {
            object.claim::<true>(header, new_header).then_some(())?;
        } else {
            object.set_mark(new_header); // A blocked thread may be writing the host's bits.
        }
        self.space.live.set::<SHARED>(object.address());
        // SAFETY: it was allocated before the pause.
        unsafe { self.desk.count_live(object, size) };
        if young {
            self.tally.stayed_young[header.age()] += size;
            self.retained.push(object);
        } else {
            self.count_promoted::<SHARED>(object, header, size, kind);
        }
        Some(())
    }

    /// `header` and `kind` are those that the object and its region had.
    #[inline(always)]
    fn count_promoted<const SHARED: bool>(
        &mut self,
        object: ObjectRef,
        header: HeaderWord,
        bytes: usize,
        kind: Kind,
    ) {
        self.tally.promoted[header.age()] += bytes;
        self.tally.evacuated += if kind == Kind::Evacuating { bytes } else { 0 };
        match self.marking {
            Marking::No => {}
            Marking::Updates => self.hand_to_cycle(object.address()),
            Marking::Snapshot => _ = self.space.marks.set::<SHARED>(object.address()),
        }
    }
}

impl Context<'_> {
    fn take_survivor_room(&self, bytes: usize) -> bool {
        self.survivor_room.try_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok()
    }
}
