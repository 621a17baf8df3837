//! The system calls that the standard library doesn't offer.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;
use std::{io, ptr, slice};

use crate::{Errno, errno_of};

const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

pub fn errno() -> Errno {
    errno_of(io::Error::last_os_error())
}

pub fn set_errno(value: Errno) {
    // SAFETY: the location is this thread's.
    unsafe { *libc::__errno_location() = value };
}

pub fn keeping_errno<T>(action: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = action();
    set_errno(saved);
    result
}

fn new_file(fd: c_int) -> Result<File, Errno> {
    // SAFETY: both callers have just made the descriptor.
    (fd >= 0)
        .then(|| unsafe { File::from_raw_fd(fd) })
        .ok_or_else(errno)
}

/// A file without a name that holds `text`.
pub fn memory_file(text: &str) -> Result<File, Errno> {
    // SAFETY: the name is a C string.
    let file =
        new_file(unsafe { libc::memfd_create(c"rocscope-vgpu".as_ptr(), libc::MFD_CLOEXEC) })?;
    file.write_all_at(text.as_bytes(), 0).map_err(errno_of)?;
    Ok(file)
}

/// A copy of one of the program's descriptors, which needn't be open.
pub fn duplicate(fd: c_int) -> Result<File, Errno> {
    // SAFETY: the call takes no pointer.
    new_file(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0) })
}

/// The device and inode of the file that `fd` is open on.
pub fn identity(fd: c_int) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: fstat takes any descriptor, and fills `status` when it succeeds.
    let status =
        unsafe { (libc::fstat(fd, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}

/// The first bytes of the file that `fd` is open on. Its offset and `errno` stay as they are.
pub fn read_start(fd: c_int, buffer: &mut [u8]) -> Option<&[u8]> {
    // SAFETY: the buffer has the length given.
    let length =
        keeping_errno(|| unsafe { libc::pread(fd, buffer.as_mut_ptr().cast(), buffer.len(), 0) });
    buffer.get(..usize::try_from(length).ok()?)
}

/// Returns whether anything was sent. A closed socket raises no signal.
pub fn send(socket: &impl AsRawFd, bytes: &[u8]) -> bool {
    let fd = socket.as_raw_fd();
    // SAFETY: the bytes have the length given.
    unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) > 0 }
}

pub fn system_value(name: c_int) -> u64 {
    // SAFETY: sysconf takes any number.
    unsafe { libc::sysconf(name) }.max(1) as u64
}

/// Makes this thread's sleeps end within a microsecond of their time.
pub fn use_precise_timers() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1000 as libc::c_ulong) };
}

/// Part of a file, mapped shared and writable until this is dropped.
pub struct Mapping {
    address: usize,
    bytes: usize,
}

impl Mapping {
    pub fn new(file: &File, offset: u64, bytes: u64) -> Result<Mapping, Errno> {
        let length = file.metadata().map_err(errno_of)?.len();
        if offset.checked_add(bytes).is_none_or(|end| end > length) {
            return Err(libc::EINVAL);
        }
        let (bytes, fd) = (bytes as usize, file.as_raw_fd());
        // SAFETY: the mapping replaces nothing.
        match unsafe {
            libc::mmap(
                ptr::null_mut(),
                bytes,
                READ_WRITE,
                libc::MAP_SHARED,
                fd,
                offset as i64,
            )
        } {
            libc::MAP_FAILED => Err(errno()),
            start => Ok(Mapping {
                address: start as usize,
                bytes,
            }),
        }
    }

    pub fn address(&self) -> u64 {
        self.address as u64
    }

    /// Keeps the mapping for as long as the process lives.
    pub fn leak(self) -> &'static [AtomicU64] {
        let mapping = std::mem::ManuallyDrop::new(self);
        // SAFETY: the range lies within the file, and is never unmapped.
        unsafe { slice::from_raw_parts(mapping.address as *const AtomicU64, mapping.bytes / 8) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own.
        unsafe { libc::munmap(self.address as *mut c_void, self.bytes) };
    }
}

/// Copies private memory into an empty `file`, and maps that in its place.
///
/// # Safety
/// The range is whole pages of the driver's own, which no other thread writes meanwhile.
pub unsafe fn move_into_file(address: u64, bytes: u64, file: &File) -> Result<(), Errno> {
    const PIECE: usize = 1 << 16;
    static ZEROS: [u8; PIECE] = [0; PIECE];
    let (start, bytes) = (address as *mut c_void, bytes as usize);
    // SAFETY: the caller's promise.
    unsafe {
        if libc::mprotect(start, bytes, READ_WRITE) != 0 {
            return Err(errno());
        }
        let pieces = slice::from_raw_parts(start.cast::<u8>(), bytes).chunks(PIECE);
        // Memory that was never written takes no room in the file either.
        for (offset, piece) in (0..).step_by(PIECE).zip(pieces) {
            if *piece != ZEROS[..piece.len()] {
                file.write_all_at(piece, offset).map_err(errno_of)?;
            }
        }
        let flags = libc::MAP_SHARED | libc::MAP_FIXED;
        if libc::mmap(start, bytes, READ_WRITE, flags, file.as_raw_fd(), 0) != start {
            return Err(errno());
        }
        libc::madvise(start, bytes, libc::MADV_DONTFORK);
    }
    Ok(())
}
