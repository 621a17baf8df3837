//! Scratch memory, which ROCr reports through the tools table.

use rocscope_abi::hsa::{ApiTableVersion, HsaApiTable, hsa_queue_t};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::service::short_name;
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, TracedEvent, now};
use rocscope_sync::{Lock, memory};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::mem::{self, offset_of};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire, Ordering::Release};

type Payload = rocprofiler_callback_tracing_scratch_memory_data_t;
type Record = rocprofiler_buffer_tracing_scratch_memory_record_t;
type Hook = unsafe extern "C-unwind" fn(*const Notice) -> u32;

/// The start and the end of each, in the order of the table's entries and of the notices' kinds.
const OPERATIONS: [rocprofiler_scratch_memory_operation_t; 3] = [
    ROCPROFILER_SCRATCH_MEMORY_ALLOC,
    ROCPROFILER_SCRATCH_MEMORY_FREE,
    ROCPROFILER_SCRATCH_MEMORY_ASYNC_RECLAIM,
];
const ENTRIES: usize = 2 * OPERATIONS.len();

/// What other tools had put in the table.
static EARLIER: [AtomicPtr<c_void>; ENTRIES] = [const { AtomicPtr::new(ptr::null_mut()) }; ENTRIES];
/// The agent of each queue that has allocated, by the queue's address, which later queues reuse.
static OWNERS: Lock<BTreeMap<usize, rocprofiler_agent_id_t>> = Lock::new(BTreeMap::new());
static UNDER_WAY: Lock<Vec<Begun>> = Lock::new(Vec::new());

/// What all of ROCr's scratch events start with. Those of an allocation go on like its arguments.
#[repr(C)]
struct Notice {
    /// From 1.
    kind: u32,
    queue: *const hsa_queue_t,
    flags: u32,
}

struct Begun {
    /// An allocation may free the queue's earlier one, so the queue alone isn't enough.
    key: (u64, Operation),
    event: TracedEvent,
    agent: rocprofiler_agent_id_t,
    start: u64,
}

pub fn operation_name(operation: Operation) -> Option<&'static CStr> {
    short_name(
        rocprofiler_scratch_memory_operation_t::from_raw(operation)?.name(),
        "ROCPROFILER_",
    )
}

/// The events are rare, so the hooks stay in place whether or not anybody listens.
///
/// # Safety
/// `root` is ROCr's table.
pub unsafe fn install(root: *const HsaApiTable) {
    // SAFETY: each table starts with its size, and only what that covers is touched.
    unsafe {
        let size =
            |table: *const ApiTableVersion| table.as_ref().map_or(0, |it| it.minor_id as usize);
        if size(root.cast()) <= offset_of!(HsaApiTable, tools_) {
            return;
        }
        let table = (*root).tools_;
        let count = size(table).saturating_sub(size_of::<ApiTableVersion>()) / size_of::<Hook>();
        let ours = notify as Hook as *mut c_void;
        for (index, earlier) in EARLIER.iter().enumerate().take(count) {
            let entry = AtomicPtr::from_ptr(table.add(1).cast::<*mut c_void>().add(index));
            if entry.load(Acquire) != ours {
                earlier.store(entry.load(Acquire), Release);
                entry.store(ours, Release);
            }
        }
    }
}

unsafe extern "C-unwind" fn notify(notice: *const Notice) -> u32 {
    // SAFETY: ROCr passes an event of the kind that it names, about a queue that still exists.
    unsafe {
        let entry = ((*notice).kind as usize).wrapping_sub(1);
        if let Some(&operation) = OPERATIONS.get(entry / 2) {
            rocscope_sync::contain(|| {
                let is_start = entry.is_multiple_of(2);
                let mut payload = payload(notice, operation, is_start);
                if is_start {
                    payload.agent_id = owner((*notice).queue, operation);
                    begin(operation as Operation, &mut payload);
                } else {
                    end(operation, &mut payload);
                }
            });
        }
        let earlier = EARLIER
            .get(entry)
            .map_or(ptr::null_mut(), |hook| hook.load(Acquire));
        mem::transmute::<*mut c_void, Option<Hook>>(earlier).map_or(0, |hook| hook(notice))
    }
}

/// # Safety
/// `notice` is ROCr's, of the operation and phase given.
unsafe fn payload(
    notice: *const Notice,
    operation: rocprofiler_scratch_memory_operation_t,
    is_start: bool,
) -> Payload {
    // SAFETY: the caller's promise, and zeros make a valid payload.
    unsafe {
        let mut payload = Payload {
            size: size_of::<Payload>() as u64,
            ..mem::zeroed()
        };
        let Notice { kind, queue, flags } = *notice;
        payload.args_kind = kind;
        payload.queue_id.handle = queue.as_ref().map_or(0, |queue| queue.id);
        payload.flags = rocprofiler_scratch_alloc_flag_t::from_raw(flags).unwrap_or_default();
        match (operation, is_start) {
            (ROCPROFILER_SCRATCH_MEMORY_ALLOC, true) => {
                payload.args.alloc_start = notice.add(1).cast::<ScratchAllocStart>().read()
            }
            (ROCPROFILER_SCRATCH_MEMORY_ALLOC, false) => {
                payload.args.alloc_end = notice.add(1).cast::<ScratchAllocEnd>().read()
            }
            _ => {}
        }
        payload
    }
}

/// A queue that frees its memory may be half destroyed, so it is asked only when it allocates.
///
/// # Safety
/// `queue` is the subject of an event of this operation.
unsafe fn owner(
    queue: *const hsa_queue_t,
    operation: rocprofiler_scratch_memory_operation_t,
) -> rocprofiler_agent_id_t {
    if operation == ROCPROFILER_SCRATCH_MEMORY_ALLOC
        // SAFETY: a queue that allocates is alive.
        && let Some(agent) = unsafe { rocscope_gpu::agent_of_queue(queue) }
    {
        OWNERS.lock().insert(queue.addr(), agent.id);
    }
    OWNERS
        .lock()
        .get(&queue.addr())
        .copied()
        .unwrap_or_default()
}

fn begin(operation: Operation, payload: &mut Payload) {
    let audience = Audience::of(Domain::ScratchMemory, operation);
    if audience.is_empty() {
        return;
    }
    let agent = payload.agent_id;
    let key = (payload.queue_id.handle, operation);
    let mut event = match Origin::current() {
        origin if origin.id() == 0 => TracedEvent::notice_with_external_ids(audience),
        origin => TracedEvent::begin(audience, operation, origin),
    };
    event.callback(operation, ROCPROFILER_CALLBACK_PHASE_ENTER, payload);
    let begun = Begun {
        key,
        event,
        agent,
        start: now(),
    };
    let kept = memory::try_push(&mut UNDER_WAY.lock(), begun);
    if kept.is_err() {
        audience.count_lost(1);
    }
}

fn end(operation: rocprofiler_scratch_memory_operation_t, payload: &mut Payload) {
    let key = (payload.queue_id.handle, operation as Operation);
    let Some(mut begun) = UNDER_WAY
        .lock()
        .extract_if(.., |begun| begun.key == key)
        .next()
    else {
        return;
    };
    let end = now().max(begun.start);
    payload.agent_id = begun.agent;
    let reported = *payload;
    begun
        .event
        .callback(key.1, ROCPROFILER_CALLBACK_PHASE_EXIT, payload);
    begun.event.record(key.1, |stamp| Record {
        size: size_of::<Record>() as u64,
        kind: stamp.kind,
        operation,
        correlation_id: stamp.correlation_id,
        agent_id: reported.agent_id,
        queue_id: reported.queue_id,
        thread_id: stamp.thread_id,
        start_timestamp: begun.start,
        end_timestamp: end,
        flags: reported.flags,
        // SAFETY: the arguments are an allocation's, or else zero.
        allocation_size: unsafe { reported.args.alloc_end.size } as u64,
    });
}

pub fn forked() {
    mem::forget(mem::take(&mut *UNDER_WAY.lock()));
}
