//! What else is in the process: its static data, and AddressSanitizer's fake stacks.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;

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

struct Sanitizer {
    current: unsafe extern "C" fn() -> usize,
    find: unsafe extern "C" fn(
        fake_stack: usize,
        address: usize,
        start: &mut usize,
        end: &mut usize,
    ) -> usize,
}

fn sanitizer() -> Option<&'static Sanitizer> {
    static FOUND: OnceLock<Option<Sanitizer>> = OnceLock::new();
    // SAFETY: the types are those in <sanitizer/asan_interface.h>, and NULL becomes `None`.
    let find = || unsafe {
        let current = libc::dlsym(libc::RTLD_DEFAULT, c"__asan_get_current_fake_stack".as_ptr());
        let find = libc::dlsym(libc::RTLD_DEFAULT, c"__asan_addr_is_in_fake_stack".as_ptr());
        libc::dlerror(); // A failed look-up is not the host's error.
        Some(Sanitizer {
            current: std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn() -> usize>>(
                current,
            )?,
            find: std::mem::transmute::<
                *mut c_void,
                Option<unsafe extern "C" fn(usize, usize, &mut usize, &mut usize) -> usize>,
            >(find)?,
        })
    };
    FOUND.get_or_init(find).as_ref()
}

/// Where AddressSanitizer is keeping this thread's locals, or 0. The first call takes the loader's
/// lock.
pub fn fake_stack() -> usize {
    // SAFETY: it only reads the thread's state.
    sanitizer().map_or(0, |sanitizer| unsafe { (sanitizer.current)() })
}

/// The live frame of `fake_stack` that `address` points into.
pub fn fake_frame(fake_stack: usize, address: usize) -> Option<Range<usize>> {
    let (mut start, mut end) = (0, 0);
    // SAFETY: the fake stack is a stopped thread's, and any address may be asked about.
    (unsafe { (sanitizer()?.find)(fake_stack, address, &mut start, &mut end) } != 0)
        .then_some(start..end)
}
