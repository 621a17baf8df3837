//! The calling thread's number of open ranges.

use core::ffi::c_int;

/// Stable Rust reaches a library's thread-locals through `__tls_get_addr`, which costs as much as the
/// rest of a marker. A TLS descriptor is nearly free and, unlike the initial-exec model, never makes
/// `dlopen` fail.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn of_this_thread() -> *mut c_int {
    let depth;
    // SAFETY: the psABI's sequence for a TLS descriptor. It should preserve every other register, but
    // glibc's slow path loses vector registers before 2.40.
    unsafe {
        core::arch::asm!(
            "lea rax, [rip + rocscope_roctx_depth@TLSDESC]",
            "call qword ptr [rax + rocscope_roctx_depth@TLSCALL]",
            "add rax, qword ptr fs:[0]",
            out("rax") depth,
            clobber_abi("C"),
        );
    }
    depth
}

#[cfg(target_arch = "x86_64")]
core::arch::global_asm!(
    ".pushsection .tbss.rocscope_roctx_depth, \"awT\", @nobits",
    ".globl rocscope_roctx_depth",
    ".hidden rocscope_roctx_depth",
    ".type rocscope_roctx_depth, @object",
    ".balign 4",
    "rocscope_roctx_depth: .zero 4",
    ".popsection",
);

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn of_this_thread() -> *mut c_int {
    thread_local!(static DEPTH: core::cell::Cell<c_int> = const { core::cell::Cell::new(0) });
    DEPTH.with(core::cell::Cell::as_ptr)
}
