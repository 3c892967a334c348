//! A thread's or a fiber's stack, and the roots on it.

use super::{Frame, RootVisitor, Source};
use crate::error::fatal;
use crate::object::{ObjectRef, Slot};
use crate::os;
use crate::space::Space;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The atomics are written by the thread that is on the stack, and read once it has left or stopped.
pub(super) struct Stack {
    bounds: Range<usize>,
    /// The lowest address that matters; 0 before the stack is first used.
    pub pointer: AtomicUsize,
    fake_stack: AtomicUsize,
    /// The innermost shadow-stack frame.
    pub frames: AtomicUsize,
}

impl Stack {
    pub fn new(bounds: Range<usize>) -> Self {
        Self {
            bounds,
            pointer: AtomicUsize::new(0),
            fake_stack: AtomicUsize::new(0),
            frames: AtomicUsize::new(0),
        }
    }

    /// Records where the calling thread is on this stack.
    pub fn stop_at(&self, pointer: usize) {
        self.pointer.store(pointer, Relaxed);
        self.fake_stack.store(os::fake_stack(), Relaxed);
    }

    pub fn scan_words(&self, whose: &'static str, visitor: &mut dyn RootVisitor) {
        let (pointer, fake_stack) = (self.pointer.load(Relaxed), self.fake_stack.load(Relaxed));
        if pointer == 0 {
            return;
        }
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
        let mut next = self.frames.load(Relaxed) as *const Frame;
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
