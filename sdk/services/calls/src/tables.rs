//! The route through a runtime's dispatch table.

use std::ffi::c_void;
use std::ptr::from_mut;

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::functions::*;
use rocscope_abi::hsa::HsaApiTable;
use rocscope_lean::hook::Hook;
use rocscope_lean::library::Library;
use rocscope_sdk_core::{Audience, LoneCall, RegisteredTable, Runtime, runtime};
use rocscope_sync::warn_once;

use crate::api::{self, ApiCall, Payload};
use crate::arguments::keep_strings;
use crate::hip::{DirectCall, DirectRoute, HipCall, HipPayload, Request, Roles, submissions};

/// HIP's is the longest list.
const LONGEST: usize = hip_runtime::TABLE.functions.len();

static HOOKS: [[Hook<Entry>; LONGEST]; TableId::ALL.len()] =
    [const { [const { Hook::new() }; _] }; _];

#[inline(always)]
fn hook(target: Target) -> Option<&'static Hook<Entry>> {
    HOOKS
        .get(target.table as usize)?
        .get(usize::from(target.id))
}

/// The first table that `runtime` registered. A wrapper can serve only one.
pub fn registered(runtime: Runtime) -> Option<&'static RegisteredTable> {
    runtime::tables().find(|table| table.runtime == runtime)
}

pub fn arrived(table: &'static RegisteredTable) {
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
    let has_subscribed_role = Roles::subscribed();
    for table in TableId::ALL {
        let Some(slots) = address(table) else {
            continue;
        };
        let list = api::list(table);
        // SAFETY: the runtime's table is of this kind, and its library is held open.
        let slot = |id: u32| unsafe { list.slot(slots, id) };
        // Branches of RCCL disagree about the last two slots that we know, but a table that ends
        // with them is of ours.
        let ends_with = |id| slot(id).is_some() && slot(id + 1).is_none();
        let known = match table {
            TableId::Rccl if !ends_with(rccl::ncclCommGrow) => rccl::ncclCommGetUniqueId,
            _ => u32::MAX,
        };
        for (function, &wrapper) in list
            .operations()
            .iter()
            .zip(wrappers(table))
            .take(known as usize)
        {
            let id = function.id;
            let target = Target { table, id };
            let subscribed = !Audience::configured(api::domain(table), id.into()).is_empty()
                || has_subscribed_role(Roles::of(target));
            if subscribed && let (Some(slot), Some(hook)) = (slot(id.into()), hook(target)) {
                // SAFETY: the wrapper has the slot's signature.
                unsafe { hook.install(slot.as_ptr(), HookOrder::SdkCalls, wrapper) };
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
        let unheard = api::audience(target).is_empty() && !Roles::of(target).are_due();
        unheard.then(|| next(target))
    }

    #[inline(never)]
    fn intercept(target: Target, call: &mut dyn PendingCall) {
        // SAFETY: the route is the target's.
        let forwards = |route| unsafe { trace_directly(target, route, call) };
        if DirectRoute::of(target).is_some_and(forwards) {
            return;
        }
        let trace = match target.table {
            TableId::HipRuntime if Roles::of(target).work.is_some() => trace_with_roles,
            TableId::HipRuntime if Roles::of(target).are_due() => trace_with_roles,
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
    // SAFETY: a target comes from its own wrapper, which runs only once its hook is installed.
    unsafe { hook(target).unwrap_unchecked().next() }
}

/// # Safety
/// `pending` is a call of `target`, whose arguments and result fit these unions.
unsafe fn trace<Arguments: Default, Returned: Default>(
    target: Target,
    pending: &mut dyn PendingCall,
) {
    let operation = target.id.into();
    let Some(call) = LoneCall::new(api::audience(target), operation) else {
        // SAFETY: the caller's promise.
        return unsafe { trace_for_any::<Arguments, Returned>(target, pending) };
    };
    let mut payload = Payload::<Arguments, Returned>::default();
    // SAFETY: the caller's promise.
    unsafe {
        pending.write_arguments(from_mut(&mut payload.arguments).cast());
        call.around(operation, &mut payload, |payload| {
            pending.forward(next(target), from_mut(&mut payload.result).cast());
        });
    }
}

/// # Safety
/// As for [`trace`].
#[inline(never)]
unsafe fn trace_for_any<Arguments: Default, Returned: Default>(
    target: Target,
    pending: &mut dyn PendingCall,
) {
    let mut call = ApiCall::<Arguments, Returned>::new(target);
    // SAFETY: the caller's promise. The program's strings last as long as its call.
    unsafe {
        pending.write_arguments(from_mut(call.arguments()).cast());
        call.enter();
        pending.forward(next(target), from_mut(call.result()).cast());
        call.exit(|values| keep_strings(target, values));
    }
    call.close();
}

/// # Safety
/// `pending` is a call of `target`, which is one of HIP's functions.
unsafe fn trace_with_roles(target: Target, pending: &mut dyn PendingCall) {
    let (mut call, gives_work) = (HipCall::new(target), Roles::of(target).work.is_some());
    // SAFETY: the caller's promise. The program's pointers last as long as its call.
    unsafe {
        if gives_work && submissions::is_hips_own() {
            return pending.forward(next(target), from_mut(call.api.result()).cast());
        }
        pending.write_arguments(from_mut(call.api.arguments()).cast());
        let request = Request::read(target, call.api.arguments());
        call.enter(request, 0);
        let mut forward = || pending.forward(next(target), from_mut(call.api.result()).cast());
        if gives_work {
            submissions::in_hip(forward)
        } else {
            forward()
        }
        call.exit(|values| keep_strings(target, values));
    }
}

/// Returns whether it has forwarded the call.
///
/// # Safety
/// `pending` is a call of `target`, which has this route.
#[inline(always)]
unsafe fn trace_directly(
    target: Target,
    route: DirectRoute,
    pending: &mut dyn PendingCall,
) -> bool {
    let (mut payload, gives_work) = (HipPayload::default(), route.gives_work);
    if gives_work && submissions::is_hips_own() {
        return false;
    }
    // SAFETY: the caller's promise. The program's pointers last as long as its call.
    unsafe {
        pending.write_arguments(from_mut(&mut payload.arguments).cast());
        let Some(mut call) = DirectCall::new(route, &payload) else {
            return false;
        };
        call.begin(&payload);
        let mut forward = || pending.forward(next(target), from_mut(&mut payload.result).cast());
        if gives_work {
            submissions::in_hip(forward)
        } else {
            forward()
        }
        call.end(&payload);
    }
    true
}
