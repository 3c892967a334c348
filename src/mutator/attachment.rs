//! A thread's attachment to one heap.

use super::roots::RootSet;
use super::tlab::Tlab;
use super::{MutatorPrefix, World, safepoint};
use crate::error::{Result, ensure};
use crate::os;
use crate::space::{Remembered, Space};
use std::cell::{Cell, RefCell, RefMut, UnsafeCell};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The cells belong to the attached thread while it runs, and to a pause while it is suspended.
#[repr(C, align(128))]
pub struct Mutator {
    prefix: UnsafeCell<MutatorPrefix>,
    world: *const World,
    owner: *const (),
    pub(super) suspended: AtomicBool,
    pub(super) tlab: RefCell<Tlab>,
    pub(super) remembered: RefCell<Remembered>,
    roots: RefCell<RootSet>,
    pub(super) stack: Range<usize>,
    /// While suspended, the lowest address of the stack that matters.
    pub(super) stack_pointer: AtomicUsize,
    /// An object that was allocated in a pause and that the thread has yet to see.
    pub(super) newborn: AtomicUsize,
    /// The remaining fields are the attached thread's at all times. This one is the frame that
    /// suspended the mutator and will resume it.
    pub(super) suspended_by: Cell<usize>,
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

impl World {
    fn own_mutator(&self) -> Option<&Mutator> {
        on_this_thread().find(|mutator| ptr::eq(mutator.world, self))
    }

    /// Attaches the calling thread. `owner` is kept for the caller.
    pub fn attach(&self, owner: *const ()) -> Result<*const Mutator> {
        if let Some(mutator) = self.own_mutator() {
            mutator.attachments.set(mutator.attachments.get() + 1);
            return Ok(mutator);
        }
        self.space.decoder(); // From here on the encoding cannot change.
        let heap = self.space.reserved();
        let mutator = &*Box::leak(Box::new(Mutator {
            stack: if self.conservative_stacks { os::stack_bounds()? } else { 0..0 },
            prefix: UnsafeCell::new(MutatorPrefix {
                top: 0,
                limit: 0,
                poll: 0,
                heap_base: heap.start,
                heap_size: heap.len(),
                cards: self.space.cards.first_word(),
                frames: ptr::null_mut(),
            }),
            world: self,
            owner,
            suspended: AtomicBool::new(false),
            tlab: RefCell::new(Tlab::new(&self.tlab_policy)),
            remembered: RefCell::default(),
            roots: RefCell::default(),
            stack_pointer: AtomicUsize::new(0),
            newborn: AtomicUsize::new(0),
            suspended_by: Cell::new(0),
            callbacks: Cell::new(0),
            attachments: Cell::new(1),
            next_on_thread: Cell::new(FIRST_ON_THREAD.get()),
        }));
        FIRST_ON_THREAD.set(mutator);
        safepoint::suspended(|_| self.gate.admit(mutator));
        Ok(mutator)
    }

    /// Detaches the calling thread for good, and fails if another is attached.
    pub fn detach_last_thread(&self) -> Result<()> {
        let own = self.own_mutator();
        let others = self.gate.attached() - usize::from(own.is_some());
        ensure!(others == 0, "the heap was not freed: {others} other threads are still attached");
        own.map_or(Ok(()), |mutator| {
            mutator.check_running()?;
            mutator.attachments.set(1);
            detach(mutator)
        })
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
    mutator.hand_over();
    let next = mutator.next_on_thread.get();
    mutator.world().gate.dismiss(mutator);
    match on_this_thread().find(|earlier| earlier.next_on_thread.get() == pointer) {
        Some(earlier) => earlier.next_on_thread.set(next),
        None => FIRST_ON_THREAD.set(next),
    }
    // SAFETY: `attach` leaked this box, and neither list holds it now.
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

    #[inline(always)]
    pub fn check_running(&self) -> Result<()> {
        ensure!(
            !self.suspended.load(Relaxed),
            "this thread is inside tn_call_blocking or a collection: a blocking function must \
             use tn_call_unblocked to work with the heap"
        );
        Ok(())
    }

    /// Leaves nothing in this thread's buffers that a collection needs.
    pub(super) fn hand_over(&self) {
        self.retire_tlab();
        self.space().remembered.lock().unwrap().append(&mut self.remembered.borrow_mut());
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

    pub(super) fn innermost_frame(&self) -> *const super::Frame {
        // SAFETY: only the attached thread writes it, and only while it runs.
        unsafe { (*self.prefix.get()).frames }
    }
}
