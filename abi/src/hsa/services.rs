//! Queue services: rocscope's own addition to the SDK.
//!
//! `rocscope_bridge_find("queue_services")`, in `librocscope-bridge.so.0`, returns the
//! `rocscope_queue_services_t`. Structures start with their size, and only ever grow at their end.

use core::ffi::c_void;

/// The program writes to a ring of ours, which is copied to the GPU's at each doorbell.
pub const ROCSCOPE_INTERCEPTION_PROXY: u32 = 1;
/// The program writes to the GPU's ring, where packets are changed before the GPU hears of them.
pub const ROCSCOPE_INTERCEPTION_IN_PLACE: u32 = 2;

/// The most packets that one service may add to one dispatch.
pub const ROCSCOPE_QUEUE_SERVICE_MAX_PACKETS: usize = 4;

/// A dispatch or a barrier packet of the program's.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocscope_queue_work_t {
    pub size: u64,
    /// The handle of a `rocprofiler_agent_id_t`.
    pub agent_id: u64,
    pub queue_id: u64,
    /// 0 for a barrier.
    pub dispatch_id: u64,
    /// 0 for a barrier.
    pub kernel_id: u64,
    /// The thread that reserved the packet's slot.
    pub thread_id: u64,
    /// The traced call that the thread was in, or 0.
    pub correlation_id: u64,
    /// Both 0 until the work has finished.
    pub start_timestamp: u64,
    pub end_timestamp: u64,
}

/// An AQL packet of any type.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct rocscope_packet_t {
    pub words: [u64; 8],
}

/// The first `before` packets go in front of a dispatch, and the next `after` behind it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct rocscope_added_packets_t {
    pub before: u32,
    pub after: u32,
    pub packets: [rocscope_packet_t; ROCSCOPE_QUEUE_SERVICE_MAX_PACKETS],
}

pub type rocscope_queue_work_cb_t =
    Option<unsafe extern "C-unwind" fn(work: *const rocscope_queue_work_t, data: *mut c_void)>;

/// What a service wants of the queues. Any callback may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocscope_queue_service_t {
    pub size: u64,
    pub data: *mut c_void,
    /// How many packets `add_packets` adds at most.
    pub max_packets: u64,
    /// Called before the GPU can see the dispatch.
    pub add_packets: Option<
        unsafe extern "C-unwind" fn(
            dispatch: *const rocscope_queue_work_t,
            added: *mut rocscope_added_packets_t,
            data: *mut c_void,
        ),
    >,
    pub dispatch_completed: rocscope_queue_work_cb_t,
    pub barrier_completed: rocscope_queue_work_cb_t,
}

/// Every function may be called at any time, from any thread, also before HSA has started.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocscope_queue_services_t {
    pub size: u64,
    /// Copies `service`, switched off. Returns its id, or 0 if it is invalid or one too many.
    pub add_service: unsafe extern "C" fn(service: *const rocscope_queue_service_t) -> u32,
    /// A service hears of the work that is launched while it is on. False for an unknown id.
    pub switch_service: extern "C" fn(id: u32, on: bool) -> bool,
    /// No two dispatches launched on an agent while this is on run at once. Agent 0 means every
    /// GPU. False for an id that is no GPU's.
    pub serialize: extern "C" fn(agent_id: u64, on: bool) -> bool,
    /// Delivers what has finished, as a flush does, and returns how much is still in flight.
    pub settle: extern "C-unwind" fn() -> u64,
    /// How many dispatches, copies and packets have gone by without a record.
    pub lost: extern "C" fn() -> u64,
    /// Has `watcher` hear of each loss as it happens, in place of the lines printed at exit.
    /// It may run under locks, and must only count. False if there is a watcher already.
    pub watch_losses: extern "C" fn(watcher: extern "C" fn(cause: u32, count: u64)) -> bool,
    /// Has a tool hear that work has finished before the program can, on the thread that waited
    /// for it. This applies to the service `id` and to the contexts configured so far whose
    /// callback lies in the same library as `function`. None of those may block. False if a tool
    /// has asked for it already.
    pub complete_before_waits: extern "C" fn(function: *const c_void, id: u32) -> bool,
    /// The arguments of the dispatch whose ENQUEUE callback is running on this thread, or null.
    pub kernel_arguments: extern "C" fn() -> *const c_void,
    /// The agent whose memory holds `address`: a CPU for ordinary host memory, 0 if HSA can't say.
    pub memory_owner: extern "C" fn(address: u64) -> u64,
    /// How a queue is intercepted, or 0 if it isn't.
    pub interception: extern "C" fn(queue_id: u64) -> u32,
    /// The dispatch that was last put in a slot of the GPU's ring while a service was on, or 0.
    /// `packet_index` is the GPU's own, and is taken modulo the size of the ring.
    pub dispatch_at: extern "C" fn(queue_id: u64, packet_index: u64) -> u64,
}
