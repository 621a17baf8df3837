// Prints each roctx call as it begins.

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdio.h>

static void print(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t *slot, void *data)
{
    (void)slot, (void)data;
    const rocprofiler_callback_tracing_marker_api_data_t *call = record.payload;
    if (record.phase != ROCPROFILER_CALLBACK_PHASE_ENTER)
        return;
    if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA)
        printf("mark %s\n", call->args.roctxMarkA.message);
    if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA)
        printf("push %s\n", call->args.roctxRangePushA.message);
    if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop)
        puts("pop");
}

static int initialize(rocprofiler_client_finalize_t finalize, void *data)
{
    (void)finalize, (void)data;
    rocprofiler_context_id_t context = {0};
    return rocprofiler_create_context(&context) ||
           rocprofiler_configure_callback_tracing_service(
               context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, NULL, 0, print, NULL) ||
           rocprofiler_start_context(context);
}

rocprofiler_tool_configure_result_t *rocprofiler_configure(
    uint32_t version, const char *text, uint32_t priority, rocprofiler_client_id_t *id)
{
    (void)version, (void)text, (void)priority, (void)id;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    return &result;
}
