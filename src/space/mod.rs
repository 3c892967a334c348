//! The heap's memory: one reserved range, cut into regions, with tables beside it.
//!
//! 1. An object up to `LARGE_OBJECT` bytes lies inside one region. A larger one has a run of
//!    regions to itself, and never moves.
//! 2. `live` has a bit at the start of every object that is old, or that stayed in place in the
//!    last collection. A region's `live_bytes` is the sum of their sizes.
//! 3. What lies between those objects is a hole. Both generations allocate by bumping through
//!    holes, so a region may hold young and old objects; the header says which is which.
//! 4. A region whose holes are being filled belongs to one allocator.
//! 5. In a `Young` region, every hole of its `least_hole` bytes or more is a sequence of objects
//!    and fillers whenever the world is stopped.
//! 6. A free region has no bits set in any table.

mod bitmap;
mod blocks;
mod candidates;
mod decode;
mod eden;
mod habit;
mod hash;
mod holes;
mod lookup;
mod pool;
#[cfg(test)]
mod properties;
mod region;
mod remembered;
mod snapshot;
mod supply;
mod table;
mod turns;

pub use bitmap::{Bitmap, CARD};
pub use blocks::{BLOCK_LISTS, FREED, REGISTERED, UNCOLLECTABLE, block_list};
pub use candidates::{Candidates, Entry, Group, WHOLE};
pub use decode::Decoder;
pub use eden::Eden;
pub use habit::Habit;
pub use holes::{Holes, Lab};
pub use lookup::{Candidate, Locator};
pub use region::{Kind, LARGE_OBJECT, PARSE_STRIDE, REGION_SIZE, Region, Regions};
pub use remembered::Remembered;
pub use supply::{Purpose, Supply, Uptake};

use crate::error::{Result, ensure};
use crate::object::{Codec, Encoding, KlassTable, Klasses};
use crate::os::{self, HUGE_PAGE, Mapping, Reserve};
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// What freed memory is filled with under stress. As an address, it faults.
const POISON: u8 = 0xDE;

/// The most memory that a growing heap asks for before it needs it.
const MOST_AHEAD: usize = 8 << 20;

/// Up to this size a heap touches no memory before it must.
const SMALL_HEAP: usize = 32 << 20;

type GrowthListener = Box<dyn Fn(Range<usize>) + Send + Sync>;

pub struct Space {
    memory: Mapping,
    pub reserve: Reserve,
    /// The end of the committed addresses.
    frontier: AtomicUsize,
    pub max_bytes: usize,
    pub klass_table: KlassTable,
    encoding: OnceLock<Encoding>,
    pub regions: Regions,
    pub live: Bitmap,
    /// All clear, except while a scavenge, compaction, the verifier or `index_objects` is using it.
    pub spare: Bitmap,
    /// What the cycle under way has reached; otherwise all clear.
    pub marks: Bitmap,
    /// What marking has yet to look at and has no room for; otherwise all clear.
    pub spilled: Bitmap,
    /// A bit for each logged slot. See `Remembered`.
    pub cards: Bitmap,
    pub eden: Eden,
    supply: Mutex<Supply>,
    /// The allocator for small objects that are born old.
    pretenured: Mutex<Lab>,
    /// For each list of blocks, the batches that no thread has taken yet.
    free_cells: Mutex<Vec<Vec<blocks::Batch>>>,
    /// What no running thread holds of the remembered set.
    pub remembered: Mutex<Remembered>,
    pub snapshot: snapshot::Snapshot,
    candidates: Mutex<Candidates>,
    /// The bytes of old objects, live or not yet found dead.
    pub old_bytes: AtomicUsize,
    /// How far objects that are born old may take `old_bytes` before a collection.
    pub old_limit: AtomicUsize,
    /// Whether the generations may use each other's budgets.
    pub flexible: AtomicBool,
    /// Whether some regions have yet to learn what the last remark found in them.
    pub sweeping: AtomicBool,
    /// Whether a cycle has ever used `marks`.
    pub has_cycles: AtomicBool,
    pub turns: turns::Turns,
    /// Told which addresses the heap is likely to need next, each time that it grows.
    pub on_growth: OnceLock<GrowthListener>,
    /// The collections so far.
    pub epoch: AtomicU32,
    /// Whether freed memory is poisoned, and kept from reuse for a while.
    pub poisons: bool,
    /// Whether old objects are watched.
    pub has_barriers: bool,
}

impl Space {
    pub fn new(max_bytes: usize, poisons: bool, has_barriers: bool) -> Result<Self> {
        let max_bytes = max_bytes / REGION_SIZE * REGION_SIZE;
        // Spare addresses let a large object find a run of regions in a fragmented heap.
        let roomy = (2 * max_bytes + (256 << 20)).next_multiple_of(HUGE_PAGE);
        let exact = max_bytes.next_multiple_of(HUGE_PAGE);
        let reserve = |addresses| Self::reserve(addresses, max_bytes, poisons, has_barriers);
        // The heap grows by huge pages, and its tables lie just past it.
        let allowed = os::address_limit() / 2 / HUGE_PAGE * HUGE_PAGE;
        reserve(roomy.min(allowed).max(exact)).or_else(|_| reserve(exact))
    }

    fn reserve(
        addresses: usize,
        max_bytes: usize,
        poisons: bool,
        has_barriers: bool,
    ) -> Result<Self> {
        let (most_klasses, klasses) = KlassTable::limits();
        let ([kinds, facts], bits) = (Regions::bytes_for(addresses), Bitmap::bytes_for(addresses));
        let [memory, klasses, kinds, facts, bitmaps @ ..] =
            Mapping::reserve([addresses, klasses, kinds, facts, bits, bits, bits, bits, bits])?;
        // A heap that stays within its first huge page's worth stays small.
        memory.prefer_huge_pages(HUGE_PAGE..memory.size());
        let range = memory.base()..memory.base() + memory.size();
        let [live, spare, marks, spilled, cards] = bitmaps.map(|bits| Bitmap::new(bits, &range));
        Ok(Self {
            frontier: AtomicUsize::new(range.start),
            max_bytes,
            klass_table: KlassTable::new(klasses, most_klasses),
            encoding: OnceLock::new(),
            regions: Regions::new([kinds, facts], &range),
            live,
            spare,
            marks,
            spilled,
            sweeping: AtomicBool::new(false),
            has_cycles: AtomicBool::new(false),
            turns: Default::default(),
            on_growth: OnceLock::new(),
            cards,
            eden: Eden::default(),
            supply: Mutex::default(),
            pretenured: Mutex::default(),
            remembered: Mutex::default(),
            snapshot: Default::default(),
            candidates: Mutex::default(),
            old_bytes: AtomicUsize::new(0),
            old_limit: AtomicUsize::new(0),
            flexible: AtomicBool::new(false),
            epoch: AtomicU32::new(0),
            poisons,
            has_barriers,
            free_cells: Mutex::default(),
            reserve: Reserve::new()?,
            memory,
        })
    }

    /// Commits at least `bytes` more addresses, and their part of each table.
    fn grow(&self, bytes: usize) -> Result<()> {
        let size = self.committed().len();
        let size = (size + bytes).next_multiple_of(HUGE_PAGE);
        ensure!(size <= self.memory.size(), "no run of free addresses is long enough");
        // Committing stops every thread that is taking a page fault, so it is done in long strides.
        let stride = (size.next_power_of_two() / 8).max(HUGE_PAGE);
        let committed = (size + size / 8).next_multiple_of(stride).min(self.memory.size());
        self.commit(committed).or_else(|_| self.commit(size))?;
        if size > SMALL_HEAP {
            // A pause would otherwise be the first to touch these bits.
            let added = self.committed().end..self.memory.base() + size;
            self.live.populate(added.clone());
            if self.has_cycles.load(Relaxed) {
                self.marks.populate(added);
            }
        }
        let frontier = self.memory.base() + size;
        self.frontier.store(frontier, Release);
        let unclaimed = self.eden.capacity().saturating_sub(self.eden.claimed() + HUGE_PAGE);
        let ahead =
            (size / 32).max(unclaimed).min(MOST_AHEAD).min(self.max_bytes.saturating_sub(size));
        self.on_growth
            .get()
            .inspect(|tell| tell(frontier..frontier + ahead / HUGE_PAGE * HUGE_PAGE));
        Ok(())
    }

    fn commit(&self, size: usize) -> Result<()> {
        self.reserve.check_for(size)?;
        self.memory.commit(size)?;
        self.regions.commit(size)?;
        self.bitmaps().iter().try_for_each(|bitmap| bitmap.commit(size))
    }

    fn bitmaps(&self) -> [&Bitmap; 5] {
        [&self.live, &self.spare, &self.marks, &self.spilled, &self.cards]
    }

    #[inline(always)]
    pub fn reserved(&self) -> Range<usize> {
        self.memory.base()..self.memory.base() + self.memory.size()
    }

    /// The addresses that the tables cover.
    #[inline(always)]
    pub fn committed(&self) -> Range<usize> {
        self.memory.base()..self.frontier.load(Acquire)
    }

    /// Every region that is not free, in address order.
    pub fn used_regions(&self) -> impl DoubleEndedIterator<Item = Region> {
        self.committed()
            .step_by(REGION_SIZE)
            .map(Region::containing)
            .filter(|&region| self.regions.kind(region) != Kind::Free)
    }

    /// The bytes of those `regions`, and large objects that start in them, that have live bytes.
    pub fn footprint_of(&self, regions: &[(Region, u32)]) -> usize {
        let occupied = regions.iter().filter(|(_, live)| *live != 0);
        occupied.map(|&(region, _)| self.regions.run_length(region) * REGION_SIZE).sum()
    }

    #[inline(always)]
    pub fn klasses(&self) -> Klasses<'_> {
        self.klass_table.klasses()
    }

    /// Fails once `codec` or this has been called.
    pub fn set_encoding(&self, encoding: Encoding) -> Result<()> {
        self.encoding
            .set(encoding)
            .map_err(|_| "the encoding can be set only once, before the first tn_attach".into())
    }

    pub fn codec(&self) -> Codec {
        self.encoding.get_or_init(|| Encoding::RAW).codec(self.reserved())
    }

    pub fn supply(&self) -> MutexGuard<'_, Supply> {
        self.supply.lock().unwrap()
    }

    /// Comes before `supply` for a thread that needs both.
    pub fn candidates(&self) -> MutexGuard<'_, Candidates> {
        self.candidates.lock().unwrap()
    }

    pub fn old_bytes(&self) -> usize {
        self.old_bytes.load(Relaxed)
    }
}
