/* Has no leak of its own, and ends while the SDK holds memory that only its mappings point to. */
#include "sdk/scenario.h"

TRACING_CALLBACK(ignore) {}

static void trace_ranges(void) {
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, ignore);
    tools[0].id = NULL;
}

static void with_open_ranges(void) {
    char message[300] = {0};
    memset(message, 'x', sizeof(message) - 1);
    start_tool(trace_ranges, NULL);
    roctxRangePushA(message);
    roctxRangeStartA(message);
    pid_t child = fork();
    if (child != 0) await_success(child);
}

SCENARIOS(SCENARIO(with_open_ranges))
