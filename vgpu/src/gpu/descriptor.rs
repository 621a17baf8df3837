//! The runtime's `amd_queue_t`, in which it describes a compute queue to the firmware.

use super::signal::Signal;
use super::{Fault, Memory, Ring};

const ID: u64 = 32;
const READ_INDEX: u64 = 128;
const SCRATCH_BYTES_PER_LANE: u64 = 176;
const PROPERTIES: u64 = 180;
const INACTIVE_SIGNAL: u64 = 192;

const PROFILING: u32 = 1 << 3;
const USE_SCRATCH_ONCE: u32 = 1 << 4;

#[derive(Clone, Copy)]
pub struct Descriptor(u64);

impl Descriptor {
    /// The driver is told only where the indices are, which lie inside the structure.
    pub fn of(ring: Ring) -> Descriptor {
        Descriptor(ring.read_index.wrapping_sub(READ_INDEX))
    }

    pub fn id(self, memory: &Memory) -> Result<u64, Fault> {
        memory.load64(self.0 + ID)
    }

    pub fn scratch_bytes_per_lane(self, memory: &Memory) -> Result<u32, Fault> {
        memory.load32(self.0 + SCRATCH_BYTES_PER_LANE)
    }

    pub fn is_profiled(self, memory: &Memory) -> Result<bool, Fault> {
        Ok(memory.load32(self.0 + PROPERTIES)? & PROFILING != 0)
    }

    pub fn uses_scratch_once(self, memory: &Memory) -> Result<bool, Fault> {
        Ok(memory.load32(self.0 + PROPERTIES)? & USE_SCRATCH_ONCE != 0)
    }

    /// The signal by which the queue asks the runtime for help.
    pub fn inactive_signal(self, memory: &Memory) -> Result<Signal, Fault> {
        Signal::from_handle(memory.load64(self.0 + INACTIVE_SIGNAL)?).ok_or(Fault(0))
    }
}
