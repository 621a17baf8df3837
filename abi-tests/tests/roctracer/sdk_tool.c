// An SDK tool that prints each HIP launch and each dispatch.

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include "roctx/support.h"

static void on_event(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t *user, void *label) {
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
        user->value = record.correlation_id.internal;
    } else {
        REQUIRE(user->value == record.correlation_id.internal);
        printf("sdk %lu %s\n", user->value, (char *)label);
    }
}

static int initialize(rocprofiler_client_finalize_t finalize, void *data) {
    (void)finalize, (void)data;
    rocprofiler_context_id_t context = {0};
    rocprofiler_tracing_operation_t launch = ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchKernel, enqueue = ROCPROFILER_KERNEL_DISPATCH_ENQUEUE;
    REQUIRE(rocprofiler_create_context(&context) == 0);
    REQUIRE(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, &launch, 1, on_event, "launch") == 0);
    REQUIRE(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &enqueue, 1, on_event, "dispatch") == 0);
    return rocprofiler_start_context(context);
}

rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t version, const char *runtime, uint32_t priority, rocprofiler_client_id_t *id) {
    (void)version, (void)runtime, (void)priority, (void)id;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    return &result;
}
