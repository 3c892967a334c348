//! All that depends on the kernel, libc or the processor.

mod cpu;
mod limits;
mod memory;
mod stack;
mod thread;

pub use cpu::{prefetch, with_saved_registers};
pub use limits::{cpu_count, memory_limit, secure_env};
pub use memory::{HUGE_PAGE, Mapping};
pub use stack::stack_bounds;
pub use thread::spawn_without_signals;
