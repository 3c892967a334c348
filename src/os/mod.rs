//! All that depends on the kernel, libc or the processor.

mod clock;
mod cpu;
mod files;
mod limits;
mod memory;
mod process;
mod program;
mod reserve;
mod socket;
mod stack;
mod thread;

pub use clock::{calendar_text, cpu_times, hold_calendar, since_epoch};
pub use cpu::{
    call_with_saved_registers, erase_dead_frame, prefetch, prefetch_to_write, thread_pointer,
    with_saved_registers,
};
pub use files::{claim, write_without_signals};
pub use limits::{address_limit, cpu_count, memory_limit, secure_env};
pub use memory::{HUGE_PAGE, Mapping, page_size, populate};
pub use process::{
    ThreadId, around_fork, at_exit, host_name, reset_in_child, thread_fact, thread_id, user_id,
    user_name,
};
pub use program::{each_static_segment, fake_frame, fake_stack};
pub use reserve::{Reserve, can_double, may_grow};
pub use socket::{is_listening, peer_user, stop_listening};
pub use stack::stack_bounds;
pub use thread::{ExitHook, spawn_without_signals};
