//! Functions that take a path. For one of the driver's, the real function gets a stand-in.
//!
//! Each has the contract of its namesake in libc. The 64-bit variants are the same functions on the
//! machines that ROCm supports, where a variadic argument is also passed like any other.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW, FILE};

use super::{export, next, or_errno};
use crate::driver::Device;
use crate::sysfs::{self, Target};
use crate::{Errno, errno_of, sys};

/// # Safety
/// `path` is null or a C string.
pub unsafe fn resolve(base: c_int, path: *const c_char) -> Option<Target> {
    // SAFETY: the caller's promise.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?;
    sysfs::resolve(base, path.to_bytes())
}

/// Calls `open` with a real path that leads to the contents of `target`.
fn reopen<T>(
    target: Target,
    flags: c_int,
    open: impl FnOnce(*const c_char) -> T,
) -> Result<T, Errno> {
    let file: File = match target {
        Target::Missing => return Err(libc::ENOENT),
        Target::Folder(_) | Target::File(_) if flags & libc::O_ACCMODE != libc::O_RDONLY => {
            return Err(libc::EACCES);
        }
        Target::Folder(path) => sysfs::open_folder(path)?,
        _ if flags & libc::O_DIRECTORY != 0 => return Err(libc::ENOTDIR),
        Target::File(text) => sys::memory_file(text)?,
        Target::Device { .. } => Device::open()?.file().try_clone().map_err(errno_of)?,
    };
    Ok(open(
        format!("/proc/self/fd/{}\0", file.as_raw_fd())
            .as_ptr()
            .cast(),
    ))
}

/// A real path of the same type as the one given, for questions about it.
///
/// # Safety
/// `path` is null or a C string.
unsafe fn substitute(base: c_int, path: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    match unsafe { resolve(base, path) } {
        Some(Target::File(_)) => c"/proc/self/status".as_ptr(),
        Some(Target::Folder(_)) => c"/proc/self/task".as_ptr(),
        Some(Target::Device { .. }) => c"/dev/null".as_ptr(),
        Some(Target::Missing) => c"/proc/self/missing".as_ptr(),
        None => path,
    }
}

export! {
    fn [openat, openat64](base: c_int, path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
        let real = next!(openat64: fn(c_int, *const c_char, c_int, ...) -> c_int);
        let Some(target) = resolve(base, path) else {
            return real(base, path, flags, mode);
        };
        let kept = flags & (libc::O_ACCMODE | libc::O_CLOEXEC | libc::O_NONBLOCK);
        let fd = or_errno(reopen(target, flags, |path| real(AT_FDCWD, path, kept)), -1);
        // All the devices are one file, so a descriptor's offset says which GPU it was opened for.
        if let (Target::Device { gpu }, 0..) = (target, fd) {
            libc::lseek(fd, gpu.into(), libc::SEEK_SET);
        }
        fd
    }
    fn [open, open64](path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
        openat(AT_FDCWD, path, flags, mode)
    }
    fn [__openat_2, __openat64_2](base: c_int, path: *const c_char, flags: c_int) -> c_int {
        openat(base, path, flags, 0)
    }
    fn [__open_2, __open64_2](path: *const c_char, flags: c_int) -> c_int {
        openat(AT_FDCWD, path, flags, 0)
    }
    fn [fopen, fopen64](path: *const c_char, mode: *const c_char) -> *mut FILE {
        let real = next!(fopen64: fn(*const c_char, *const c_char) -> *mut FILE);
        let Some(target) = resolve(AT_FDCWD, path) else {
            return real(path, mode);
        };
        let writes = CStr::from_ptr(mode).to_bytes().iter().any(|letter| b"wa+".contains(letter));
        let flags = if writes { libc::O_RDWR } else { libc::O_RDONLY };
        or_errno(reopen(target, flags, |path| real(path, mode)), std::ptr::null_mut())
    }

    fn [fstatat, fstatat64](base: c_int, path: *const c_char, status: *mut c_void, flags: c_int) -> c_int {
        libc::syscall(libc::SYS_newfstatat, base, substitute(base, path), status, flags) as c_int
    }
    fn [stat, stat64](path: *const c_char, status: *mut c_void) -> c_int {
        fstatat(AT_FDCWD, path, status, 0)
    }
    fn [lstat, lstat64](path: *const c_char, status: *mut c_void) -> c_int {
        fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)
    }
    // What programs built for glibc before 2.33 call.
    fn [__fxstatat, __fxstatat64](_version: c_int, base: c_int, path: *const c_char, status: *mut c_void, flags: c_int) -> c_int {
        fstatat(base, path, status, flags)
    }
    fn [__xstat, __xstat64](_version: c_int, path: *const c_char, status: *mut c_void) -> c_int {
        stat(path, status)
    }
    fn [__lxstat, __lxstat64](_version: c_int, path: *const c_char, status: *mut c_void) -> c_int {
        lstat(path, status)
    }
    fn [statx](base: c_int, path: *const c_char, flags: c_int, mask: c_uint, status: *mut c_void) -> c_int {
        let real = next!(statx: fn(c_int, *const c_char, c_int, c_uint, *mut c_void) -> c_int);
        real(base, substitute(base, path), flags, mask, status)
    }
    fn [readlinkat](base: c_int, path: *const c_char, buffer: *mut u8, capacity: usize) -> isize {
        let target = match resolve(base, path) {
            Some(Target::Folder(folder)) => sysfs::link_target(folder),
            _ => None,
        };
        let Some(target) = target else {
            return libc::syscall(libc::SYS_readlinkat, base, substitute(base, path), buffer, capacity) as isize;
        };
        let length = target.len().min(capacity);
        buffer.copy_from_nonoverlapping(target.as_ptr(), length);
        length as isize
    }
    fn [readlink](path: *const c_char, buffer: *mut u8, capacity: usize) -> isize {
        readlinkat(AT_FDCWD, path, buffer, capacity)
    }
    fn [__readlink_chk](path: *const c_char, buffer: *mut u8, capacity: usize, room: usize) -> isize {
        readlink(path, buffer, capacity.min(room))
    }
    fn [faccessat](base: c_int, path: *const c_char, mode: c_int, flags: c_int) -> c_int {
        let real = next!(faccessat: fn(c_int, *const c_char, c_int, c_int) -> c_int);
        real(base, substitute(base, path), mode, flags)
    }
    fn [access](path: *const c_char, mode: c_int) -> c_int {
        next!(access: fn(*const c_char, c_int) -> c_int)(substitute(AT_FDCWD, path), mode)
    }
}
