//! The recorder's contexts in the SDK: one for each domain, so that any set of them can be switched on.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_abi::bridge::rocscope_bridge_find;
use rocscope_abi::hsa::{
    ROCSCOPE_QUEUE_SERVICES, rocscope_queue_service_t, rocscope_queue_services_t,
};
use rocscope_abi::sdk::*;
use rocscope_session::TraceKind::*;
use rocscope_session::{TraceKind, TraceKinds};
use rocscope_sync::warn;

use crate::callbacks::{self, Callback};

/// A domain, how the SDK reports it, and the kind by which recordings name its operations.
struct Source(
    TraceKind,
    rocprofiler_callback_tracing_kind_t,
    Callback,
    rocprofiler_buffer_tracing_kind_t,
);

#[rustfmt::skip]
const SOURCES: [Source; 14] = [
    Source(Markers, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, callbacks::range, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API),
    Source(Kernels, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, callbacks::dispatch, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH),
    Source(Copies, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, callbacks::copy, ROCPROFILER_BUFFER_TRACING_MEMORY_COPY),
    Source(Allocations, ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION, callbacks::allocation, ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION),
    Source(Scratch, ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY, callbacks::scratch, ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY),
    Source(HipRuntime, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, callbacks::hip_call, ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API),
    Source(HipCompiler, ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API, callbacks::hip_compiler_call, ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API),
    Source(HsaCore, ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_HSA_CORE_API),
    Source(HsaAmd, ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API),
    Source(HsaImage, ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API),
    Source(HsaFinalizer, ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API),
    Source(Rccl, ROCPROFILER_CALLBACK_TRACING_RCCL_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_RCCL_API),
    Source(RocDecode, ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API, callbacks::rocdecode_call, ROCPROFILER_BUFFER_TRACING_ROCDECODE_API),
    Source(RocJpeg, ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API, callbacks::call, ROCPROFILER_BUFFER_TRACING_ROCJPEG_API),
];

/// The domains whose records name a stream.
const ON_STREAMS: TraceKinds = TraceKinds::of(&[HipRuntime, Kernels, Copies, Allocations]);

/// What should be switched on.
#[derive(Clone, Copy)]
pub struct Listening {
    pub domains: TraceKinds,
    pub barriers: bool,
    pub serialized: bool,
}

impl Listening {
    const BARRIERS: u64 = 1 << 62;
    const SERIALIZED: u64 = 1 << 63;
}

struct Services {
    /// Each context, with the domains that need it.
    contexts: Vec<(TraceKinds, rocprofiler_context_id_t)>,
    /// Our SDK's additions, and the id of the service that times barriers.
    queues: Option<(&'static rocscope_queue_services_t, u32)>,
}

static SERVICES: OnceLock<Services> = OnceLock::new();
static WANTED: AtomicU64 = AtomicU64::new(0);
static HAS_SERIALIZED: AtomicBool = AtomicBool::new(false);

/// Creates a context whose callback gets `named_as` as its data.
fn context(
    kind: rocprofiler_callback_tracing_kind_t,
    callback: Callback,
    named_as: rocprofiler_buffer_tracing_kind_t,
) -> Option<rocprofiler_context_id_t> {
    let (mut context, data) = (
        ROCPROFILER_CONTEXT_NONE,
        ptr::without_provenance_mut(named_as as usize),
    );
    // SAFETY: the id's place is valid, and each callback is paired with the kind whose payload it reads.
    let status = unsafe {
        match rocprofiler_create_context(&raw mut context) {
            ROCPROFILER_STATUS_SUCCESS => rocprofiler_configure_callback_tracing_service(
                context,
                kind,
                ptr::null(),
                0,
                Some(callback),
                data,
            ),
            failure => failure,
        }
    };
    if status != ROCPROFILER_STATUS_SUCCESS && !crate::attach::is_waiting() {
        warn!("cannot trace {:?}: {:?}", kind, status);
    }
    (status == ROCPROFILER_STATUS_SUCCESS).then_some(context)
}

fn switch(context: rocprofiler_context_id_t, on: bool) {
    // SAFETY: neither takes a pointer. Switching a context to the state that it has does no harm.
    unsafe {
        if on {
            rocprofiler_start_context(context)
        } else {
            rocprofiler_stop_context(context)
        }
    };
}

/// Prepares to hear `domains`. What is rare and needed in any window is switched on for good.
pub fn configure(domains: TraceKinds) {
    let unnamed = ROCPROFILER_BUFFER_TRACING_NONE;
    let always = [
        context(
            ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API,
            callbacks::pause_or_resume,
            ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API,
        ),
        context(
            ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API,
            callbacks::name,
            unnamed,
        ),
        domains
            .has(Kernels)
            .then(|| {
                context(
                    ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
                    callbacks::code_object,
                    unnamed,
                )
            })
            .flatten(),
    ];
    always
        .into_iter()
        .flatten()
        .for_each(|context| switch(context, true));

    let mut contexts = Vec::new();
    if domains.overlaps(ON_STREAMS) {
        contexts.extend(
            context(
                ROCPROFILER_CALLBACK_TRACING_HIP_STREAM,
                callbacks::stream,
                unnamed,
            )
            .map(|id| (ON_STREAMS, id)),
        );
    }
    for Source(domain, kind, callback, named_as) in
        SOURCES.into_iter().filter(|source| domains.has(source.0))
    {
        contexts
            .extend(context(kind, callback, named_as).map(|id| (TraceKinds::of(&[domain]), id)));
    }
    if domains.overlaps(TraceKinds::of(&[HipRuntime, HipCompiler, RocDecode])) {
        callbacks::learn_functions();
    }
    SERVICES.get_or_init(|| Services {
        contexts,
        queues: domains.has(Kernels).then(queue_services).flatten(),
    });
}

fn queue_services() -> Option<(&'static rocscope_queue_services_t, u32)> {
    let barriers = rocscope_queue_service_t {
        size: size_of::<rocscope_queue_service_t>() as u64,
        data: ptr::null_mut(),
        max_packets: 0,
        add_packets: None,
        dispatch_completed: None,
        barrier_completed: Some(callbacks::barrier),
    };
    // SAFETY: the bridge gives NULL or the static table of that name.
    unsafe {
        let queues = rocscope_bridge_find(ROCSCOPE_QUEUE_SERVICES.as_ptr())
            .cast::<rocscope_queue_services_t>()
            .as_ref()?;
        Some((queues, (queues.add_service)(&raw const barriers)))
    }
}

/// The kinds whose names a recording of `domains` needs.
pub fn named_kinds(domains: TraceKinds) -> impl Iterator<Item = rocprofiler_buffer_tracing_kind_t> {
    let control = domains
        .has(Markers)
        .then_some(ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API);
    SOURCES
        .into_iter()
        .filter(move |source| domains.has(source.0))
        .map(|source| source.3)
        .chain(control)
}

/// Says what the next [`apply`] switches on. Callers order their wishes by a lock, which must not be
/// held while the SDK is called.
pub fn want(
    Listening {
        domains,
        barriers,
        serialized,
    }: Listening,
) {
    WANTED.store(
        domains.0
            | (u64::from(barriers) * Listening::BARRIERS)
            | (u64::from(serialized) * Listening::SERIALIZED),
        SeqCst,
    );
}

/// Several threads may be here at once. Each looks again when it is done, so the last wish holds.
pub fn apply() {
    let Some(services) = SERVICES.get() else {
        return;
    };
    let mut applied = None;
    while let wanted = WANTED.load(SeqCst)
        && applied.replace(wanted) != Some(wanted)
    {
        for &(domains, context) in &services.contexts {
            switch(context, domains.overlaps(TraceKinds(wanted)));
        }
        if let Some((queues, barriers)) = services.queues {
            (queues.switch_service)(barriers, wanted & Listening::BARRIERS != 0);
            // Another tool may have asked for it, and is not to be overruled by one that never did.
            let serialized = wanted & Listening::SERIALIZED != 0;
            if HAS_SERIALIZED.fetch_or(serialized, SeqCst) || serialized {
                (queues.serialize)(0, serialized);
            }
        }
    }
}

fn queues() -> Option<&'static rocscope_queue_services_t> {
    Some(SERVICES.get()?.queues?.0)
}

/// Has the SDK report the GPU work that has finished.
pub fn settle() {
    queues().map(|queues| (queues.settle)());
}

/// How much GPU work the SDK has had to let pass without a record.
pub fn lost_events() -> u64 {
    queues().map_or(0, |queues| (queues.lost)())
}
