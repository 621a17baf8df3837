//! What each kind of trace is called, by users and by the SDK.

use rocscope_abi::sdk::*;
use rocscope_session::TraceKind::*;
use rocscope_session::{TraceKind, TraceKinds};

#[rustfmt::skip]
pub const ALL: [TraceKind; 22] = [
    Markers, Kernels, Copies, Allocations, Scratch, HipRuntime, HipCompiler, HipGraphs, HsaCore, HsaAmd,
    HsaImage, HsaFinalizer, Rccl, RocDecode, RocJpeg, OpenMp, KfdPageMigrations, KfdPageFaults, KfdQueues,
    KfdUnmaps, KfdDropped, CallStacks,
];

pub const DRIVER: TraceKinds = TraceKinds::of(&[
    KfdPageMigrations,
    KfdPageFaults,
    KfdQueues,
    KfdUnmaps,
    KfdDropped,
]);

/// Subscribing to these costs a thread or OpenMP's one place for a tool, so a process that only waits
/// to be attached to does not.
pub const FROM_THE_START: TraceKinds = DRIVER.with(OpenMp);

pub fn label(kind: TraceKind) -> &'static str {
    describe(kind).0
}

/// The buffer tracing kinds by which a recording names the operations, the main one first.
pub fn named_as(kind: TraceKind) -> &'static [rocprofiler_buffer_tracing_kind_t] {
    describe(kind).1
}

#[rustfmt::skip]
fn describe(kind: TraceKind) -> (&'static str, &'static [rocprofiler_buffer_tracing_kind_t]) {
    match kind {
        Markers => ("markers", &[ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API]),
        Kernels => ("kernels", &[ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH]),
        Copies => ("copies", &[ROCPROFILER_BUFFER_TRACING_MEMORY_COPY]),
        Allocations => ("allocations", &[ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION]),
        Scratch => ("scratch memory", &[ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY]),
        HipRuntime => ("HIP calls", &[ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API]),
        HipCompiler => ("HIP's compiler calls", &[ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API]),
        HipGraphs => ("HIP graphs", &[ROCPROFILER_BUFFER_TRACING_HIP_GRAPH]),
        HsaCore => ("HSA's core calls", &[ROCPROFILER_BUFFER_TRACING_HSA_CORE_API]),
        HsaAmd => ("HSA's AMD calls", &[ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API]),
        HsaImage => ("HSA's image calls", &[ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API]),
        HsaFinalizer => ("HSA's finalizer calls", &[ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API]),
        Rccl => ("RCCL calls", &[ROCPROFILER_BUFFER_TRACING_RCCL_API]),
        RocDecode => ("rocDecode calls", &[ROCPROFILER_BUFFER_TRACING_ROCDECODE_API]),
        RocJpeg => ("rocJPEG calls", &[ROCPROFILER_BUFFER_TRACING_ROCJPEG_API]),
        OpenMp => ("OpenMP", &[ROCPROFILER_BUFFER_TRACING_OMPT]),
        KfdPageMigrations => ("page migrations", &[ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE]),
        KfdPageFaults => ("page faults", &[ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT]),
        KfdQueues => ("queue evictions", &[ROCPROFILER_BUFFER_TRACING_KFD_QUEUE, ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE]),
        KfdUnmaps => ("unmapped pages", &[ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU]),
        CallStacks => ("call stacks", &[]),
        KfdDropped => ("dropped driver events", &[ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS]),
    }
}
