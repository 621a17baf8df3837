//! Giving a GPU lists of PM4 commands: the memory for them, their packets, and a queue of our own.

use crate::runtime::ask;
use crate::{HsaRuntime, Ring, Signal, packet};
use rocscope_abi::hsa::*;
use std::ptr;

const POOL_INFO_GLOBAL_FLAGS: u32 = 1;
/// The pool for kernel arguments, which the GPU doesn't cache.
const POOL_FLAG_KERNARG: u32 = 1;
const POOL_FLAG_COARSE_GRAINED: u32 = 4;
const ALLOCATE_EXECUTABLE: u32 = 4;
const QUEUE_PACKETS: u32 = 64;
const QUEUE_TYPE_MULTI: u32 = 0;
/// Acquire and release, both across the system.
const SYSTEM_FENCES: u16 = 2 << 9 | 2 << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;

/// Completes a packet that names a list, so that it runs when all earlier ones have finished.
pub fn in_order(words: [u64; 8], signal: Option<Signal>) -> [u64; 8] {
    let [first, a, b, c, d, e, f, _] = words;
    let header =
        u16::from(HSA_PACKET_TYPE_VENDOR_SPECIFIC) | 1 << HSA_PACKET_HEADER_BARRIER | SYSTEM_FENCES;
    let signal = signal.map_or(0, |signal| signal.handle().handle);
    [
        first & !0xffff | u64::from(header),
        a,
        b,
        c,
        d,
        e,
        f,
        signal,
    ]
}

impl HsaRuntime {
    /// The first of an agent's pools that has this flag.
    fn pool_with(&self, agent: hsa_agent_t, flag: u32) -> Option<hsa_amd_memory_pool_t> {
        let get_info = self.call.hsa_amd_memory_pool_get_info;
        self.memory_pools(agent).into_iter().find(|&pool| {
            // SAFETY: the attribute is 32 bits wide.
            ask::<u32>(|out| unsafe { get_info(pool, POOL_INFO_GLOBAL_FLAGS, out) })
                .is_some_and(|flags| flags & flag != 0)
        })
    }

    /// Whole pages of the GPU's own memory, which [`Self::free_commands`] frees too.
    pub fn allocate_on_gpu(&self, gpu: hsa_agent_t, bytes: usize) -> Option<u64> {
        let pool = self.pool_with(gpu, POOL_FLAG_COARSE_GRAINED)?;
        let allocate = self.call.hsa_amd_memory_pool_allocate;
        // SAFETY: the result is an address.
        ask(|out| unsafe { allocate(pool, bytes, ALLOCATE_EXECUTABLE, out.cast()) })
    }

    /// Copies, and waits for that.
    ///
    /// # Safety
    /// Each is that many bytes of the host's or a GPU's.
    pub unsafe fn copy_now(&self, to: *mut u8, from: *const u8, bytes: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (self.call.hsa_memory_copy)(to, from, bytes) == HSA_STATUS_SUCCESS }
    }

    /// Zeroed host memory that `gpu` can execute and write.
    pub fn allocate_commands(&self, gpu: hsa_agent_t, bytes: usize) -> Option<u64> {
        let call = &self.call;
        let pool = self.pool_with(self.nearest_cpu(gpu)?, POOL_FLAG_KERNARG)?;
        // SAFETY: the result is the address of that many new bytes of the host's.
        unsafe {
            let allocate = call.hsa_amd_memory_pool_allocate;
            let address = ask(|out| allocate(pool, bytes, ALLOCATE_EXECUTABLE, out.cast()))?;
            if (call.hsa_amd_agents_allow_access)(1, &gpu, ptr::null(), address)
                != HSA_STATUS_SUCCESS
            {
                self.free_commands(address);
                return None;
            }
            ptr::write_bytes(address as *mut u8, 0, bytes);
            Some(address)
        }
    }

    /// # Safety
    /// `address` is from [`Self::allocate_commands`], and nothing uses it any more.
    pub unsafe fn free_commands(&self, address: u64) {
        // SAFETY: the caller's promise.
        unsafe { (self.call.hsa_amd_memory_pool_free)(address) };
    }

    /// A packet that runs `commands`, which stay until HSA shuts down.
    pub fn command_packet(&self, gpu: hsa_agent_t, commands: &[u32]) -> Option<[u64; 8]> {
        const JUMP: u64 = 0xc002_3f00 << 32 | (HSA_AMD_PACKET_TYPE_PM4_IB as u64) << 16;
        /// The list's "valid" bit, and how many words of the packet follow the jump.
        const AFTER_LENGTH: u64 = 1 << 23 | 10 << 32;
        let list = self.allocate_commands(gpu, size_of_val(commands))?;
        // SAFETY: the memory is new, aligned and of that size.
        unsafe { ptr::copy_nonoverlapping(commands.as_ptr(), list as *mut u32, commands.len()) };
        let length = commands.len() as u64 | AFTER_LENGTH;
        Some(in_order([JUMP, list, length, 0, 0, 0, 0, 0], None))
    }
}

/// A hardware queue that no tool sees. It stays until HSA shuts down.
pub struct CommandQueue(Ring);

impl CommandQueue {
    pub fn new(runtime: &HsaRuntime, gpu: hsa_agent_t) -> Option<Self> {
        let (create, null) = (runtime.call.hsa_queue_create, ptr::null_mut());
        // SAFETY: the result is a hardware queue, of a size that is a power of two.
        unsafe {
            let queue: usize = ask(|out| {
                create(
                    gpu,
                    QUEUE_PACKETS,
                    QUEUE_TYPE_MULTI,
                    None,
                    null,
                    u32::MAX,
                    u32::MAX,
                    out.cast(),
                )
            })?;
            let queue = queue as *const hsa_queue_t;
            Some(Self(Ring::new(
                queue,
                Signal::new((*queue).doorbell_signal)?,
            )))
        }
    }

    /// False if the queue is full. `runtime` is the one that made it, and is still running.
    pub fn submit(&mut self, runtime: &HsaRuntime, words: [u64; 8]) -> bool {
        let (ring, index) = (&self.0, self.0.write_index());
        let has_room = index.wrapping_sub(ring.read_index()) < ring.size();
        if has_room {
            ring.store(index, &packet::from_words(words));
            ring.set_write_index(index + 1);
            runtime.store(ring.doorbell(), index as i64);
        }
        has_room
    }
}
