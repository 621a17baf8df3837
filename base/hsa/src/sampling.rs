//! ROCr's part in PC sampling: it gives the trap handler a buffer, and fetches what that stores.
//!
//! Its session is never started, and the driver is switched directly. Started, ROCr fetches on a
//! thread of its own, which loses samples after any flush and after a restart, and miscounts them.

use crate::HsaTables;
use crate::runtime::ask;
use rocscope_abi::hsa::*;
use rocscope_sync::memory;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

const SAMPLE_BYTES: usize = 64;
/// ROCr asks for it, and ignores it.
const LATENCY_US: usize = 1000;

type CopySamples = unsafe extern "C-unwind" fn(*mut c_void, usize, *mut c_void) -> hsa_status_t;
type Receive = unsafe extern "C-unwind" fn(*mut c_void, usize, usize, CopySamples, *mut c_void);
/// The driver's session, the agent, the method, the unit, the interval, the latency and the buffer's bytes.
type Create = unsafe extern "C-unwind" fn(
    u32,
    hsa_agent_t,
    u32,
    u32,
    usize,
    usize,
    usize,
    Receive,
    *mut c_void,
    *mut u64,
) -> hsa_status_t;
type Flush = unsafe extern "C-unwind" fn(u64) -> hsa_status_t;

#[repr(C)]
struct PcSamplingTable {
    version: ApiTableVersion,
    _before: [usize; 2],
    create_from_id: Option<Create>,
    _between: [usize; 3],
    flush: Option<Flush>,
}

#[derive(Default)]
pub struct Fetched {
    pub samples: Vec<[u64; 8]>,
    pub lost: u64,
}

thread_local! {
    static FETCHING_INTO: Cell<*mut Fetched> = const { Cell::new(ptr::null_mut()) };
}

/// One GPU's buffer. It lasts until HSA shuts down: after one is destroyed, ROCr's next may hang.
#[derive(Clone, Copy)]
pub struct SampleBuffer {
    handle: u64,
    flush: Flush,
}

impl SampleBuffer {
    /// For a session of the driver's, with room for `capacity` samples between two fetches.
    pub fn new(
        tables: &HsaTables,
        agent: hsa_agent_t,
        session: u32,
        is_stochastic: bool,
        interval: u64,
        capacity: usize,
    ) -> Option<Self> {
        // SAFETY: the table starts with its version, which has its size, and lives as long as ROCr.
        let table = unsafe {
            let size = tables.pc_sampling.as_ref()?.minor_id as usize;
            (size >= size_of::<PcSamplingTable>()).then_some(())?;
            &*tables.pc_sampling.cast::<PcSamplingTable>()
        };
        let (create, flush) = (table.create_from_id?, table.flush?);
        // Host traps count microseconds and the other method cycles, and both lists have that order.
        let (method, bytes) = (u32::from(is_stochastic), 2 * capacity * SAMPLE_BYTES);
        let (interval, data) = (interval as usize, ptr::null_mut());
        // SAFETY: the callback takes no data, and the result is a handle.
        let handle = ask(|out| unsafe {
            create(
                session,
                agent,
                method,
                method,
                interval,
                LATENCY_US,
                bytes,
                receive,
                data,
                out.cast(),
            )
        })?;
        Some(Self { handle, flush })
    }

    /// Adds all that the GPU has stored to `fetched`. It waits for the GPU. False if ROCr fails.
    ///
    /// # Safety
    /// The run of HSA that made it goes on until this returns.
    pub unsafe fn fetch(self, fetched: &mut Fetched) -> bool {
        FETCHING_INTO.set(fetched);
        // SAFETY: the caller's promise.
        let status = unsafe { (self.flush)(self.handle) };
        FETCHING_INTO.set(ptr::null_mut());
        status == HSA_STATUS_SUCCESS
    }
}

unsafe extern "C-unwind" fn receive(
    _: *mut c_void,
    bytes: usize,
    lost: usize,
    copy: CopySamples,
    source: *mut c_void,
) {
    // SAFETY: the pointer is null, or `fetch` has borrowed it further up this stack.
    let Some(fetched) = (unsafe { FETCHING_INTO.get().as_mut() }) else {
        return;
    };
    let (samples, count) = (&mut fetched.samples, bytes / SAMPLE_BYTES);
    // SAFETY: ROCr copies `bytes`, for which there is room, and any bytes are a sample.
    unsafe {
        if memory::try_reserve(samples, bytes.div_ceil(SAMPLE_BYTES))
            && copy(
                source,
                bytes,
                samples.spare_capacity_mut().as_mut_ptr().cast(),
            ) == HSA_STATUS_SUCCESS
        {
            samples.set_len(samples.len() + count);
        } else {
            fetched.lost += count as u64;
        }
    }
    fetched.lost += lost as u64;
}
