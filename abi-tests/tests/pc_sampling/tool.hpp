// Samples every GPU as METHOD and INTERVAL say, and prints a line for each thing that it hears.
#pragma once

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <unistd.h>

#include <atomic>
#include <cinttypes>
#include <cstring>
#include <string>

#include "vgpu/require.h"

#define OK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)

namespace tool {

inline rocprofiler_context_id_t sampling, tracing;
inline rocprofiler_buffer_id_t buffer;
inline std::atomic<size_t> samples;
inline uint64_t dropped;
inline std::string own_image;

inline void push_id(uint64_t id) {
    if (sampling.handle) OK(rocprofiler_push_external_correlation_id(sampling, gettid(), {.value = id}));
}

inline void pop_id() {
    rocprofiler_user_data_t id;
    if (sampling.handle) OK(rocprofiler_pop_external_correlation_id(sampling, gettid(), &id));
}

inline void switch_sampling(bool on) { OK((on ? rocprofiler_start_context : rocprofiler_stop_context)(sampling)); }

inline void flush() { OK(rocprofiler_flush_buffer(buffer)); }

template <class Record>
void print_sample(const Record& it) {
    REQUIRE(it.size == sizeof it);
    printf("sample %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, it.correlation_id.internal,
           it.correlation_id.external.value, it.dispatch_id, it.timestamp, it.pc.code_object_id, it.pc.code_object_offset, it.exec_mask);
    printf(" [%u, %u, %u] %d", it.workgroup_id.x, it.workgroup_id.y, it.workgroup_id.z, int(it.wave_in_group));
    printf(" [%d, %d, %d, %d, %d]", int(it.hw_id.chiplet), int(it.hw_id.shader_engine_id), int(it.hw_id.cu_or_wgp_id), int(it.hw_id.simd_id),
           int(it.hw_id.wave_id));
    samples++;
}

// A byte of the arbiter's state, in the hardware's order.
#define PIPELINES(state)                                                                                        \
    (state##misc | state##exp << 1 | state##flat << 2 | state##lds << 3 | state##vmem_tex << 4 | state##scalar << 5 | \
     state##matrix << 6 | state##valu << 7)

inline void print_issue(const rocprofiler_pc_sampling_record_stochastic_v0_t& it) {
    auto type = rocprofiler_pc_sampling_instruction_type_t(it.inst_type);
    auto reason = rocprofiler_pc_sampling_instruction_not_issued_reason_t(it.snapshot.reason_not_issued);
    printf(" %d %s %s %u %d", int(it.wave_issued), rocprofiler_get_pc_sampling_instruction_type_name(type),
           rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(reason), it.wave_count,
           PIPELINES(it.snapshot.arb_state_issue_) | PIPELINES(it.snapshot.arb_state_stall_) << 8);
}

inline void deliver(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers, size_t count, void*, uint64_t drops) {
    dropped = drops;
    flockfile(stdout);
    for (size_t index = 0; index < count; index++) {
        const auto& header = *headers[index];
        if (header.category == ROCPROFILER_BUFFER_CATEGORY_TRACING) {
            printf("retired %" PRIu64, static_cast<rocprofiler_buffer_tracing_correlation_id_retirement_record_t*>(header.payload)->internal_correlation_id);
        } else if (header.kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE) {
            print_sample(*static_cast<rocprofiler_pc_sampling_record_host_trap_v0_t*>(header.payload));
        } else if (header.kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE) {
            print_sample(*static_cast<rocprofiler_pc_sampling_record_stochastic_v0_t*>(header.payload));
            print_issue(*static_cast<rocprofiler_pc_sampling_record_stochastic_v0_t*>(header.payload));
        } else {
            REQUIRE(header.category == ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING && header.kind == ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE);
            printf("invalid");
        }
        printf("\n");
    }
    funlockfile(stdout);
}

inline void trace(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    if (record.phase != ROCPROFILER_CALLBACK_PHASE_ENTER) return;
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH) {
        const auto& it = static_cast<rocprofiler_callback_tracing_kernel_dispatch_data_t*>(record.payload)->dispatch_info;
        printf("dispatch %u %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", it.grid_size.x, it.dispatch_id, record.correlation_id.internal, it.kernel_id);
    } else if (record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
        const auto& it = *static_cast<rocprofiler_callback_tracing_code_object_load_data_t*>(record.payload);
        printf("object %" PRIu64 " %" PRIu64 "\n", it.code_object_id, it.load_base);
        std::string_view image((const char*)it.memory_base, it.memory_size);
        if (own_image.empty() && image.find("vgpu_sleep_sum") != image.npos) own_image = image;
    } else if (record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) {
        const auto& it = *static_cast<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t*>(record.payload);
        printf("kernel %" PRIu64 " %" PRIu64 "\n", it.kernel_id, it.code_object_id);
    }
}

inline void say(const char* what, rocprofiler_status_t status) {
    printf("status %s %s\n", what, rocprofiler_get_status_name(status) + strlen("ROCPROFILER_STATUS_"));
}

inline void query(rocprofiler_agent_id_t agent) {
    auto print = [](const rocprofiler_pc_sampling_configuration_t* all, size_t count, void*) {
        for (auto* it = all; it < all + count; it++) printf("status offer %d %d %zu %zu %" PRIu64 "\n", it->method, it->unit, it->min_interval, it->max_interval, it->flags);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    say("query", rocprofiler_query_pc_sampling_agent_configurations(agent, print, nullptr));
}

inline rocprofiler_status_t configure(rocprofiler_context_id_t context, rocprofiler_agent_id_t agent) {
    bool traps = strcmp(getenv("METHOD"), "host_trap") == 0;
    return rocprofiler_configure_pc_sampling_service(
        context, agent, traps ? ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP : ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC,
        traps ? ROCPROFILER_PC_SAMPLING_UNIT_TIME : ROCPROFILER_PC_SAMPLING_UNIT_CYCLES, strtoull(getenv("INTERVAL"), nullptr, 10), buffer, 0);
}

inline void try_conflicts(rocprofiler_agent_id_t agent) {
    auto choose = [](rocprofiler_dispatch_counting_service_data_t, rocprofiler_counter_config_id_t*, rocprofiler_user_data_t*, void*) {};
    rocprofiler_context_id_t counting{}, other{};
    OK(rocprofiler_create_context(&counting));
    OK(rocprofiler_create_context(&other));
    OK(rocprofiler_configure_buffer_dispatch_counting_service(counting, buffer, choose, nullptr));
    say("again", configure(sampling, agent));
    say("other-context", configure(other, agent));
    say("unknown-agent", configure(sampling, {1}));
    say("beside-counters", configure(counting, agent));
    say("counters-beside", rocprofiler_configure_buffer_dispatch_counting_service(sampling, buffer, choose, nullptr));
    say("start-counters", rocprofiler_start_context(counting));
    query(agent);
}

inline int initialize(rocprofiler_client_finalize_t, void*) {
    OK(rocprofiler_create_context(&sampling));
    OK(rocprofiler_create_context(&tracing));
    OK(rocprofiler_create_buffer(sampling, 8192, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, deliver, nullptr, &buffer));
    OK(rocprofiler_configure_buffer_tracing_service(tracing, ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT, nullptr, 0, buffer));
    for (auto kind : {ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH}) {
        OK(rocprofiler_configure_callback_tracing_service(tracing, kind, nullptr, 0, trace, nullptr));
    }
    static rocprofiler_agent_id_t last;
    auto each = [](rocprofiler_agent_version_t, const void** agents, size_t count, void*) {
        for (size_t index = 0; index < count; index++) {
            const auto& agent = *static_cast<const rocprofiler_agent_t*>(agents[index]);
            if (agent.type != ROCPROFILER_AGENT_TYPE_GPU) continue;
            query(last = agent.id);
            say("configure", configure(sampling, agent.id));
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, each, sizeof(rocprofiler_agent_t), nullptr));
    OK(rocprofiler_start_context(tracing));
    switch_sampling(true);
    if (getenv("CONFLICTS")) try_conflicts(last);
    return 0;
}

inline void finalize(void*) { printf("dropped %" PRIu64 "\n", dropped); }

}  // namespace tool

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
    static rocprofiler_tool_configure_result_t result{sizeof result, tool::initialize, tool::finalize, nullptr};
    return getenv("METHOD") ? &result : nullptr;
}
