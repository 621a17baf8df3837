// A rocprofiler-sdk tool that gets two hardware counters of each dispatch on the first GPU.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tally.h"
#include "tool.h"

static rocprofiler_agent_id_t gpu;
static rocprofiler_counter_config_id_t config;

static rocprofiler_status_t find_gpu(rocprofiler_agent_version_t version, const void** agents,
                                     size_t count, void* data) {
    (void)version, (void)data;
    while (count-- > 0) {
        const rocprofiler_agent_v0_t* agent = agents[count];
        if (agent->type == ROCPROFILER_AGENT_TYPE_GPU) gpu = agent->id;
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

static rocprofiler_status_t make_config(rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* all,
                                        size_t count, void* data) {
    (void)data;
    rocprofiler_counter_id_t chosen[2];
    size_t found = 0;
    for (size_t at = 0; at < count && found < 2; at++) {
        rocprofiler_counter_info_v0_t info;
        CHECK(rocprofiler_query_counter_info(all[at], ROCPROFILER_COUNTER_INFO_VERSION_0, &info));
        if (strcmp(info.name, "SQ_WAVES") == 0 || strcmp(info.name, "GRBM_COUNT") == 0)
            chosen[found++] = all[at];
    }
    CHECK(found != 2);
    return rocprofiler_create_counter_config(agent, chosen, found, &config);
}

static void choose(rocprofiler_dispatch_counting_service_data_t dispatch,
                   rocprofiler_counter_config_id_t* chosen, rocprofiler_user_data_t* tag,
                   void* data) {
    (void)dispatch, (void)tag, (void)data;
    *chosen = config;
}

static void receive(rocprofiler_dispatch_counting_service_data_t dispatch,
                    rocprofiler_counter_record_t* records, size_t count,
                    rocprofiler_user_data_t tag, void* data) {
    (void)dispatch, (void)records, (void)tag, (void)data;
    tally_add(count > 0);
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    (void)finalize, (void)data;
    rocprofiler_context_id_t context = {0};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_configure_callback_dispatch_counting_service(context, choose, NULL, receive,
                                                                   NULL));
    CHECK(rocprofiler_start_context(context));
    return 0;
}

// AMD's SDK crashes in its exit handlers once it has counted. This one comes later, and so runs first.
static void leave_at_once(void) {
    _exit(fflush(NULL));
}

void bench_tool_prepare(void) {
    CHECK(atexit(leave_at_once));
    CHECK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, find_gpu,
                                             sizeof(rocprofiler_agent_v0_t), NULL));
    CHECK(rocprofiler_iterate_agent_supported_counters(gpu, make_config, NULL));
}

long bench_tool_seen(void) {
    return tally_total();
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version, const char* text,
                                                           uint32_t priority,
                                                           rocprofiler_client_id_t* client) {
    (void)version, (void)text, (void)priority;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    client->name = "bench";
    return &result;
}
