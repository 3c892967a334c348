//! What else is in the process: its static data, and AddressSanitizer's fake stacks.

use super::cpu::weak_function;
use std::ffi::{c_int, c_void};
use std::ops::Range;

/// Visits the writable segments of the program and its libraries, none of which can be unloaded
/// meanwhile.
pub fn each_static_segment(mut visit: &mut dyn FnMut(Range<usize>)) {
    unsafe extern "C" fn each_library(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes one library, and `visit` is the argument given below.
        let (info, visit, segments) = unsafe {
            let visit = &mut *visit.cast::<&mut dyn FnMut(Range<usize>)>();
            (
                &*info,
                visit,
                std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into()),
            )
        };
        for segment in
            segments.iter().filter(|s| s.p_type == libc::PT_LOAD && s.p_flags & libc::PF_W != 0)
        {
            let start = info.dlpi_addr.wrapping_add(segment.p_vaddr) as usize;
            visit(start..start + segment.p_memsz as usize);
        }
        0
    }
    // SAFETY: the callback has the type that the loader expects.
    unsafe { libc::dl_iterate_phdr(Some(each_library), (&raw mut visit).cast()) };
}

/// Where AddressSanitizer is keeping this thread's locals, or 0.
pub fn fake_stack() -> usize {
    // SAFETY: the type is the one in <sanitizer/asan_interface.h>, and it only reads.
    unsafe {
        let current = weak_function!("__asan_get_current_fake_stack", fn() -> usize);
        current.map_or(0, |current| current())
    }
}

/// The live frame of `fake_stack` that `address` points into.
pub fn fake_frame(fake_stack: usize, address: usize) -> Option<Range<usize>> {
    let (mut start, mut end) = (0, 0);
    // SAFETY: as above. The fake stack is a stopped thread's, and any address may be asked about.
    let frame = unsafe {
        weak_function!(
            "__asan_addr_is_in_fake_stack",
            fn(usize, usize, &mut usize, &mut usize) -> usize
        )?(fake_stack, address, &mut start, &mut end)
    };
    (frame != 0).then_some(start..end)
}
