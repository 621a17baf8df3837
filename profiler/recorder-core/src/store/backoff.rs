//! Spaces out new attempts after a failure, so that a full disk does not cost system calls for each event.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::sys::Errno;

#[derive(Default)]
pub struct Backoff {
    skips_left: AtomicU32,
    errno: AtomicU32,
}

impl Backoff {
    const SKIPS: u32 = 1000;

    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T, Errno>) -> Result<T, Errno> {
        if self
            .skips_left
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .is_ok()
        {
            return Err(Errno(self.errno.load(Relaxed).cast_signed()));
        }
        work().inspect_err(|&errno| {
            if errno != Errno::FROZEN {
                self.errno.store(errno.0.cast_unsigned(), Relaxed);
                self.skips_left.store(Self::SKIPS, Relaxed);
            }
        })
    }
}
