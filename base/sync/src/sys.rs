//! System calls that leave the program's `errno` as they found it.

use std::ptr::{self, NonNull};

pub use rocscope_lean::sys::*;

/// Zeroed pages. Unlike `malloc`, this may be called from a signal handler.
pub fn map(bytes: usize, extra_flags: i32) -> Option<NonNull<u8>> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | extra_flags;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: an anonymous mapping at an address of the kernel's choosing disturbs nothing.
    let address =
        keeping_errno(|| unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) });
    NonNull::new(address.cast()).filter(|_| address != libc::MAP_FAILED)
}

/// # Safety
/// The range must come from [`map`], and nothing may use it afterwards.
pub unsafe fn unmap(address: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's promise.
    keeping_errno(|| unsafe { libc::munmap(address.as_ptr().cast(), bytes) });
}
