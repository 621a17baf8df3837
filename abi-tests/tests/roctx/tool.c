// An SDK tool that prints the text of each mark.

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include "support.h"

static void print_mark(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t *user, void *data) {
    (void)user, (void)data;
    rocprofiler_callback_tracing_marker_api_data_t *call = record.payload;
    if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA && record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
        dprintf(1, "sdk sees %s\n", call->args.roctxMarkA.message);
    }
}

static int initialize(rocprofiler_client_finalize_t finalize, void *data) {
    (void)finalize, (void)data;
    void (*while_tool_starts)(void) = dlsym(RTLD_DEFAULT, "while_tool_starts");
    if (while_tool_starts) while_tool_starts();
    if (getenv("TOOL_MAKES_A_RANGE")) {
        int (*push)(const char *) = dlsym(RTLD_DEFAULT, "roctxRangePushA");
        int (*pop)(void) = dlsym(RTLD_DEFAULT, "roctxRangePop");
        REQUIRE(push("starting") == 0 && pop() == 0);
        dprintf(1, "tool made a range\n");
    }
    rocprofiler_context_id_t context = {0};
    REQUIRE(rocprofiler_create_context(&context) == 0);
    REQUIRE(rocprofiler_configure_callback_tracing_service(
                context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, NULL, 0, print_mark, NULL) == 0);
    return rocprofiler_start_context(context);
}

rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t version, const char *runtime, uint32_t priority, rocprofiler_client_id_t *id) {
    (void)version, (void)runtime, (void)priority, (void)id;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    return &result;
}
