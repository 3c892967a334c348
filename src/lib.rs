//! Tenure: a garbage collector for language runtimes, behind the C ABI in `include/tenure.h`.
//!
//! Each module imports only from those listed after it: `abi`, `heap`, `observe`, `collector`,
//! `trace`, `mutator`, `registry`, `space`, `object`, `options`, `os`, `error`.

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("Tenure runs on 64-bit little-endian Linux");

pub mod abi;
mod collector;
mod error;
mod heap;
mod mutator;
mod object;
mod observe;
mod options;
mod os;
mod registry;
mod space;
mod trace;

pub use options::reference_page as options_page;
