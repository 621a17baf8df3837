//! What a program does with an open device, and the function by which it raises the driver's events.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};

use super::{export, next, or_errno};
use crate::driver::{self, Device};

export! {
    fn [ioctl](fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
        let is_for_driver = matches!((request >> 8) as u8, driver::KFD | driver::DRM);
        match is_for_driver.then(|| Device::open_as(fd)).flatten() {
            Some(device) => or_errno(driver::ioctl(device, request, argument).map(|()| 0), -1),
            None => next!(ioctl: fn(c_int, c_ulong, ...) -> c_int)(fd, request, argument),
        }
    }
    // Allocators call this, so it can't look up the real function, which would allocate.
    fn [mmap, mmap64](address: *mut c_void, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64) -> *mut c_void {
        let map = |protection: c_int, flags: c_int, fd: c_int, offset: i64| {
            let [protection, flags, fd] = [protection, flags, fd].map(i64::from);
            libc::syscall(libc::SYS_mmap, address, length, protection, flags, fd, offset) as *mut c_void
        };
        if (offset as u64) < driver::FRESH_MEMORY_OFFSET || Device::open_as(fd).is_none() {
            return map(protection, flags, fd, offset);
        }
        if let Some(shared) = driver::descriptor_at(offset as u64) {
            return map(protection, flags, shared, 0);
        }
        // The GPU is a thread of this process, so it needs access even where the host asks for none.
        let private = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        map(libc::PROT_READ | libc::PROT_WRITE, private | flags & libc::MAP_FIXED, -1, 0)
    }
    fn [rocscope_vgpu_raise_event](gpu: c_uint, text: *const c_char) -> c_int {
        let raise = || match text.is_null() {
            true => Err(libc::EINVAL),
            false => Device::open()?.raise_smi_event(gpu, CStr::from_ptr(text).to_bytes()),
        };
        or_errno(raise(), -1)
    }
}
