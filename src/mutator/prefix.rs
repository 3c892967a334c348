//! The part of a mutator that inline code reads and writes.

use std::ffi::c_void;

/// A thread's attachment to a heap. The fields are the frozen prefix that the inline paths use.
#[repr(C)]
pub struct MutatorPrefix {
    /// Where the next object goes.
    pub top: usize,
    /// How far `top` may advance. Another thread sets it to 0 to force the slow path.
    pub limit: usize,
    /// Not 0 if a collection may be waiting for this thread.
    pub poll: usize,
    /// The heap's reserved addresses.
    pub heap_base: usize,
    pub heap_size: usize,
    /// One bit for each word of the heap, set if the slot there is logged.
    pub cards: *const u64,
    /// Where the stack that the thread is on keeps its innermost shadow-stack frame.
    pub frames: *mut *mut Frame,
    /// The first free block of each size and kind, or 0.
    pub free_blocks: *mut usize,
}

/// A shadow-stack frame, filled in by `tn_frame_push`.
#[repr(C)]
pub struct Frame {
    /// Its stack's, since a fiber may be on another thread by the time that it is popped.
    pub innermost: *mut *mut Frame,
    pub previous: *mut Frame,
    /// The addresses of `count` variables; or a local object, and then `count` is `~size`.
    pub slots: *const *mut c_void,
    pub count: usize,
}
