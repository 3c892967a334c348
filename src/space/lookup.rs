//! From an address to the object around it, while the world is stopped.

use super::{Kind, Region, Space};
use crate::object::{Codec, ObjectRef};
use std::ops::Range;

impl Space {
    /// The last object at or before `address` in its region that has a live bit, or the large
    /// object whose regions cover it. For an address inside an old object, that object.
    pub fn owner(&self, address: usize) -> Option<ObjectRef> {
        let region = Region::containing(address);
        let start = match self.regions.large_head(region) {
            Some(head) => head.start(),
            None => self.live.last_one(region.start(), address)?,
        };
        // SAFETY: both a live bit and a large object's first region mark an object.
        Some(unsafe { ObjectRef::at(start) })
    }

    /// Whether the word at `address`, inside an old object, is a reference by its layout.
    pub fn holds_reference(&self, address: usize) -> bool {
        self.owner(address).is_some_and(|object| {
            self.klasses().of(object.header()).has_reference_at(object, address)
        })
    }

    /// Whether a large object is waiting for a cycle to sweep it.
    fn is_dead_large(&self, head: Region) -> bool {
        self.regions.kind(head) == Kind::LargeOld && !self.live.get(head.start())
    }

    /// The objects with live bits in a small region.
    pub fn live_objects(&self, region: Region) -> impl Iterator<Item = ObjectRef> {
        // SAFETY: a live bit marks an object.
        self.live.ones(region.range()).map(|start| unsafe { ObjectRef::at(start) })
    }

    /// Visits the objects that start in `region`: those known to be live at the last collection
    /// and those allocated since. `visit` returns the object's size, and may stop the walk.
    pub fn walk<E>(
        &self,
        region: Region,
        mut visit: impl FnMut(ObjectRef) -> Result<usize, E>,
    ) -> Result<(), E> {
        let kind = self.regions.kind(region);
        if let Some(head) = self.regions.large_head(region) {
            return self
                .owner(region.start())
                .filter(|_| head == region && !self.is_dead_large(head))
                .map_or(Ok(()), |object| visit(object).map(drop));
        }
        if let Some(list) = self.regions.block_list(region) {
            return self
                .cells(region, list)
                .filter(|&cell| self.is_current(cell))
                .try_for_each(|cell| visit(cell).map(drop));
        }
        let mut at = region.start();
        for live in self.live_objects(region).map(Some).chain([None]) {
            let end = live.map_or(region.end(), ObjectRef::address);
            if kind == Kind::Young && end >= at + self.regions.least_hole(region) {
                while at < end {
                    // SAFETY: the holes of a young region are sequences of objects and fillers.
                    let object = unsafe { ObjectRef::at(at) };
                    at += object
                        .header()
                        .filler_size()
                        .filter(|&size| size != 0)
                        .map_or_else(|| visit(object), Ok)?;
                }
            }
            at = end + live.map_or(Ok(0), &mut visit)?;
        }
        Ok(())
    }

    fn small_typed_regions(&self) -> impl Iterator<Item = Region> {
        self.used_regions().filter(|&region| {
            self.regions.large_head(region).is_none() && self.regions.block_list(region).is_none()
        })
    }

    /// Marks each small typed object in the spare bitmap, so that `find_indexed` works while the
    /// live bitmap is being rebuilt. `clear_index` must follow.
    pub fn index_objects(&self) {
        for region in self.small_typed_regions() {
            let Ok(()) = self.walk::<std::convert::Infallible>(region, |object| {
                self.spare.set::<false>(object.address());
                Ok(self.klasses().size_of(object))
            });
        }
    }

    pub fn clear_index(&self) {
        self.small_typed_regions().for_each(|region| self.spare.clear_cards(region.range()));
    }

    /// As `Locator::find`, on any thread, but it may find a dead block.
    pub fn find_indexed(&self, candidate: Candidate) -> Option<ObjectRef> {
        candidate.resolve(self, |address| {
            let region = Region::containing(address);
            if self.regions.block_list(region).is_some() {
                return self.block_at(address).filter(|&block| !Self::is_freed(block));
            }
            let start = self
                .regions
                .large_head(region)
                .map(Region::start)
                .or_else(|| self.spare.last_one(region.start(), address))?;
            // SAFETY: both an index bit and a large object's first region mark an object.
            Some(unsafe { ObjectRef::at(start) })
                .filter(|&object| address < start + self.klasses().size_of(object))
        })
    }
}

/// An address that an ambiguous word may mean.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    address: usize,
    /// It is the byte before what the word points to, which counts only as the end of an array.
    arrays_only: bool,
}

impl Candidate {
    /// Visits the readings of `word`, raw and decoded, that may be in `heap`.
    #[inline(always)]
    pub fn each(codec: &Codec, heap: &Range<usize>, word: usize, mut visit: impl FnMut(Self)) {
        let displacement = codec.displacement();
        let is_near =
            |address: &usize| address.wrapping_sub(heap.start) <= heap.len() + displacement;
        let mut read = |address: usize| {
            visit(Self { address, arrays_only: false });
            visit(Self { address: address - 1, arrays_only: true });
            if displacement != 0 {
                visit(Self { address: address - displacement, arrays_only: false });
            }
        };
        if is_near(&word) {
            read(word);
        }
        if codec.is_tagged()
            && let Some(address) = codec.untag(word).filter(is_near)
            && address != word
        {
            read(address);
        }
    }

    pub fn may_be_young(self, space: &Space) -> bool {
        let kind = || space.regions.kind_at(self.address);
        space.committed().contains(&self.address)
            && (kind().may_hold_young() || kind() == Kind::LargeTail)
    }

    /// Applies `find` if the address is in a region that is in use.
    fn resolve(
        self,
        space: &Space,
        find: impl FnOnce(usize) -> Option<ObjectRef>,
    ) -> Option<ObjectRef> {
        let in_use = space.committed().contains(&self.address)
            && space.regions.kind_at(self.address) != Kind::Free;
        in_use
            .then(|| find(self.address))?
            .filter(|object| !self.arrays_only || space.klasses().of(object.header()).is_array())
    }
}

/// Resolves ambiguous addresses. In rising order, they cost at most one walk of each hole.
pub struct Locator<'a> {
    space: &'a Space,
    /// The hole being walked, from the last object or filler found in it.
    walked: Range<usize>,
}

impl<'a> Locator<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self { space, walked: 0..0 }
    }

    /// The object that `candidate` points into. Never one that a collection has found dead.
    pub fn find(&mut self, candidate: Candidate) -> Option<ObjectRef> {
        candidate.resolve(self.space, |address| self.object_around(address))
    }

    fn object_around(&mut self, address: usize) -> Option<ObjectRef> {
        let (space, region) = (self.space, Region::containing(address));
        if !self.walked.contains(&address) {
            if space.regions.large_head(region).is_some_and(|head| space.is_dead_large(head)) {
                return None;
            }
            if space.regions.block_list(region).is_some() {
                return space
                    .block_at(address)
                    .filter(|&block| space.is_current(block) && !Space::is_freed(block));
            }
            let before = space.owner(address);
            let start = before.map_or(region.start(), |object| {
                object.address() + space.klasses().size_of(object)
            });
            if address < start {
                return before;
            }
            if space.regions.kind(region) != Kind::Young {
                return None;
            }
            let end = space.live.ones(address..region.end()).next().unwrap_or(region.end());
            if end - start < space.regions.least_hole(region) {
                return None;
            }
            self.walked = start..end;
        }
        self.walk_to(address)
    }

    fn walk_to(&mut self, address: usize) -> Option<ObjectRef> {
        let klasses = self.space.klasses();
        let mut at = self.walked.start.max(self.space.regions.parse_point_before(address));
        loop {
            // SAFETY: the holes of a young region are sequences of objects and fillers.
            let object = unsafe { ObjectRef::at(at) };
            let header = object.header();
            let size = header.filler_size().unwrap_or_else(|| klasses.size_of(object));
            assert!(size != 0, "the heap is corrupt at {at:#x}: a header was overwritten");
            if address < at + size {
                self.walked.start = at;
                return header.filler_size().is_none().then_some(object);
            }
            at += size;
        }
    }
}
