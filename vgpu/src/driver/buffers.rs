//! The process's buffers, and where the GPUs see them.
//!
//! A buffer starts as private memory, which is cheap and needs no descriptor. It moves into a
//! [`SharedBuffer`] when it is first exported.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::os::fd::AsRawFd;

use libc::{EINVAL, ENOMEM};

use super::arguments::Allocate;
use super::shared_buffer::{SharedBuffer, mmap_offset};
use crate::Errno;
use crate::gpu::{Allocation, Memory};
use crate::sys::{self, Mapping};

const VIDEO_MEMORY: u32 = 1 << 0;
const SYSTEM_MEMORY: u32 = 1 << 1;
const PROGRAMS_OWN: u32 = 1 << 2;

struct Buffer {
    /// 0 if it has none of its own, and is reached only through views.
    address: u64,
    bytes: u64,
    gpu_id: u32,
    flags: u32,
    /// The GPU whose video memory it takes.
    owner: Option<u32>,
    shared: Option<SharedBuffer>,
    is_imported: bool,
}

/// A shared buffer, or part of one, at an address that the program chose.
struct View {
    _mapping: Mapping,
    /// The runtime maps it once for each GPU, and ours have one address space.
    users: u32,
}

pub struct Buffers {
    by_handle: BTreeMap<u64, Buffer>,
    last_handle: u64,
    /// By the GPUs' address.
    views: BTreeMap<u64, View>,
    /// Each GPU's free video memory.
    available: Vec<u64>,
}

impl Buffers {
    pub fn new(video_memory: Vec<u64>) -> Buffers {
        Buffers {
            by_handle: BTreeMap::new(),
            last_handle: 0,
            views: BTreeMap::new(),
            available: video_memory,
        }
    }

    pub fn available(&self, gpu: u32) -> u64 {
        self.available[gpu as usize]
    }

    /// Returns the new buffer's handle.
    pub fn allocate(
        &mut self,
        gpu: u32,
        request: &Allocate,
        memory: &mut Memory,
    ) -> Result<u64, Errno> {
        let Allocate {
            address,
            bytes,
            gpu_id,
            flags,
            ..
        } = *request;
        let owner = (flags & VIDEO_MEMORY != 0).then_some(gpu);
        if owner.is_some() && bytes > self.available(gpu) {
            return Err(ENOMEM);
        }
        if address != 0 {
            let host = if flags & PROGRAMS_OWN != 0 {
                request.mmap_offset
            } else {
                address
            };
            // SAFETY: the runtime maps what it allocates before use, and frees it before unmapping.
            unsafe {
                memory.buffers.insert(Allocation {
                    address,
                    bytes,
                    host,
                })
            }?;
        }
        if owner.is_some() {
            self.available[gpu as usize] -= bytes;
        }
        Ok(self.add(Buffer {
            address,
            bytes,
            gpu_id,
            flags,
            owner,
            shared: None,
            is_imported: false,
        }))
    }

    /// Returns the handle, and the offset by which the host can map the buffer.
    pub fn import(
        &mut self,
        shared: SharedBuffer,
        address: u64,
        memory: &mut Memory,
    ) -> Result<(u64, u64), Errno> {
        if address != 0 {
            self.map_view(address, &shared, 0, shared.bytes, memory)?;
        }
        let offset = mmap_offset(shared.file.as_raw_fd());
        let handle = self.add(Buffer {
            address,
            bytes: shared.bytes,
            gpu_id: shared.gpu_id,
            flags: shared.flags,
            owner: None,
            shared: Some(shared),
            is_imported: true,
        });
        Ok((handle, offset))
    }

    fn add(&mut self, buffer: Buffer) -> u64 {
        self.last_handle += 1;
        self.by_handle.insert(self.last_handle, buffer);
        self.last_handle
    }

    pub fn free(&mut self, handle: u64, memory: &mut Memory) -> Result<(), Errno> {
        let buffer = self.by_handle.remove(&handle).ok_or(EINVAL)?;
        if let Some(gpu) = buffer.owner {
            self.available[gpu as usize] += buffer.bytes;
        }
        match buffer.address {
            0 => {}
            address if buffer.is_imported => self.unmap_view(address, memory)?,
            address => memory.buffers.remove(address),
        }
        Ok(())
    }

    /// Holding `_memory` keeps the GPUs from writing to the buffer while it moves.
    pub fn export(&mut self, handle: u64, _memory: &mut Memory) -> Result<&SharedBuffer, Errno> {
        let buffer = self.by_handle.get_mut(&handle).ok_or(EINVAL)?;
        if buffer.flags & (VIDEO_MEMORY | SYSTEM_MEMORY) == 0 {
            return Err(libc::EPERM);
        }
        if buffer.shared.is_none() {
            let shared = SharedBuffer::new(buffer.bytes, buffer.gpu_id, buffer.flags)?;
            if buffer.address != 0 {
                // SAFETY: the range is a buffer's, and the manual warns of writes by the host.
                unsafe { sys::move_into_file(buffer.address, buffer.bytes, &shared.file) }?;
            }
            buffer.shared = Some(shared);
        }
        buffer.shared.as_ref().ok_or(EINVAL)
    }

    pub fn map_view(
        &mut self,
        address: u64,
        shared: &SharedBuffer,
        offset: u64,
        bytes: u64,
        memory: &mut Memory,
    ) -> Result<(), Errno> {
        match self.views.entry(address) {
            Entry::Occupied(mut view) => view.get_mut().users += 1,
            Entry::Vacant(place) => {
                let mapping = shared.map(offset, bytes)?;
                let host = mapping.address();
                // SAFETY: the mapping stays until the allocation has been removed.
                unsafe {
                    memory.views.insert(Allocation {
                        address,
                        bytes,
                        host,
                    })
                }?;
                place.insert(View {
                    _mapping: mapping,
                    users: 1,
                });
            }
        }
        Ok(())
    }

    pub fn unmap_view(&mut self, address: u64, memory: &mut Memory) -> Result<(), Errno> {
        let view = self.views.get_mut(&address).ok_or(EINVAL)?;
        view.users -= 1;
        if view.users == 0 {
            memory.views.remove(address);
            self.views.remove(&address);
        }
        Ok(())
    }
}
