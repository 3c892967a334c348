//! The table that compressed klass pointers index.

use super::{Builtin, HeaderWord, Klass, Layout, ObjectRef, Shape};
use crate::error::{Result, ensure};
use crate::os::{self, Mapping};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

const MAX_KLASSES: usize = 1 << 20;
/// Where addresses are limited, the table takes this part of them.
const ADDRESS_PART: usize = 64;
const ENTRY: usize = size_of::<Klass>();

/// What some klass of the heap has, or had. Collections skip the work for the rest.
#[derive(Clone, Copy)]
pub enum Feature {
    TaggedSlots,
    TraceCallback,
    Blocks,
    ScannedBlocks,
}

/// A heap's klasses. A klass's id is its byte offset in the table; 0 is left for fillers.
pub struct KlassTable {
    memory: Mapping,
    most: usize,
    /// The offset after the last entry.
    end: AtomicUsize,
    /// The ids of unloaded klasses. Locked to define one.
    free: Mutex<Vec<usize>>,
    /// The addresses of the library's own klasses, each made when it is first needed.
    builtins: [AtomicUsize; Builtin::COUNT],
    features: [AtomicBool; 4],
    /// These three count only the host's klasses.
    bytes: AtomicUsize,
    loaded: AtomicUsize,
    unloaded: AtomicUsize,
}

impl KlassTable {
    /// The most klasses that a heap may have, and the bytes of a table for them.
    pub fn limits() -> (usize, usize) {
        let most = MAX_KLASSES.min(os::address_limit() / ADDRESS_PART / ENTRY);
        (most, (1 + Builtin::COUNT + most) * ENTRY)
    }

    pub fn new(memory: Mapping, most: usize) -> Self {
        Self {
            memory,
            most,
            end: AtomicUsize::new(ENTRY),
            free: Mutex::default(),
            builtins: [const { AtomicUsize::new(0) }; Builtin::COUNT],
            features: Default::default(),
            bytes: AtomicUsize::new(0),
            loaded: AtomicUsize::new(0),
            unloaded: AtomicUsize::new(0),
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// How many klasses have been loaded, and how many of those unloaded.
    pub fn counts(&self) -> (usize, usize) {
        let unloaded = self.unloaded.load(Acquire);
        (self.loaded.load(Relaxed), unloaded)
    }

    pub fn check_count(&self) -> Result<()> {
        let (loaded, unloaded) = self.counts();
        ensure!(loaded - unloaded < self.most, "the heap has its limit of {} klasses", self.most);
        Ok(())
    }

    /// Adds a klass of the host's, whose objects are allocated inline up to `inline_limit` bytes.
    pub fn define(&self, layout: Layout, inline_limit: usize) -> Result<&Klass> {
        let free = &mut self.free.lock().unwrap();
        self.check_count()?;
        self.add(free, layout, inline_limit).inspect(|klass| {
            self.bytes.fetch_add(klass.layout.footprint(), Relaxed);
            self.loaded.fetch_add(1, Relaxed);
        })
    }

    #[inline(always)]
    pub fn builtin(&self, builtin: Builtin) -> Result<&Klass> {
        // SAFETY: the address is 0 or that of a klass which is never unloaded.
        let known =
            unsafe { (self.builtins[builtin.index()].load(Acquire) as *const Klass).as_ref() };
        known.map_or_else(|| self.define_builtin(builtin), Ok)
    }

    #[cold]
    fn define_builtin(&self, builtin: Builtin) -> Result<&Klass> {
        let (mut free, address) = (self.free.lock().unwrap(), &self.builtins[builtin.index()]);
        if address.load(Relaxed) == 0 {
            address.store(
                std::ptr::from_ref(self.add(&mut free, builtin.layout(), 0)?) as usize,
                Release,
            );
        }
        drop(free);
        self.builtin(builtin)
    }

    fn add(&self, free: &mut Vec<usize>, layout: Layout, inline_limit: usize) -> Result<&Klass> {
        let id = free.pop().unwrap_or_else(|| self.end.load(Relaxed));
        self.memory.commit(id + ENTRY)?;
        let klass = Klass::new(id as u32, layout, inline_limit);
        let features = [
            klass.layout.has_tagged_slots(),
            klass.has_trace_callback,
            klass.is_block(),
            klass.shape == Shape::Ambiguous,
        ];
        self.features.iter().zip(features).for_each(|(any, has)| _ = any.fetch_or(has, Relaxed));
        let place = (self.memory.base() + id) as *mut Klass;
        // SAFETY: the place is committed, aligned and unused.
        unsafe { place.write(klass) };
        self.end.fetch_max(id + ENTRY, Release);
        // SAFETY: it was just written, and stays until it is unloaded.
        Ok(unsafe { &*place })
    }

    /// # Safety
    /// `klass` must be from `define`, and nothing may use it again.
    pub unsafe fn unload(&self, klass: *mut Klass) {
        // SAFETY: the caller's promise. A host that breaks it finds a prefix that is refused.
        unsafe {
            self.bytes.fetch_sub((*klass).layout.footprint(), Relaxed);
            klass.drop_in_place();
            (&raw mut (*klass).prefix).write(super::KlassPrefix::UNLOADED);
        }
        self.unloaded.fetch_add(1, Release);
        self.free.lock().unwrap().push(klass as usize - self.memory.base());
    }

    #[inline(always)]
    pub fn klasses(&self) -> Klasses<'_> {
        Klasses { base: self.memory.base(), table: std::marker::PhantomData }
    }

    /// False for another heap's klass, and for one that is unloaded.
    #[inline(always)]
    pub fn owns(&self, klass: &Klass) -> bool {
        self.memory.base() + HeaderWord(klass.prefix.header).klass_id() as usize
            == std::ptr::from_ref(klass) as usize
    }

    /// The klass that a header names, if that header can be trusted no further than this.
    #[inline(always)]
    pub fn checked(&self, header: HeaderWord) -> Option<&Klass> {
        let id = header.klass_id() as usize;
        let valid = id != 0 && id.is_multiple_of(ENTRY) && id < self.end.load(Acquire);
        (valid && header.forwarded_to().is_none())
            .then(|| self.klasses().of(header))
            .filter(|klass| self.owns(klass))
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features[feature as usize].load(Relaxed)
    }
}

impl Drop for KlassTable {
    fn drop(&mut self) {
        for id in (ENTRY..*self.end.get_mut()).step_by(ENTRY) {
            let klass = (self.memory.base() + id) as *mut Klass;
            // SAFETY: `add` wrote every entry below `end`, and `unload` cleared the header of any
            // that it dropped.
            unsafe {
                if (*klass).prefix.header != 0 {
                    klass.drop_in_place();
                }
            }
        }
    }
}

/// The table's address, to keep in a register.
#[derive(Clone, Copy)]
pub struct Klasses<'a> {
    base: usize,
    table: std::marker::PhantomData<&'a KlassTable>,
}

impl<'a> Klasses<'a> {
    /// The klass in the header of an object that is not forwarded.
    #[inline(always)]
    pub fn of(self, header: HeaderWord) -> &'a Klass {
        // SAFETY: an object's header holds the id of a klass in its heap's table.
        unsafe { &*((self.base + header.klass_id() as usize) as *const Klass) }
    }

    #[inline(always)]
    pub fn size_of(self, object: ObjectRef) -> usize {
        let header = object.header();
        object.size(header, self.of(header))
    }
}
