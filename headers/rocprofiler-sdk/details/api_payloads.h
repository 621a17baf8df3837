// The payloads of callback_tracing.h that hold a runtime's arguments. `size` is the struct's size in
// bytes, and `retval` is set in the exit phase.

#pragma once

#include <rocprofiler-sdk/hip.h>
#include <rocprofiler-sdk/hsa.h>
#include <rocprofiler-sdk/rccl.h>
#include <rocprofiler-sdk/rocdecode.h>
#include <rocprofiler-sdk/rocjpeg.h>

#if ROCPROFILER_SDK_HAS_HSA
/// Payload of the four HSA kinds.
typedef struct rocprofiler_callback_tracing_hsa_api_data_t {
    uint64_t size;
    rocprofiler_hsa_api_args_t args;
    rocprofiler_hsa_api_retval_t retval;
} rocprofiler_callback_tracing_hsa_api_data_t;
#endif

#if ROCPROFILER_SDK_HAS_HIP
/// Payload of the HIP runtime and compiler kinds.
typedef struct rocprofiler_callback_tracing_hip_api_data_t {
    uint64_t size;
    rocprofiler_hip_api_args_t args;
    rocprofiler_hip_api_retval_t retval;
} rocprofiler_callback_tracing_hip_api_data_t;
#endif

/// Payload of the RCCL kind.
typedef struct rocprofiler_callback_tracing_rccl_api_data_t {
    uint64_t size;
    rocprofiler_rccl_api_args_t args;
    rocprofiler_rccl_api_retval_t retval;
} rocprofiler_callback_tracing_rccl_api_data_t;

/// Payload of the rocDecode kind.
typedef struct rocprofiler_callback_tracing_rocdecode_api_data_t {
    uint64_t size;
    rocprofiler_rocdecode_api_args_t args;
    rocprofiler_rocdecode_api_retval_t retval;
} rocprofiler_callback_tracing_rocdecode_api_data_t;

/// Payload of the rocJPEG kind.
typedef struct rocprofiler_callback_tracing_rocjpeg_api_data_t {
    uint64_t size;
    rocprofiler_rocjpeg_api_args_t args;
    rocprofiler_rocjpeg_api_retval_t retval;
} rocprofiler_callback_tracing_rocjpeg_api_data_t;
