//! A thread's or a fiber's stack, and the roots on it.

use super::{Frame, RootVisitor, Source};
use crate::error::fatal;
use crate::object::{ObjectRef, Slot};
use crate::os;
use crate::space::Space;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

const UNSTARTED_BYTES: usize = 1024;

/// The atomics are written by the thread that is on the stack, and read once it has left or stopped.
pub(super) struct Stack {
    bounds: Range<usize>,
    /// The lowest address that matters.
    pub pointer: AtomicUsize,
    fake_stack: AtomicUsize,
    /// The innermost shadow-stack frame.
    pub frames: AtomicPtr<Frame>,
}

impl Stack {
    pub fn new(bounds: Range<usize>) -> Self {
        Self {
            pointer: AtomicUsize::new(Self::first_pointer(&bounds)),
            bounds,
            fake_stack: AtomicUsize::new(0),
            frames: AtomicPtr::default(),
        }
    }

    /// Until a stack is first used, only its top matters: what the host has put there to start it.
    fn first_pointer(bounds: &Range<usize>) -> usize {
        bounds.end.saturating_sub(UNSTARTED_BYTES).max(bounds.start)
    }

    /// For a stack whose frames will never run again.
    pub fn forget(&self) {
        self.pointer.store(Self::first_pointer(&self.bounds), Relaxed);
        self.fake_stack.store(0, Relaxed);
        self.frames.store(std::ptr::null_mut(), Relaxed);
    }

    pub fn is_in_dead_frame(&self, address: usize) -> Option<bool> {
        self.bounds.contains(&address).then(|| address < self.pointer.load(Relaxed))
    }

    /// Records where the calling thread is on this stack.
    pub fn stop_at(&self, pointer: usize) {
        self.pointer.store(pointer, Relaxed);
        self.fake_stack.store(os::fake_stack(), Relaxed);
    }

    pub fn scan_words(&self, whose: &'static str, visitor: &mut dyn RootVisitor) {
        let (pointer, fake_stack) = (self.pointer.load(Relaxed), self.fake_stack.load(Relaxed));
        if !self.bounds.contains(&pointer) {
            fatal(
                "a thread stopped on a stack that the heap does not know, so its roots cannot be \
                 found: register it with tn_fiber_new, and switch to it inside tn_fiber_switch",
            );
        }
        visitor.source(Source::Stack(whose));
        visitor.ambiguous(pointer..self.bounds.end);
        if fake_stack != 0 {
            // The real frame of a function points to its fake one until it returns.
            let words = Slot::words(pointer..self.bounds.end).map(Slot::load);
            words
                .filter_map(|word| os::fake_frame(fake_stack, word))
                .for_each(|frame| visitor.ambiguous(frame));
        }
    }

    pub fn scan_frames(&self, space: &Space, visitor: &mut dyn RootVisitor) {
        let mut next = self.frames.load(Relaxed);
        // SAFETY: a frame, with its variables or its object, is valid until it is popped.
        while let Some(frame) = unsafe { next.as_ref() } {
            if frame.count > isize::MAX as usize {
                // SAFETY: as above.
                scan_local(
                    space,
                    unsafe { ObjectRef::at(frame.slots as usize) },
                    !frame.count,
                    visitor,
                );
            } else {
                visitor.source(Source::Frame);
                for index in 0..frame.count {
                    // SAFETY: as above.
                    visitor.slots(unsafe { Slot::at(*frame.slots.add(index) as usize) }, 1);
                }
            }
            next = frame.previous;
        }
    }
}

fn scan_local(space: &Space, object: ObjectRef, room: usize, visitor: &mut dyn RootVisitor) {
    let klass = space.klass_table.checked(object.header());
    let Some(klass) = klass.filter(|klass| object.size(object.header(), klass) <= room) else {
        fatal(format!(
            "a local object of {room} bytes is smaller than its klass, or its header is overwritten"
        ));
    };
    visitor.source(Source::Local(object, klass));
    klass.each_slot(object, 0..room, |slot| visitor.slots(slot, 1));
    klass.trace(object, visitor);
    klass.owner().into_iter().for_each(|owner| visitor.slots(owner, 1));
}
