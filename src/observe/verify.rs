//! The heap verifier.
//!
//! 1. Walk every region, checking each header and marking each object in the spare bitmap.
//! 2. Every reference in a root or in an object must be the start of such an object.
//! 3. Every reference from an old object to a young one must be in the remembered set.
//! 4. Every logged slot must be a slot of an old object, in a listed card.

use crate::error::{Result, ensure};
use crate::mutator::{Pause, RootScope, RootVisitor};
use crate::object::{Decoder, Klass, MAX_OBJECT_SIZE, ObjectRef, Slot, SlotVisitor};
use crate::space::{CARD, Kind, REGION_SIZE, Region, Space};
use std::collections::HashSet;
use std::fmt::Arguments;

/// Returns the first fault in the heap.
pub fn verify(pause: &Pause) -> Result<()> {
    let space = pause.space();
    let verifier = Verifier { space, decoder: space.decoder() };
    let regions: Vec<_> = space.used_regions().collect();
    regions.iter().try_for_each(|&region| verifier.check_region(region))?;

    let mut roots = RootChecker { verifier: &verifier, source: String::new(), result: Ok(()) };
    pause.scan_roots(RootScope::All, &mut roots);
    roots.result?;

    let remembered = space.remembered.lock().unwrap();
    let logged_whole: HashSet<_> =
        remembered.objects.iter().map(|object| object.address()).collect();
    let listed: HashSet<_> = remembered.cards.iter().copied().collect();
    for &region in &regions {
        for address in space.spare.ones(region.range()) {
            // SAFETY: `check_region` found an object there.
            let object = unsafe { ObjectRef::at(address) };
            verifier.check_references(object, logged_whole.contains(&address))?;
        }
        space
            .cards
            .ones(region.range())
            .try_for_each(|slot| verifier.check_logged(slot, &listed))?;
    }
    regions.iter().for_each(|region| space.spare.clear_cards(region.range()));
    Ok(())
}

struct Verifier<'a> {
    space: &'a Space,
    decoder: Decoder,
}

impl Verifier<'_> {
    fn klass(&self, object: ObjectRef) -> &Klass {
        self.space.klasses().of(object.header())
    }

    fn check_region(&self, region: Region) -> Result<()> {
        let (space, kind) = (self.space, self.space.regions.kind(region));
        let end = region.start() + space.regions.run_length(region) * REGION_SIZE;
        let (mut live_bytes, mut previous) = (0, None);
        space.walk(region, |object| {
            let (address, header) = (object.address(), object.header());
            let after = || {
                previous.map(|klass| format!(", after an object of {klass}")).unwrap_or_default()
            };
            let klass = space.klass_table.checked(header).filter(|_| !header.is_kept());
            let klass = klass.ok_or_else(|| {
                format!("the header at {address:#x}{} is overwritten: {:#018x}", after(), header.0)
            })?;
            let length = if klass.is_array() { object.length() } else { 0 };
            ensure!(
                length <= MAX_OBJECT_SIZE
                    && klass.checked_size(length).is_ok_and(|size| address + size <= end),
                "the length of the array of {klass} at {address:#x} is overwritten: {length}"
            );
            ensure!(
                !klass.aligned || address.is_multiple_of(16),
                "the object of {klass} at {address:#x} is misaligned"
            );
            ensure!(
                if header.is_old() {
                    space.live.get(address)
                } else {
                    kind.may_hold_young() && !object.is_watched()
                },
                "the mark word of the object of {klass} at {address:#x} is overwritten: {:#06x}",
                header.mark()
            );
            space.spare.set::<false>(address);
            let size = object.size(header, klass);
            live_bytes += if space.live.get(address) { size.min(REGION_SIZE) } else { 0 };
            previous = Some(klass);
            Ok(size)
        })?;
        let recorded = space.regions.live_bytes(region);
        ensure!(
            live_bytes == recorded || kind.is_large_head() && live_bytes.min(recorded) != 0,
            "the region at {:#x} has {live_bytes} live bytes, but {recorded} are on record",
            region.start()
        );
        Ok(())
    }

    /// The object that `slot` refers to, if it is a reference.
    fn check_slot(&self, slot: Slot) -> Result<Option<ObjectRef>> {
        let word = slot.load();
        let Some(target) = self.decoder.decode::<true>(word) else { return Ok(None) };
        let address = target.address();
        let in_use = self.space.committed().contains(&address)
            && self.space.regions.kind_at(address) != Kind::Free;
        ensure!(
            in_use && self.space.spare.get(address),
            "holds {word:#x}, which is in the heap but is not the start of a live object"
        );
        Ok(Some(target))
    }

    fn check_references(&self, object: ObjectRef, logged_whole: bool) -> Result<()> {
        let (klass, address, old) =
            (self.klass(object), object.address(), object.header().is_old());
        let watched = old && !logged_whole;
        ensure!(
            watched == object.is_watched(),
            "the object of {klass} at {address:#x} has the wrong barrier bit"
        );
        let mut result = Ok(());
        let mut check = |slot: Slot, from_callback: bool| {
            let fault = self.check_slot(slot).and_then(|target| {
                let Some(young) = target.filter(|target| watched && !target.header().is_old()) else { return Ok(()) };
                ensure!(
                    !from_callback && self.space.cards.get(slot.address()),
                    "was written without a write barrier: the young object of {} there would be lost",
                    self.klass(young)
                );
                Ok(())
            });
            if let (Ok(()), Err(fault)) = (&result, fault) {
                let field = match from_callback {
                    true => "a slot that its trace callback reports".into(),
                    false => format!("the field at offset {}", slot.address() - address),
                };
                result = Err(format!("in the object of {klass} at {address:#x}, {field} {fault}"));
            }
        };
        klass.each_slot(object, 0..usize::MAX, |slot| check(slot, false));
        klass.trace(object, &mut |slot| check(slot, true));
        result
    }

    fn check_logged(&self, slot: usize, listed: &HashSet<usize>) -> Result<()> {
        ensure!(
            listed.contains(&(slot / CARD * CARD)),
            "the logged slot at {slot:#x} is in a card that is not listed"
        );
        let owner = self.space.owner(slot).filter(|object| object.header().is_old());
        let object = owner.ok_or_else(|| {
            format!("the barrier was given the slot at {slot:#x}, which is not in its object")
        })?;
        let (klass, offset, mut declared) = (self.klass(object), slot - object.address(), false);
        klass.each_possible_slot(object, offset..offset + 1, |_| declared = true);
        ensure!(
            declared,
            "a reference was stored at offset {offset} of {klass}, which its reference map leaves out"
        );
        Ok(())
    }
}

struct RootChecker<'a> {
    verifier: &'a Verifier<'a>,
    source: String,
    result: Result<()>,
}

impl SlotVisitor for RootChecker<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        if self.result.is_ok() {
            let checked =
                first.run(count).try_for_each(|slot| self.verifier.check_slot(slot).map(drop));
            self.result = checked.map_err(|fault| format!("{} {fault}", self.source));
        }
    }
}

impl RootVisitor for RootChecker<'_> {
    fn source(&mut self, name: Arguments) {
        self.source = name.to_string();
    }
}
