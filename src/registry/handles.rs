//! Handles, strong or weak: slots that the library keeps, in aligned chunks.

use super::Scope;
use crate::error::{Result, ensure};
use crate::object::{Slot, SlotVisitor};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const CHUNK_BYTES: usize = 4096;
const SLOTS: usize = CHUNK_BYTES / size_of::<Handle>() - 1;
/// What a free handle holds: no encoding takes it for a reference into a heap.
const FREE: usize = 0xDEDE_DEDE_DEDE_DEDE;

/// A root that holds one value.
pub struct Handle(AtomicUsize);

#[repr(C, align(4096))]
struct Chunk {
    handles: [Handle; SLOTS],
    /// Clear if no handle here can refer to a young object.
    may_be_young: AtomicBool,
}

impl Chunk {
    fn first_slot(&self) -> Slot {
        // SAFETY: chunks last as long as the heap.
        unsafe { Slot::at(self.handles.as_ptr() as usize) }
    }
}

impl Handle {
    /// # Safety
    /// `handle` must be from `Handles::add`.
    pub unsafe fn set(handle: *const Handle, value: usize) {
        // SAFETY: a handle lies in a chunk, which is aligned to its size.
        let (handle, chunk) =
            unsafe { (&*handle, &*((handle as usize & !(CHUNK_BYTES - 1)) as *const Chunk)) };
        handle.0.store(value, Relaxed);
        chunk.may_be_young.store(true, Relaxed);
    }
}

#[derive(Default)]
pub struct Handles {
    #[allow(clippy::vec_box)] // The host holds their addresses.
    chunks: Vec<Box<Chunk>>,
    free: Vec<usize>,
}

impl Handles {
    pub fn add(&mut self, value: usize) -> *mut Handle {
        loop {
            if let Some(address) = self.free.pop() {
                // SAFETY: the free list holds handles of this table.
                unsafe { Handle::set(address as *const Handle, value) };
                return address as *mut Handle;
            }
            let handles = std::array::from_fn(|_| Handle(AtomicUsize::new(FREE)));
            let chunk = Box::new(Chunk { handles, may_be_young: AtomicBool::new(false) });
            self.free.extend(
                chunk.handles.iter().rev().map(|handle| std::ptr::from_ref(handle) as usize),
            );
            self.chunks.push(chunk);
        }
    }

    /// # Safety
    /// `handle` must be from this table's `add`.
    pub unsafe fn remove(&mut self, handle: *const Handle) -> Result<()> {
        // SAFETY: the caller's promise.
        ensure!(unsafe { &*handle }.0.swap(FREE, Relaxed) != FREE, "the handle is already free");
        self.free.push(handle as usize);
        Ok(())
    }

    pub fn scan(&self, scope: Scope, visitor: &mut dyn SlotVisitor) {
        for chunk in self
            .chunks
            .iter()
            .filter(|chunk| scope != Scope::Young || chunk.may_be_young.load(Relaxed))
        {
            visitor.slots(chunk.first_slot(), SLOTS);
        }
    }

    /// Lets young collections skip the chunks in which no value `is_young`.
    pub fn skip_old_chunks(&self, is_young: impl Fn(usize) -> bool) {
        for chunk in self.chunks.iter().filter(|chunk| chunk.may_be_young.load(Relaxed)) {
            chunk
                .may_be_young
                .store(chunk.first_slot().run(SLOTS).any(|slot| is_young(slot.load())), Relaxed);
        }
    }
}
