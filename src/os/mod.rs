//! All that depends on the kernel, libc or the processor.

mod cpu;
mod limits;
mod memory;
mod program;
mod stack;
mod thread;

pub use cpu::{prefetch, with_saved_registers};
pub use limits::{cpu_count, memory_limit, secure_env};
pub use memory::{HUGE_PAGE, Mapping, populate};
pub use program::{each_static_segment, fake_frame, fake_stack};
pub use stack::stack_bounds;
pub use thread::{at_thread_exit, spawn_without_signals};
