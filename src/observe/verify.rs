//! The heap verifier.
//!
//! 1. Walk every region, checking each header and marking each object in the spare bitmap.
//! 2. Every reference in a root, a weak table or an object must be to such an object.
//! 3. Every reference to a young object from an old one must be in the remembered set, and there
//!    must be none from a fiber that young collections skip.
//!    So must a reference to a candidate for evacuation be, once its holder has been scanned.
//! 4. Every logged slot must be a slot of an old object, in a listed card.
//! 5. Only locals may refer to an object on a stack.
//! 6. A word that no reference map covers, and that holds an object's address, earns a warning.

use super::Reachable;
use crate::error::{Result, ensure, warn};
use crate::mutator::{Parked, Pause, RootVisitor, Source};
use crate::object::{Klass, ObjectRef, Slot, SlotVisitor, WORD};
use crate::registry::{Scope, WeakPhase};
use crate::space::{CARD, Decoder, Entry, Kind, REGION_SIZE, Region, Space, WHOLE};
use hashbrown::{HashMap, HashSet};
use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;

/// Returns the first fault in the heap.
pub fn verify(pause: &Pause, check_maps: bool) -> Result<()> {
    let space = pause.space();
    let mut locals = Locals::default();
    pause.scan_roots(Scope::All, &mut locals);
    let verifier = Verifier {
        pause,
        space,
        decoder: space.decoder(),
        locals,
        reachable: OnceCell::new(),
        sets: Sets::new(space),
    };
    let regions: Vec<_> = space.used_regions().collect();
    regions.iter().try_for_each(|&region| verifier.check_region(region))?;

    let mut roots = RootChecker {
        verifier: &verifier,
        source: String::new(),
        holder: Holder::Global,
        must_be_old: false,
        result: Ok(()),
    };
    pause.scan_all_slots(&mut roots);
    roots.source(Source::Weak);
    pause.weak_hook.call(&mut roots, WeakPhase::TN_WEAK_SWEEP, false);
    roots.must_be_old = space.has_barriers;
    pause.scan_fiber_slots(Parked::Untouched, &mut roots);
    roots.result?;

    let remembered = space.remembered.lock().unwrap();
    let logged_whole: HashSet<_> = remembered.objects.iter().copied().collect();
    let listed: HashSet<_> = remembered.cards.iter().copied().collect();
    for &region in &regions {
        space
            .cards
            .ones(region.range())
            .try_for_each(|slot| verifier.check_logged(slot, &listed))?;
        for address in space.spare.ones(region.range()) {
            // SAFETY: `check_region` found an object there.
            let object = unsafe { ObjectRef::at(address) };
            verifier.check_references(object, logged_whole.contains(&object))?;
            if check_maps {
                verifier.warn_of_unlisted_references(object);
            }
        }
    }
    regions.iter().for_each(|region| space.spare.clear_cards(region.range()));
    Ok(())
}

struct Verifier<'a, 'p> {
    pause: &'a Pause<'p>,
    space: &'a Space,
    decoder: Decoder<'a>,
    locals: Locals,
    reachable: OnceCell<Reachable<'p>>,
    sets: Sets,
}

/// The candidates' remembered sets, and what has yet to be scanned for them.
struct Sets {
    entries: HashSet<Entry>,
    unscanned: HashSet<Region>,
    callbacks: HashSet<ObjectRef>,
}

impl Sets {
    fn new(space: &Space) -> Self {
        let candidates = space.candidates();
        Self {
            entries: candidates.entries().collect(),
            unscanned: candidates.unscanned.iter().copied().collect(),
            callbacks: candidates.callbacks.iter().copied().collect(),
        }
    }

    fn lack(&self, space: &Space, holder: ObjectRef, place: usize, target: ObjectRef) -> bool {
        let is_covered = |entry| [entry, Entry::LOST].iter().any(|it| self.entries.contains(it));
        space.entry_for(place, target).is_some_and(|entry| !is_covered(entry))
            && !self.unscanned.contains(&Region::containing(place))
            && !(place & WHOLE != 0 && self.callbacks.contains(&holder))
    }
}

impl Verifier<'_, '_> {
    fn klass(&self, object: ObjectRef) -> &Klass {
        self.space.klasses().of(object.header())
    }

    fn check_region(&self, region: Region) -> Result<()> {
        let (space, kind) = (self.space, self.space.regions.kind(region));
        let end = region.start() + space.regions.run_length(region) * REGION_SIZE;
        let (mut live_bytes, mut previous) = (0, None);
        space.walk(region, |object| {
            let (address, header) = (object.address(), object.header());
            let Some(klass) = space.klass_table.checked(header).filter(|_| !header.is_kept())
            else {
                let after = previous
                    .map(|klass| format!(", after an object of {klass}"))
                    .unwrap_or_default();
                return Err(format!(
                    "the header at {address:#x}{after} is overwritten: {:#018x}",
                    header.0
                ));
            };
            let length = if klass.is_array() { object.length() } else { 0 };
            let generation_agrees = match header.is_old() {
                true => space.live.get(address),
                false => kind.may_hold_young() && !object.is_watched(),
            };
            let fault = if !klass.checked_size(length).is_ok_and(|size| address + size <= end) {
                format!("has its length overwritten: {length}")
            } else if klass.aligned && !address.is_multiple_of(16) {
                "is misaligned".into()
            } else if !generation_agrees {
                format!("has its mark word overwritten: {:#06x}", header.mark())
            } else {
                space.spare.set::<false>(address);
                let size = object.size(header, klass);
                live_bytes += if space.live.get(address) { size.min(REGION_SIZE) } else { 0 };
                previous = Some(klass);
                return Ok(size);
            };
            Err(format!("the object of {klass} at {address:#x} {fault}"))
        })?;
        let recorded = space.regions.live_bytes(region);
        ensure!(
            live_bytes == recorded
                || space.sweeping.load(Relaxed)
                || kind.is_large_head() && live_bytes.min(recorded) != 0,
            "the region at {:#x} has {live_bytes} live bytes, but {recorded} are on record",
            region.start()
        );
        Ok(())
    }

    fn is_object(&self, object: ObjectRef) -> bool {
        let (space, address) = (self.space, object.address());
        space.committed().contains(&address)
            && space.regions.kind_at(address) != Kind::Free
            && space.spare.get(address)
    }

    /// The object in the heap that `slot` refers to, if it refers to one.
    fn check_slot(&self, slot: Slot, holder: Holder) -> Result<Option<ObjectRef>> {
        let (word, codec) = (slot.load(), self.decoder.codec);
        let Some(target) = self.decoder.decode::<true>(word) else {
            let address =
                codec.untag(word).map_or(0, |address| address.wrapping_sub(codec.displacement()));
            return self.check_outside_pointer(address, holder).map(|()| None);
        };
        ensure!(
            self.is_object(target),
            "holds {word:#x}, which is in the heap but is not the start of a live object: a missing \
             root let that object go, or this is no reference and the reference map is wrong"
        );
        Ok(Some(target))
    }

    fn check_outside_pointer(&self, address: usize, holder: Holder) -> Result<()> {
        if matches!(holder, Holder::Local) || !address.is_multiple_of(WORD) {
            return Ok(());
        }
        if let Some(klass) = self.locals.0.get(&address) {
            return Err(format!(
                "holds a local object of {klass}, which has escaped from its frame"
            ));
        }
        let has_header = || {
            // SAFETY: it is a word in a live frame.
            let header = unsafe { ObjectRef::at(address) }.header();
            self.space
                .klass_table
                .checked(header)
                .is_some_and(|klass| klass.prefix.header == header.0)
        };
        // A dead object may well have outlived a frame that it points into.
        let is_live = || match holder {
            Holder::Object(object) => {
                self.reachable.get_or_init(|| Reachable::find(self.pause)).contains(object)
            }
            _ => true,
        };
        let dangles = self.pause.is_in_dead_frame(address).is_some_and(|gone| gone || has_header());
        ensure!(
            !(dangles && is_live()),
            "holds {address:#x}, which has escaped from a stack frame that is gone"
        );
        Ok(())
    }

    fn check_references(&self, object: ObjectRef, logged_whole: bool) -> Result<()> {
        let (klass, address) = (self.klass(object), object.address());
        let watched = self.space.has_barriers && object.header().is_old() && !logged_whole;
        ensure!(
            watched == object.is_watched(),
            "the object of {klass} at {address:#x} has the wrong barrier bit"
        );
        let mut result = Ok(());
        let mut check = |slot: Slot, from_callback: bool| {
            let is_unlogged = watched && (from_callback || !self.space.cards.get(slot.address()));
            let place = if from_callback { address | WHOLE } else { slot.address() };
            let fault = match self.check_slot(slot, Holder::Object(object)) {
                Ok(Some(old)) if is_unlogged && self.sets.lack(self.space, object, place, old) => {
                    format!(
                        "is in no remembered set, so it was written without a write barrier: it would be \
                     left behind when the object of {} there moves",
                        self.klass(old)
                    )
                }
                Ok(Some(young)) if is_unlogged && !young.header().is_old() => {
                    format!(
                        "was written without a write barrier: the young object of {} there would be lost",
                        self.klass(young)
                    )
                }
                Ok(_) => return,
                Err(fault) => fault,
            };
            if result.is_ok() {
                let place = match from_callback {
                    true => "a slot that its trace callback reports".into(),
                    false => format!("the {}", klass.place(slot.address() - address)),
                };
                result = Err(format!("in the object of {klass} at {address:#x}, {place} {fault}"));
            }
        };
        klass.each_slot(object, 0..usize::MAX, |slot| check(slot, false));
        klass.trace(object, &mut |slot| check(slot, true));
        result
    }

    /// Only a warning, since a host may keep an address as a number.
    fn warn_of_unlisted_references(&self, object: ObjectRef) {
        let klass = self.klass(object);
        if klass.is_builtin || klass.has_trace_callback {
            return;
        }
        for offset in klass.word_offsets(object).step_by(WORD) {
            let target = self.decoder.codec.decode::<true>(object.slot(offset).load());
            if let Some(target) =
                target.filter(|&target| target != object && self.is_object(target))
                && !klass.may_have_reference_at(object, offset)
                && klass.is_first_warning()
            {
                warn(format!(
                    "in an object of {klass}, the {} holds the address of an object of {}, but the \
                     reference map leaves it out. If it is a reference, that object can be lost",
                    klass.place(offset),
                    self.klass(target)
                ));
            }
        }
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
        let (klass, offset) = (self.klass(object), slot - object.address());
        ensure!(
            klass.may_have_reference_at(object, offset),
            "a reference was stored at offset {offset} of {klass}, which its reference map leaves out"
        );
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Holder {
    /// The only kind that may refer to an object on a stack.
    Local,
    Global,
    Object(ObjectRef),
}

/// The objects on stacks, with their klasses' names.
#[derive(Default)]
struct Locals(HashMap<usize, String>);

impl SlotVisitor for Locals {
    fn slots(&mut self, _: Slot, _: usize) {}
}

impl RootVisitor for Locals {
    fn source(&mut self, source: Source) {
        if let Source::Local(object, klass) = source {
            self.0.insert(object.address(), klass.to_string());
        }
    }
}

struct RootChecker<'a, 'b, 'p> {
    verifier: &'a Verifier<'b, 'p>,
    source: String,
    holder: Holder,
    must_be_old: bool,
    result: Result<()>,
}

impl SlotVisitor for RootChecker<'_, '_, '_> {
    fn slots(&mut self, first: Slot, count: usize) {
        let check = |slot| match self.verifier.check_slot(slot, self.holder)? {
            Some(young) if self.must_be_old && !young.header().is_old() => Err(format!(
                "of a parked fiber was written without tn_fiber_touch: the young object of {} there would be lost",
                self.verifier.klass(young)
            )),
            _ => Ok(()),
        };
        if self.result.is_ok() {
            self.result = first
                .run(count)
                .try_for_each(check)
                .map_err(|fault| format!("{} {fault}", self.source));
        }
    }

    fn survives(&mut self, slot: Slot) -> bool {
        self.slots(slot, 1);
        true
    }
}

impl RootVisitor for RootChecker<'_, '_, '_> {
    fn source(&mut self, source: Source) {
        let is_local = matches!(source, Source::Frame | Source::Local(..) | Source::Hook(_));
        self.holder = if is_local { Holder::Local } else { Holder::Global };
        self.source = source.to_string();
    }
}
