// The macros, tags, anonymous members and older names that code written for AMD's headers uses.

#include <assert.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#if ROCPROFILER_VERSION < 10000 || ROCPROFILER_VERSION_MAJOR != 1 || !ROCPROFILER_IS_ROCPROFILER_SDK
#error "the version macros must work in the preprocessor"
#endif
static_assert(ROCPROFILER_SDK_COMPUTE_VERSION(1, 2, 3) == 10203, "");
static_assert(sizeof(ROCPROFILER_CORRELATION_ID_INTERNAL_NONE) == 8, "");
static_assert(sizeof(rocprofiler_record_counter_t) == sizeof(struct rocprofiler_counter_record_t), "");
static_assert(sizeof(rocprofiler_agent_t) == 312, "");

const char *marker_text(struct rocprofiler_callback_tracing_record_t record)
{
    const enum rocprofiler_callback_phase_t phase = record.phase;
    const union rocprofiler_marker_api_args_t *args =
        &((rocprofiler_callback_tracing_marker_api_data_t *)record.payload)->args;
    return phase == ROCPROFILER_CALLBACK_PHASE_LOAD ? args->roctxMarkA.message : NULL;
}

int is_consistent(const rocprofiler_record_header_t *header)
{
    return header->hash == rocprofiler_record_header_compute_hash(header->category, header->kind);
}

rocprofiler_status_t release(rocprofiler_profile_config_id_t config)
{
    return rocprofiler_destroy_profile_config(config);
}

// Exported by the header's declaration alone, with C linkage, although visibility is hidden.
rocprofiler_tool_configure_result_t *rocprofiler_configure(
    uint32_t version, const char *text, uint32_t priority, rocprofiler_client_id_t *id)
{
    (void)version, (void)text, (void)priority;
    id->name = "idioms " ROCPROFILER_VERSION_STRING;
    rocprofiler_context_id_t context = ROCPROFILER_CONTEXT_NONE;
    rocprofiler_create_context(&context);
    return NULL;
}
