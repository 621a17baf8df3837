//! Kokkos Tools hooks, which turn its kernels and regions into roctx ranges for `--kokkos-trace`.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

type Push = unsafe extern "C-unwind" fn(*const c_char) -> c_int;
type Pop = unsafe extern "C-unwind" fn() -> c_int;

/// `rocscope` preloads roctx. The recorder does not link it, which would load it into waiting processes.
fn roctx() -> Option<(Push, Pop)> {
    static FUNCTIONS: OnceLock<Option<(Push, Pop)>> = OnceLock::new();
    *FUNCTIONS.get_or_init(|| {
        // SAFETY: the names are C strings, and these are roctx's signatures.
        unsafe {
            let find = |name: &CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            transmute::<*mut c_void, Option<Push>>(find(c"roctxRangePushA")).zip(transmute::<
                *mut c_void,
                Option<Pop>,
            >(
                find(c"roctxRangePop"),
            ))
        }
    })
}

/// # Safety
/// `name` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn kokkosp_push_profile_region(name: *const c_char) {
    // SAFETY: the caller's promise.
    roctx().map(|(push, _)| unsafe { push(name) });
}

#[unsafe(no_mangle)]
pub extern "C-unwind" fn kokkosp_pop_profile_region() {
    // SAFETY: popping has no preconditions.
    roctx().map(|(_, pop)| unsafe { pop() });
}

macro_rules! kernel_hooks {
    ($($begin:ident $end:ident)*) => {$(
        /// # Safety
        /// `name` is NULL or a C string.
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $begin(name: *const c_char, _device: u32, _id: *mut u64) {
            // SAFETY: the caller's promise.
            unsafe { kokkosp_push_profile_region(name) };
        }

        #[unsafe(no_mangle)]
        pub extern "C-unwind" fn $end(_id: u64) {
            kokkosp_pop_profile_region();
        }
    )*};
}

kernel_hooks! {
    kokkosp_begin_parallel_for kokkosp_end_parallel_for
    kokkosp_begin_parallel_reduce kokkosp_end_parallel_reduce
    kokkosp_begin_parallel_scan kokkosp_end_parallel_scan
}

/// The start of `Kokkos_Tools_ToolSettings`.
#[repr(C)]
pub struct ToolSettings {
    requires_global_fencing: bool,
}

/// Without this, Kokkos would wait for the GPU around every kernel.
#[unsafe(no_mangle)]
pub extern "C" fn kokkosp_request_tool_settings(_count: u32, settings: Option<&mut ToolSettings>) {
    if let Some(settings) = settings {
        settings.requires_global_fencing = false;
    }
}
