/* A tool for attaching, which prints each step of its life and counts the marks that it is given. */
#include <rocprofiler-sdk/experimental/registration.h>

#include "scenario.h"

static struct buffered buffered;
static uint64_t marks;
static rocprofiler_client_id_t* own_id;
static rocprofiler_client_detach_t request_detach;

static const char* variable(const char* name) { return getenv(name) ? getenv(name) : "unset"; }

BUFFER_CALLBACK(count_marks) { marks += count; }

static int initialize(rocprofiler_client_finalize_t finalize UNUSED, void* data UNUSED) {
    printf("initialize: FIRST=%s SECOND=%s marker=%s\n", variable("FIRST"), variable("SECOND"),
           variable("ROCPROFILER_REGISTER_TOOL_ATTACHED"));
    buffered = buffer_markers(1 << 20, count_marks);
    return rocprofiler_stop_context(buffered.context);
}

static void finalize(void* data UNUSED) { printf("finalize: %" PRIu64 " marks\n", marks); }

static int attach(rocprofiler_client_detach_t detach, rocprofiler_context_id_t* contexts, uint64_t count, void* data) {
    printf("attach: %s, marker=%s\n", (const char*) data, variable("ROCPROFILER_REGISTER_TOOL_ATTACHED"));
    REQUIRE(count == 1 && contexts[0].handle == buffered.context.handle);
    request_detach = detach;
    OK(rocprofiler_start_context(contexts[0]));
    return getenv("FAIL") != NULL;
}

static void detach(void* data) { printf("detach: %s, %" PRIu64 " marks\n", (const char*) data, marks); }

void detach_itself(void) { request_detach(*own_id); }

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version UNUSED, const char* text UNUSED,
                                                           uint32_t priority UNUSED, rocprofiler_client_id_t* id) {
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
    own_id = id;
    return &result;
}

rocprofiler_tool_configure_attach_result_t* rocprofiler_configure_attach(uint32_t version UNUSED, const char* text UNUSED,
                                                                         uint32_t priority UNUSED, rocprofiler_client_id_t* id) {
    static rocprofiler_tool_configure_attach_result_t result = {sizeof result, attach, detach, "its data"};
    EQUAL(id->handle, own_id->handle);
    puts("configure_attach");
    return &result;
}
