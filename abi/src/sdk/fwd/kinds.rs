//! What can be traced, and the operations of each kind.

c_enum! {
    /// The family of a buffered record. It decides which enum the record's kind is from.
    pub enum rocprofiler_buffer_category_t {
        ROCPROFILER_BUFFER_CATEGORY_NONE = 0,
        ROCPROFILER_BUFFER_CATEGORY_TRACING = 1,
        ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING = 2,
        ROCPROFILER_BUFFER_CATEGORY_COUNTERS = 3,
        ROCPROFILER_BUFFER_CATEGORY_LAST = 4,
    }
}

c_enum! {
    /// The sort of processor that an agent is.
    pub enum rocprofiler_agent_type_t {
        ROCPROFILER_AGENT_TYPE_NONE = 0,
        ROCPROFILER_AGENT_TYPE_CPU = 1,
        ROCPROFILER_AGENT_TYPE_GPU = 2,
        ROCPROFILER_AGENT_TYPE_LAST = 3,
    }
}

c_enum! {
    /// Where in an operation a callback is made.
    pub enum rocprofiler_callback_phase_t {
        /// The operation has no duration.
        ROCPROFILER_CALLBACK_PHASE_NONE = 0,
        ROCPROFILER_CALLBACK_PHASE_ENTER = 1,
        ROCPROFILER_CALLBACK_PHASE_EXIT = 2,
        ROCPROFILER_CALLBACK_PHASE_LAST = 3,
    }
}

/// Another name for `ROCPROFILER_CALLBACK_PHASE_ENTER`.
pub const ROCPROFILER_CALLBACK_PHASE_LOAD: rocprofiler_callback_phase_t =
    ROCPROFILER_CALLBACK_PHASE_ENTER;

/// Another name for `ROCPROFILER_CALLBACK_PHASE_EXIT`.
pub const ROCPROFILER_CALLBACK_PHASE_UNLOAD: rocprofiler_callback_phase_t =
    ROCPROFILER_CALLBACK_PHASE_EXIT;

c_enum! {
    /// What a callback service traces. The kind decides the type of the record's payload.
    pub enum rocprofiler_callback_tracing_kind_t {
        ROCPROFILER_CALLBACK_TRACING_NONE = 0,
        ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API = 1,
        ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API = 2,
        ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API = 3,
        ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API = 4,
        ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API = 5,
        ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API = 6,
        ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API = 7,
        ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API = 8,
        ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API = 9,
        ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT = 10,
        ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY = 11,
        ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH = 12,
        ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY = 13,
        ROCPROFILER_CALLBACK_TRACING_RCCL_API = 14,
        ROCPROFILER_CALLBACK_TRACING_OMPT = 15,
        ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION = 16,
        ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION = 17,
        ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API = 18,
        ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API = 19,
        ROCPROFILER_CALLBACK_TRACING_HIP_STREAM = 20,
        /// Markers as whole ranges rather than as the calls that open and close them.
        ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API = 21,
        ROCPROFILER_CALLBACK_TRACING_HIP_GRAPH = 22,
        ROCPROFILER_CALLBACK_TRACING_ROCSHMEM_API = 23,
        ROCPROFILER_CALLBACK_TRACING_HIPFILE_API = 24,
        ROCPROFILER_CALLBACK_TRACING_LAST = 25,
    }
}

c_enum! {
    /// What a buffered service traces. The kind decides the type of the record. An `_EXT` kind adds
    /// the call's arguments and result; a `KFD_EVENT` kind is one driver event, and the other `KFD`
    /// kinds pair a start with its end.
    pub enum rocprofiler_buffer_tracing_kind_t {
        ROCPROFILER_BUFFER_TRACING_NONE = 0,
        ROCPROFILER_BUFFER_TRACING_HSA_CORE_API = 1,
        ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API = 2,
        ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API = 3,
        ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API = 4,
        ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API = 5,
        ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API = 6,
        ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API = 7,
        ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API = 8,
        ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API = 9,
        ROCPROFILER_BUFFER_TRACING_MEMORY_COPY = 10,
        ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH = 11,
        ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY = 12,
        ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT = 13,
        ROCPROFILER_BUFFER_TRACING_RCCL_API = 14,
        ROCPROFILER_BUFFER_TRACING_OMPT = 15,
        ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION = 16,
        ROCPROFILER_BUFFER_TRACING_RUNTIME_INITIALIZATION = 17,
        ROCPROFILER_BUFFER_TRACING_ROCDECODE_API = 18,
        ROCPROFILER_BUFFER_TRACING_ROCJPEG_API = 19,
        ROCPROFILER_BUFFER_TRACING_HIP_STREAM = 20,
        ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT = 21,
        ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT = 22,
        ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT = 23,
        ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE = 24,
        ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_FAULT = 25,
        ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE = 26,
        ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU = 27,
        ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS = 28,
        ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE = 29,
        ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT = 30,
        ROCPROFILER_BUFFER_TRACING_KFD_QUEUE = 31,
        ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API = 32,
        ROCPROFILER_BUFFER_TRACING_HIP_GRAPH = 33,
        ROCPROFILER_BUFFER_TRACING_ROCSHMEM_API = 34,
        ROCPROFILER_BUFFER_TRACING_ROCSHMEM_API_EXT = 35,
        ROCPROFILER_BUFFER_TRACING_HIPFILE_API = 36,
        ROCPROFILER_BUFFER_TRACING_HIPFILE_API_EXT = 37,
        ROCPROFILER_BUFFER_TRACING_LAST = 38,
    }
}

c_enum! {
    /// Operations of the code object kind. Each has a load and an unload phase.
    pub enum rocprofiler_code_object_operation_t {
        ROCPROFILER_CODE_OBJECT_NONE = 0,
        ROCPROFILER_CODE_OBJECT_LOAD = 1,
        ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER = 2,
        ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER = 3,
        ROCPROFILER_CODE_OBJECT_LAST = 4,
    }
}

c_enum! {
    /// Operations of the HIP stream kind.
    pub enum rocprofiler_hip_stream_operation_t {
        ROCPROFILER_HIP_STREAM_NONE = 0,
        ROCPROFILER_HIP_STREAM_CREATE = 1,
        ROCPROFILER_HIP_STREAM_DESTROY = 2,
        /// Brackets a HIP call that works on the stream.
        ROCPROFILER_HIP_STREAM_SET = 3,
        ROCPROFILER_HIP_STREAM_LAST = 4,
    }
}

c_enum! {
    /// Operations of the HIP graph kind.
    pub enum rocprofiler_hip_graph_operation_t {
        ROCPROFILER_HIP_GRAPH_OPERATION_NONE = 0,
        ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_CREATE = 1,
        ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_DESTROY = 2,
        /// The only one with an enter and an exit phase.
        ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_LAUNCH = 3,
        ROCPROFILER_HIP_GRAPH_OPERATION_LAST = 4,
    }
}

c_enum! {
    /// The direction of a copy.
    pub enum rocprofiler_memory_copy_operation_t {
        ROCPROFILER_MEMORY_COPY_NONE = 0,
        ROCPROFILER_MEMORY_COPY_HOST_TO_HOST = 1,
        ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE = 2,
        ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST = 3,
        ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE = 4,
        ROCPROFILER_MEMORY_COPY_LAST = 5,
    }
}

c_enum! {
    /// Operations of the memory allocation kind. `VMEM` is HSA's virtual memory interface.
    pub enum rocprofiler_memory_allocation_operation_t {
        ROCPROFILER_MEMORY_ALLOCATION_NONE = 0,
        ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE = 1,
        ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE = 2,
        ROCPROFILER_MEMORY_ALLOCATION_FREE = 3,
        ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE = 4,
        ROCPROFILER_MEMORY_ALLOCATION_LAST = 5,
    }
}

c_enum! {
    /// Operations of the kernel dispatch kind.
    pub enum rocprofiler_kernel_dispatch_operation_t {
        ROCPROFILER_KERNEL_DISPATCH_NONE = 0,
        /// On the launching thread, around the write to the queue. It has no times.
        ROCPROFILER_KERNEL_DISPATCH_ENQUEUE = 1,
        /// After the kernel has finished, with its times.
        ROCPROFILER_KERNEL_DISPATCH_COMPLETE = 2,
        ROCPROFILER_KERNEL_DISPATCH_LAST = 3,
    }
}

c_enum! {
    /// How program counters are sampled.
    pub enum rocprofiler_pc_sampling_method_t {
        ROCPROFILER_PC_SAMPLING_METHOD_NONE = 0,
        ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC = 1,
        ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP = 2,
        ROCPROFILER_PC_SAMPLING_METHOD_LAST = 3,
    }
}

c_enum! {
    /// What a sampling interval counts.
    pub enum rocprofiler_pc_sampling_unit_t {
        ROCPROFILER_PC_SAMPLING_UNIT_NONE = 0,
        ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS = 1,
        ROCPROFILER_PC_SAMPLING_UNIT_CYCLES = 2,
        ROCPROFILER_PC_SAMPLING_UNIT_TIME = 3,
        ROCPROFILER_PC_SAMPLING_UNIT_LAST = 4,
    }
}

c_enum! {
    /// What happens to a record that doesn't fit in its buffer.
    pub enum rocprofiler_buffer_policy_t {
        ROCPROFILER_BUFFER_POLICY_NONE = 0,
        /// It is dropped and counted.
        ROCPROFILER_BUFFER_POLICY_DISCARD = 1,
        /// The producer waits for room.
        ROCPROFILER_BUFFER_POLICY_LOSSLESS = 2,
        ROCPROFILER_BUFFER_POLICY_LAST = 3,
    }
}

c_enum! {
    /// Operations of the scratch memory kind.
    pub enum rocprofiler_scratch_memory_operation_t {
        ROCPROFILER_SCRATCH_MEMORY_NONE = 0,
        ROCPROFILER_SCRATCH_MEMORY_ALLOC = 1,
        ROCPROFILER_SCRATCH_MEMORY_FREE = 2,
        ROCPROFILER_SCRATCH_MEMORY_ASYNC_RECLAIM = 3,
        ROCPROFILER_SCRATCH_MEMORY_LAST = 4,
    }
}

c_enum! {
    /// Libraries that may create threads, as bits of a mask.
    pub enum rocprofiler_runtime_library_t {
        ROCPROFILER_LIBRARY = 1 << 0,
        ROCPROFILER_HSA_LIBRARY = 1 << 1,
        ROCPROFILER_HIP_LIBRARY = 1 << 2,
        ROCPROFILER_MARKER_LIBRARY = 1 << 3,
        ROCPROFILER_RCCL_LIBRARY = 1 << 4,
        ROCPROFILER_ROCDECODE_LIBRARY = 1 << 5,
        ROCPROFILER_ROCJPEG_LIBRARY = 1 << 6,
        ROCPROFILER_OMPT_LIBRARY = 1 << 7,
        ROCPROFILER_ROCSHMEM_LIBRARY = 1 << 8,
        ROCPROFILER_HIPFILE_LIBRARY = 1 << 9,
    }
}

/// Another name for `ROCPROFILER_HIPFILE_LIBRARY`.
pub const ROCPROFILER_LIBRARY_LAST: rocprofiler_runtime_library_t = ROCPROFILER_HIPFILE_LIBRARY;

c_enum! {
    /// The runtimes' function tables, as bits of a mask.
    pub enum rocprofiler_intercept_table_t {
        ROCPROFILER_HSA_TABLE = 1 << 0,
        ROCPROFILER_HIP_RUNTIME_TABLE = 1 << 1,
        ROCPROFILER_HIP_COMPILER_TABLE = 1 << 2,
        ROCPROFILER_MARKER_CORE_TABLE = 1 << 3,
        ROCPROFILER_MARKER_CONTROL_TABLE = 1 << 4,
        ROCPROFILER_MARKER_NAME_TABLE = 1 << 5,
        ROCPROFILER_RCCL_TABLE = 1 << 6,
        ROCPROFILER_ROCDECODE_TABLE = 1 << 7,
        ROCPROFILER_ROCJPEG_TABLE = 1 << 8,
        ROCPROFILER_ROCSHMEM_TABLE = 1 << 9,
        ROCPROFILER_HIPFILE_TABLE = 1 << 10,
    }
}

/// Another name for `ROCPROFILER_HIPFILE_TABLE`.
pub const ROCPROFILER_TABLE_LAST: rocprofiler_intercept_table_t = ROCPROFILER_HIPFILE_TABLE;

c_enum! {
    /// Which runtime has started.
    pub enum rocprofiler_runtime_initialization_operation_t {
        ROCPROFILER_RUNTIME_INITIALIZATION_NONE = 0,
        ROCPROFILER_RUNTIME_INITIALIZATION_HSA = 1,
        ROCPROFILER_RUNTIME_INITIALIZATION_HIP = 2,
        ROCPROFILER_RUNTIME_INITIALIZATION_MARKER = 3,
        ROCPROFILER_RUNTIME_INITIALIZATION_RCCL = 4,
        ROCPROFILER_RUNTIME_INITIALIZATION_ROCDECODE = 5,
        ROCPROFILER_RUNTIME_INITIALIZATION_ROCJPEG = 6,
        ROCPROFILER_RUNTIME_INITIALIZATION_OMPT = 7,
        ROCPROFILER_RUNTIME_INITIALIZATION_ROCSHMEM = 8,
        ROCPROFILER_RUNTIME_INITIALIZATION_HIPFILE = 9,
        ROCPROFILER_RUNTIME_INITIALIZATION_LAST = 10,
    }
}

c_enum! {
    /// Which struct `rocprofiler_query_counter_info` fills.
    pub enum rocprofiler_counter_info_version_id_t {
        ROCPROFILER_COUNTER_INFO_VERSION_NONE = 0,
        ROCPROFILER_COUNTER_INFO_VERSION_0 = 1,
        ROCPROFILER_COUNTER_INFO_VERSION_1 = 2,
        ROCPROFILER_COUNTER_INFO_VERSION_LAST = 3,
    }
}

c_enum! {
    /// Kinds of record in the counters category.
    pub enum rocprofiler_counter_record_kind_t {
        ROCPROFILER_COUNTER_RECORD_NONE = 0,
        ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER = 1,
        ROCPROFILER_COUNTER_RECORD_VALUE = 2,
        ROCPROFILER_COUNTER_RECORD_LAST = 3,
    }
}

c_enum! {
    /// Options for reading and defining counters.
    pub enum rocprofiler_counter_flag_t {
        ROCPROFILER_COUNTER_FLAG_NONE = 0,
        ROCPROFILER_COUNTER_FLAG_ASYNC = 1,
        ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION = 2,
        ROCPROFILER_COUNTER_FLAG_LAST = 3,
    }
}

c_enum! {
    /// Kinds of record in the PC sampling category.
    pub enum rocprofiler_pc_sampling_record_kind_t {
        ROCPROFILER_PC_SAMPLING_RECORD_NONE = 0,
        ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE = 1,
        ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE = 2,
        ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE = 3,
        ROCPROFILER_PC_SAMPLING_RECORD_LAST = 4,
    }
}
