//! The kernel driver's side: one open device for each process, and its ioctls.

mod arguments;
mod doorbells;
mod events;
mod ioctls;
mod queues;
mod smi;

use std::ffi::c_int;
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Mutex};

pub use doorbells::Doorbell;
pub use events::Events;
pub use ioctls::{BUFFER_OFFSET, ioctl};

use crate::gpu::Processor;
use crate::machine::Machine;
use crate::settings::Settings;
use crate::topology::FIRST_GPU_ID;
use crate::{Errno, errno_of, lock, sysfs};
use doorbells::Doorbells;
use smi::SmiEvents;

static DEVICE: AtomicPtr<Device> = AtomicPtr::new(std::ptr::null_mut());

pub struct Device {
    settings: &'static Settings,
    /// `/dev/kfd` and every render node are this one file, which holds the doorbells.
    file: File,
    identity: (u64, u64),
    doorbells: Doorbells,
    events: Arc<Events>,
    processor: Processor,
    smi: Mutex<SmiEvents>,
}

impl Device {
    /// This process's device, made on first use and never dropped.
    pub fn open() -> Result<&'static Device, Errno> {
        if let Some(device) = Device::current() {
            return Ok(device);
        }
        static FORK_HANDLED: AtomicBool = AtomicBool::new(false);
        if !FORK_HANDLED.swap(true, Ordering::Relaxed) {
            // SAFETY: the handler only stores to an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(forget_parents_device)) };
        }
        // Threads race rather than lock, so that a fork can't leave a lock held.
        let new = Box::into_raw(Box::new(Device::new()?));
        let null = std::ptr::null_mut();
        if DEVICE
            .compare_exchange(null, new, Ordering::AcqRel, Ordering::Acquire)
            .is_err()
        {
            // SAFETY: nobody else has seen it.
            drop(unsafe { Box::from_raw(new) });
        }
        Device::current().ok_or(libc::ENODEV)
    }

    /// The device, if `fd` is open on it.
    pub fn open_as(fd: c_int) -> Option<&'static Device> {
        let device = Device::current()?;
        let mut status = MaybeUninit::uninit();
        // SAFETY: fstat takes any descriptor, and fills `status` when it succeeds.
        let status =
            unsafe { (libc::fstat(fd, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
        ((status.st_dev, status.st_ino) == device.identity).then_some(device)
    }

    pub fn current() -> Option<&'static Device> {
        // SAFETY: a published device is never freed.
        unsafe { DEVICE.load(Ordering::Acquire).as_ref() }
    }

    fn new() -> Result<Device, Errno> {
        let settings = &Machine::get().ok_or(libc::ENODEV)?.settings;
        let file = sysfs::memory_file("")?;
        let status = file.metadata().map_err(errno_of)?;
        let events = Arc::new(Events::default());
        Ok(Device {
            settings,
            identity: (status.dev(), status.ino()),
            doorbells: Doorbells::map(&file, settings.gpus.len())?,
            file,
            processor: Processor::new(settings, events.clone())?,
            events,
            smi: Mutex::default(),
        })
    }

    pub fn processor(&self) -> &Processor {
        &self.processor
    }

    pub fn file(&self) -> &File {
        &self.file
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

/// As with the real driver, a child inherits no queue, event or allocation, and may start afresh.
extern "C" fn forget_parents_device() {
    DEVICE.store(std::ptr::null_mut(), Ordering::Release);
}
