//! Registers and cache hints, for x86-64 and aarch64.

use std::arch::{asm, naked_asm};
use std::ffi::c_void;
use std::hint::black_box;

/// Runs `body` with an address such that the stack from there up holds every value that the
/// callers had in registers. That part of the stack keeps them until `body` returns.
#[inline(never)]
pub fn with_saved_registers<R>(body: impl FnOnce(usize) -> R) -> R {
    #[inline(never)]
    fn in_deeper_frame<R>(body: impl FnOnce(usize) -> R, stack_pointer: usize) -> R {
        body(stack_pointer)
    }

    // A callee-saved register either still has the caller's value, or this function's prologue
    // has pushed that value above the stack pointer.
    let mut saved = [0usize; if cfg!(target_arch = "x86_64") { 6 } else { 20 }];
    let stack_pointer: usize;
    // SAFETY: the stores fill `saved` and no more.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12", "mov [rdi + 24], r13",
            "mov [rdi + 32], r14", "mov [rdi + 40], r15", "mov rax, rsp",
            in("rdi") saved.as_mut_ptr(), out("rax") stack_pointer,
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]",
            "stp x25, x26, [x0, 48]", "stp x27, x28, [x0, 64]", "stp x29, x30, [x0, 80]",
            "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]", "stp d12, d13, [x0, 128]",
            "stp d14, d15, [x0, 144]", "mov x1, sp",
            in("x0") saved.as_mut_ptr(), out("x1") stack_pointer,
        );
    }
    let result = in_deeper_frame(body, stack_pointer);
    black_box(&saved);
    result
}

/// Takes four arguments, and the address that `with_saved_registers` would give.
pub type Body = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize) -> *mut c_void;

/// As `with_saved_registers`, but its frame has no word that it has not written. When it is
/// tail-called, nothing stale lies between that address and the host's own frame. The third
/// argument is saved with the registers.
///
/// # Safety
/// `body` must be safe to call with those arguments.
#[unsafe(naked)]
pub unsafe extern "C-unwind" fn call_with_saved_registers(
    _: usize,
    _: usize,
    _: usize,
    _: usize,
    body: Body,
) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15, rdx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rax, r8",
        "mov r8, rsp",
        "call rax",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -176]!",
        ".cfi_def_cfa_offset 176",
        ".cfi_offset x30, -168",
        "stp x19, x20, [sp, 16]",
        "stp x21, x22, [sp, 32]",
        "stp x23, x24, [sp, 48]",
        "stp x25, x26, [sp, 64]",
        "stp x27, x28, [sp, 80]",
        "stp d8, d9, [sp, 96]",
        "stp d10, d11, [sp, 112]",
        "stp d12, d13, [sp, 128]",
        "stp d14, d15, [sp, 144]",
        "stp x2, xzr, [sp, 160]",
        "mov x5, x4",
        "mov x4, sp",
        "blr x5",
        "ldp x29, x30, [sp], 176",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
    );
}

/// Overwrites the registers that the caller's last callee saved. Left there, one could lie in the
/// padding of a later frame of the host's, and keep an object alive.
#[inline(never)]
pub fn erase_dead_frame() {
    for word in &mut [std::mem::MaybeUninit::<usize>::uninit(); 14] {
        // SAFETY: it is a local.
        unsafe { word.as_mut_ptr().write_volatile(0) }
    }
}

/// A word that no other living thread has. It is read anew each time, since a fiber can change threads.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: both ABIs keep the address of the thread's control block there.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, readonly, preserves_flags));
    }
    pointer
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch(address as *const i8, std::arch::x86_64::_MM_HINT_T0);
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// As `prefetch`, and takes the line from other processors, so that a write need not wait for that.
#[inline(always)]
pub fn prefetch_to_write(address: usize) {
    // SAFETY: as for `prefetch`. A processor without this instruction skips it.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// A C function that the loader has found, or `None`. Unlike `dlsym`, it takes no lock and no time.
/// The type must be the function's.
macro_rules! weak_function {
    ($name:literal, fn($($parameter:ty),*) -> $result:ty) => {{
        let address: usize;
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            concat!(".weak ", $name),
            concat!("mov {0}, [rip + ", $name, "@GOTPCREL]"),
            out(reg) address, options(pure, nomem, nostack, preserves_flags),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            concat!(".weak ", $name),
            concat!("adrp {0}, :got:", $name),
            concat!("ldr {0}, [{0}, :got_lo12:", $name, "]"),
            out(reg) address, options(pure, nomem, nostack, preserves_flags),
        );
        std::mem::transmute::<usize, Option<unsafe extern "C" fn($($parameter),*) -> $result>>(address)
    }};
}
pub(super) use weak_function;
