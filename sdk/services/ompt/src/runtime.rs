//! Becoming the OpenMP runtime's tool, and asking it for the callbacks that somebody traces.

use crate::{FUNCTIONS, callbacks, new_payload, regions, report};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Operation, Result, runtime, service};
use rocscope_sync::{Lock, warn_once};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::{transmute, transmute_copy};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering::SeqCst};

/// A process has one OMPT tool, for one runtime.
static CLAIMED: AtomicBool = AtomicBool::new(false);
/// A runtime has asked for a tool, and we had no use for it.
static DECLINED: AtomicBool = AtomicBool::new(false);
static VERSION: AtomicU32 = AtomicU32::new(0);
static INITIALIZED: AtomicI32 = AtomicI32::new(0);
static FINALIZED: AtomicI32 = AtomicI32::new(0);
static ENTRY_POINTS: OnceLock<EntryPoints> = OnceLock::new();

struct EntryPoints {
    set_callback: ompt_set_callback_t,
    finalize_tool: ompt_finalize_tool_t,
    for_tools: rocprofiler_ompt_callback_functions_t,
}

/// 0 until the runtime has taken us as its tool, -1 while it does, and then 1.
pub fn initialization_status() -> c_int {
    INITIALIZED.load(SeqCst)
}

/// 1 once the runtime has shut down.
pub fn finalization_status() -> c_int {
    FINALIZED.load(SeqCst)
}

/// What `ompt_start_tool` returns to make us the tool. Null if it has been handed out before.
pub fn start_tool(version: c_uint) -> *mut ompt_start_tool_result_t {
    static mut RESULT: ompt_start_tool_result_t = ompt_start_tool_result_t {
        initialize: Some(initialize),
        finalize: Some(finalize),
        tool_data: ompt_data_t { value: 0 },
    };
    if CLAIMED.swap(true, SeqCst) {
        warn_once!("a second OpenMP runtime has started, and is not traced");
        return ptr::null_mut();
    }
    VERSION.store(version, SeqCst);
    &raw mut RESULT
}

/// Like [`start_tool`] if a context traces OpenMP. Otherwise the runtime keeps its speed, and the
/// place goes to the next library that wants it.
///
/// # Safety
/// `runtime` is the runtime's argument to `ompt_start_tool`.
pub unsafe fn start_tool_if_traced(
    version: c_uint,
    runtime: *const c_char,
) -> *mut ompt_start_tool_result_t {
    type StartTool =
        unsafe extern "C-unwind" fn(c_uint, *const c_char) -> *mut ompt_start_tool_result_t;
    if is_traced() {
        return start_tool(version);
    }
    // The next library may be another copy of ours, which leads back here.
    if DECLINED.swap(true, SeqCst) {
        return ptr::null_mut();
    }
    // SAFETY: the specification gives this name its signature.
    unsafe {
        let next = libc::dlsym(libc::RTLD_NEXT, c"ompt_start_tool".as_ptr());
        if next.is_null() {
            libc::dlerror();
        }
        transmute::<*mut c_void, Option<StartTool>>(next)
            .map_or(ptr::null_mut(), |next| next(version, runtime))
    }
}

fn is_traced() -> bool {
    service::operations(Domain::Ompt).any(is_needed)
}

fn is_needed(operation: Operation) -> bool {
    let is_configured = |operation| !Audience::configured(Domain::Ompt, operation).is_empty();
    is_configured(operation)
        || regions::ENDING_WORK.contains(&operation) && is_configured(regions::WORK)
}

pub fn check_not_too_late() -> Result {
    if DECLINED.load(SeqCst) && !CLAIMED.load(SeqCst) {
        warn_once!(
            "OpenMP has started, and can no longer be traced: name the tool in ROCP_TOOL_LIBRARIES"
        );
        return Err(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED);
    }
    Ok(())
}

/// # Safety
/// `lookup` is the runtime's, and `F` is the optional pointer to the function `name`.
unsafe fn find<F>(lookup: ompt_function_lookup_t, name: &CStr) -> F {
    // SAFETY: the caller's promise.
    unsafe {
        transmute_copy::<ompt_interface_fn_t, F>(&lookup.and_then(|lookup| lookup(name.as_ptr())))
    }
}

unsafe extern "C-unwind" fn initialize(
    lookup: ompt_function_lookup_t,
    _device: c_int,
    _: *mut ompt_data_t,
) -> c_int {
    macro_rules! functions {
        ($($name:ident),+ $(,)?) => {
            rocprofiler_ompt_callback_functions_t { $($name: find(lookup, callbacks::c_text!(stringify!($name))),)+ }
        };
    }
    INITIALIZED.store(-1, SeqCst);
    // SAFETY: each field has the type of the function that it is named after.
    let entry_points = unsafe {
        EntryPoints {
            set_callback: find(lookup, c"ompt_set_callback"),
            finalize_tool: find(lookup, c"ompt_finalize_tool"),
            for_tools: functions![
                ompt_enumerate_states,
                ompt_enumerate_mutex_impls,
                ompt_get_thread_data,
                ompt_get_num_places,
                ompt_get_place_proc_ids,
                ompt_get_place_num,
                ompt_get_partition_place_nums,
                ompt_get_proc_id,
                ompt_get_state,
                ompt_get_parallel_info,
                ompt_get_task_info,
                ompt_get_task_memory,
                ompt_get_num_devices,
                ompt_get_num_procs,
                ompt_get_target_info,
                ompt_get_unique_id,
            ],
        }
    };
    ENTRY_POINTS.get_or_init(|| entry_points);
    rocscope_sync::contain(follow_audiences);
    INITIALIZED.store(1, SeqCst);
    1
}

unsafe extern "C-unwind" fn finalize(_: *mut ompt_data_t) {
    FINALIZED.store(1, SeqCst);
}

fn running() -> Option<&'static EntryPoints> {
    ENTRY_POINTS.get().filter(|_| finalization_status() == 0)
}

/// A callback stays registered while its contexts are stopped, so that no region loses its end.
pub fn follow_audiences() {
    static REGISTERED: AtomicU64 = AtomicU64::new(0);
    static ANNOUNCED_TO: AtomicU64 = AtomicU64::new(0);
    static GIVEN_FUNCTIONS: Lock<Audience> = Lock::new(Audience::nobody(Domain::Ompt));

    let Some(entry_points) = running() else {
        return;
    };
    runtime::announce(
        ROCPROFILER_RUNTIME_INITIALIZATION_OMPT,
        VERSION.load(SeqCst).into(),
        0,
        &ANNOUNCED_TO,
    );

    let newcomers = {
        let mut given = GIVEN_FUNCTIONS.lock();
        let newcomers = Audience::of(Domain::Ompt, FUNCTIONS).without(*given);
        *given = given.with(newcomers);
        newcomers
    };
    let mut payload = new_payload();
    payload.args.callback_functions = entry_points.for_tools;
    report::instant_to(newcomers, FUNCTIONS, &mut payload);

    for callback in callbacks::ALL {
        let bit = 1 << callback.operation;
        if is_needed(callback.operation)
            && REGISTERED.fetch_or(bit, SeqCst) & bit == 0
            && let Some(set_callback) = entry_points.set_callback
        {
            // SAFETY: the function has the signature of its event.
            unsafe { set_callback(callback.event, callback.function) };
        }
    }
}

/// Has the runtime end its threads now, while the tools still listen. An idle worker reports the
/// end of its last region only when it is next woken.
pub fn shut_down() {
    if let Some(finalize_tool) = running()
        .filter(|_| is_traced())
        .and_then(|it| it.finalize_tool)
    {
        // SAFETY: the runtime is still loaded, or it would have called `finalize`.
        unsafe { finalize_tool() };
    }
}
