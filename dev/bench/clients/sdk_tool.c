// A rocprofiler-sdk tool that only counts.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include "tally.h"
#include "tool.h"

static rocprofiler_context_id_t context, spare_context;
static rocprofiler_buffer_id_t buffer;

static void on_call(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* call,
                    void* data) {
    (void)call, (void)data;
    tally_add(record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT);
}

static void on_records(rocprofiler_context_id_t from, rocprofiler_buffer_id_t in,
                       rocprofiler_record_header_t** headers, size_t count, void* data,
                       uint64_t dropped) {
    (void)from, (void)in, (void)headers, (void)data, (void)dropped;
    tally_add(count);
}

static void trace_into_buffer(void) {
    rocprofiler_buffer_tracing_kind_t kind =
        is_set_to("BENCH_DOMAIN", "markers")   ? ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API
        : is_set_to("BENCH_DOMAIN", "kernels") ? ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH
                                               : ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API;
    const size_t size = 1 << 20;
    CHECK(rocprofiler_create_buffer(context, size, size / 8 * 7, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                    on_records, NULL, &buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(context, kind, NULL, 0, buffer));
}

static void trace_by_callback(rocprofiler_context_id_t in, rocprofiler_tracing_operation_t* only) {
    rocprofiler_callback_tracing_kind_t kind = is_set_to("BENCH_DOMAIN", "markers")
                                                   ? ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API
                                                   : ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API;
    CHECK(rocprofiler_configure_callback_tracing_service(in, kind, only, !!only, on_call, NULL));
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    (void)finalize, (void)data;
    CHECK(rocprofiler_create_context(&context));
    if (is_set_to("BENCH_DOMAIN", "other-calls")) {
        rocprofiler_tracing_operation_t other = ROCPROFILER_HIP_RUNTIME_API_ID_hipMalloc;
        trace_by_callback(context, &other);
        CHECK(rocprofiler_create_context(&spare_context));
        trace_by_callback(spare_context, NULL);
    } else if (is_set_to("BENCH_MODE", "callback")) {
        trace_by_callback(context, NULL);
    } else {
        trace_into_buffer();
    }

    if (is_set_to("BENCH_MODE", "stopped"))
        spare_context = context;
    else
        CHECK(rocprofiler_start_context(context));
    return 0;
}

void bench_tool_start(void) {
    if (spare_context.handle) CHECK(rocprofiler_start_context(spare_context));
}

void bench_tool_restart(void) {
    CHECK(rocprofiler_stop_context(context));
    CHECK(rocprofiler_start_context(context));
}

long bench_tool_seen(void) {
    if (buffer.handle) CHECK(rocprofiler_flush_buffer(buffer));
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
