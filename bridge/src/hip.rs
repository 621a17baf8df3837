//! Shares HIP's one tracer slot between the SDK and roctracer.

use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use rocscope_abi::bridge::{
    HIP_API_DOMAIN, HIP_CALL_HIDDEN, HipPhase, HipSlot, HipTraceData, HipTracer, TracerCallback,
};
use rocscope_abi::functions::hip_runtime;
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::owner_lock::OwnerLock;
use rocscope_lean::{objects, warning};

use crate::handler_order;

static SDK: AtomicFn<TracerCallback> = AtomicFn::none();
static ROCTRACER: AtomicFn<TracerCallback> = AtomicFn::none();
static WAS_SHARED: AtomicBool = AtomicBool::new(false);
static SET_SLOT: AtomicFn<unsafe extern "C" fn(Option<TracerCallback>)> = AtomicFn::none();

pub fn set_tracer(client: HipTracer, tracer: Option<TracerCallback>) -> HipSlot {
    match client {
        HipTracer::Sdk => SDK.set(tracer),
        HipTracer::Roctracer => {
            WAS_SHARED.fetch_or(tracer.is_some(), SeqCst);
            ROCTRACER.set(tracer);
        }
    }
    attach()
}

pub fn was_shared() -> bool {
    WAS_SHARED.load(SeqCst)
}

pub fn has_tracer() -> bool {
    occupant().is_some()
}

pub fn attach_if_waiting() {
    if SET_SLOT.get().is_none() && has_tracer() {
        attach();
    }
}

/// A lone client pays nothing for sharing.
fn occupant() -> Option<TracerCallback> {
    match (SDK.get(), ROCTRACER.get()) {
        (Some(_), Some(_)) => Some(ask_both),
        (sdk, roctracer) => sdk.or(roctracer),
    }
}

fn attach() -> HipSlot {
    static UPDATE: OwnerLock = OwnerLock::new();
    if left_to_foreign_roctracer() {
        return HipSlot::Taken;
    }
    let symbol = c"hipRegisterTracerCallback";
    // SAFETY: HIP's ABI.
    let Some(set_slot) = (unsafe { SET_SLOT.get_or_find(symbol, || Library::defining(symbol)) })
    else {
        return HipSlot::Waiting;
    };
    // HIP may have been loaded after HSA started.
    let guard = handler_order::enforce_if_needed().then_some(guard_streams as TracerCallback);
    // SAFETY: this only stores the pointer.
    UPDATE.run(|| unsafe { set_slot(occupant().map(|occupant| guard.unwrap_or(occupant))) });
    HipSlot::Attached
}

/// Lets HIP report a stream's finished work before it destroys the stream.
unsafe extern "C-unwind" fn guard_streams(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    const fn tracer_id(function: u32) -> Option<u32> {
        #[allow(clippy::indexing_slicing, reason = "it runs while compiling")]
        match hip_runtime::TABLE.functions[function as usize].tracer {
            Some(id) => Some(id as u32),
            None => None,
        }
    }
    const STREAM_DESTROY: Option<u32> = tracer_id(hip_runtime::hipStreamDestroy);
    const DEVICE_RESET: Option<u32> = tracer_id(hip_runtime::hipDeviceReset);
    if domain == HIP_API_DOMAIN && matches!(Some(operation), STREAM_DESTROY | DEVICE_RESET) {
        handler_order::run_ready();
    }
    // SAFETY: HIP's own arguments.
    occupant().map_or(-1, |tracer| unsafe { tracer(domain, operation, data) })
}

/// Tools bind to the first roctracer that was loaded. A later one of AMD's stays unused.
fn left_to_foreign_roctracer() -> bool {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let first_is_foreign = objects::find(|object| {
        object.name().starts_with(b"libroctracer64").then_some(())?;
        let foreign = !object.needs(b"librocscope-bridge");
        if foreign && has_tracer() && !WARNED.swap(true, SeqCst) {
            let consequence =
                b" keeps HIP's one tracer slot, so other tools will not see HIP calls";
            warning::warn(&[object.path(), consequence]);
        }
        Some(foreign)
    });
    first_is_foreign == Some(true)
}

type Phase = unsafe extern "C-unwind" fn(operation: u32, data: *mut HipTraceData);

/// A client's `phase_enter` and `phase_exit`. They are the same for every call that has them, so a
/// call needs no state here. The other fields of its data are roctracer's.
struct Phases {
    enter: AtomicFn<Phase>,
    exit: AtomicFn<Phase>,
}

static SDK_PHASES: Phases = Phases::none();
static ROCTRACER_PHASES: Phases = Phases::none();

impl Phases {
    const fn none() -> Self {
        Self {
            enter: AtomicFn::none(),
            exit: AtomicFn::none(),
        }
    }

    /// Says which of the two a client has set.
    ///
    /// # Safety
    /// The client has just accepted the call that `data` belongs to.
    unsafe fn learn(&self, data: *mut HipTraceData) -> (bool, bool) {
        let learn = |known: &AtomicFn<Phase>, phase: HipPhase| {
            // Storing each time would have all threads write one cache line.
            if phase.is_some() && known.get().is_none() {
                known.set(phase);
            }
            phase.is_some()
        };
        // SAFETY: the caller's promise.
        unsafe {
            (
                learn(&self.enter, (*data).phase_enter),
                learn(&self.exit, (*data).phase_exit),
            )
        }
    }
}

unsafe extern "C-unwind" fn ask_both(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    let ask = |client: &AtomicFn<TracerCallback>| match client.get() {
        // SAFETY: HIP's own arguments.
        Some(tracer) => unsafe { tracer(domain, operation, data) },
        None => -1,
    };
    let call = data.cast::<HipTraceData>();
    // SAFETY: in this domain `data` is HIP's for one call, and a client that answers 0 has set it up.
    unsafe {
        match ask(&SDK) {
            HIP_CALL_HIDDEN => return HIP_CALL_HIDDEN,
            0 if domain == HIP_API_DOMAIN
                && !call.is_null()
                && SDK_PHASES.learn(call) == (true, true) => {}
            _ => return ask(&ROCTRACER),
        }
        // HIP labels GPU work with this id, for roctracer, which must not get the SDK's.
        (*call).correlation_id = 0;
        let (has_enter, has_exit) = match ask(&ROCTRACER) {
            0 => ROCTRACER_PHASES.learn(call),
            _ => (false, false),
        };
        (*call).phase_enter = if has_enter {
            Some(enter_both)
        } else {
            SDK_PHASES.enter.get()
        };
        (*call).phase_exit = if has_exit {
            Some(exit_both)
        } else {
            SDK_PHASES.exit.get()
        };
    }
    0
}

unsafe extern "C-unwind" fn enter_both(operation: u32, data: *mut HipTraceData) {
    for phase in [&ROCTRACER_PHASES.enter, &SDK_PHASES.enter] {
        if let Some(phase) = phase.get() {
            // SAFETY: both clients have accepted the call.
            unsafe { phase(operation, data) };
        }
    }
}

unsafe extern "C-unwind" fn exit_both(operation: u32, data: *mut HipTraceData) {
    for phase in [&SDK_PHASES.exit, &ROCTRACER_PHASES.exit] {
        if let Some(phase) = phase.get() {
            // SAFETY: both clients have accepted the call.
            unsafe { phase(operation, data) };
        }
    }
}
