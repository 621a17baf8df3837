//! A buffer that can be mapped at several addresses, and by several processes.
//!
//! It is a memfd, which also serves as its DMA-BUF descriptor, so the kernel counts its users. The
//! file has the buffer's bytes, and then a page that describes them.

use std::ffi::c_int;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};

use libc::EINVAL;

use crate::sys::{self, Mapping};
use crate::{Errno, errno_of};

const PAGE: u64 = 4096;
const MAGIC: u32 = u32::from_le_bytes(*b"vgpu");
/// Where in the last page the metadata is, after the magic number, the GPU's id and the flags.
const METADATA_OFFSET: u64 = 16;

/// The offset in the device's file at which every unshared buffer is said to lie. Mapping it gives
/// fresh memory.
pub const FRESH_MEMORY_OFFSET: u64 = 1 << 44;

/// libdrm's `amdgpu_bo_metadata`, which the runtime attaches to a buffer and reads back.
pub type Metadata = [u8; 280];

pub struct SharedBuffer {
    pub file: File,
    pub bytes: u64,
    pub gpu_id: u32,
    /// Those that it was allocated with.
    pub flags: u32,
}

impl SharedBuffer {
    pub fn new(bytes: u64, gpu_id: u32, flags: u32) -> Result<SharedBuffer, Errno> {
        let file = sys::memory_file("")?;
        file.set_len(bytes + PAGE).map_err(errno_of)?;
        let header = [MAGIC, gpu_id, flags].map(u32::to_le_bytes);
        file.write_all_at(header.as_flattened(), bytes)
            .map_err(errno_of)?;
        Ok(SharedBuffer {
            file,
            bytes,
            gpu_id,
            flags,
        })
    }

    /// The buffer that one of the program's descriptors stands for.
    pub fn from_descriptor(fd: c_int) -> Result<SharedBuffer, Errno> {
        SharedBuffer::from_file(sys::duplicate(fd)?)
    }

    /// Names the buffer to other processes of this user, for as long as it is open here.
    pub fn ipc_handle(&self) -> Result<[u32; 4], Errno> {
        let inode = self.file.metadata().map_err(errno_of)?.ino();
        let fd = self.file.as_raw_fd() as u32;
        Ok([std::process::id(), fd, inode as u32, (inode >> 32) as u32])
    }

    pub fn from_ipc_handle([pid, fd, low, high]: [u32; 4]) -> Result<SharedBuffer, Errno> {
        let path = format!("/proc/{pid}/fd/{fd}");
        // The descriptor's number may have gone to another file since.
        let inode = u64::from(high) << 32 | u64::from(low);
        if !fs::metadata(&path).is_ok_and(|it| it.is_file() && it.ino() == inode) {
            return Err(EINVAL);
        }
        SharedBuffer::from_file(
            File::options()
                .read(true)
                .write(true)
                .open(path)
                .map_err(errno_of)?,
        )
    }

    fn from_file(file: File) -> Result<SharedBuffer, Errno> {
        let length = file.metadata().map_err(errno_of)?.len();
        let bytes = length.checked_sub(PAGE).ok_or(EINVAL)?;
        let mut header = [[0; 4]; 3];
        file.read_exact_at(header.as_flattened_mut(), bytes)
            .map_err(|_| EINVAL)?;
        match header.map(u32::from_le_bytes) {
            [MAGIC, gpu_id, flags] => Ok(SharedBuffer {
                file,
                bytes,
                gpu_id,
                flags,
            }),
            _ => Err(EINVAL),
        }
    }

    pub fn map(&self, offset: u64, bytes: u64) -> Result<Mapping, Errno> {
        if offset.saturating_add(bytes) > self.bytes {
            return Err(EINVAL);
        }
        Mapping::new(&self.file, offset, bytes)
    }

    pub fn metadata(&self) -> Result<Metadata, Errno> {
        let mut metadata = [0; _];
        let read = self
            .file
            .read_exact_at(&mut metadata, self.bytes + METADATA_OFFSET);
        read.map(|()| metadata).map_err(errno_of)
    }

    pub fn set_metadata(&self, metadata: &Metadata) -> Result<(), Errno> {
        self.file
            .write_all_at(metadata, self.bytes + METADATA_OFFSET)
            .map_err(errno_of)
    }
}

/// The offset in the device's file by which the program maps the shared buffer that is open as `fd`.
pub fn mmap_offset(fd: c_int) -> u64 {
    FRESH_MEMORY_OFFSET + (fd as u64 + 1) * PAGE
}

/// The inverse of [`mmap_offset`].
pub fn descriptor_at(offset: u64) -> Option<c_int> {
    let pages = offset.checked_sub(FRESH_MEMORY_OFFSET)? / PAGE;
    pages.checked_sub(1)?.try_into().ok()
}
