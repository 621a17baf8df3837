//! System calls. Most are for code that may run in a signal handler or on a cancellable thread.
//!
//! libc's `open`, `pwrite` and `close` are cancellation points, so those go to the kernel directly.
//! They leave the program's `errno` alone.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long};
use std::fs::{self, File};
use std::io::{self, IoSlice};
use std::ops::{Deref, DerefMut};
use std::os::fd::FromRawFd;
use std::os::unix::fs::MetadataExt;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;

use rocscope_sync::sys::{self, keeping_errno};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub c_int);

impl Errno {
    /// A signal handler interrupted code that it would have had to wait for.
    pub const BUSY: Self = Self(libc::EDEADLK);
    /// The flight recorder's ring is being dumped.
    pub const FROZEN: Self = Self(-1);
    pub const NO_MEMORY: Self = Self(libc::ENOMEM);
}

fn checked(mut call: impl FnMut() -> c_long) -> Result<usize, Errno> {
    keeping_errno(|| {
        loop {
            match usize::try_from(call()) {
                Ok(result) => return Ok(result),
                Err(_) => match io::Error::last_os_error().raw_os_error() {
                    Some(libc::EINTR) => {}
                    errno => return Err(Errno(errno.unwrap_or(libc::EIO))),
                },
            }
        }
    })
}

/// A descriptor. None is kept between events: the program might close it and reuse its number.
pub struct Descriptor(c_int);

impl Descriptor {
    pub fn open(path: &CStr, flags: c_int) -> Result<Self, Errno> {
        let (path, flags) = (path.as_ptr(), flags | libc::O_CLOEXEC);
        // SAFETY: the path is a C string.
        checked(|| unsafe { libc::syscall(libc::SYS_openat, libc::AT_FDCWD, path, flags, 0o600) })
            .map(|descriptor| Self(descriptor as c_int))
    }

    /// Writes the parts one after the other.
    pub fn write<const N: usize>(&self, parts: [&[u8]; N], mut offset: u64) -> Result<(), Errno> {
        check_size_limit(offset + parts.iter().map(|part| part.len() as u64).sum::<u64>())?;
        let mut parts = parts.map(IoSlice::new);
        let mut left = &mut parts[..];
        while !left.is_empty() {
            // SAFETY: an `IoSlice` is an `iovec`, and the kernel only reads.
            let written = checked(|| unsafe {
                libc::syscall(
                    libc::SYS_pwritev,
                    self.0,
                    left.as_ptr(),
                    left.len(),
                    offset,
                    0u64,
                )
            })?;
            IoSlice::advance_slices(&mut left, written);
            offset += written as u64;
        }
        Ok(())
    }

    /// Finding blocks at once is cheaper than finding them one by one. If it fails, the write says why.
    pub fn expect_write(&self, offset: u64, len: usize) {
        let mode = libc::FALLOC_FL_KEEP_SIZE;
        if check_size_limit(offset + len as u64).is_ok() {
            // SAFETY: no memory is involved.
            keeping_errno(|| unsafe {
                libc::syscall(libc::SYS_fallocate, self.0, mode, offset, len)
            });
        }
    }

    /// Gives a part of the file real blocks, so that no write to it can fault, and maps it.
    pub fn allocate_and_map(&self, offset: u64, len: usize) -> Result<NonNull<u8>, Errno> {
        static ZEROS: [u8; 4096] = [0; 4096];
        check_size_limit(offset + len as u64)?;
        // SAFETY: no memory is involved.
        match checked(|| unsafe { libc::syscall(libc::SYS_fallocate, self.0, 0, offset, len) }) {
            Err(Errno(libc::EOPNOTSUPP)) => (offset..offset + len as u64)
                .step_by(ZEROS.len())
                .try_for_each(|at| self.write([&ZEROS], at))?,
            result => drop(result?),
        }
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choosing disturbs nothing.
        let address = checked(|| unsafe {
            libc::mmap(
                ptr::null_mut(),
                len,
                access,
                libc::MAP_SHARED,
                self.0,
                offset.cast_signed(),
            )
        } as c_long)?;
        NonNull::new(ptr::with_exposed_provenance_mut(address)).ok_or(Errno::NO_MEMORY)
    }

    /// Takes an exclusive lock, which lasts as long as any mapping made through this descriptor.
    pub fn lock(&self) -> Result<(), Errno> {
        // SAFETY: no memory is involved.
        checked(|| unsafe { libc::syscall(libc::SYS_flock, self.0, libc::LOCK_EX) }).map(drop)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        keeping_errno(|| unsafe { libc::syscall(libc::SYS_close, self.0) });
    }
}

/// Passing `RLIMIT_FSIZE` would get the program a SIGXFSZ.
fn check_size_limit(end: u64) -> Result<(), Errno> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: the structure is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    if end > limit.rlim_cur {
        Err(Errno(libc::EFBIG))
    } else {
        Ok(())
    }
}

pub fn remove(path: &CStr) {
    // SAFETY: the path is a C string.
    keeping_errno(|| unsafe { libc::unlink(path.as_ptr()) });
}

pub fn page_size() -> usize {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

/// Reads the process's memory, with an error where there is none.
pub struct OwnMemory(Descriptor);

impl OwnMemory {
    pub fn open() -> Result<Self, Errno> {
        Descriptor::open(c"/proc/self/mem", libc::O_RDONLY).map(Self)
    }

    pub fn read(&self, bytes: &mut [u8], address: u64) -> Result<(), Errno> {
        // SAFETY: the kernel writes within the slice.
        let read = checked(|| unsafe {
            libc::syscall(
                libc::SYS_pread64,
                self.0.0,
                bytes.as_mut_ptr(),
                bytes.len(),
                address,
            )
        })?;
        if read == bytes.len() {
            Ok(())
        } else {
            Err(Errno(libc::EFAULT))
        }
    }
}

/// A zeroed buffer that does not come from `malloc`.
pub struct Pages(NonNull<[u8]>);

impl Pages {
    pub fn new(len: usize) -> Result<Self, Errno> {
        let start = sys::map(len, 0).ok_or(Errno::NO_MEMORY)?;
        Ok(Self(NonNull::slice_from_raw_parts(start, len)))
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping is ours until we are dropped.
        unsafe { self.0.as_ref() }
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`.
        unsafe { self.0.as_mut() }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: mapped in `new`, and no borrow is left.
        unsafe { sys::unmap(self.0.cast(), self.0.len()) };
    }
}

/// Zeroed atomic words that do not come from `malloc`, and take memory only once they are used.
pub struct AtomicWords(Pages);

// SAFETY: the pages are reached through atomics only.
unsafe impl Send for AtomicWords {}
// SAFETY: as above.
unsafe impl Sync for AtomicWords {}

impl AtomicWords {
    pub fn new(count: usize) -> Result<Self, Errno> {
        Pages::new(count.max(1) * size_of::<u64>()).map(Self)
    }
}

impl Deref for AtomicWords {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        let Pages(bytes) = &self.0;
        // SAFETY: the mapping is aligned, and ours until we are dropped.
        unsafe {
            NonNull::slice_from_raw_parts(bytes.cast(), bytes.len() / size_of::<u64>()).as_ref()
        }
    }
}

/// The bytes of a C string, or none for NULL.
///
/// # Safety
/// `text` is NULL or a C string that lives for `'a`.
#[inline(always)]
pub unsafe fn c_text<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

pub fn until_zero(bytes: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default()
}

/// The calling thread's name, ended by a zero.
pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    name
}

/// The host's name, and the system's name, release, version and hardware.
pub fn uname() -> [Vec<u8>; 5] {
    // SAFETY: the structure is plain characters, and `uname` ends each field with a zero.
    unsafe {
        let mut it: libc::utsname = std::mem::zeroed();
        libc::uname(&raw mut it);
        [it.nodename, it.sysname, it.release, it.version, it.machine]
            .map(|field| c_text(field.as_ptr()).into())
    }
}

pub fn process_group_and_session() -> (u32, u32) {
    // SAFETY: these calls have no preconditions.
    unsafe {
        (
            libc::getpgrp().cast_unsigned(),
            libc::getsid(0).cast_unsigned(),
        )
    }
}

/// When this process was forked, on `CLOCK_BOOTTIME`, rounded down to the kernel's tick.
pub fn process_start() -> Option<u64> {
    let stat = fs::read("/proc/self/stat").ok()?;
    // The name, in brackets, may hold anything. The start is the 20th field after it.
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let ticks: u64 = fields.split_whitespace().nth(19)?.parse().ok()?;
    // SAFETY: `getauxval` has no preconditions.
    let ticks_per_second = unsafe { libc::getauxval(libc::AT_CLKTCK) };
    ticks.checked_mul(1_000_000_000u64.checked_div(ticks_per_second)?)
}

pub fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that comes back is ours.
    unsafe {
        match libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Closes a descriptor of ours, unless the program has closed it and used its number again.
pub fn close_if_unchanged(descriptor: c_int, inode: u64) {
    if fs::metadata(format!("/proc/self/fd/{descriptor}")).is_ok_and(|file| file.ino() == inode) {
        drop(Descriptor(descriptor));
    }
}
