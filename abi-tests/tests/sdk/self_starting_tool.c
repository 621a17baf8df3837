/* A tool that starts in its constructor and ends in its destructor, as rocmProfileData's does. */
#include "scenario.h"

static struct buffered buffered;
static uint64_t marks;

BUFFER_CALLBACK(count_marks) { marks += count; }

static int initialize(rocprofiler_client_finalize_t finalize UNUSED, void* data UNUSED) {
    buffered = buffer_markers(1 << 20, count_marks);
    return 0;
}

static void finalize(void* data UNUSED) { puts("finalize"); }

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version UNUSED, const char* text UNUSED,
                                                           uint32_t priority UNUSED, rocprofiler_client_id_t* id UNUSED) {
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
    return &result;
}

__attribute__((constructor)) static void begin(void) { OK(rocprofiler_force_configure(NULL)); }

__attribute__((destructor)) static void end(void) {
    OK(rocprofiler_stop_context(buffered.context));
    OK(rocprofiler_flush_buffer(buffered.buffer));
    printf("destructor: %" PRIu64 " marks\n", marks);
}
