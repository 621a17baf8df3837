//! The numbers and offsets of NVIDIA's interfaces, each with the C expression that defines it.
//!
//! CUPTI's records grow from release to release, but these offsets stay. The tests assert them against
//! the headers of CUDA 12 and 13, with `Kernel` standing for the release's newest kernel record.

macro_rules! facts {
    ($($name:ident: $type:ty = $value:literal, $definition:literal;)*) => {
        $(pub const $name: $type = $value;)*

        #[allow(dead_code, reason = "the tests include this file")]
        pub const DEFINITIONS: &[(&str, u64)] = &[$(($definition, $value)),*];
    };
}

facts! {
    NVTX_CALLBACKS: u32 = 1, "NVTX_ETID_CALLBACKS";
    NVTX_CORE: u32 = 1, "NVTX_CB_MODULE_CORE";
    NVTX_DOMAINS: u32 = 5, "NVTX_CB_MODULE_CORE2";
    NVTX_MESSAGE_TYPE: usize = 32, "offsetof(nvtxEventAttributes_t, messageType)";
    NVTX_MESSAGE: usize = 40, "offsetof(nvtxEventAttributes_t, message)";
    NVTX_ASCII: u32 = 1, "NVTX_MESSAGE_TYPE_ASCII";
    NVTX_WIDE: u32 = 2, "NVTX_MESSAGE_TYPE_UNICODE";
    NVTX_REGISTERED: u32 = 3, "NVTX_MESSAGE_TYPE_REGISTERED";

    END_OF_BUFFER: u32 = 12, "CUPTI_ERROR_MAX_LIMIT_REACHED";
    HAS_SUBSCRIBER: u32 = 39, "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    FLUSH_FORCED: u32 = 1, "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";
    SYSTEM_THREAD_IDS: u32 = 1, "CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM";
    DRIVER_DOMAIN: u32 = 1, "CUPTI_CB_DOMAIN_DRIVER_API";
    RUNTIME_DOMAIN: u32 = 2, "CUPTI_CB_DOMAIN_RUNTIME_API";
    DEVICE_RESET: u32 = 164, "CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020";
    PROFILER_START: u32 = 308, "CUPTI_DRIVER_TRACE_CBID_cuProfilerStart";
    PROFILER_STOP: u32 = 309, "CUPTI_DRIVER_TRACE_CBID_cuProfilerStop";
    CALLBACK_SITE: usize = 0, "offsetof(CUpti_CallbackData, callbackSite)";
    CALLBACK_WORD: usize = 56, "offsetof(CUpti_CallbackData, correlationData)";
    CALLBACK_CORRELATION: usize = 64, "offsetof(CUpti_CallbackData, correlationId)";
    CALLBACK_ENTER: u32 = 0, "CUPTI_API_ENTER";

    DRIVER: u32 = 4, "CUPTI_ACTIVITY_KIND_DRIVER";
    RUNTIME: u32 = 5, "CUPTI_ACTIVITY_KIND_RUNTIME";
    CALL_FUNCTION: usize = 4, "offsetof(CUpti_ActivityAPI, cbid)";
    CALL_START: usize = 8, "offsetof(CUpti_ActivityAPI, start)";
    CALL_END: usize = 16, "offsetof(CUpti_ActivityAPI, end)";
    CALL_THREAD: usize = 28, "offsetof(CUpti_ActivityAPI, threadId)";
    CALL_CORRELATION: usize = 32, "offsetof(CUpti_ActivityAPI, correlationId)";
    CALL_RESULT: usize = 36, "offsetof(CUpti_ActivityAPI, returnValue)";

    KERNEL: u32 = 10, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
    KERNEL_REGISTERS: usize = 6, "offsetof(Kernel, registersPerThread)";
    KERNEL_START: usize = 16, "offsetof(Kernel, start)";
    KERNEL_END: usize = 24, "offsetof(Kernel, end)";
    KERNEL_DEVICE: usize = 40, "offsetof(Kernel, deviceId)";
    KERNEL_STREAM: usize = 48, "offsetof(Kernel, streamId)";
    KERNEL_GRID: usize = 52, "offsetof(Kernel, gridX)";
    KERNEL_BLOCK: usize = 64, "offsetof(Kernel, blockX)";
    KERNEL_STATIC_SHARED: usize = 76, "offsetof(Kernel, staticSharedMemory)";
    KERNEL_DYNAMIC_SHARED: usize = 80, "offsetof(Kernel, dynamicSharedMemory)";
    KERNEL_LOCAL: usize = 84, "offsetof(Kernel, localMemoryPerThread)";
    KERNEL_CORRELATION: usize = 92, "offsetof(Kernel, correlationId)";
    KERNEL_NAME: usize = 104, "offsetof(Kernel, name)";
    KERNEL_GRAPH: usize = 156, "offsetof(Kernel, graphId)";

    COPY: u32 = 1, "CUPTI_ACTIVITY_KIND_MEMCPY";
    FILL: u32 = 2, "CUPTI_ACTIVITY_KIND_MEMSET";
    PEER_COPY: u32 = 22, "CUPTI_ACTIVITY_KIND_MEMCPY2";
    TRANSFER_BYTES: usize = 8, "in_all_transfers(bytes)";
    TRANSFER_START: usize = 16, "in_all_transfers(start)";
    TRANSFER_END: usize = 24, "in_all_transfers(end)";
    TRANSFER_DEVICE: usize = 32, "in_all_transfers(deviceId)";
    TRANSFER_STREAM: usize = 40, "in_all_transfers(streamId)";
    COPY_DIRECTION: usize = 4, "offsetof(CUpti_ActivityMemcpy6, copyKind)";
    COPY_CORRELATION: usize = 44, "offsetof(CUpti_ActivityMemcpy6, correlationId)";
    COPY_GRAPH: usize = 72, "offsetof(CUpti_ActivityMemcpy6, graphId)";
    FILL_CORRELATION: usize = 44, "offsetof(CUpti_ActivityMemset4, correlationId)";
    FILL_GRAPH: usize = 72, "offsetof(CUpti_ActivityMemset4, graphId)";
    PEER_SOURCE: usize = 44, "offsetof(CUpti_ActivityMemcpyPtoP4, srcDeviceId)";
    PEER_DESTINATION: usize = 52, "offsetof(CUpti_ActivityMemcpyPtoP4, dstDeviceId)";
    PEER_CORRELATION: usize = 60, "offsetof(CUpti_ActivityMemcpyPtoP4, correlationId)";
    PEER_GRAPH: usize = 80, "offsetof(CUpti_ActivityMemcpyPtoP4, graphId)";
    HOST_TO_DEVICE: u8 = 1, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOD";
    DEVICE_TO_HOST: u8 = 2, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOH";
    HOST_TO_ARRAY: u8 = 3, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOA";
    ARRAY_TO_HOST: u8 = 4, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOH";
    ARRAY_TO_ARRAY: u8 = 5, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOA";
    ARRAY_TO_DEVICE: u8 = 6, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOD";
    DEVICE_TO_ARRAY: u8 = 7, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOA";
    DEVICE_TO_DEVICE: u8 = 8, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOD";
    HOST_TO_HOST: u8 = 9, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOH";

    WAIT: u32 = 38, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION";
    WAIT_CORRELATION: usize = 24, "offsetof(CUpti_ActivitySynchronization2, correlationId)";
    WAIT_STREAM: usize = 32, "offsetof(CUpti_ActivitySynchronization2, streamId)";
    WAIT_EVENT: usize = 36, "offsetof(CUpti_ActivitySynchronization2, cudaEventId)";
    NO_ID: u32 = 0xffff_ffff, "(uint32_t)CUPTI_SYNCHRONIZATION_INVALID_VALUE";

    EVENT: u32 = 36, "CUPTI_ACTIVITY_KIND_CUDA_EVENT";
    EVENT_CORRELATION: usize = 4, "offsetof(CUpti_ActivityCudaEvent2, correlationId)";
    EVENT_STREAM: usize = 12, "offsetof(CUpti_ActivityCudaEvent2, streamId)";
    EVENT_ID: usize = 16, "offsetof(CUpti_ActivityCudaEvent2, eventId)";

    EXTERNAL: u32 = 39, "CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION";
    EXTERNAL_KIND: usize = 4, "offsetof(CUpti_ActivityExternalCorrelation, externalKind)";
    EXTERNAL_ID: usize = 8, "offsetof(CUpti_ActivityExternalCorrelation, externalId)";
    EXTERNAL_CORRELATION: usize = 16, "offsetof(CUpti_ActivityExternalCorrelation, correlationId)";
    OUR_EXTERNAL_KIND: u32 = 5, "CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2";

    OVERHEAD: u32 = 17, "CUPTI_ACTIVITY_KIND_OVERHEAD";
    OVERHEAD_KIND: usize = 4, "offsetof(CUpti_ActivityOverhead3, overheadKind)";
    OVERHEAD_OBJECT: usize = 8, "offsetof(CUpti_ActivityOverhead3, objectKind)";
    OVERHEAD_THREAD: usize = 16, "offsetof(CUpti_ActivityOverhead3, objectId.pt.threadId)";
    OVERHEAD_START: usize = 24, "offsetof(CUpti_ActivityOverhead3, start)";
    OVERHEAD_END: usize = 32, "offsetof(CUpti_ActivityOverhead3, end)";
    THREAD_OBJECT: u32 = 2, "CUPTI_ACTIVITY_OBJECT_THREAD";
    COMPILING: u32 = 1, "CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER";
    FLUSHING: u32 = 0x1_0000, "CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH";
    LOADING_MODULE: u32 = 0x4_0000, "CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING";
    LOADING_FUNCTION: u32 = 0x5_0000, "CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING";
    COMMANDS_FULL: u32 = 0x6_0000, "CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL";

    DEVICE: u32 = 8, "CUPTI_ACTIVITY_KIND_DEVICE";
    DEVICE_MEMORY: usize = 16, "offsetof(CUpti_ActivityDevice5, globalMemorySize)";
    DEVICE_WARP: usize = 32, "offsetof(CUpti_ActivityDevice5, numThreadsPerWarp)";
    DEVICE_PROCESSORS: usize = 44, "offsetof(CUpti_ActivityDevice5, numMultiprocessors)";
    DEVICE_WARPS: usize = 52, "offsetof(CUpti_ActivityDevice5, maxWarpsPerMultiprocessor)";
    DEVICE_MAJOR: usize = 104, "offsetof(CUpti_ActivityDevice5, computeCapabilityMajor)";
    DEVICE_MINOR: usize = 108, "offsetof(CUpti_ActivityDevice5, computeCapabilityMinor)";
    DEVICE_ID: usize = 112, "offsetof(CUpti_ActivityDevice5, id)";
    DEVICE_UUID: usize = 120, "offsetof(CUpti_ActivityDevice5, uuid)";
    DEVICE_NAME: usize = 136, "offsetof(CUpti_ActivityDevice5, name)";
    DEVICE_IS_VISIBLE: usize = 144, "offsetof(CUpti_ActivityDevice5, isCudaVisible)";
}
