// HSA calls and scratch memory events as tools see them.

#pragma once

#include <rocprofiler-sdk/details/runtimes.h>
#include <rocprofiler-sdk/hsa/api_id.h>
#include <rocprofiler-sdk/hsa/api_trace_version.h>
#include <rocprofiler-sdk/hsa/scratch_memory_args.h>
#include <rocprofiler-sdk/hsa/scratch_memory_id.h>
#include <rocprofiler-sdk/hsa/table_id.h>

#if ROCPROFILER_SDK_HAS_HSA
#include <hsa/hsa.h>
#include <hsa/hsa_amd_tool.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <rocprofiler-sdk/hsa/api_args.h>
#else
// The two HSA types that payloads of other kinds hold. An older HSA has only the first.
#if __has_include(<hsa/hsa.h>)
#include <hsa/hsa.h>
#else
typedef struct hsa_agent_s {
    uint64_t handle;
} hsa_agent_t;
#endif

typedef enum {
    HSA_AMD_TOOL_EVENT_MIN = 0,
    HSA_AMD_TOOL_EVENT_SCRATCH_ALLOC_START = 1,
    HSA_AMD_TOOL_EVENT_SCRATCH_ALLOC_END = 2,
    HSA_AMD_TOOL_EVENT_SCRATCH_FREE_START = 3,
    HSA_AMD_TOOL_EVENT_SCRATCH_FREE_END = 4,
    HSA_AMD_TOOL_EVENT_SCRATCH_ASYNC_RECLAIM_START = 5,
    HSA_AMD_TOOL_EVENT_SCRATCH_ASYNC_RECLAIM_END = 6,
    HSA_AMD_TOOL_EVENT_MAX = 7,
} hsa_amd_tool_event_kind_t;
#endif
