//! Sliding compaction, after a mark. Objects keep their order, and need no room to move.
//!
//! 1. Record what the host's roots and trace callbacks report. A slot may be reported twice, or
//!    through a temporary, so its new value is computed from this record and not from the slot.
//! 2. Plan. The objects that start in one card move as a group, or stay if one of them must.
//!    Each new address gets a bit in the spare bitmap, and the card's word in the card table,
//!    which a full collection leaves empty, takes the group's first. So an object that is `n`th in
//!    its card goes to the `n`th new address from there, whatever hashes and alignment add.
//!    If they all move the same distance, as dense data does, the word holds that distance instead.
//! 3. Move, lowest first. An object that moves at all moves by a word or more, which is the most
//!    that it grows, so it never overwrites one that has yet to move.
//! 4. Update the slots that layouts describe, in parallel, and then the host's. Forwarding reads
//!    only the tables.

use super::{Pins, Workers};
use crate::error::fatal;
use crate::mutator::{Pause, RootVisitor};
use crate::object::{Feature, ObjectRef, Slot, SlotVisitor, WORD};
use crate::os::may_grow;
use crate::registry::WeakPhase;
use crate::space::{Bitmap, CARD, Decoder, Kind, REGION_SIZE, Region, Space};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// With fewer regions than this, updating takes less time than waking helpers.
const WORTH_SHARING: usize = 32;
/// Set in a card's word if that is a distance, and not an address.
const IS_DISTANCE: usize = 1;

/// Compacts the small-object regions with at most `most_live` bytes live. Does nothing, and
/// returns false, if there is no memory for the record.
pub fn compact(pause: &Pause, workers: &Workers, pins: &Pins, most_live: usize) -> bool {
    pause.phase(c"Compact");
    let space = pause.space();
    let occupied: Vec<_> = space
        .used_regions()
        .filter(|&region| {
            space.regions.live_bytes(space.regions.large_head(region).unwrap_or(region)) != 0
        })
        .collect();
    let sparse = |&region: &Region| {
        space.regions.large_head(region).is_none()
            && space.regions.block_list(region).is_none()
            && space.regions.live_bytes(region) <= most_live
    };
    let Some((mut with_callbacks, record)) = record_host(pause, &occupied) else { return false };
    let regions: Vec<_> = space.used_regions().filter(sparse).collect();
    regions.iter().for_each(|&region| space.regions.set_kind(region, Kind::Compacting));
    let forwarder = Forwarder { space, decoder: space.decoder() };

    plan(space, &regions, pins);
    regions.iter().for_each(|&region| slide(&forwarder, region));
    for object in &mut with_callbacks {
        // SAFETY: the object has moved there.
        *object = unsafe { ObjectRef::at(forwarder.address(*object)) };
    }

    let mut holders = occupied;
    holders.retain(|&region| {
        space.regions.kind(region) != Kind::Compacting && space.regions.block_list(region).is_none()
    });
    holders.extend(&regions);
    let next = AtomicUsize::new(0);
    let update = |_| {
        while let Some(&region) = holders.get(next.fetch_add(1, Relaxed)) {
            forwarder.update_region(region);
        }
    };
    if holders.len() >= WORTH_SHARING {
        workers.run(&update, || update(0))
    } else {
        update(0)
    }
    let mut record = record.into_iter();
    scan_host(pause, &with_callbacks, &mut |slot: Slot| {
        forwarder.update_reported(slot, record.next())
    });
    pause.weak_hook.call(&mut &forwarder, WeakPhase::TN_WEAK_SWEEP, false);

    for card in regions.iter().flat_map(|region| region.range().step_by(CARD)) {
        space.live.word(card).store(space.spare.word(card).swap(0, Relaxed), Relaxed);
        space.cards.word(card).store(0, Relaxed);
    }
    true
}

/// The objects that have trace callbacks, and the words that those and the roots report.
fn record_host(pause: &Pause, occupied: &[Region]) -> Option<(Vec<ObjectRef>, Vec<usize>)> {
    let (space, mut with_callbacks) = (pause.space(), Vec::new());
    if space.klass_table.has(Feature::TraceCallback) {
        for object in occupied.iter().flat_map(|&region| space.live_objects(region)) {
            if space.klasses().of(object.header()).has_trace_callback {
                may_grow(&with_callbacks).then(|| with_callbacks.push(object))?;
            }
        }
    }
    let mut record = Some(Vec::new());
    scan_host(pause, &with_callbacks, &mut |slot: Slot| match &mut record {
        Some(words) if may_grow(words) => words.push(slot.load()),
        _ => record = None,
    });
    Some((with_callbacks, record?))
}

fn scan_host(pause: &Pause, with_callbacks: &[ObjectRef], visitor: &mut dyn RootVisitor) {
    pause.scan_all_slots(visitor);
    for &object in with_callbacks {
        pause.space().klasses().of(object.header()).trace(object, visitor);
    }
}

fn plan(space: &Space, regions: &[Region], pins: &Pins) {
    regions.iter().for_each(|&region| space.regions.set_live_bytes(region, 0));
    let mut pinned_cards: Vec<_> =
        pins.objects().iter().map(|object| object.address() / CARD * CARD).collect();
    pinned_cards.sort_unstable();
    let mut pinned_cards = pinned_cards.into_iter().peekable();
    let (mut target, mut cursor) = (0, regions.first().map_or(0, |region| region.start()));
    // Each object's new address and size.
    let mut places = Vec::new();
    for (source, region) in regions.iter().enumerate() {
        for card in region.range().step_by(CARD) {
            let starts = space.live.word(card).load(Relaxed);
            if starts == 0 {
                continue;
            }
            while pinned_cards.next_if(|&pinned| pinned < card).is_some() {}
            // SAFETY: a live bit marks an object.
            let at = |address| unsafe { ObjectRef::at(address) };
            let is_immovable = |address| space.klasses().of(at(address).header()).immovable;
            let pinned = pinned_cards.peek() == Some(&card)
                || Bitmap::addresses(card, &mut { starts }).any(is_immovable);
            if pinned {
                target = source;
            }
            loop {
                places.clear();
                for address in Bitmap::addresses(card, &mut { starts }) {
                    let object = at(address);
                    let (header, klass) = (object.header(), space.klasses().of(object.header()));
                    let to =
                        if pinned { address } else { cursor + (cursor & klass.alignment_slack()) };
                    let size = object.size(header, klass)
                        + usize::from(to != address && header.grows_when_moved()) * WORD;
                    places.push((to, size));
                    cursor = to + size;
                }
                if cursor <= regions[target].end() {
                    break;
                }
                target += 1;
                cursor = regions[target].start();
            }
            let distance =
                (card + starts.trailing_zeros() as usize * WORD).wrapping_sub(places[0].0);
            let together = Bitmap::addresses(card, &mut { starts })
                .zip(&places)
                .all(|(address, &(to, _))| address.wrapping_sub(to) == distance);
            let word = if together { distance | IS_DISTANCE } else { places[0].0 };
            space.cards.word(card).store(word as u64, Relaxed);
            for &(to, size) in &places {
                space.spare.set::<false>(to);
                space.regions.add_live_bytes(regions[target], size as isize);
            }
        }
    }
}

fn slide(forwarder: &Forwarder, region: Region) {
    let space = forwarder.space;
    for card in region.range().step_by(CARD) {
        let mut starts = space.live.word(card).load(Relaxed);
        if starts == 0 {
            continue;
        }
        for (address, to) in Bitmap::addresses(card, &mut starts).zip(forwarder.destinations(card))
        {
            if to == address {
                continue;
            }
            // SAFETY: a live bit marks an object, and all that was where it goes has moved.
            let object = unsafe { ObjectRef::at(address) };
            let (header, size) = (object.header(), space.klasses().size_of(object));
            // SAFETY: as above.
            let moved = unsafe { object.slide(size, to) };
            if header.grows_when_moved() {
                moved.slot(size).store(space.address_hash(object, header) as usize);
                moved.set_header(header.with_hash_appended());
            }
        }
    }
}

struct Forwarder<'a> {
    space: &'a Space,
    decoder: Decoder<'a>,
}

impl Forwarder<'_> {
    /// The new addresses of the objects that start in `card`, and of some after them.
    #[inline(always)]
    fn destinations(&self, card: usize) -> impl Iterator<Item = usize> {
        let mut first = self.space.cards.word(card).load(Relaxed) as usize;
        if first & IS_DISTANCE != 0 {
            let offset = self.space.live.word(card).load(Relaxed).trailing_zeros() as usize * WORD;
            first = (card / CARD * CARD + offset).wrapping_sub(first - IS_DISTANCE);
        }
        self.space.spare.ones(first..Region::containing(first).end())
    }

    #[inline(always)]
    fn address(&self, object: ObjectRef) -> usize {
        let address = object.address();
        if self.space.regions.kind_at(address) != Kind::Compacting {
            return address;
        }
        let word = self.space.cards.word(address).load(Relaxed) as usize;
        if word & IS_DISTANCE != 0 {
            return address.wrapping_sub(word - IS_DISTANCE);
        }
        let rank =
            (self.space.live.word(address).load(Relaxed) & (Bitmap::bit(address) - 1)).count_ones();
        self.destinations(address).nth(rank as usize).expect("every marked object has a place")
    }

    #[inline(always)]
    fn word(&self, word: usize) -> usize {
        self.decoder
            .decode::<true>(word)
            .map_or(word, |object| word - (object.address() - self.address(object)))
    }

    /// Leaves a slot unwritten if it can, since a blocked thread may be writing to a pinned object.
    #[inline(always)]
    fn update(&self, slot: Slot) {
        let word = slot.load();
        let new = self.word(word);
        if new != word {
            slot.store(new);
        }
    }

    fn update_region(&self, region: Region) {
        let space = self.space;
        let update = |object: ObjectRef, offsets| {
            space
                .klasses()
                .of(object.header())
                .each_slot(object, offsets, |slot| self.update(slot));
        };
        if let Some(object) =
            space.regions.large_head(region).and_then(|head| space.owner(head.start()))
        {
            let offset = region.start() - object.address();
            return update(object, offset..offset + REGION_SIZE);
        }
        let starts =
            if space.regions.kind(region) == Kind::Compacting { &space.spare } else { &space.live };
        // SAFETY: those bits mark where the region's objects are now.
        starts
            .ones(region.range())
            .for_each(|address| update(unsafe { ObjectRef::at(address) }, 0..REGION_SIZE));
    }

    /// Updates a slot that held `recorded` when the host first reported it.
    fn update_reported(&self, slot: Slot, recorded: Option<usize>) {
        let (now, new) = (slot.load(), recorded.map(|word| self.word(word)));
        match new {
            Some(new) if now == new => {}
            Some(new) if Some(now) == recorded => slot.store(new),
            _ if self.decoder.decode::<true>(now).is_none() => {}
            _ => fatal(
                "a scanning hook or trace callback did not report the same slots each time that one collection called it",
            ),
        }
    }
}

/// For the weak hook, which reports each slot once.
impl SlotVisitor for &Forwarder<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        first.run(count).for_each(|slot| self.update(slot));
    }

    fn survives(&mut self, slot: Slot) -> bool {
        self.slots(slot, 1);
        true
    }
}
