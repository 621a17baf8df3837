// Prints each OpenMP callback with its arguments, and each record. Fields are separated by tabs.
#include <rocprofiler-sdk/ompt.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdatomic.h>
#include <string.h>

#include "vgpu/require.h"

#define SDK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)

static rocprofiler_context_id_t context;
static rocprofiler_ompt_callback_functions_t functions;
static atomic_ulong last_mark;

static const char* name_of(rocprofiler_tracing_operation_t operation) {
    const char* name;
    SDK(rocprofiler_query_callback_tracing_kind_operation_name(ROCPROFILER_CALLBACK_TRACING_OMPT, operation, &name, NULL));
    return name;
}

static int print_argument(rocprofiler_callback_tracing_kind_t kind, int32_t operation, uint32_t number,
                          const void* const address, int32_t indirections, const char* type, const char* name,
                          const char* text, int32_t dereferences, void* data) {
    (void)kind, (void)operation, (void)number, (void)address, (void)data;
    printf("\t%s=%s\t%s.type=%s,%d,%d", name, text, name, type, indirections, dereferences);
    return 0;
}

// Marks data words, as tools do, and checks that the runtime's functions lead to the same ones.
static void use_data_words(rocprofiler_callback_tracing_record_t record, rocprofiler_ompt_args_t* arguments) {
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT) return;
    switch (record.operation) {
        case ROCPROFILER_OMPT_ID_callback_functions: functions = arguments->callback_functions; break;
        case ROCPROFILER_OMPT_ID_parallel_begin: arguments->parallel_begin.parallel_data->value = ++last_mark; break;
        case ROCPROFILER_OMPT_ID_task_create: arguments->task_create.new_task_data->value = ++last_mark; break;
        case ROCPROFILER_OMPT_ID_target_emi: arguments->target_emi.target_data->value = 77; break;
        case ROCPROFILER_OMPT_ID_masked: {
            ompt_data_t* team;
            int size;
            REQUIRE(functions.ompt_get_parallel_info(0, &team, &size) == 2);
            REQUIRE(team == arguments->masked.parallel_data && size == 3);
        }
    }
}

static void on_callback(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user, void* data) {
    (void)data;
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) user->value = record.correlation_id.internal;
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT) REQUIRE(user->value == record.correlation_id.internal);
    use_data_words(record, &((rocprofiler_callback_tracing_ompt_data_t*)record.payload)->args);
    flockfile(stdout);
    printf("%s\t%s\tthread=%lu\tid=%lu\tancestor=%lu", (const char*[]){"instant", "enter", "exit"}[record.phase],
           name_of(record.operation), record.thread_id, record.correlation_id.internal, record.correlation_id.ancestor);
    SDK(rocprofiler_iterate_callback_tracing_kind_operation_args(record, print_argument, 1, NULL));
    putchar('\n');
    funlockfile(stdout);
}

static void on_records(rocprofiler_context_id_t owner, rocprofiler_buffer_id_t buffer, rocprofiler_record_header_t** headers,
                       size_t count, void* data, uint64_t dropped) {
    (void)owner, (void)buffer, (void)data;
    if (dropped) printf("dropped\t%lu\n", dropped);
    for (size_t index = 0; index < count; index++) {
        const rocprofiler_buffer_tracing_ompt_record_t* record = headers[index]->payload;
        REQUIRE(record->size == sizeof *record && record->kind == ROCPROFILER_BUFFER_TRACING_OMPT);
        REQUIRE(record->start_timestamp != 0 && record->start_timestamp <= record->end_timestamp);
        unsigned long detail = record->reserved[0];
        if (record->operation == ROCPROFILER_OMPT_ID_target_emi) detail = record->target.target_id;
        if (record->operation == ROCPROFILER_OMPT_ID_target_data_op_emi) detail = record->target_data_op.bytes;
        if (record->operation == ROCPROFILER_OMPT_ID_target_submit_emi) detail = record->target_kernel.requested_num_teams;
        printf("record\t%s\tthread=%lu\tid=%lu\tancestor=%lu\tdetail=%lu\n", name_of(record->operation), record->thread_id,
               record->correlation_id.internal, record->correlation_id.ancestor, detail);
    }
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    (void)finalize, (void)data;
    rocprofiler_tracing_operation_t work = ROCPROFILER_OMPT_ID_work;
#ifdef ONLY_WORK
    const size_t chosen = 1;
#else
    const size_t chosen = 0;
#endif
    rocprofiler_buffer_id_t buffer;
    SDK(rocprofiler_create_context(&context));
    SDK(rocprofiler_create_buffer(context, 1 << 16, 1 << 15, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, NULL, &buffer));
    rocprofiler_status_t status =
        rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_OMPT, &work, chosen, on_callback, NULL);
    if (status != ROCPROFILER_STATUS_SUCCESS) {
        printf("refused\t%s\n", rocprofiler_get_status_name(status));
        return 0;
    }
    SDK(rocprofiler_configure_buffer_tracing_service(context, ROCPROFILER_BUFFER_TRACING_OMPT, &work, chosen, buffer));
    SDK(rocprofiler_start_context(context));
    return 0;
}

static void finalize(void* data) {
    (void)data;
    int initialized, finalized;
    SDK(rocprofiler_ompt_is_initialized(&initialized));
    SDK(rocprofiler_ompt_is_finalized(&finalized));
    printf("status\t%d,%d\n", initialized, finalized);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version, const char* text, uint32_t priority,
                                                           rocprofiler_client_id_t* id) {
    (void)version, (void)text, (void)priority, (void)id;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
    return &result;
}

// For the program to call.
void tool_join(void) { SDK(rocprofiler_force_configure(rocprofiler_configure)); }
void tool_switch(int on) { SDK(on ? rocprofiler_start_context(context) : rocprofiler_stop_context(context)); }

#ifdef FORWARD
ompt_start_tool_result_t* ompt_start_tool(unsigned int version, const char* runtime) {
    puts("forwarded\t");
    return rocprofiler_ompt_start_tool(version, runtime);
}
#endif
