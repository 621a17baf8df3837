/* A library whose constructor starts a tool, traces and flushes, all under the loader's lock. */
#include "sdk/scenario.h"

static struct buffered buffered;
static uint64_t received;

BUFFER_CALLBACK(count_records) { received += count; }

static void set_up(void) { buffered = buffer_markers(4096, count_records); }
static void finish(void) { printf("%" PRIu64 " markers\n", received); }

__attribute__((constructor)) static void trace(void) {
    start_tool(set_up, finish);
    mark_times(1000);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, 1000);
}
