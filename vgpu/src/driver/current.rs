//! The process's one device.

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::Device;
use crate::Errno;

static DEVICE: AtomicPtr<Device> = AtomicPtr::new(std::ptr::null_mut());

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

    pub fn current() -> Option<&'static Device> {
        // SAFETY: a published device is never freed.
        unsafe { DEVICE.load(Ordering::Acquire).as_ref() }
    }
}

/// As with the real driver, a child inherits no queue, event or allocation, and may start afresh.
extern "C" fn forget_parents_device() {
    DEVICE.store(std::ptr::null_mut(), Ordering::Release);
}
