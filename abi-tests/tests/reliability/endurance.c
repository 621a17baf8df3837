/* Makes the given number of markers on two threads, by callback and by buffer, and prints the resident
 * memory after the first tenth and at the end. */
#include "sdk/scenario.h"

static struct buffered buffered;
static uint64_t received, id_sum, called_back;
static __thread uint64_t own_callbacks;

BUFFER_CALLBACK(count_records) {
    EQUAL(dropped, 0);
    for (size_t i = 0; i < count; i++) id_sum += ((marker_record*) headers[i]->payload)->correlation_id.internal;
    received += count;
}

TRACING_CALLBACK(count_call) { own_callbacks++; }

static void set_up(void) {
    buffered = buffer_markers(1 << 18, count_records);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, count_call);
}

static void* make_ranges(void* markers) {
    for (uint64_t made = 0; made < *(uint64_t*) markers; made += 2) roctxRangePushA("step"), roctxRangePop();
    ADD(called_back, own_callbacks);
    return NULL;
}

static void markers(void) {
    const uint64_t total = strtoull(arguments[0], NULL, 10);
    uint64_t share = total / 10 / 2;
    start_tool(set_up, NULL);
    for (int tenth = 1; tenth <= 10; tenth++) {
        pthread_t threads[] = {start_thread(make_ranges, &share), start_thread(make_ranges, &share)};
        for (size_t i = 0; i < COUNT(threads); i++) join(threads[i]);
        if (tenth == 1 || tenth == 10) printf("%ld\n", process_status("VmRSS"));
    }
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, total);
    EQUAL(called_back, 2 * total);
    EQUAL(id_sum, total * (total + 1) / 2);
}

SCENARIOS(SCENARIO(markers))
