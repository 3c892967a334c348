//! A sequence of calls on a graph of vectors, against a copy of the graph that uses numbers.
#![no_main]

use arbitrary::Arbitrary;
use std::cell::Cell;
use std::collections::HashMap;
use std::ptr::null_mut;
use tenure_fuzz::*;

const ROOTS: usize = 8;
/// A vector has its header, its length and its number, and then its slots.
const NUMBER: usize = 16;
const SLOTS: usize = 24;

/// All but `Allocate` and the collections act on the object in the current root.
#[derive(Arbitrary, Debug)]
enum Call {
    Choose { root: u8 },
    Allocate { length: u8, doublings: u8, immovable: bool },
    Forget,
    Store { at: u16, root: u8 },
    Fill { at: u16, count: u8, root: u8 },
    Copy { to: u16, from: u16, count: u8 },
    Load { at: u16, root: u8 },
    Hash,
    Pin,
    Unpin,
    NewHandle,
    TakeHandle,
    NewWeak,
    TakeWeak,
    AddCleaner,
    CancelCleaners,
    AddExternal { kib: u16 },
    WhyAlive { room: u8 },
    Collect { full: bool },
    Step { work: u8 },
    RunCleaners,
}

#[derive(Default)]
struct Shadow {
    /// Number 0 is NULL.
    slots: Vec<usize>,
    hash: Option<u32>,
    cleaned: Box<Cell<bool>>,
}

struct Run {
    host: Host,
    klasses: [Pointer; 2],
    roots: Box<[Cell<Pointer>; ROOTS]>,
    rooted: [usize; ROOTS],
    current: usize,
    shadows: Vec<Shadow>,
    pins: Vec<(Pointer, usize)>,
    handles: Vec<(*mut Pointer, usize)>,
    weak: Vec<(Pointer, usize)>,
}

unsafe extern "C" fn note_cleaning(cleaned: Pointer) {
    // SAFETY: the shadows outlive the heap.
    unsafe { &*cleaned.cast::<Cell<bool>>() }.set(true);
}

fn slot(object: Pointer, index: usize) -> *mut Pointer {
    word_at(object, SLOTS + 8 * index)
}

impl Run {
    fn root(&self, root: u8) -> (Pointer, usize) {
        let root = usize::from(root) % ROOTS;
        (self.roots[root].get(), self.rooted[root])
    }

    fn set_root(&mut self, root: usize, (object, number): (Pointer, usize)) {
        self.roots[root % ROOTS].set(object);
        self.rooted[root % ROOTS] = if object.is_null() { 0 } else { number };
    }

    fn call(&mut self, call: Call) {
        let (mutator, current) = (self.host.mutator, self.current);
        let (object, number) = self.root(current as u8);
        let length = self.shadows[number].slots.len();
        let place = |at: u16| usize::from(at) % length;
        // SAFETY: every object comes from a root of some kind, and every index is below its length.
        unsafe {
            match call {
                Call::Choose { root } => self.current = usize::from(root) % ROOTS,
                Call::Allocate { length, doublings, immovable } => {
                    let length = 1 + (usize::from(length) << (doublings % 8));
                    let made =
                        tn_alloc_array(mutator, self.klasses[usize::from(immovable)], length);
                    if made.is_null() {
                        return assert!(last_error().contains("out of memory"));
                    }
                    *word_at(made, NUMBER).cast() = self.shadows.len();
                    self.set_root(current, (made, self.shadows.len()));
                    self.shadows.push(Shadow { slots: vec![0; length], ..Shadow::default() });
                }
                Call::Forget => self.set_root(current, (null_mut(), 0)),
                Call::Collect { full } => {
                    tn_collect(mutator, if full { FULL } else { YOUNG });
                    self.check(full);
                }
                Call::Step { work } => _ = tn_collect_step(mutator, work.into()),
                Call::RunCleaners => _ = tn_finalizers_run(mutator, usize::MAX),
                Call::Unpin => {
                    let Some(pinned) = self.pins.pop() else { return };
                    assert!(tn_unpin(mutator, pinned.0));
                    self.set_root(current, pinned);
                }
                Call::TakeHandle => {
                    let Some((handle, number)) = self.handles.pop() else { return };
                    self.set_root(current, (*handle, number));
                    tn_handle_free(mutator, handle);
                }
                Call::TakeWeak => {
                    let Some((weak, number)) = self.weak.pop() else { return };
                    self.set_root(current, (tn_weak_get(mutator, weak), number));
                    tn_weak_free(mutator, weak);
                }
                _ if object.is_null() => {}
                Call::Store { at, root } => {
                    let (value, target) = self.root(root);
                    tn_store(mutator, object, slot(object, place(at)).cast(), value);
                    self.shadows[number].slots[place(at)] = target;
                }
                Call::Fill { at, count, root } => {
                    let ((value, target), at) = (self.root(root), place(at));
                    let count = usize::from(count).min(length - at);
                    tn_fill(mutator, object, slot(object, at).cast(), value, count);
                    self.shadows[number].slots[at..at + count].fill(target);
                }
                Call::Copy { to, from, count } => {
                    let (to, from) = (place(to), place(from));
                    let count = usize::from(count).min(length - to.max(from));
                    let [target, source] = [to, from].map(|at| slot(object, at).cast());
                    tn_copy(mutator, object, target, source, 8 * count);
                    self.shadows[number].slots.copy_within(from..from + count, to);
                }
                Call::Load { at, root } => {
                    let target = self.shadows[number].slots[place(at)];
                    self.set_root(root.into(), (*slot(object, place(at)), target));
                }
                Call::Hash => {
                    let hash = tn_hash(mutator, object);
                    assert_eq!(*self.shadows[number].hash.get_or_insert(hash), hash);
                }
                Call::Pin => {
                    assert!(tn_pin(mutator, object));
                    self.pins.push((object, number));
                }
                Call::NewHandle => self.handles.push((tn_handle_new(mutator, object), number)),
                Call::NewWeak => self.weak.push((tn_weak_new(mutator, object), number)),
                Call::AddCleaner => {
                    let cleaned = self.shadows[number].cleaned.as_ptr().cast();
                    assert!(tn_cleaner_add(mutator, object, note_cleaning, cleaned));
                }
                Call::CancelCleaners => tn_finalizers_cancel(mutator, object),
                Call::AddExternal { kib } => {
                    assert!(tn_external_add(mutator, object, (kib as isize) << 10));
                }
                Call::WhyAlive { room } => {
                    let mut text = [1; 256];
                    assert_ne!(tn_why_alive(mutator, object, text.as_mut_ptr(), room.into()), 0);
                    assert!(text[room.into()..].iter().all(|&byte| byte == 1));
                }
            }
        }
    }

    /// Compares all that is reachable. `after_full`, weak handles must hold nothing else.
    fn check(&self, after_full: bool) {
        let (mutator, mut found) = (self.host.mutator, HashMap::from([(0, null_mut())]));
        // SAFETY: as for `call`.
        unsafe {
            let mut pending: Vec<_> = (0..ROOTS as u8).map(|root| self.root(root)).collect();
            pending.extend(self.handles.iter().map(|&(handle, number)| (*handle, number)));
            pending.extend(&self.pins);
            while let Some((object, number)) = pending.pop() {
                if let Some(earlier) = found.insert(number, object) {
                    assert_eq!(earlier, object);
                    continue;
                }
                let shadow = &self.shadows[number];
                assert_eq!(*word_at(object, NUMBER) as usize, number);
                assert!(!shadow.cleaned.get());
                assert!(shadow.hash.is_none_or(|hash| hash == tn_hash(mutator, object)));
                for (at, &target) in shadow.slots.iter().enumerate() {
                    match target {
                        0 => assert!((*slot(object, at)).is_null()),
                        _ => pending.push((*slot(object, at), target)),
                    }
                }
            }
            for (weak, number) in &self.weak {
                match found.get(number) {
                    Some(&object) => assert_eq!(tn_weak_get(mutator, *weak), object),
                    None => assert!(!after_full || tn_weak_get(mutator, *weak).is_null()),
                }
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Call>)| {
    let (host, roots) =
        (Host::new(input.0, ""), Box::new([const { Cell::new(null_mut()) }; ROOTS]));
    let vector = |immovable| KlassDesc {
        size: SLOTS,
        element_size: 8,
        element_refs: &0,
        element_ref_count: 1,
        immovable,
        ..blank_desc()
    };
    // SAFETY: the one list has one entry, and `Run` drops the heap before the roots.
    let klasses = unsafe {
        assert!(tn_root_add(host.heap, roots.as_ptr() as Pointer, ROOTS, c"roots".as_ptr()));
        [false, true].map(|immovable| host.define(&vector(immovable)).unwrap())
    };
    let mut run = Run {
        host,
        klasses,
        roots,
        rooted: [0; ROOTS],
        current: 0,
        shadows: vec![Shadow::default()],
        pins: Vec::new(),
        handles: Vec::new(),
        weak: Vec::new(),
    };
    input.1.into_iter().for_each(|call| run.call(call));
    run.check(false);
});
