//! The kernel driver's side: one open device for each process, and its ioctls.

mod arguments;
#[allow(unsafe_code)]
mod buffers;
mod counter_lock;
#[allow(unsafe_code)]
mod current;
mod doorbells;
mod events;
#[allow(unsafe_code)]
mod ioctls;
mod queues;
mod sampling;
mod shared_buffer;
mod smi;

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex};

pub use arguments::{DRM, KFD};
pub use doorbells::Doorbell;
pub use events::Events;
pub use ioctls::ioctl;
pub use shared_buffer::{FRESH_MEMORY_OFFSET, Metadata, SharedBuffer, descriptor_at};

use crate::gpu::{Memory, Processor};
use crate::machine::Machine;
use crate::settings::Settings;
use crate::sysfs::FIRST_GPU_ID;
use crate::{Errno, lock, sys};
use buffers::Buffers;
use doorbells::Doorbells;
use sampling::SamplingSessions;
use smi::SmiEvents;

pub struct Device {
    settings: &'static Settings,
    /// `/dev/kfd` and every render node are this one file, which holds the doorbells.
    file: File,
    identity: (u64, u64),
    doorbells: Doorbells,
    events: Arc<Events>,
    processor: Processor,
    /// The GPUs whose counters this process has locked.
    locked_counters: Mutex<BTreeSet<u32>>,
    buffers: Mutex<Buffers>,
    smi: Mutex<SmiEvents>,
    sampling: Mutex<SamplingSessions>,
}

impl Device {
    /// The device, if `fd` is open on it.
    pub fn open_as(fd: c_int) -> Option<&'static Device> {
        Device::current().filter(|device| sys::identity(fd) == Some(device.identity))
    }

    fn new() -> Result<Device, Errno> {
        let settings = &Machine::get().ok_or(libc::ENODEV)?.settings;
        let file = sys::memory_file("")?;
        let video_memory = settings.gpus.iter().map(|model| model.memory_bytes);
        let events = Arc::new(Events::default());
        Ok(Device {
            settings,
            identity: sys::identity(file.as_raw_fd()).ok_or(libc::EIO)?,
            doorbells: Doorbells::map(&file, settings.gpus.len())?,
            file,
            processor: Processor::new(settings, events.clone())?,
            events,
            locked_counters: Mutex::default(),
            buffers: Mutex::new(Buffers::new(video_memory.collect())),
            smi: Mutex::default(),
            sampling: Mutex::default(),
        })
    }

    pub fn processor(&self) -> &Processor {
        &self.processor
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// The GPUs stand still while `action` changes what they can reach.
    pub fn with_buffers<T>(&self, action: impl FnOnce(&mut Buffers, &mut Memory) -> T) -> T {
        action(&mut lock(&self.buffers), &mut self.processor.lock().memory)
    }

    /// Returns how many listeners got the event.
    pub fn raise_smi_event(&self, gpu: u32, text: &[u8]) -> Result<c_int, Errno> {
        let gpu = self.gpu_with_id(FIRST_GPU_ID.saturating_add(gpu))?;
        lock(&self.smi).raise(gpu, text)
    }

    fn gpu_with_id(&self, id: u32) -> Result<u32, Errno> {
        let gpu = id.wrapping_sub(FIRST_GPU_ID);
        ((gpu as usize) < self.settings.gpus.len())
            .then_some(gpu)
            .ok_or(libc::EINVAL)
    }
}
