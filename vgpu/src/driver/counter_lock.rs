//! The profiler's request: a lock on each GPU's counters, which only this process can ask for.

use libc::{EALREADY, EBUSY, EINVAL, ENOTTY, EPERM};

use super::Device;
use crate::settings::CounterLock;
use crate::{Errno, lock};

const SET_LOCK: u32 = 0;
const GET_VERSION: u32 = 2;
const SET_THROUGHPUT_LIMIT: u32 = 3;

impl Device {
    /// Linux's request has its operands right after the operation.
    pub(super) fn linux_profiler(&self, words: &mut [u32; 4]) -> Result<(), Errno> {
        let [operation, operands @ ..] = words;
        match self.settings.counter_lock {
            CounterLock::Linux => self.profiler(*operation, operands),
            _ => Err(ENOTTY),
        }
    }

    /// In AMD's own driver they are aligned for a pointer.
    pub(super) fn amd_profiler(&self, words: &mut [u32; 5]) -> Result<(), Errno> {
        let [operation, _, operands @ ..] = words;
        match self.settings.counter_lock {
            CounterLock::Linux | CounterLock::Absent => Err(ENOTTY),
            _ => self.profiler(*operation, operands),
        }
    }

    fn profiler(&self, operation: u32, [first, second, _]: &mut [u32; 3]) -> Result<(), Errno> {
        match operation {
            GET_VERSION => *first = 1,
            SET_LOCK => self.set_counter_lock(*first, *second)?,
            SET_THROUGHPUT_LIMIT => _ = self.gpu_with_id(*first)?,
            _ => return Err(EINVAL),
        }
        Ok(())
    }

    fn set_counter_lock(&self, gpu_id: u32, wanted: u32) -> Result<(), Errno> {
        if self.settings.counter_lock == CounterLock::Denied {
            return Err(EPERM);
        }
        let (gpu, mut locked) = (self.gpu_with_id(gpu_id)?, lock(&self.locked_counters));
        match wanted {
            1 if self.settings.counter_lock == CounterLock::Busy => Err(EBUSY),
            1 => locked.insert(gpu).then_some(()).ok_or(EALREADY),
            0 if locked.remove(&gpu) => Ok(()),
            _ => Err(EINVAL),
        }
    }
}
