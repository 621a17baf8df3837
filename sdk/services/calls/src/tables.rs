//! The route through a runtime's dispatch table.

use std::ffi::c_void;
use std::ptr::{self, from_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

use rocscope_abi::bridge::{Layer, rocscope_bridge_wrap};
use rocscope_abi::functions::*;
use rocscope_abi::hsa::HsaApiTable;
use rocscope_lean::library::Library;
use rocscope_sdk_core::{self as core, Audience, Runtime, runtime};
use rocscope_sync::warn_once;

use crate::api::{self, ApiCall};
use crate::hip::{self, HipCall};

/// HIP's is the longest list.
const LONGEST: usize = hip_runtime::TABLE.functions.len();

/// What each wrapper calls: the runtime, or another wrapper of the same slot.
static NEXT: [[AtomicPtr<c_void>; LONGEST]; TableId::ALL.len()] =
    [const { [const { AtomicPtr::new(ptr::null_mut()) }; _] }; _];

#[inline(always)]
fn next_of(target: Target) -> &'static AtomicPtr<c_void> {
    &NEXT[target.table as usize][usize::from(target.id)]
}

/// The first table that `runtime` registered. A wrapper can serve only one.
pub fn registered(runtime: Runtime) -> Option<&'static core::RegisteredTable> {
    runtime::tables().find(|table| table.runtime == runtime)
}

pub fn arrived(table: &'static core::RegisteredTable) {
    if !TableId::ALL.map(runtime_of).contains(&table.runtime) {
        return;
    }
    if registered(table.runtime).is_some_and(|first| first.pointers != table.pointers) {
        let name = table.name().to_string_lossy();
        warn_once!("a second copy of {name} is loaded: only calls into the first are traced");
        return;
    }
    // Holds the library open: a later tool makes us write to its table, whatever the program closes.
    for pointer in &table.pointers {
        Library::loaded(|object| object.contains(pointer.0.addr()));
    }
}

/// Wraps each function that a context subscribes to, started or not. Wrappers are never taken out:
/// an idle one is a load and a jump.
pub fn wrap_subscribed() {
    let has_subscribed_role = hip::has_subscribed_role();
    for table in TableId::ALL {
        let Some(slots) = address(table) else {
            continue;
        };
        let list = api::list(table);
        for (function, &wrapper) in list.operations().iter().zip(wrappers(table)) {
            let id = function.id;
            let target = Target { table, id };
            let subscribed = !Audience::configured(api::domain(table), id.into()).is_empty()
                || has_subscribed_role(target);
            // SAFETY: the runtime's table is of this kind, and its library is held open. The wrapper
            // has the slot's signature. The bridge wraps a slot once, and leaves an empty one.
            unsafe {
                if subscribed && let Some(slot) = list.slot(slots, id.into()) {
                    let wrapper = wrapper as *mut c_void;
                    rocscope_bridge_wrap(slot.as_ptr(), wrapper, next_of(target), Layer::SdkCalls);
                }
            }
        }
    }
}

fn runtime_of(table: TableId) -> Runtime {
    match table {
        TableId::HipCompiler => Runtime::HipCompiler,
        TableId::HipRuntime => Runtime::Hip,
        TableId::HsaCore | TableId::HsaAmdExt | TableId::HsaImageExt | TableId::HsaFinalizeExt => {
            Runtime::Hsa
        }
        TableId::Rccl => Runtime::Rccl,
        TableId::RocDecode => Runtime::Rocdecode,
        TableId::RocJpeg => Runtime::Rocjpeg,
    }
}

fn address(table: TableId) -> Option<*mut c_void> {
    let registered = registered(runtime_of(table))?.pointers.first()?.0;
    let hsa = registered.cast::<HsaApiTable>();
    // SAFETY: ROCr registers an `HsaApiTable`, and every release of that has these four members.
    let address = unsafe {
        match table {
            TableId::HsaCore => (*hsa).core_.cast(),
            TableId::HsaAmdExt => (*hsa).amd_ext_.cast(),
            TableId::HsaImageExt => (*hsa).image_ext_.cast(),
            TableId::HsaFinalizeExt => (*hsa).finalizer_ext_.cast(),
            _ => registered,
        }
    };
    (!address.is_null()).then_some(address)
}

fn wrappers(table: TableId) -> &'static [Entry] {
    match table {
        TableId::HipCompiler => hip_compiler::wrappers::<Tracing>(),
        TableId::HipRuntime => hip_runtime::wrappers::<Tracing>(),
        TableId::HsaCore => hsa_core::wrappers::<Tracing>(),
        TableId::HsaAmdExt => hsa_amd_ext::wrappers::<Tracing>(),
        TableId::HsaImageExt => hsa_image_ext::wrappers::<Tracing>(),
        TableId::HsaFinalizeExt => hsa_finalize_ext::wrappers::<Tracing>(),
        TableId::Rccl => rccl::wrappers::<Tracing>(),
        TableId::RocDecode => rocdecode::wrappers::<Tracing>(),
        TableId::RocJpeg => rocjpeg::wrappers::<Tracing>(),
    }
}

struct Tracing;

// SAFETY: `next` is what the target's own slot held, and every branch forwards the call.
unsafe impl Interceptor for Tracing {
    // Inlined only where that folds the constant target away.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bypass(target: Target) -> Option<Entry> {
        let unheard = api::audience(target).is_empty() && !hip::roles(target).are_due();
        unheard.then(|| next(target))
    }

    #[inline(never)]
    fn intercept(target: Target, call: &mut dyn PendingCall) {
        let trace = match target.table {
            TableId::HipRuntime if hip::roles(target).are_due() => trace_with_roles,
            TableId::HipCompiler | TableId::HipRuntime => {
                trace::<rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t>
            }
            TableId::HsaCore
            | TableId::HsaAmdExt
            | TableId::HsaImageExt
            | TableId::HsaFinalizeExt => {
                trace::<rocprofiler_hsa_api_args_t, rocprofiler_hsa_api_retval_t>
            }
            TableId::Rccl => trace::<rocprofiler_rccl_api_args_t, rocprofiler_rccl_api_retval_t>,
            TableId::RocDecode => {
                trace::<rocprofiler_rocdecode_api_args_t, rocprofiler_rocdecode_api_retval_t>
            }
            TableId::RocJpeg => {
                trace::<rocprofiler_rocjpeg_api_args_t, rocprofiler_rocjpeg_api_retval_t>
            }
        };
        // SAFETY: the unions are those of the target's runtime.
        unsafe { trace(target, call) }
    }
}

#[inline(always)]
fn next(target: Target) -> Entry {
    // SAFETY: the bridge stores a function here before it puts the wrapper in its slot.
    unsafe { std::mem::transmute::<*mut c_void, Entry>(next_of(target).load(Acquire)) }
}

/// # Safety
/// `pending` is a call of `target`, whose arguments and result fit these unions.
unsafe fn trace<Arguments: Default, Returned: Default>(
    target: Target,
    pending: &mut dyn PendingCall,
) {
    let mut call = ApiCall::<Arguments, Returned>::new(target);
    // SAFETY: the caller's promise. The program's strings last as long as its call.
    unsafe {
        pending.write_arguments(from_mut(call.arguments()).cast());
        call.enter();
        pending.forward(next(target), from_mut(call.result()).cast());
        call.exit();
    }
    call.close();
}

/// # Safety
/// `pending` is a call of `target`, which is one of HIP's functions.
unsafe fn trace_with_roles(target: Target, pending: &mut dyn PendingCall) {
    let mut call = HipCall::new(target);
    // SAFETY: the caller's promise. The program's pointers last as long as its call.
    unsafe {
        pending.write_arguments(from_mut(call.api.arguments()).cast());
        call.enter();
        pending.forward(next(target), from_mut(call.api.result()).cast());
        call.exit();
    }
}
