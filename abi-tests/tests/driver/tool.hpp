// A tool inside the program, which prints scratch memory and driver events a line each.
#pragma once

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "vgpu/require.h"

#define SDK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)

inline rocprofiler_context_id_t context;
inline rocprofiler_buffer_id_t buffer;
// Set before the tool starts. No operations means all.
inline std::map<rocprofiler_buffer_tracing_kind_t, std::vector<rocprofiler_tracing_operation_t>> traced;
inline std::map<uint64_t, std::string> agent_names{{0, "none"}};

template <typename... Words>
void say(const Words&... words) {
    std::ostringstream line;
    ((line << words << ' '), ...);
    printf("%.*s\n", static_cast<int>(line.str().size() - 1), line.str().c_str());
}

inline std::ostream& operator<<(std::ostream& out, rocprofiler_agent_id_t agent) { return out << agent_names.at(agent.handle); }
inline std::ostream& operator<<(std::ostream& out, rocprofiler_address_t address) { return out << address.ptr; }

template <typename Record, typename Print>
void print_as(const rocprofiler_record_header_t& header, Print print) {
    const auto& record = *static_cast<const Record*>(header.payload);
    const char* name;
    REQUIRE(record.size == sizeof record && record.kind == header.kind);
    SDK(rocprofiler_query_buffer_tracing_kind_operation_name(record.kind, record.operation, &name, nullptr));
    print(name, record);
}

#define CASE(KIND, record, ...)                                                                  \
    case ROCPROFILER_BUFFER_TRACING_##KIND:                                                      \
        return print_as<rocprofiler_buffer_tracing_##record##_record_t>(                         \
            header, [](const char* name, const auto& r) { say(name, __VA_ARGS__); })

inline void print_record(const rocprofiler_record_header_t& header) {
    switch (header.kind) {
        CASE(KFD_EVENT_PAGE_MIGRATE, kfd_event_page_migrate, r.timestamp, r.pid, r.start_address, r.end_address, r.src_agent,
             r.dst_agent, r.prefetch_agent, r.preferred_agent, r.error_code);
        CASE(KFD_PAGE_MIGRATE, kfd_page_migrate, r.start_timestamp, r.end_timestamp, r.pid, r.start_address, r.end_address,
             r.src_agent, r.dst_agent, r.prefetch_agent, r.preferred_agent, r.error_code);
        CASE(KFD_EVENT_PAGE_FAULT, kfd_event_page_fault, r.timestamp, r.pid, r.agent_id, r.address);
        CASE(KFD_PAGE_FAULT, kfd_page_fault, r.start_timestamp, r.end_timestamp, r.pid, r.agent_id, r.address);
        CASE(KFD_EVENT_QUEUE, kfd_event_queue, r.timestamp, r.pid, r.agent_id);
        CASE(KFD_QUEUE, kfd_queue, r.start_timestamp, r.end_timestamp, r.pid, r.agent_id);
        CASE(KFD_EVENT_UNMAP_FROM_GPU, kfd_event_unmap_from_gpu, r.timestamp, r.pid, r.agent_id, r.start_address, r.end_address);
        CASE(KFD_EVENT_DROPPED_EVENTS, kfd_event_dropped_events, r.timestamp, r.pid, r.count);
        CASE(SCRATCH_MEMORY, scratch_memory, "record", r.agent_id, r.queue_id.handle, r.flags, r.correlation_id.internal,
             r.allocation_size, r.start_timestamp != 0 && r.start_timestamp <= r.end_timestamp);
    }
    REQUIRE(!"a kind that was asked for");
}

inline void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers, size_t count,
                       void*, uint64_t dropped) {
    for (size_t index = 0; index < count; index++) print_record(*headers[index]);
    if (dropped) say("dropped", dropped);
}

inline void on_scratch(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user, void*) {
    const auto& data = *static_cast<rocprofiler_callback_tracing_scratch_memory_data_t*>(record.payload);
    const bool enters = record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
    const char* name;
    if (enters) user->value = record.correlation_id.internal;
    REQUIRE(data.size == sizeof data && data.args_kind == 2u * record.operation - enters);
    SDK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &name, nullptr));
    say(name, enters ? "enter" : "exit", data.agent_id, data.queue_id.handle, data.flags, user->value, data.args.alloc_end.size,
        data.args.alloc_start.dispatch_id);
}

inline int initialize(rocprofiler_client_finalize_t, void*) {
    auto name_agents = [](rocprofiler_agent_version_t, const void** agents, size_t count, void*) {
        for (size_t index = 0; index < count; index++) {
            const auto* agent = static_cast<const rocprofiler_agent_v0_t*>(agents[index]);
            agent_names[agent->id.handle] = "node" + std::to_string(agent->node_id);
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    SDK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, name_agents, sizeof(rocprofiler_agent_v0_t), nullptr));
    SDK(rocprofiler_create_context(&context));
    SDK(rocprofiler_create_buffer(context, 4096, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, nullptr, &buffer));
    for (auto& [kind, operations] : traced)
        SDK(rocprofiler_configure_buffer_tracing_service(context, kind, operations.data(), operations.size(), buffer));
    SDK(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY, nullptr, 0, on_scratch,
                                                       nullptr));
    SDK(rocprofiler_start_context(context));
    return 0;
}

inline void start_tool() {
    SDK(rocprofiler_force_configure([](uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
        static rocprofiler_tool_configure_result_t result{sizeof result, initialize, nullptr, nullptr};
        return &result;
    }));
}
