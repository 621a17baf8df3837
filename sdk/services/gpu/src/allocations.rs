//! Allocating and freeing memory through HSA.

use crate::session::{HsaSession, LAYER};
use rocscope_abi::hsa::*;
use rocscope_abi::sdk::*;
use rocscope_hsa::{HsaTables, SlotHook};
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, TracedEvent, now};
use rocscope_sync::{Lock, memory};
use std::collections::BTreeMap;

type Payload = rocprofiler_callback_tracing_memory_allocation_data_t;
type Record = rocprofiler_buffer_tracing_memory_allocation_record_t;
type Kind = rocprofiler_memory_allocation_operation_t;

/// The agent of each region and memory pool, by handle.
pub type Owners = Vec<(u64, rocprofiler_agent_id_t)>;

/// The region or pool and the size of each allocation, by whether it is a handle and by its address.
static LIVE: Lock<BTreeMap<(bool, u64), (u64, u64)>> = Lock::new(BTreeMap::new());

static ALLOCATE: SlotHook<slots::hsa_memory_allocate> = SlotHook::new(slots::hsa_memory_allocate);
static FREE: SlotHook<slots::hsa_memory_free> = SlotHook::new(slots::hsa_memory_free);
static POOL_ALLOCATE: SlotHook<slots::hsa_amd_memory_pool_allocate> =
    SlotHook::new(slots::hsa_amd_memory_pool_allocate);
static POOL_FREE: SlotHook<slots::hsa_amd_memory_pool_free> =
    SlotHook::new(slots::hsa_amd_memory_pool_free);
static CREATE_HANDLE: SlotHook<slots::hsa_amd_vmem_handle_create> =
    SlotHook::new(slots::hsa_amd_vmem_handle_create);
static RELEASE_HANDLE: SlotHook<slots::hsa_amd_vmem_handle_release> =
    SlotHook::new(slots::hsa_amd_vmem_handle_release);

pub fn watch(tables: &HsaTables) {
    ALLOCATE.install(tables, LAYER, allocate);
    FREE.install(tables, LAYER, free);
    POOL_ALLOCATE.install(tables, LAYER, pool_allocate);
    POOL_FREE.install(tables, LAYER, pool_free);
    CREATE_HANDLE.install(tables, LAYER, create_handle);
    RELEASE_HANDLE.install(tables, LAYER, release_handle);
}

unsafe extern "C-unwind" fn allocate(
    region: hsa_region_t,
    size: usize,
    out: *mut u64,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    unsafe {
        let call = || ALLOCATE.next()(region, size, out);
        allocation(
            ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE,
            region.handle,
            size,
            out,
            call,
        )
    }
}

unsafe extern "C-unwind" fn pool_allocate(
    pool: hsa_amd_memory_pool_t,
    size: usize,
    flags: u32,
    out: *mut u64,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    unsafe {
        let call = || POOL_ALLOCATE.next()(pool, size, flags, out);
        allocation(
            ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE,
            pool.handle,
            size,
            out,
            call,
        )
    }
}

unsafe extern "C-unwind" fn create_handle(
    pool: hsa_amd_memory_pool_t,
    size: usize,
    memory_type: u32,
    flags: u64,
    out: *mut u64,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    unsafe {
        let call = || CREATE_HANDLE.next()(pool, size, memory_type, flags, out);
        allocation(
            ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE,
            pool.handle,
            size,
            out,
            call,
        )
    }
}

unsafe extern "C-unwind" fn free(address: u64) -> hsa_status_t {
    // SAFETY: the argument is the program's.
    release(ROCPROFILER_MEMORY_ALLOCATION_FREE, address, || unsafe {
        FREE.next()(address)
    })
}

unsafe extern "C-unwind" fn pool_free(address: u64) -> hsa_status_t {
    // SAFETY: the argument is the program's.
    release(ROCPROFILER_MEMORY_ALLOCATION_FREE, address, || unsafe {
        POOL_FREE.next()(address)
    })
}

unsafe extern "C-unwind" fn release_handle(memory: hsa_amd_vmem_alloc_handle_t) -> hsa_status_t {
    // SAFETY: the argument is the program's.
    let call = || unsafe { RELEASE_HANDLE.next()(memory) };
    release(ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE, memory.handle, call)
}

/// A failed allocation is reported with the address 0.
///
/// # Safety
/// If `call` succeeds, it has written to `out`.
unsafe fn allocation(
    kind: Kind,
    source: u64,
    size: usize,
    out: *const u64,
    call: impl FnOnce() -> hsa_status_t,
) -> hsa_status_t {
    let describe = || Payload {
        agent_id: owner(source).unwrap_or_default(),
        allocation_size: size as u64,
        ..Payload::default()
    };
    // SAFETY: this runs only after a success.
    let address = || unsafe { *out };
    let status = trace(kind, describe, call, address);
    if status == HSA_STATUS_SUCCESS && !memory::is_short() {
        let key = (
            kind == ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE,
            address(),
        );
        LIVE.lock().insert(key, (source, size as u64));
    }
    status
}

fn release(kind: Kind, address: u64, call: impl FnOnce() -> hsa_status_t) -> hsa_status_t {
    let key = (kind == ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE, address);
    // First, since another thread may be given the address before the call returns.
    let known = LIVE.lock().remove(&key);
    let describe = || Payload {
        address: rocprofiler_address_t::new(address),
        agent_id: known
            .and_then(|(source, _)| owner(source))
            .unwrap_or_default(),
        allocation_size: known.map_or(0, |(_, size)| size),
        ..Payload::default()
    };
    let status = trace(kind, describe, call, || address);
    if let Some(known) = known.filter(|_| status != HSA_STATUS_SUCCESS) {
        LIVE.lock().insert(key, known);
    }
    status
}

pub fn hsa_ended() {
    LIVE.lock().clear();
}

fn trace(
    kind: Kind,
    describe: impl FnOnce() -> Payload,
    call: impl FnOnce() -> hsa_status_t,
    address: impl FnOnce() -> u64,
) -> hsa_status_t {
    let audience = Audience::of(Domain::MemoryAllocation, kind as Operation);
    if audience.is_empty() {
        return call();
    }
    let mut event = TracedEvent::begin(audience, kind as Operation, Origin::current());
    let mut payload = Payload {
        size: size_of::<Payload>() as u64,
        ..describe()
    };
    event.callback(kind as Operation, ROCPROFILER_CALLBACK_PHASE_ENTER, &mut {
        payload
    });
    payload.start_timestamp = now();
    let status = call();
    payload.end_timestamp = now();
    if status == HSA_STATUS_SUCCESS {
        payload.address = rocprofiler_address_t::new(address());
    }
    report(&mut event, kind, &payload);
    status
}

fn report(event: &mut TracedEvent, kind: Kind, payload: &Payload) {
    event.callback(kind as Operation, ROCPROFILER_CALLBACK_PHASE_EXIT, &mut {
        *payload
    });
    event.record(kind as Operation, |stamp| Record {
        size: size_of::<Record>() as u64,
        kind: stamp.kind,
        operation: kind,
        correlation_id: stamp.correlation_id,
        thread_id: stamp.thread_id,
        start_timestamp: payload.start_timestamp,
        end_timestamp: payload.end_timestamp,
        agent_id: payload.agent_id,
        address: payload.address,
        allocation_size: payload.allocation_size,
    });
}

fn owner(source: u64) -> Option<rocprofiler_agent_id_t> {
    let session = HsaSession::current()?;
    let owners = session.memory_owners.get_or_init(|| {
        let (runtime, agents) = (&session.runtime, session.agents());
        let mut owners = Owners::new();
        // Pools come first: a GPU also lists the host's regions, and a pool has its region's handle.
        for &(agent, outline) in agents {
            owners.extend(
                runtime
                    .memory_pools(agent)
                    .iter()
                    .map(|pool| (pool.handle, outline.id)),
            );
        }
        for &(agent, outline) in agents {
            owners.extend(
                runtime
                    .regions(agent)
                    .iter()
                    .map(|region| (region.handle, outline.id)),
            );
        }
        Box::new(owners)
    });
    owners
        .iter()
        .find(|owner| owner.0 == source)
        .map(|owner| owner.1)
}
