// drift COUNT: makes COUNT marks, 10 ms apart, and reports how far their recorded times lie outside
// two readings of CLOCK_BOOTTIME around each.
#include <rocprofiler-sdk-roctx/roctx.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <sys/param.h>
#include <unistd.h>

#include "report.h"
#include "tool.h"

static rocprofiler_buffer_id_t buffer;
static long before, after, worst, seen;

static void on_records(rocprofiler_context_id_t from, rocprofiler_buffer_id_t in,
                       rocprofiler_record_header_t** headers, size_t count, void* data,
                       uint64_t dropped) {
    (void)from, (void)in, (void)data, (void)dropped;
    for (size_t index = 0; index < count; index++, seen++) {
        rocprofiler_buffer_tracing_marker_api_record_t* mark = headers[index]->payload;
        worst = MAX(worst, before - (long)mark->start_timestamp);
        worst = MAX(worst, (long)mark->end_timestamp - after);
    }
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    (void)finalize, (void)data;
    rocprofiler_context_id_t context = {0};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_create_buffer(context, 1 << 16, 1 << 16, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                    on_records, NULL, &buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, NULL, 0, buffer));
    return rocprofiler_start_context(context);
}

static rocprofiler_tool_configure_result_t* configure(uint32_t version, const char* text,
                                                      uint32_t priority,
                                                      rocprofiler_client_id_t* client) {
    (void)version, (void)text, (void)priority, (void)client;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    return &result;
}

// A mark after a sleep reads the kernel's clock. This covers the extrapolation between two such readings.
static void sample_densely(void) {
    for (long end = now_ns() + 600000, latest = 0; latest < end;) {
        rocprofiler_timestamp_t time;
        long earliest = now_ns();
        CHECK(rocprofiler_get_timestamp(&time));
        latest = now_ns();
        worst = MAX(worst, MAX(earliest - (long)time, (long)time - latest));
    }
}

int main(int argc, char** argv) {
    CHECK(argc != 2);
    CHECK(rocprofiler_force_configure(configure));
    for (long left = atol(argv[1]); left > 0; left--) {
        usleep(10000);
        before = now_ns();
        roctxMarkA("tick");
        after = now_ns();
        CHECK(rocprofiler_flush_buffer(buffer));
        if (left % 25 == 0) sample_densely();
    }
    report("seen", seen);
    report("drift", worst);
}
