//! Fibers: stacks that threads move on and off.
//!
//! A young collection promotes, in place, all that a parked fiber refers to directly. So until the
//! fiber runs or is touched again, young collections have no need to look at it.

use super::roots::RootSet;
use super::stack::Stack;
use super::{Mutator, World};
use crate::error::{Result, ensure};
use crate::object::WORD;
use crate::os;
use hashbrown::HashSet;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Mutex, MutexGuard};

/// A stack of the host's that threads switch to.
pub struct Fiber {
    pub(super) stack: Stack,
    roots: Mutex<RootSet>,
    /// NULL while it is parked.
    mutator: AtomicPtr<Mutator>,
    /// Whether it is in `Fibers::touched`.
    touched: AtomicBool,
}

impl Fiber {
    pub(crate) fn mutator(&self) -> *const Mutator {
        self.mutator.load(Acquire)
    }

    pub(crate) fn roots(&self) -> MutexGuard<'_, RootSet> {
        self.roots.lock().unwrap()
    }
}

/// Which parked fibers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parked {
    Touched,
    Untouched,
    All,
}

/// Their addresses.
#[derive(Default)]
pub struct Fibers {
    all: HashSet<usize>,
    touched: HashSet<usize>,
}

impl Fibers {
    /// # Safety
    /// The stack must stay valid until the fiber is removed.
    pub unsafe fn add(&mut self, stack: usize, bytes: usize) -> Result<*mut Fiber> {
        let end = stack
            .checked_add(bytes)
            .filter(|_| stack != 0 && bytes >= 2 * WORD)
            .ok_or("the fiber's stack is NULL, empty or too long")?;
        let fiber = Box::into_raw(Box::new(Fiber {
            stack: Stack::new(stack..end / WORD * WORD),
            roots: Mutex::default(),
            mutator: AtomicPtr::default(),
            touched: AtomicBool::new(true),
        }));
        self.all.insert(fiber as usize);
        self.touched.insert(fiber as usize);
        Ok(fiber)
    }

    pub fn remove(&mut self, fiber: *mut Fiber) -> Result<()> {
        let address = fiber as usize;
        ensure!(
            self.all.contains(&address),
            "the fiber is not one of this heap's, or is already free"
        );
        ensure!(
            self.borrow(&address).mutator().is_null(),
            "the fiber was not freed: a thread is on it"
        );
        self.all.remove(&address);
        self.touched.remove(&address);
        // SAFETY: `add` made this box, and nothing else holds it now.
        drop(unsafe { Box::from_raw(address as *mut Fiber) });
        Ok(())
    }

    fn borrow(&self, address: &usize) -> &Fiber {
        // SAFETY: the sets hold only fibers that `add` made and `remove` has not freed.
        unsafe { &*(*address as *const Fiber) }
    }

    pub(super) fn parked(&self, which: Parked) -> impl Iterator<Item = &Fiber> {
        let set = if which == Parked::Touched { &self.touched } else { &self.all };
        let wanted = move |fiber: &&Fiber| {
            fiber.mutator().is_null()
                && !(which == Parked::Untouched && fiber.touched.load(Relaxed))
        };
        set.iter().map(|address| self.borrow(address)).filter(wanted)
    }

    /// After a collection, no parked fiber refers to a young object.
    pub(super) fn settle(&mut self) {
        std::mem::take(&mut self.touched)
            .iter()
            .for_each(|address| self.borrow(address).touched.store(false, Relaxed));
    }
}

impl Drop for Fibers {
    fn drop(&mut self) {
        // SAFETY: `add` made these boxes.
        self.all.drain().for_each(|address| drop(unsafe { Box::from_raw(address as *mut Fiber) }));
    }
}

impl World {
    /// Has the next young collection scan `fiber`. Only for a running mutator.
    pub fn touch(&self, fiber: &Fiber) {
        if !fiber.touched.load(Relaxed) && !fiber.touched.swap(true, Relaxed) {
            self.fibers().touched.insert(ptr::from_ref(fiber) as usize);
        }
    }
}

impl Mutator {
    pub(super) fn fiber(&self) -> Option<&Fiber> {
        // SAFETY: a fiber is not freed while a thread is on it.
        unsafe { self.fiber.get().as_ref() }
    }

    /// The stack that the thread is on.
    pub(super) fn stack(&self) -> &Stack {
        self.fiber().map_or(&self.own_stack, |fiber| &fiber.stack)
    }

    fn move_to(&self, to: Option<&Fiber>) {
        if let Some(from) = self.fiber() {
            self.world().touch(from);
            from.mutator.store(ptr::null_mut(), Release);
        }
        self.fiber.set(to.map_or(ptr::null(), ptr::from_ref));
        self.follow_stack();
    }

    /// For a thread that is ending, and so has left any fiber for good.
    pub(super) fn abandon_fiber(&self) {
        self.fiber().inspect(|fiber| fiber.stack.forget());
        self.move_to(None);
    }

    /// Parks this stack and calls `switch`, which goes to `to` or to the thread's own stack. Returns
    /// the mutator that came back. No pause can start between the two stacks: the thread is running.
    pub fn switch_to(&self, to: Option<&Fiber>, switch: impl FnOnce()) -> Result<*const Mutator> {
        ensure!(!self.is_shared, "a shared mutator cannot switch fibers");
        let (this, from) = (ptr::from_ref(self), self.fiber.get());
        let free = |to: &Fiber| {
            to.mutator.compare_exchange(ptr::null_mut(), this.cast_mut(), AcqRel, Acquire).is_ok()
        };
        ensure!(
            to.map_or(!from.is_null(), free),
            "cannot switch to a stack that a thread is already on"
        );
        os::with_saved_registers(|pointer| {
            self.stack().stop_at(pointer);
            self.move_to(to);
            switch();
        });
        // SAFETY: this is running on that fiber again, so it has not been freed.
        Ok(unsafe { from.as_ref() }.map_or(this, Fiber::mutator))
    }
}
