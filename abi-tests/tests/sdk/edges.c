/* Odd arguments that AMD's SDK accepts, and that tools may therefore pass. */
#include "scenario.h"

static int configured;

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version UNUSED, const char* text UNUSED,
                                                           uint32_t priority UNUSED, rocprofiler_client_id_t* id UNUSED) {
    configured++;
    return NULL;
}

static void forcing_no_function_looks_for_tools(void) {
    OK(rocprofiler_force_configure(NULL));
    EQUAL(configured, 1);
    OK(rocprofiler_force_configure(NULL));
    EQUAL(configured, 1);
}

static struct buffered buffered;
static marker_record last;
static uint64_t received, context_seen = 1;
static pid_t callback_thread;

BUFFER_CALLBACK(keep_last) {
    last = *(marker_record*) headers[count - 1]->payload;
    received += count;
    context_seen = of_context.handle;
    callback_thread = gettid();
}

static void counting(void) { buffered = buffer_markers(4096, keep_last); }

static void mark_and_flush(uint64_t times) {
    mark_times(times);
    OK(rocprofiler_flush_buffer(buffered.buffer));
}

static void create_the_buffer_first(void) {
    OK(rocprofiler_create_buffer(buffered.context, 4096, 0, ROCPROFILER_BUFFER_POLICY_LOSSLESS, keep_last, NULL, &buffered.buffer));
    buffered.context = new_context();
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API);
    OK(rocprofiler_start_context(buffered.context));
}

static void a_buffer_may_come_before_its_context(void) {
    start_tool(create_the_buffer_first, NULL);
    mark_and_flush(3);
    REQUIRE(received == 3 && context_seen == 0);
}

static void without_a_callback(void) { buffered = buffer_markers(4096, NULL); }

static void a_buffer_without_a_callback_throws_its_records_away(void) {
    start_tool(without_a_callback, NULL);
    mark_and_flush(1000);
}

static rocprofiler_callback_thread_t early_thread;

static void use_the_early_thread(void) {
    counting();
    OK(rocprofiler_assign_callback_thread(buffered.buffer, early_thread));
}

static void a_callback_thread_may_come_before_any_tool(void) {
    OK(rocprofiler_create_callback_thread(&early_thread));
    start_tool(use_the_early_thread, NULL);
    mark_and_flush(1);
    REQUIRE(received == 1 && callback_thread != gettid());
    FAILS(rocprofiler_create_callback_thread(&early_thread), CONFIGURATION_LOCKED);
    FAILS(rocprofiler_assign_callback_thread(buffered.buffer, (rocprofiler_callback_thread_t){99}), CONFIGURATION_LOCKED);
}

static int answer_seven(rocprofiler_thread_id_t thread UNUSED, rocprofiler_context_id_t context UNUSED,
                        rocprofiler_external_correlation_id_request_kind_t kind UNUSED, int32_t operation UNUSED,
                        uint64_t internal UNUSED, rocprofiler_user_data_t* id, void* data UNUSED) {
    return id->value = 7, 0;
}

static void request_with_a_count_and_no_list(void) {
    counting();
    OK(rocprofiler_configure_external_correlation_id_request_service(buffered.context, NULL, 5, answer_seven, NULL));
}

static void no_list_of_request_kinds_means_all_whatever_the_count(void) {
    start_tool(request_with_a_count_and_no_list, NULL);
    mark_and_flush(1);
    EQUAL(last.correlation_id.external.value, 7);
}

static void any_number_names_a_stack_of_external_ids(void) {
    rocprofiler_user_data_t popped = {0};
    start_tool(counting, NULL);
    OK(rocprofiler_push_external_correlation_id(buffered.context, pthread_self(), (rocprofiler_user_data_t){5}));
    OK(rocprofiler_pop_external_correlation_id(buffered.context, pthread_self(), &popped));
    EQUAL(popped.value, 5);
}

static void note_table(rocprofiler_intercept_table_t kind, uint64_t version UNUSED, uint64_t instance UNUSED,
                       void** tables UNUSED, uint64_t count UNUSED, void* seen) {
    *(int*) seen |= kind;
}

static void unknown_table_bits_and_no_callback_are_ignored(void) {
    int seen = 0;
    OK(rocprofiler_at_intercept_table_registration(NULL, 0, NULL));
    OK(rocprofiler_at_intercept_table_registration(note_table, -1, &seen));
    mark_times(1);
    EQUAL(seen, ROCPROFILER_MARKER_CORE_TABLE | ROCPROFILER_MARKER_CONTROL_TABLE | ROCPROFILER_MARKER_NAME_TABLE);
}

static void a_newer_kind_has_no_operations(void) {
    OK(rocprofiler_iterate_callback_tracing_kind_operations(999, (void*) abort, NULL));
    OK(rocprofiler_iterate_buffer_tracing_kind_operations(999, (void*) abort, NULL));
}

static int count_argument(rocprofiler_buffer_tracing_kind_t kind UNUSED, int32_t operation UNUSED, uint32_t position UNUSED,
                          const void* address UNUSED, int32_t indirections UNUSED, const char* type UNUSED, const char* name,
                          const char* text, void* count) {
    SAME_TEXT(name, "deviceId");
    SAME_TEXT(text, "3");
    return ++*(int*) count, 0;
}

static void a_header_needs_no_category_for_its_arguments(void) {
    struct {
        rocprofiler_buffer_tracing_hip_api_record_t call;
        int arguments[64];
    } record = {{.kind = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT, .operation = ROCPROFILER_HIP_RUNTIME_API_ID_hipSetDevice}, {3}};
    int count = 0;
    OK(rocprofiler_iterate_buffer_tracing_record_args((rocprofiler_record_header_t){.kind = record.call.kind, .payload = &record}, count_argument, &count));
    EQUAL(count, 1);
}

SCENARIOS(SCENARIO(forcing_no_function_looks_for_tools),
          SCENARIO(a_buffer_may_come_before_its_context),
          SCENARIO(a_buffer_without_a_callback_throws_its_records_away),
          SCENARIO(a_callback_thread_may_come_before_any_tool),
          SCENARIO(no_list_of_request_kinds_means_all_whatever_the_count),
          SCENARIO(any_number_names_a_stack_of_external_ids),
          SCENARIO(unknown_table_bits_and_no_callback_are_ignored),
          SCENARIO(a_newer_kind_has_no_operations),
          SCENARIO(a_header_needs_no_category_for_its_arguments))
