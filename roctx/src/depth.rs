//! The calling thread's number of open ranges. A `Cell` can't leave its thread, so the references
//! are good for as long as anybody can use them.

use core::cell::Cell;
use core::ffi::c_int;

pub use platform::{if_near, of_this_thread};

/// Stable Rust reaches a library's thread-locals through `__tls_get_addr`, which costs as much as the
/// rest of a marker. A TLS descriptor is nearly free and, unlike the initial-exec model, never makes
/// `dlopen` fail.
#[cfg(target_arch = "x86_64")]
mod platform {
    use core::arch::{asm, global_asm};

    use super::*;

    global_asm!(
        ".pushsection .tbss.rocscope_roctx_depth, \"awT\", @nobits",
        ".globl rocscope_roctx_depth",
        ".hidden rocscope_roctx_depth",
        ".type rocscope_roctx_depth, @object",
        ".balign 4",
        "rocscope_roctx_depth: .zero 4",
        ".popsection",
    );

    /// The depth, if no call is needed to find it.
    #[inline(always)]
    pub fn if_near() -> Option<&'static Cell<c_int>> {
        let argument: isize;
        // SAFETY: a descriptor is two words. In static TLS, which lies below the thread pointer, the
        // second is the offset itself. Otherwise it is an address, and so positive.
        unsafe {
            asm!(
                "lea rax, [rip + rocscope_roctx_depth@TLSDESC]",
                "mov rax, [rax + 8]",
                out("rax") argument,
                options(nostack, readonly, preserves_flags),
            );
            (argument < 0).then(|| at(argument))
        }
    }

    #[inline(always)]
    pub fn of_this_thread() -> &'static Cell<c_int> {
        if_near().unwrap_or_else(|| {
            let offset;
            // SAFETY: the psABI's sequence for a descriptor. It should preserve every other register,
            // but glibc's slow path loses vector registers before 2.40.
            unsafe {
                asm!(
                    "lea rax, [rip + rocscope_roctx_depth@TLSDESC]",
                    "call qword ptr [rax + rocscope_roctx_depth@TLSCALL]",
                    out("rax") offset,
                    clobber_abi("C"),
                );
                at(offset)
            }
        })
    }

    /// # Safety
    /// `offset` is that of the depth from the thread pointer.
    #[inline(always)]
    unsafe fn at(offset: isize) -> &'static Cell<c_int> {
        let thread: isize;
        // SAFETY: `fs:0` holds the thread pointer.
        unsafe {
            asm!("mov {}, qword ptr fs:[0]", out(reg) thread, options(nostack, readonly, preserves_flags));
            &*(thread.wrapping_add(offset) as *const _)
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod platform {
    use super::*;

    #[inline(always)]
    pub fn if_near() -> Option<&'static Cell<c_int>> {
        Some(of_this_thread())
    }

    #[inline(always)]
    pub fn of_this_thread() -> &'static Cell<c_int> {
        thread_local!(static DEPTH: Cell<c_int> = const { Cell::new(0) });
        // SAFETY: the value has no destructor, and lasts as long as the thread.
        unsafe { &*DEPTH.with(core::ptr::from_ref) }
    }
}
