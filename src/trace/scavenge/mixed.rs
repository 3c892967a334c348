//! Adding old regions to a young collection, by making them young again.
//!
//! Their objects lose their live bits and get the greatest age, and their remembered sets become
//! logged slots. The scavenger then needs to know nothing more: it promotes what it reaches, by
//! copying or, if that cannot be, in place.

use crate::object::ObjectRef;
use crate::os::prefetch;
use crate::space::{Group, Kind, Region, Remembered, Space, WHOLE};
use std::sync::atomic::Ordering::Relaxed;

/// How many entries ahead their cards are loaded.
const LOOKAHEAD: usize = 16;

/// Only after the pins have been found, which needs the live bits.
pub(super) fn demote(space: &Space, groups: &[Group], remembered: &mut Remembered) {
    for &region in groups.iter().flat_map(|group| &group.regions) {
        for object in space.live_objects(region) {
            let header = object.header();
            object.set_mark(header.demoted());
            if space.klasses().of(header).immovable {
                space.regions.set_holds_immovable(region);
            }
        }
        space.live.clear_cards(region.range());
        space.cards.clear_cards(region.range());
        space.old_bytes.fetch_sub(space.regions.live_bytes(region), Relaxed);
        space.regions.set_live_bytes(region, 0);
        space.regions.set_kind(region, Kind::Evacuating);
    }
    // A holder that is being evacuated is scanned if it is reached.
    let stays = |address| space.regions.kind(Region::containing(address)) != Kind::Evacuating;
    remembered.cards.retain(|&card| stays(card));
    remembered.objects.retain(|object| stays(object.address()));
    for Group { places, .. } in groups {
        for (index, &place) in places.iter().enumerate().filter(|&(_, &place)| stays(place)) {
            places
                .get(index + LOOKAHEAD)
                .inspect(|&&next| prefetch(space.cards.address_of_word(next)));
            match place & WHOLE {
                0 => remembered.log_slot_alone(space, place),
                // SAFETY: the entry was made from an old object, and no entry is stale.
                _ => remembered.log_object(unsafe { ObjectRef::at(place - WHOLE) }),
            }
        }
    }
}
