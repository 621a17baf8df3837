//! Memory that several processes map.

#![expect(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::time::Duration;
use std::{io, ptr};

/// A type that can live in a file which other processes change.
///
/// # Safety
/// It must be `repr(C)` and made of atomic integers only.
pub unsafe trait Shared: Sync {}

/// Maps the start of `file` for the rest of the process's life, or until [`unmap_shared`].
pub fn map_shared<T: Shared>(file: &File) -> io::Result<&'static T> {
    if file.metadata()?.len() < size_of::<T>() as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
    // SAFETY: a new mapping at an address of the kernel's choosing disturbs nothing.
    let address = unsafe {
        libc::mmap(
            ptr::null_mut(),
            size_of::<T>(),
            access,
            libc::MAP_SHARED,
            fd,
            0,
        )
    };
    if address == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the mapping is aligned and stays, and any bytes are a valid `T`.
    Ok(unsafe { &*address.cast() })
}

/// Undoes [`map_shared`].
///
/// # Safety
/// `shared` comes from there, and no reference into it is used again.
pub unsafe fn unmap_shared<T: Shared>(shared: *const T) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(shared.cast_mut().cast(), size_of::<T>()) };
}

pub(crate) fn process_exists(pid: u32) -> bool {
    let pid = pid.cast_signed();
    // SAFETY: signal 0 only asks whether the process exists.
    pid > 0 && unsafe { libc::kill(pid, 0) == 0 || *libc::__errno_location() != libc::ESRCH }
}

/// A word on which a process can sleep until another one changes it.
#[repr(transparent)]
pub struct SharedFutex(AtomicU32);

impl SharedFutex {
    pub fn get(&self) -> u32 {
        self.0.load(Acquire)
    }

    /// Changes the word, wakes all who wait, and returns the new value.
    pub fn update(&self, change: impl Fn(u32) -> u32) -> u32 {
        let (Ok(old) | Err(old)) = self
            .0
            .fetch_update(Release, Relaxed, |old| Some(change(old)));
        // SAFETY: the word outlives the call, which cannot fail.
        unsafe { libc::syscall(libc::SYS_futex, &self.0, libc::FUTEX_WAKE, i32::MAX) };
        change(old)
    }

    pub fn raise(&self) {
        self.update(|count| count.wrapping_add(1));
    }

    /// Sleeps while the word is `seen`. May return early.
    pub fn wait(&self, seen: u32, limit: Option<Duration>) {
        let limit = limit.map(|time| libc::timespec {
            tv_sec: time.as_secs().try_into().unwrap_or(libc::time_t::MAX),
            tv_nsec: time.subsec_nanos().into(),
        });
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the word and the limit outlive the call.
        unsafe { libc::syscall(libc::SYS_futex, &self.0, libc::FUTEX_WAIT, seen, limit) };
    }
}

/// The name of the memory file that holds a process's [`Mailbox`].
pub const MAILBOX_NAME: &std::ffi::CStr = c"rocscope-attach";

/// Where `rocscope --attach` leaves the path of its session for a process that waits for one.
///
/// It is reached through `/proc/PID/fd`, which the kernel opens to the process's owner and root only.
#[repr(C)]
pub struct Mailbox {
    pub posted: SharedFutex,
    path: [AtomicU8; libc::PATH_MAX as usize],
}

// SAFETY: `repr(C)`, and atomic integers only.
unsafe impl Shared for Mailbox {}

impl Mailbox {
    pub fn post(&self, path: &[u8]) {
        for (place, &byte) in self.path.iter().zip(path.iter().chain([&0])) {
            place.store(byte, Relaxed);
        }
        self.posted.raise();
    }

    pub fn path(&self) -> Vec<u8> {
        self.path
            .iter()
            .map(|byte| byte.load(Relaxed))
            .take_while(|&byte| byte != 0)
            .collect()
    }
}
