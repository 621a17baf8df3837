//! The things that can be traced, each of which the ABI numbers in up to four enumerations.

use rocscope_abi::sdk::*;

/// A domain's numbers. `NONE` stands where it has none.
#[derive(Clone, Copy)]
pub(crate) struct Kinds {
    pub callback: rocprofiler_callback_tracing_kind_t,
    pub buffer: rocprofiler_buffer_tracing_kind_t,
    /// The buffer kind whose records also hold the arguments.
    pub extended: rocprofiler_buffer_tracing_kind_t,
    pub request: rocprofiler_external_correlation_id_request_kind_t,
}

const NONE: Kinds = Kinds {
    callback: ROCPROFILER_CALLBACK_TRACING_NONE,
    buffer: ROCPROFILER_BUFFER_TRACING_NONE,
    extended: ROCPROFILER_BUFFER_TRACING_NONE,
    request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_NONE,
};

macro_rules! domains {
    ($($domain:ident { $($field:ident: $kind:expr),+ $(,)? })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Domain {
            $($domain,)+
        }

        impl Domain {
            pub const ALL: &[Self] = &[$(Self::$domain),+];

            #[expect(clippy::needless_update, reason = "only some domains have all four numbers")]
            pub(crate) const fn kinds(self) -> Kinds {
                match self {
                    $(Self::$domain => Kinds { $($field: $kind,)+ ..NONE },)+
                }
            }
        }
    };
}

domains! {
    HsaCoreApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HSA_CORE_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_CORE_API,
    }
    HsaAmdExtApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_AMD_EXT_API,
    }
    HsaImageExtApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_IMAGE_EXT_API,
    }
    HsaFinalizeExtApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_FINALIZE_EXT_API,
    }
    HipRuntimeApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
        extended: ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HIP_RUNTIME_API,
    }
    HipCompilerApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API,
        extended: ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HIP_COMPILER_API,
    }
    MarkerCoreApi {
        callback: ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API,
        buffer: ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_API,
    }
    MarkerControlApi {
        callback: ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API,
        buffer: ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CONTROL_API,
    }
    MarkerNameApi {
        callback: ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API,
        buffer: ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_NAME_API,
    }
    MarkerCoreRangeApi {
        callback: ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API,
        buffer: ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_RANGE_API,
    }
    CodeObject { callback: ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT }
    ScratchMemory {
        callback: ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY,
        buffer: ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_SCRATCH_MEMORY,
    }
    KernelDispatch {
        callback: ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH,
        buffer: ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH,
    }
    MemoryCopy {
        callback: ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY,
        buffer: ROCPROFILER_BUFFER_TRACING_MEMORY_COPY,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY,
    }
    MemoryAllocation {
        callback: ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION,
        buffer: ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION,
    }
    RcclApi {
        callback: ROCPROFILER_CALLBACK_TRACING_RCCL_API,
        buffer: ROCPROFILER_BUFFER_TRACING_RCCL_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_RCCL_API,
    }
    Ompt {
        callback: ROCPROFILER_CALLBACK_TRACING_OMPT,
        buffer: ROCPROFILER_BUFFER_TRACING_OMPT,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_OMPT,
    }
    RocdecodeApi {
        callback: ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API,
        buffer: ROCPROFILER_BUFFER_TRACING_ROCDECODE_API,
        extended: ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_ROCDECODE_API,
    }
    RocjpegApi {
        callback: ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API,
        buffer: ROCPROFILER_BUFFER_TRACING_ROCJPEG_API,
        request: ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_ROCJPEG_API,
    }
    RocshmemApi {
        callback: ROCPROFILER_CALLBACK_TRACING_ROCSHMEM_API,
        buffer: ROCPROFILER_BUFFER_TRACING_ROCSHMEM_API,
        extended: ROCPROFILER_BUFFER_TRACING_ROCSHMEM_API_EXT,
    }
    HipfileApi {
        callback: ROCPROFILER_CALLBACK_TRACING_HIPFILE_API,
        buffer: ROCPROFILER_BUFFER_TRACING_HIPFILE_API,
        extended: ROCPROFILER_BUFFER_TRACING_HIPFILE_API_EXT,
    }
    HipStream {
        callback: ROCPROFILER_CALLBACK_TRACING_HIP_STREAM,
        buffer: ROCPROFILER_BUFFER_TRACING_HIP_STREAM,
    }
    HipGraph {
        callback: ROCPROFILER_CALLBACK_TRACING_HIP_GRAPH,
        buffer: ROCPROFILER_BUFFER_TRACING_HIP_GRAPH,
    }
    RuntimeInitialization {
        callback: ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION,
        buffer: ROCPROFILER_BUFFER_TRACING_RUNTIME_INITIALIZATION,
    }
    CorrelationIdRetirement { buffer: ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT }
    KfdEventPageMigrate { buffer: ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE }
    KfdEventPageFault { buffer: ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_FAULT }
    KfdEventQueue { buffer: ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE }
    KfdEventUnmapFromGpu { buffer: ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU }
    KfdEventDroppedEvents { buffer: ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS }
    KfdPageMigrate { buffer: ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE }
    KfdPageFault { buffer: ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT }
    KfdQueue { buffer: ROCPROFILER_BUFFER_TRACING_KFD_QUEUE }
}

impl Domain {
    pub fn of_callback_kind(kind: u32) -> Option<Self> {
        Self::find(kind, |kinds| kinds.callback as u32 == kind)
    }

    pub fn of_buffer_kind(kind: u32) -> Option<Self> {
        Self::find(kind, |kinds| {
            kinds.buffer as u32 == kind || kinds.extended as u32 == kind
        })
    }

    /// Whether `kind` is this domain's `_EXT` buffer kind.
    pub fn is_extended_kind(self, kind: u32) -> bool {
        kind != 0 && self.kinds().extended as u32 == kind
    }

    fn find(kind: u32, matches: impl Fn(Kinds) -> bool) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|domain| kind != 0 && matches(domain.kinds()))
    }

    /// This domain's element of a table that has one for each.
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "the type gives the table's length")]
    pub(crate) fn pick<T>(self, table: &[T; Self::ALL.len()]) -> &T {
        &table[self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_the_abi_has_a_domain() {
        let callback_kinds = 0..=ROCPROFILER_CALLBACK_TRACING_LAST as u32;
        let without: Vec<_> = callback_kinds
            .filter(|&kind| Domain::of_callback_kind(kind).is_none())
            .collect();
        assert_eq!(without, [0, ROCPROFILER_CALLBACK_TRACING_LAST as u32]);

        let buffer_kinds = 0..=ROCPROFILER_BUFFER_TRACING_LAST as u32;
        let without: Vec<_> = buffer_kinds
            .filter(|&kind| Domain::of_buffer_kind(kind).is_none())
            .collect();
        assert_eq!(without, [0, ROCPROFILER_BUFFER_TRACING_LAST as u32]);
    }
}
