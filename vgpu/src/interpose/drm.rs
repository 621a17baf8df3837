//! The libdrm functions by which the runtimes and profilers learn about a render node.

use std::ffi::{c_char, c_int};

use super::{errno, export, paths};
use crate::clock::TICKS_PER_SECOND;

/// What an `amdgpu_device_handle` points to.
pub struct Handle {
    fd: c_int,
}

/// `struct amdgpu_gpu_info`, as 32-bit words.
type GpuInfo = [u32; 104];
const FAMILY_WORD: usize = 3;
const COUNTER_KHZ_WORD: usize = 18;
const FAMILY_AI: u32 = 141;

export! {
    fn [drmOpenRender](minor: c_int) -> c_int {
        let path = format!("/dev/dri/renderD{minor}\0");
        let fd = paths::open(path.as_ptr().cast(), libc::O_RDWR | libc::O_CLOEXEC, 0);
        if fd < 0 { -errno() } else { fd }
    }
    fn [drmClose](fd: c_int) -> c_int {
        libc::close(fd)
    }
    fn [amdgpu_device_initialize](fd: c_int, major: *mut u32, minor: *mut u32, handle: *mut *mut Handle) -> c_int {
        // The caller goes on to close its own.
        let fd = libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0);
        if fd < 0 {
            return -errno();
        }
        (*major, *minor, *handle) = (3, 57, Box::into_raw(Box::new(Handle { fd })));
        0
    }
    fn [amdgpu_device_deinitialize](handle: *mut Handle) -> c_int {
        libc::close(Box::from_raw(handle).fd)
    }
    fn [amdgpu_device_get_fd](handle: *const Handle) -> c_int {
        (*handle).fd
    }
    fn [amdgpu_query_gpu_info](_handle: *const Handle, info: *mut GpuInfo) -> c_int {
        *info = [0; _];
        (*info)[FAMILY_WORD] = FAMILY_AI;
        (*info)[COUNTER_KHZ_WORD] = (TICKS_PER_SECOND / 1000) as u32;
        0
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(_handle: *const Handle) -> *const c_char {
    c"rocscope virtual GPU".as_ptr()
}
