//! Doorbells: shared memory that the program stores to and the GPU polls.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::sys::Mapping;
use crate::{Errno, errno_of};

const PER_GPU: usize = 1024;
/// No producer stores this, so any store is seen, even of the same index again.
const NOT_RUNG: u64 = 0x7667_7075_7667_7075;

pub struct Doorbells(&'static [AtomicU64]);

impl Doorbells {
    pub fn map(file: &File, gpus: usize) -> Result<Doorbells, Errno> {
        let bytes = (gpus * PER_GPU * size_of::<AtomicU64>()) as u64;
        file.set_len(bytes).map_err(errno_of)?;
        Ok(Doorbells(Mapping::new(file, 0, bytes)?.leak()))
    }

    /// Takes the first of the GPU's doorbells whose number isn't `taken`.
    pub fn assign(&self, gpu: u32, taken: impl Fn(u32) -> bool) -> Option<Doorbell> {
        let first = gpu * PER_GPU as u32;
        let number = (first..first + PER_GPU as u32).find(|&number| !taken(number))?;
        let word = &self.0[number as usize];
        word.store(NOT_RUNG, Ordering::Relaxed);
        Some(Doorbell { number, word })
    }
}

pub struct Doorbell {
    /// Also serves as the queue's id.
    pub number: u32,
    word: &'static AtomicU64,
}

impl Doorbell {
    /// Its place in the device's file.
    pub fn offset(&self) -> u64 {
        u64::from(self.number) * size_of::<AtomicU64>() as u64
    }

    /// What a wave knows it by.
    pub fn number_on_gpu(&self) -> u32 {
        self.number % PER_GPU as u32
    }

    pub fn has_rung(&self) -> bool {
        self.word.load(Ordering::Relaxed) != NOT_RUNG
    }

    /// The last value stored to it, if it has rung since the last call.
    pub fn take(&self) -> Option<u64> {
        let value = self
            .has_rung()
            .then(|| self.word.swap(NOT_RUNG, Ordering::AcqRel));
        value.filter(|&value| value != NOT_RUNG)
    }
}
