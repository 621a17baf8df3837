//! The ioctls that make, change and destroy queues.

use std::sync::Arc;

use libc::{EFAULT, EINVAL, ENOMEM};

use super::Device;
use super::arguments::{CreateQueue, UpdateQueue};
use crate::Errno;
use crate::gpu::{Fault, MappedRing, Memory, Queue, Ring, Submissions};

const SDMA: u32 = 1;
const AQL: u32 = 2;
const SDMA_XGMI: u32 = 3;
const SDMA_ON_ENGINE: u32 = 4;

impl Device {
    pub(super) fn create_queue(&self, request: &mut CreateQueue) -> Result<(), Errno> {
        let gpu = self.gpu_with_id(request.gpu_id)?;
        if !request.ring_bytes.is_power_of_two() || request.ring_bytes < 64 {
            return Err(EINVAL);
        }
        let ring = Ring {
            base: request.ring,
            bytes: request.ring_bytes.into(),
            read_index: request.read_index,
            write_index: request.write_index,
        };
        let mut hardware = self.processor.lock();
        self.processor.start()?;
        let is_taken = |id| hardware.queues.contains_key(&id);
        let doorbell = self.doorbells.assign(gpu, is_taken).ok_or(ENOMEM)?;
        let (id, number_on_gpu) = (doorbell.number, doorbell.number_on_gpu());
        (request.queue_id, request.doorbell_offset) = (id, doorbell.offset());
        let mut queue = match request.kind {
            AQL => {
                let mapped = map_ring(ring, &hardware.memory).map_err(|_| EFAULT)?;
                let in_halves = self.settings.strict.fetch;
                let submissions = Arc::new(Submissions::new(mapped, doorbell, in_halves));
                self.processor.submissions().insert(id, submissions.clone());
                Queue::aql(gpu, ring, submissions, request.save_area, number_on_gpu)
            }
            SDMA | SDMA_XGMI | SDMA_ON_ENGINE => Queue::sdma(gpu, ring, doorbell),
            _ => return Err(EINVAL),
        };
        queue.remap(is_suspended(request.percentage));
        hardware.queues.insert(id, queue);
        Ok(())
    }

    pub(super) fn update_queue(&self, request: &mut UpdateQueue) -> Result<(), Errno> {
        let mut hardware = self.processor.lock();
        let queue = hardware.queues.get_mut(&request.queue_id).ok_or(EINVAL)?;
        queue.remap(is_suspended(request.percentage));
        Ok(())
    }

    pub(super) fn destroy_queue(&self, id: u32) -> Result<(), Errno> {
        let mut hardware = self.processor.lock();
        self.processor.submissions().remove(&id);
        hardware.queues.remove(&id).map(drop).ok_or(EINVAL)
    }
}

/// The low byte is the queue's share of the GPU.
fn is_suspended(percentage: u32) -> bool {
    percentage as u8 == 0
}

#[allow(unsafe_code)]
fn map_ring(ring: Ring, memory: &Memory) -> Result<MappedRing, Fault> {
    // SAFETY: the runtime destroys a queue before it frees the queue's memory.
    let words = |address, count| unsafe { memory.words(address, count) };
    Ok(MappedRing {
        slots: words(ring.base, ring.bytes / 8)?.as_chunks().0,
        read_index: &words(ring.read_index, 1)?[0],
        write_index: &words(ring.write_index, 1)?[0],
    })
}
