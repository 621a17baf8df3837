//! `dlsym`, since Python's `ctypes` asks RCCL's own handle for its functions and so would pass us by.

use core::ffi::{CStr, c_char, c_void};

use rocscope_lean::library::AtomicFn;

use crate::rccl;

type LookUp = unsafe extern "C-unwind" fn(*mut c_void, *const c_char) -> *mut c_void;

/// The first version of the processor's ABI, in which glibc has had `dlsym` ever since.
const VERSION: &CStr = if cfg!(target_arch = "aarch64") {
    c"GLIBC_2.17"
} else {
    c"GLIBC_2.2.5"
};

/// It jumps on, because glibc tells from the return address whose `RTLD_NEXT` or `RTLD_DEFAULT` is meant.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn dlsym() {
    #[cfg(target_arch = "x86_64")]
    core::arch::naked_asm!(
        "push rdi", "push rsi", "push rsi", "call {}", "pop rsi", "pop rsi", "pop rdi", "jmp rax",
        sym choose,
    );
    #[cfg(target_arch = "aarch64")]
    core::arch::naked_asm!(
        "stp x0, x1, [sp, #-32]!", "str x30, [sp, #16]", "bl {}", "mov x16, x0",
        "ldr x30, [sp, #16]", "ldp x0, x1, [sp], #32", "br x16",
        sym choose,
    );
}

/// Sanitizers come here before they can serve `strlen` or `memcmp`, and ask only for `RTLD_NEXT` and `RTLD_DEFAULT`.
unsafe extern "C" fn choose(library: *mut c_void, name: *const c_char) -> Option<LookUp> {
    let is_handle = library != libc::RTLD_NEXT && library != libc::RTLD_DEFAULT;
    // SAFETY: the program passes a C string.
    if is_handle && rccl::is_function(unsafe { CStr::from_ptr(name) }) {
        return Some(look_up_rccl);
    }
    real()
}

fn real() -> Option<LookUp> {
    static REAL: AtomicFn<LookUp> = AtomicFn::none();
    if REAL.get().is_none() {
        // SAFETY: both are C strings, and that is the function's type.
        REAL.set(unsafe {
            let address = libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), VERSION.as_ptr());
            core::mem::transmute::<*mut c_void, Option<LookUp>>(address)
        });
    }
    REAL.get()
}

unsafe extern "C-unwind" fn look_up_rccl(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the arguments are the program's.
    unsafe {
        let function = real().map(|real| real(library, name)).unwrap_or_default();
        rccl::wrapper_of(CStr::from_ptr(name), function).map_or(function, |wrapper| wrapper as _)
    }
}
