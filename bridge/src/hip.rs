//! Shares HIP's one tracer slot between the SDK and roctracer.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use rocscope_abi::bridge::{
    HIP_API_DOMAIN, HIP_CALL_HIDDEN, HipPhase, HipSlot, HipTraceData, HipTracer, TracerCallback,
};
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::owner_lock::OwnerLock;
use rocscope_lean::{objects, warning};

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

pub fn attach_if_waiting() {
    if SET_SLOT.get().is_none() && occupant().is_some() {
        attach();
    }
}

/// A lone client goes straight into the slot, and pays nothing for the bridge.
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
    // SAFETY: this only stores the pointer.
    UPDATE.run(|| unsafe { set_slot(occupant()) });
    HipSlot::Attached
}

/// Tools bind to the first roctracer that was loaded. A later one of AMD's stays unused.
fn left_to_foreign_roctracer() -> bool {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let first_is_foreign = objects::find(|object| {
        object.name().starts_with(b"libroctracer64").then_some(())?;
        let foreign = !object.needs(b"librocscope-bridge");
        if foreign && occupant().is_some() && !WARNED.swap(true, SeqCst) {
            let consequence =
                b" keeps HIP's one tracer slot, so other tools will not see HIP calls";
            warning::warn(&[object.path(), consequence]);
        }
        Some(foreign)
    });
    first_is_foreign == Some(true)
}

/// One client's fields of [`HipTraceData`], any of which may be uninitialised. The clients take turns
/// at having theirs in place, and share the arguments.
#[derive(Clone, Copy)]
struct View {
    head: MaybeUninit<[u64; 2]>,
    tail: MaybeUninit<[u64; 5]>,
}

/// The views of a call that the SDK traces while roctracer has a tracer too.
struct Call {
    sdk: View,
    roctracer: Option<View>,
}

// Each function below takes a pointer to HIP's data for a call in progress on this thread.
impl View {
    unsafe fn save(data: *mut HipTraceData) -> Self {
        // SAFETY: the fields lie at both ends of the structure.
        unsafe {
            Self {
                head: ptr::read(data.cast()),
                tail: ptr::read((&raw mut (*data).phase_data_pointer).cast()),
            }
        }
    }

    unsafe fn restore(self, data: *mut HipTraceData) {
        // SAFETY: as in `save`.
        unsafe {
            ptr::write(data.cast(), self.head);
            ptr::write((&raw mut (*data).phase_data_pointer).cast(), self.tail);
        }
    }

    unsafe fn run(
        &mut self,
        operation: u32,
        data: *mut HipTraceData,
        phase: impl Fn() -> HipPhase,
    ) {
        // SAFETY: the client gets back the fields that it set.
        unsafe {
            self.restore(data);
            if let Some(phase) = phase() {
                phase(operation, data);
            }
            *self = Self::save(data);
        }
    }
}

unsafe extern "C-unwind" fn ask_both(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    let ask = |client: &AtomicFn<TracerCallback>| match client.get() {
        // SAFETY: HIP's own arguments.
        Some(tracer) => unsafe { tracer(domain, operation, data) },
        None => -1,
    };
    match ask(&SDK) {
        HIP_CALL_HIDDEN => return HIP_CALL_HIDDEN,
        0 if domain == HIP_API_DOMAIN && !data.is_null() => {}
        0 => {
            ask(&ROCTRACER);
            return 0;
        }
        _ => return ask(&ROCTRACER),
    }
    let data = data.cast::<HipTraceData>();
    // SAFETY: `data` is HIP's, and `call` lives until `leave_both`.
    unsafe {
        let call = libc::malloc(size_of::<Call>()).cast::<Call>();
        if call.is_null() {
            return 0;
        }
        let sdk = View::save(data);
        // HIP labels GPU work with this id, for roctracer, which must not get the SDK's.
        (*data).correlation_id = 0;
        call.write(Call {
            sdk,
            roctracer: (ask(&ROCTRACER) == 0).then(|| View::save(data)),
        });
        take_over(data, call);
    }
    0
}

unsafe fn take_over(data: *mut HipTraceData, call: *mut Call) {
    // SAFETY: both clients' values of these fields are saved in `call`.
    unsafe {
        (*data).phase_data = call as u64;
        (*data).phase_enter = Some(enter_both);
        (*data).phase_exit = Some(leave_both);
    }
}

unsafe extern "C-unwind" fn enter_both(operation: u32, data: *mut HipTraceData) {
    // SAFETY: `take_over` has stored the call.
    unsafe {
        let call = (*data).phase_data as *mut Call;
        if let Some(view) = &mut (*call).roctracer {
            view.run(operation, data, || (*data).phase_enter);
        }
        (*call).sdk.run(operation, data, || (*data).phase_enter);
        take_over(data, call);
    }
}

unsafe extern "C-unwind" fn leave_both(operation: u32, data: *mut HipTraceData) {
    // SAFETY: `take_over` has stored the call, and HIP is done with it after this.
    unsafe {
        let stored = (*data).phase_data as *mut Call;
        let mut call = stored.read();
        libc::free(stored.cast());
        call.sdk.run(operation, data, || (*data).phase_exit);
        if let Some(view) = &mut call.roctracer {
            view.run(operation, data, || (*data).phase_exit);
        }
    }
}
