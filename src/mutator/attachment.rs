//! A thread's attachment to one heap.

use super::blocks::{FreeBlocks, NO_FREE_BLOCKS};
use super::roots::RootSet;
use super::safepoint::{IN_PAUSE, is_in_pause};
use super::stack::Stack;
use super::tlab::Tlab;
use super::{Fiber, Frame, MutatorPrefix, Shortage, Suspension, World, safepoint};
use crate::error::{Result, ensure};
use crate::object::ObjectRef;
use crate::os;
use crate::space::{Remembered, Space};
use crossbeam_utils::atomic::AtomicCell;
use std::cell::{Cell, RefCell, RefMut, UnsafeCell};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

/// The cells belong to the attached thread while it runs, and to a pause while it is suspended.
#[repr(C, align(128))]
pub struct Mutator {
    prefix: UnsafeCell<MutatorPrefix>,
    world: *const World,
    owner: *const (),
    /// It is its heap's only mutator, is on no thread's list, and is never suspended.
    pub(super) is_shared: bool,
    pub(super) thread: AtomicI32,
    /// 0 if it is shared.
    thread_pointer: usize,
    pub(super) suspended: AtomicBool,
    /// For thread dumps.
    pub(super) suspension: AtomicCell<Suspension>,
    pub(super) tlab: RefCell<Tlab>,
    pub(super) remembered: RefCell<Remembered>,
    /// Words to be shaded. See `Snapshot`.
    pub(super) reported: RefCell<Vec<usize>>,
    roots: RefCell<RootSet>,
    pub(super) free_blocks: Box<FreeBlocks>,
    pub(super) own_stack: Stack,
    /// The fiber that the thread is on, if it is not on its own stack.
    pub(super) fiber: Cell<*const Fiber>,
    /// An object that a call in progress keeps alive and in place.
    pub held: Cell<Option<ObjectRef>>,
    /// What it last ran out of, and how much, until the hook has been told.
    pub(super) shortage: Cell<(Shortage, Option<usize>)>,
    /// The remaining fields are the attached thread's at all times. This one is the frame that
    /// suspended the mutator and will resume it.
    pub(super) suspended_by: Cell<usize>,
    /// Inside `entered`, where the host's part of the stack ends; otherwise 0.
    pub(super) entry: Cell<usize>,
    /// How many calls of `unblocked` are in progress.
    pub(super) callbacks: Cell<usize>,
    attachments: Cell<usize>,
    next_on_thread: Cell<*const Mutator>,
}

thread_local! {
    // A list through the mutators needs no destructor.
    static FIRST_ON_THREAD: Cell<*const Mutator> = const { Cell::new(ptr::null()) };
}

/// The calling thread's mutators, one for each heap.
pub(super) fn on_this_thread<'a>() -> impl Iterator<Item = &'a Mutator> + Clone {
    // SAFETY: only this thread frees its mutators, and it unlinks them first.
    let follow = |link: *const Mutator| unsafe { link.as_ref() };
    std::iter::successors(follow(FIRST_ON_THREAD.get()), move |mutator| {
        follow(mutator.next_on_thread.get())
    })
}

fn list_changed() {
    let count = on_this_thread().count();
    on_this_thread().for_each(|mutator| mutator.set_has_siblings(count > 1));
    AT_THREAD_EXIT.set_wanted(count != 0);
}

static AT_THREAD_EXIT: os::ExitHook = os::ExitHook::new();

/// Wanted while any heap exists, and no longer, so that the library can be unloaded.
pub fn watch_for_thread_exits(wanted: bool) -> Result<()> {
    if wanted {
        return AT_THREAD_EXIT.open(detach_all);
    }
    AT_THREAD_EXIT.close();
    Ok(())
}

/// Frees the mutator of a thread that a fork has left behind.
///
/// # Safety
/// It must have been suspended, and no list may hold it now.
pub(super) unsafe fn forget_vanished(mutator: *mut Mutator) {
    // SAFETY: `new_mutator` leaked this box, and the caller's promise.
    let mutator = unsafe { Box::from_raw(mutator) };
    mutator.abandon_fiber();
    mutator.hand_over();
}

/// For a thread that ends while attached, which would otherwise hold up every later pause.
extern "C" fn detach_all(_: *mut std::ffi::c_void) {
    for mutator in on_this_thread() {
        // They were in frames that are gone.
        mutator.abandon_fiber();
        mutator.own_stack.forget();
        mutator.roots.take();
        mutator.attachments.set(1);
    }
    // One that a fork has torn stays.
    while on_this_thread().any(|mutator| detach(mutator).is_ok()) {}
}

impl World {
    /// Not inlined, since a fiber may have changed threads since its caller last looked.
    #[inline(never)]
    pub fn own_mutator(&self) -> Option<&Mutator> {
        on_this_thread().find(|mutator| ptr::eq(mutator.world, self)).or(self.gate.shared())
    }

    /// Attaches the calling thread. `owner` is kept for the caller.
    pub fn attach(&self, owner: *const ()) -> Result<*const Mutator> {
        ensure!(!is_in_pause(), "{IN_PAUSE}");
        ensure!(self.gate.shared().is_none(), "cannot attach: the heap has a shared mutator");
        if let Some(mutator) = self.own_mutator() {
            mutator.attachments.set(mutator.attachments.get() + 1);
            return Ok(mutator);
        }
        let bounds = if self.needs_stack_bounds { os::stack_bounds()? } else { 0..0 };
        let mutator = self.new_mutator(owner, Stack::new(bounds), false);
        mutator.next_on_thread.set(FIRST_ON_THREAD.replace(mutator));
        list_changed();
        safepoint::suspended(|_| self.gate.admit(mutator));
        Ok(mutator)
    }

    /// Makes the one mutator of a heap whose threads take turns under a lock of the host's.
    pub fn attach_shared(&self, owner: *const ()) -> Result<*const Mutator> {
        ensure!(
            !self.conservative_stacks,
            "a shared mutator has no stack to scan, so it needs -XX:-ConservativeStacks"
        );
        ensure!(self.gate.attached() == 0, "a shared mutator must be its heap's only one");
        let mutator = self.new_mutator(owner, Stack::new(0..0), true);
        self.gate.admit(mutator);
        self.gate.wait_until_open(); // An outsider's pause may have begun without it.
        Ok(mutator)
    }

    fn new_mutator(&self, owner: *const (), own_stack: Stack, is_shared: bool) -> &Mutator {
        self.space.codec(); // From here on the encoding cannot change.
        let free_blocks: Box<FreeBlocks> =
            Box::new([const { Cell::new(0) }; crate::space::BLOCK_LISTS]);
        let heap = self.space.reserved();
        let mutator = &*Box::leak(Box::new(Mutator {
            own_stack,
            prefix: UnsafeCell::new(MutatorPrefix {
                top: 0,
                limit: 0,
                poll: 0,
                heap_base: heap.start,
                heap_size: heap.len(),
                cards: self.space.cards.first_word(),
                frames: ptr::null_mut(),
                free_blocks: match self.tlab_policy.is_inline() {
                    true => free_blocks.as_ptr() as *mut usize,
                    false => NO_FREE_BLOCKS.as_ptr().cast_mut(),
                },
            }),
            world: self,
            owner,
            is_shared,
            thread: os::thread_id().into(),
            thread_pointer: if is_shared { 0 } else { os::thread_pointer() },
            suspended: AtomicBool::new(false),
            suspension: AtomicCell::new(Suspension::Waiting),
            tlab: RefCell::new(Tlab::new(&self.tlab_policy)),
            remembered: RefCell::default(),
            reported: RefCell::default(),
            roots: RefCell::default(),
            free_blocks,
            fiber: Cell::new(ptr::null()),
            held: Cell::new(None),
            shortage: Cell::default(),
            suspended_by: Cell::new(0),
            entry: Cell::new(0),
            callbacks: Cell::new(0),
            attachments: Cell::new(1),
            next_on_thread: Cell::new(ptr::null()),
        }));
        mutator.follow_stack();
        mutator
    }

    /// Detaches the calling thread for good, and fails if another is attached.
    pub fn detach_last_thread(&self) -> Result<()> {
        if self.gate.shared().is_some() {
            return Ok(());
        }
        let own = self.own_mutator();
        let others = self.gate.attached() - usize::from(own.is_some());
        ensure!(others == 0, "the heap was not freed: {others} other threads are still attached");
        own.map_or(Ok(()), |mutator| {
            mutator.check_running()?;
            let attachments = mutator.attachments.replace(1);
            detach(mutator).inspect_err(|_| mutator.attachments.set(attachments))
        })
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if let Some(shared) = self.gate.shared().map(ptr::from_ref) {
            // SAFETY: `new_mutator` leaked this box, and the gate that holds it is about to go.
            drop(unsafe { Box::from_raw(shared.cast_mut()) });
        }
    }
}

/// Undoes one `attach`. The pointer is not followed unless it is one of this thread's mutators.
pub fn detach(pointer: *const Mutator) -> Result<()> {
    let mutator = on_this_thread()
        .find(|&mutator| ptr::eq(mutator, pointer))
        .ok_or("cannot detach: the mutator is not attached to this thread")?;
    if mutator.attachments.get() > 1 {
        mutator.attachments.set(mutator.attachments.get() - 1);
        return Ok(());
    }
    mutator.check_running()?;
    ensure!(mutator.callbacks.get() == 0, "cannot detach inside tn_call_unblocked");
    ensure!(
        mutator.fiber().is_none(),
        "cannot detach while on a fiber: switch to the thread's own stack"
    );
    mutator.hand_over();
    let next = mutator.next_on_thread.get();
    mutator.world().gate.dismiss(mutator);
    match on_this_thread().find(|earlier| earlier.next_on_thread.get() == pointer) {
        Some(earlier) => earlier.next_on_thread.set(next),
        None => FIRST_ON_THREAD.set(next),
    }
    list_changed();
    // SAFETY: `new_mutator` leaked this box, and neither list holds it now.
    drop(unsafe { Box::from_raw(pointer.cast_mut()) });
    Ok(())
}

impl Mutator {
    #[inline(always)]
    pub fn world(&self) -> &World {
        // SAFETY: a heap is not freed while a thread is attached.
        unsafe { &*self.world }
    }

    #[inline(always)]
    pub fn space(&self) -> &Space {
        &self.world().space
    }

    #[inline(always)]
    pub fn owner(&self) -> *const () {
        self.owner
    }

    pub fn roots(&self) -> RefMut<'_, RootSet> {
        self.roots.borrow_mut()
    }

    pub(super) fn thread(&self) -> os::ThreadId {
        self.thread.load(Relaxed)
    }

    /// Whether the calling thread is the one that may use it, and is in no pause.
    #[inline(always)]
    fn is_callers(&self) -> bool {
        self.thread_pointer == os::thread_pointer()
            || self.is_shared && !(self.world().gate.is_closed() && is_in_pause())
    }

    /// Whether the calling thread may use the heap through it now.
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.is_callers() && !self.suspended.load(Relaxed)
    }

    #[inline(always)]
    pub fn check_running(&self) -> Result<()> {
        if self.is_running() { Ok(()) } else { Err(self.why_not_running()) }
    }

    /// As `check_running`, for a call that may be made inside a blocking region.
    pub fn check_caller(&self) -> Result<()> {
        let is_refused = !self.is_callers()
            || self.suspended.load(Relaxed)
                && (is_in_pause() || self.world().is_torn.load(Relaxed));
        if is_refused { Err(self.why_not_running()) } else { Ok(()) }
    }

    #[cold]
    fn why_not_running(&self) -> String {
        if let Err(why) = self.world().check_not_torn() {
            return why;
        }
        match self.is_callers() {
            _ if is_in_pause() => IN_PAUSE,
            true => {
                "this thread is inside tn_call_blocking: a blocking function must use \
                     tn_call_unblocked to work with the heap"
            }
            false => "the mutator belongs to another thread: each thread needs its own tn_attach",
        }
        .into()
    }

    /// Leaves nothing in this thread's buffers that a collection needs.
    pub(super) fn hand_over(&self) {
        self.retire_tlab();
        self.shade_reported();
        self.free_blocks.iter().for_each(|list| list.set(0));
        self.space()
            .remembered
            .lock()
            .unwrap()
            .append(self.space(), &mut self.remembered.borrow_mut());
    }

    #[inline(always)]
    pub(super) fn top(&self) -> &AtomicUsize {
        // SAFETY: an aligned word that lives as long as `self`.
        unsafe { AtomicUsize::from_ptr(&raw mut (*self.prefix.get()).top) }
    }

    #[inline(always)]
    pub(super) fn limit(&self) -> &AtomicUsize {
        // SAFETY: as for `top`.
        unsafe { AtomicUsize::from_ptr(&raw mut (*self.prefix.get()).limit) }
    }

    #[inline(always)]
    pub(super) fn poll(&self) -> &AtomicUsize {
        // SAFETY: as for `top`.
        unsafe { AtomicUsize::from_ptr(&raw mut (*self.prefix.get()).poll) }
    }

    /// Points inline code at the shadow stack of the stack that the thread is now on.
    pub(super) fn follow_stack(&self) {
        // SAFETY: only the attached thread uses this field.
        unsafe { (*self.prefix.get()).frames = self.stack().frames.as_ptr() };
    }

    /// Runs a call from the host that may collect, whose registers are `saved` from that address up.
    /// Pauses leave the rest of the stack unscanned, so that stale words there keep nothing alive.
    /// `body` must root what it needs.
    #[inline(always)]
    pub fn entered<R>(&self, saved: usize, body: impl FnOnce() -> R) -> R {
        let outer = self.entry.replace(saved);
        let result = body();
        self.entry.set(outer);
        result
    }

    /// Runs `body`, which may collect, with `words` as roots, and returns them as they are then.
    #[inline(always)]
    pub fn rooted<const N: usize, R>(
        &self,
        mut words: [usize; N],
        body: impl FnOnce() -> R,
    ) -> (R, [usize; N]) {
        let slots = words.each_mut().map(|word| ptr::from_mut(word).cast());
        let innermost = &self.stack().frames;
        let mut frame = Frame {
            innermost: innermost.as_ptr(),
            previous: innermost.load(Relaxed),
            slots: slots.as_ptr(),
            count: N,
        };
        innermost.store(&raw mut frame, Relaxed);
        let result = body();
        innermost.store(frame.previous, Relaxed);
        (result, words)
    }

    /// Runs `body`, which may collect but not allocate, with `object` kept alive and in place.
    pub fn holding<R>(&self, object: ObjectRef, body: impl FnOnce() -> R) -> R {
        self.held.set(Some(object));
        let result = body();
        self.held.set(None);
        result
    }
}
