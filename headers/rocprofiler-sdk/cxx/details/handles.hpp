// The types that consist of one 64-bit `handle`, for hash.hpp and operators.hpp.

#pragma once

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/fwd.h>
#include <rocprofiler-sdk/hsa.h>
#include <rocprofiler-sdk/internal_threading.h>

#if ROCPROFILER_SDK_HAS_HSA
#define ROCPROFILER_CXX_FOR_EACH_HSA_HANDLE(apply) \
    apply(hsa_amd_memory_pool_t)                   \
    apply(hsa_executable_t)                        \
    apply(hsa_region_t)                            \
    apply(hsa_signal_t)
#else
#define ROCPROFILER_CXX_FOR_EACH_HSA_HANDLE(apply)
#endif

#define ROCPROFILER_CXX_FOR_EACH_HANDLE(apply)   \
    apply(rocprofiler_address_t)                 \
    apply(rocprofiler_agent_id_t)                \
    apply(rocprofiler_buffer_id_t)               \
    apply(rocprofiler_callback_thread_t)         \
    apply(rocprofiler_context_id_t)              \
    apply(rocprofiler_counter_config_id_t)       \
    apply(rocprofiler_counter_id_t)              \
    apply(rocprofiler_graph_exec_id_t)           \
    apply(rocprofiler_graph_node_id_t)           \
    apply(rocprofiler_queue_id_t)                \
    apply(rocprofiler_stream_id_t)               \
    apply(rocprofiler_thread_trace_decoder_id_t) \
    apply(hsa_agent_t)                           \
    ROCPROFILER_CXX_FOR_EACH_HSA_HANDLE(apply)
