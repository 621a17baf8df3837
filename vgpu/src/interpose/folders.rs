//! Listing the driver's folders. A stream over one is libc's own, on a descriptor of ours.

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::null_mut;

use libc::{DIR, dirent64};

use super::{export, next, or_errno, paths};
use crate::sys::{errno, set_errno};
use crate::{Errno, errno_of, sysfs};

/// libc opens a stream only on a real folder, so one takes the descriptor's place for that moment.
///
/// # Safety
/// `fd` is open and the caller's to give away.
unsafe fn stream_over(fd: c_int, open: impl FnOnce() -> *mut DIR) -> Result<*mut DIR, Errno> {
    // SAFETY: the caller's promise.
    unsafe {
        let ours = BorrowedFd::borrow_raw(fd)
            .try_clone_to_owned()
            .map_err(errno_of)?;
        let real = File::open("/proc/self").map_err(errno_of)?;
        libc::dup3(real.as_raw_fd(), fd, libc::O_CLOEXEC);
        let stream = open();
        libc::dup3(ours.as_raw_fd(), fd, libc::O_CLOEXEC);
        Ok(stream)
    }
}

export! {
    fn [opendir](path: *const c_char) -> *mut DIR {
        if paths::resolve(libc::AT_FDCWD, path).is_none() {
            return next!(opendir: fn(*const c_char) -> *mut DIR)(path);
        }
        let fd = paths::open(path, libc::O_DIRECTORY | libc::O_CLOEXEC, 0);
        if fd < 0 {
            return null_mut();
        }
        let stream = fdopendir(fd);
        if stream.is_null() {
            libc::close(fd);
        }
        stream
    }
    fn [fdopendir](fd: c_int) -> *mut DIR {
        let real = next!(fdopendir: fn(c_int) -> *mut DIR);
        match sysfs::folder_open_as(fd) {
            Some(_) => or_errno(stream_over(fd, || real(fd)), null_mut()),
            None => real(fd),
        }
    }
    fn [readdir, readdir64](stream: *mut DIR) -> *const dirent64 {
        let errno_before = errno();
        let entry = next!(readdir64: fn(*mut DIR) -> *const dirent64)(stream);
        if !entry.is_null() || errno() != libc::ENOTDIR {
            return entry;
        }
        let fd = libc::dirfd(stream);
        let Some(folder) = sysfs::folder_open_as(fd) else {
            return entry;
        };
        let listed = libc::lseek(fd, 1, libc::SEEK_CUR) - 1;
        set_errno(errno_before);
        sysfs::entries(&folder).get(listed as usize).map_or(entry, std::ptr::from_ref)
    }
}
