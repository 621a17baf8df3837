//! What `librocscope-bridge` offers to the SDK and to roctracer.
//!
//! AMD's export lists leave those two no channel to each other, yet they must share the runtimes'
//! tables and HIP's one tracer slot. Every function here may be called from any thread, from a
//! library constructor and after a fork. None holds a lock while it runs a callback.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::AtomicPtr;

use crate::sdk::{
    rocprofiler_buffer_id_t, rocprofiler_buffer_tracing_cb_t, rocprofiler_callback_tracing_cb_t,
};

pub use crate::register::ReceiveTables;

/// Registering no tables under this name makes our register repeat its stored ones to the bridge.
/// AMD's refuses an empty registration before it does anything else.
pub const REPLAY_NAME: &CStr = c"rocscope_bridge";

/// Subscribers get this name, with no tables, when ROCr reports its shutdown through `OnUnload`.
/// HSA still works during the call; afterwards ROCr resets its table. A ROCr whose table went to an
/// SDK through register does not report its shutdown.
pub const HSA_UNLOAD_NAME: &CStr = c"hsa_unload";

/// The SDK publishes an [`AbandonTools`] under this name.
pub const ABANDON_TOOLS_NAME: &CStr = c"abandon_tools";

/// For a forked child in which the tools' fork handlers did not run. It takes no lock.
pub type AbandonTools = extern "C" fn();

/// The SDK publishes a [`WatchThreadTraces`] under this name.
pub const THREAD_TRACE_WATCH: &CStr = c"thread_trace_watch";

/// What became of a thread trace.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceOutcome {
    Whole,
    BufferFull,
    MemoryError,
    /// No streams follow.
    Lost,
}

/// Has a function hear of each trace just before its streams are delivered, on that thread. The SDK then
/// prints nothing of one that is not whole.
pub type WatchThreadTraces = extern "C" fn(extern "C" fn(TraceOutcome));

/// The callback of `hipRegisterTracerCallback` and `roctxRegisterTracerCallback`. 0 means "traced".
pub type TracerCallback =
    unsafe extern "C-unwind" fn(domain: u32, operation: u32, data: *mut c_void) -> c_int;

/// The domain in which HIP asks its tracer about a call, passing a [`HipTraceData`].
pub const HIP_API_DOMAIN: u32 = crate::roctracer::ACTIVITY_DOMAIN_HIP_API;

/// The SDK's tracer answers this for a call that the SDK made itself, which roctracer must not see.
pub const HIP_CALL_HIDDEN: c_int = 2;

pub type HipPhase = Option<unsafe extern "C-unwind" fn(operation: u32, data: *mut HipTraceData)>;

/// HIP's `hip_api_trace_data_t`: uninitialised stack space that lasts for one call.
///
/// A tracer that answers 0 must set `correlation_id`, `phase_enter` and `phase_exit`. HIP fills
/// `args` only if `phase_enter` is set, just before calling it. The first four fields are
/// `hip_api_data_t`.
#[repr(C)]
pub struct HipTraceData {
    pub correlation_id: u64,
    pub phase: u32,
    pub args: [u64; 187],
    pub phase_data_pointer: *mut u64,
    pub phase_enter_timestamp: u64,
    pub phase_data: u64,
    pub phase_enter: HipPhase,
    pub phase_exit: HipPhase,
}

static_assertions::const_assert_eq!(
    core::mem::offset_of!(HipTraceData, phase_enter_timestamp),
    1520
);

/// Who shares HIP's tracer slot.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HipTracer {
    Sdk,
    /// HIP puts this one's correlation ids in its records of GPU work.
    Roctracer,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HipSlot {
    Attached,
    /// HIP is not loaded. The bridge tries again whenever a table arrives, which is before the first
    /// HIP call is reported.
    Waiting,
    /// AMD's roctracer is loaded and keeps the slot. The bridge has said so, once.
    Taken,
}

/// Where a wrapper sits among those of one table entry. Earlier ones are nearer to the runtime.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum HookOrder {
    /// Wrappers that change what the runtime sees, such as queue and copy interception.
    SdkWork,
    RoctracerWork,
    /// Wrappers that only report the call, and so should see the program's own arguments.
    SdkCalls,
    RoctracerCalls,
}

unsafe extern "C-unwind" {
    /// Gives `subscriber` every runtime table: the stored ones before this returns, and later ones as
    /// they arrive, on the runtime's thread. A table may come more than once; ROCr's comes again, with
    /// all wrappers gone, after each restart of HSA. Subscribing again repeats the stored tables.
    /// False if there are too many subscribers.
    pub fn rocscope_bridge_subscribe(subscriber: ReceiveTables) -> bool;

    /// Stores tables and passes them to the subscribers. Our register calls this. So should an SDK
    /// that gets tables from AMD's register, or roctracer never sees them.
    pub fn rocscope_bridge_offer(
        name: *const c_char,
        version: u64,
        instance: u64,
        tables: *mut *mut c_void,
        count: u64,
    ) -> c_int;

    /// Whether HSA is running and its table never reached the bridge, because ROCr started first.
    pub safe fn rocscope_bridge_hsa_started_unseen() -> bool;

    /// Sets or clears one client's tracer. Each client sees HIP's own protocol, but must always set
    /// the same phase functions or none, and the SDK must leave `phase_data` to roctracer.
    pub fn rocscope_bridge_set_hip_tracer(
        client: HipTracer,
        tracer: Option<TracerCallback>,
    ) -> HipSlot;

    /// Whether roctracer has ever set a HIP tracer. Its tools share each call's arguments with the SDK,
    /// and may keep the strings that HIP copies into them.
    pub safe fn rocscope_bridge_hip_tracer_was_shared() -> bool;

    /// Puts `wrapper` in the chain of the table entry at `entry`. The bridge keeps `*next` pointing
    /// to what the wrapper must call, which changes as others come and go: load it on each call. It
    /// stays valid after unwrapping. Wrapping twice has no effect. False if the entry is null or
    /// memory ran out.
    ///
    /// HSA's tables and roctx's core table are wrapped from several places, and a plain store would
    /// drop the other wrappers, so every change to them goes through here.
    pub fn rocscope_bridge_wrap(
        entry: *mut *mut c_void,
        wrapper: *mut c_void,
        next: &'static AtomicPtr<c_void>,
        layer: HookOrder,
    ) -> bool;

    /// Takes `wrapper` out of the chain. If a foreign tool has wrapped the entry since, the wrapper may
    /// still be called.
    pub fn rocscope_bridge_unwrap(entry: *mut *mut c_void, wrapper: *mut c_void);

    /// The function beneath all wrappers of `entry`, for calls that no tool should see.
    pub fn rocscope_bridge_original(entry: *mut *mut c_void) -> *mut c_void;

    /// Makes a table of our own, which must last for good, known to our other libraries. `name` has
    /// fewer than 32 bytes. False if there is no room.
    pub fn rocscope_bridge_publish(name: *const c_char, table: *const c_void) -> bool;

    /// The first table that was published under `name`, or null.
    pub fn rocscope_bridge_find(name: *const c_char) -> *const c_void;

    /// ROCr's `OnLoad` and `OnUnload`, for a library that has to export those names itself.
    pub fn rocscope_bridge_hsa_loaded(table: *mut c_void);
    pub safe fn rocscope_bridge_hsa_unloading();
}

/// Takes a tool's thread ranges, HIP calls, dispatches and PC samples in place of its callbacks, whenever it is their
/// only listener. That spares the SDK its bookkeeping for listeners, and a range its second stack and message.
#[repr(C)]
pub struct Sink {
    pub stands_for: SinkCallbacks,
    /// `id` is a correlation id. `key` is neither 0 nor any id, and no other open range of the thread has it.
    pub push: unsafe extern "C-unwind" fn(message: *const c_char, id: u64, key: u64),
    /// Comes for ranges that were never pushed too. Returns the id of the thread's innermost range, or 0.
    pub pop: extern "C-unwind" fn(key: u64) -> u64,
    pub begin_call: unsafe extern "C-unwind" fn(&mut SinkCall),
    pub end_call: unsafe extern "C-unwind" fn(&mut SinkCall),
    /// It must not switch a queue service on. Returns the dispatch's user data.
    pub begin_dispatch: unsafe extern "C-unwind" fn(&SinkDispatch) -> u64,
    /// Comes at most once for each, where `COMPLETE` would.
    pub end_dispatch: unsafe extern "C-unwind" fn(word: u64, start: u64, end: u64),
    /// Takes `count` of the sampling crate's `SampleRun`s, on the thread that has fetched them. `lost` is the buffer's total.
    pub samples: unsafe extern "C-unwind" fn(
        rocprofiler_buffer_id_t,
        runs: *const c_void,
        count: usize,
        lost: u64,
    ),
}

/// A kind whose callback is `None` here never goes to the sink.
#[repr(C)]
pub struct SinkCallbacks {
    pub ranges: rocprofiler_callback_tracing_cb_t,
    pub hip_calls: rocprofiler_callback_tracing_cb_t,
    pub streams: rocprofiler_callback_tracing_cb_t,
    pub dispatches: rocprofiler_callback_tracing_cb_t,
    pub samples: rocprofiler_buffer_tracing_cb_t,
}

/// What the `ENQUEUE` callback of a dispatch would be given.
#[repr(C)]
pub struct SinkDispatch {
    pub thread: u64,
    pub correlation_id: u64,
    pub dispatch_id: u64,
    pub kernel_id: u64,
    pub agent_id: u64,
    pub queue_id: u64,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub private_segment_size: u32,
    pub group_segment_size: u32,
    pub arguments: *const c_void,
}

/// What the callbacks of a HIP call, and of its stream, would be given.
#[repr(C)]
pub struct SinkCall {
    pub operation: u32,
    pub has_stream: bool,
    pub thread: u64,
    pub id: u64,
    pub ancestor: u64,
    pub payload: *const c_void,
    pub stream_id: u64,
    pub stream_handle: u64,
    /// The user data of the call and of its stream, which start as 0.
    pub word: u64,
    pub stream_word: u64,
}

/// The name under which the SDK publishes a [`SetSink`].
pub const SET_SINK_NAME: &CStr = c"set_sink";
/// Call it once the callbacks are subscribed. Only the first call counts.
pub type SetSink = extern "C" fn(&'static Sink);
