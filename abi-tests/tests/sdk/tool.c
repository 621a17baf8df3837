/* A tool that counts markers and prints the count when it is finalised. NAME tells copies apart. */
#include "scenario.h"

static uint64_t received;

BUFFER_CALLBACK(count_records) { received += count; }

static void set_up(void) { buffer_markers(4096, count_records); }
static void finish(void) { printf(NAME ": priority %u, %" PRIu64 " markers\n", tools->priority, received); }

static int fail(rocprofiler_client_finalize_t finalize UNUSED, void* data UNUSED) {
    set_up();
    return -1;
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version, const char* text, uint32_t priority,
                                                           rocprofiler_client_id_t* id) {
    *tools = (struct tool){.set_up = set_up, .finish = finish};
    rocprofiler_tool_configure_result_t* result = configure_0(version, text, priority, id);
    if (strcmp(NAME, "failing") == 0) result->initialize = fail;
    return strcmp(NAME, "declining") == 0 ? NULL : result;
}

#ifdef FORCE
__attribute__((constructor)) static void force(void) { OK(rocprofiler_force_configure(rocprofiler_configure)); }
#endif
