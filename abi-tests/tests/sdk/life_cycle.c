/* Forced tools: early, late, several, and finalised on request. */
#include "scenario.h"

#include <rocprofiler-sdk/experimental/registration.h>

static struct buffered first, second;
static uint64_t first_count, second_count, first_id, second_id;

static int state(rocprofiler_status_t (*query)(int*)) {
    int answer = 99;
    OK(query(&answer));
    return answer;
}

BUFFER_CALLBACK(count_first) {
    first_count += count;
    first_id = ((marker_record*) headers[count - 1]->payload)->correlation_id.internal;
}

BUFFER_CALLBACK(count_second) {
    second_count += count;
    second_id = ((marker_record*) headers[count - 1]->payload)->correlation_id.internal;
}

static void set_up_first(void) {
    EQUAL(state(rocprofiler_is_initialized), -1);
    first = buffer_markers(4096, count_first);
}

static void set_up_second(void) { second = buffer_markers(4096, count_second); }

static void finish_first(void) {
    int active = -1;
    EQUAL(state(rocprofiler_is_finalized), -1);
    OK(rocprofiler_context_is_active(first.context, &active));
    EQUAL(active, 0);
    OK(rocprofiler_flush_buffer(first.buffer));
    FAILS(rocprofiler_start_context(first.context), CONFIGURATION_LOCKED);
    printf("finalized with %" PRIu64 "\n", first_count);
}

static void after_finalization(void) {
    EQUAL(state(rocprofiler_is_finalized), 1);
    FAILS(rocprofiler_force_configure(configure_1), FINALIZED);
    OK(rocprofiler_stop_context(first.context));
    OK(rocprofiler_flush_buffer(first.buffer));
    puts("after");
}

static void a_tool_is_drained_and_finalised_at_exit(void) {
    atexit(after_finalization);
    EQUAL(state(rocprofiler_is_initialized), 0);
    EQUAL(start_tool(set_up_first, finish_first)->priority, 0);
    EQUAL(state(rocprofiler_is_initialized), 1);
    EQUAL(state(rocprofiler_is_finalized), 0);
    OK(rocprofiler_force_configure(configure_0));
    mark_times(3);
}

static void a_late_tool_joins_and_one_may_leave(void) {
    mark_times(1);
    struct tool* early = start_tool(set_up_first, finish_first);
    mark_times(2);
    EQUAL(start_tool(set_up_second, NULL)->priority, 1);
    mark_times(4);
    end_tool(early);
    end_tool(early);
    EQUAL(state(rocprofiler_is_finalized), 0);
    OK(rocprofiler_flush_buffer(second.buffer));
    EQUAL(first_id, second_id);
    mark_times(8);
    end_tool(&tools[1]);
    EQUAL(first_count, 6);
    EQUAL(second_count, 12);
    EQUAL(state(rocprofiler_is_finalized), 1);
}

static int initializations, tables, wrapped_marks;
static roctxMarkA_fn_t real_mark;

TRACING_CALLBACK(count_initialization) {
    EQUAL(record.operation, ROCPROFILER_RUNTIME_INITIALIZATION_MARKER);
    EQUAL(record.phase, ROCPROFILER_CALLBACK_PHASE_NONE);
    EQUAL(record.correlation_id.internal, 0);
    initializations++;
}

static void wrapped_mark(const char* message) {
    wrapped_marks++;
    real_mark(message);
}

static void wrap_table(rocprofiler_intercept_table_t kind, uint64_t version UNUSED, uint64_t instance UNUSED,
                       void** table, uint64_t count, void* data UNUSED) {
    roctxCoreApiTable_t* core = *table;
    EQUAL(kind, ROCPROFILER_MARKER_CORE_TABLE);
    EQUAL(count, 1);
    real_mark = core->roctxMarkA_fn;
    core->roctxMarkA_fn = wrapped_mark;
    tables++;
}

static void watch_runtimes(void) {
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION, count_initialization);
    OK(rocprofiler_at_intercept_table_registration(wrap_table, ROCPROFILER_MARKER_CORE_TABLE, NULL));
}

static int note_runtime(rocprofiler_runtime_registration_info_t* info, void* name) {
    EQUAL(info->api_table_length, 3);
    *(const char**) name = info->common_name;
    return 0;
}

static void expect_one_introduction(void) {
    start_tool(set_up_second, NULL);
    mark_times(2);
    OK(rocprofiler_flush_buffer(second.buffer));
    REQUIRE(initializations == 1 && tables == 1 && wrapped_marks == 2 && second_count == 2);
    const char* name = NULL;
    OK(rocprofiler_iterate_runtime_registration_info(note_runtime, &name));
    SAME_TEXT(name, "roctx");
}

static void a_tool_hears_of_a_later_runtime(void) {
    start_tool(watch_runtimes, NULL);
    EQUAL(initializations + tables, 0);
    expect_one_introduction();
}

static void a_tool_hears_of_an_earlier_runtime(void) {
    mark_times(1);
    start_tool(watch_runtimes, NULL);
    expect_one_introduction();
}

static int heard_by_the_broken;

TRACING_CALLBACK(count_for_the_broken) { heard_by_the_broken++; }

/* Unwinds the stack, as a C++ exception would. */
static void subscribe_and_unwind(void) {
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, count_for_the_broken);
    pthread_exit(NULL);
}

static void* start_the_broken(void* unused UNUSED) { return start_tool(subscribe_and_unwind, NULL); }

static void a_tool_that_unwinds_while_it_initialises_is_left_out(void) {
    join(start_thread(start_the_broken, NULL));
    int initialized = 0;
    OK(rocprofiler_is_initialized(&initialized));
    EQUAL(initialized, 1);
    FAILS(rocprofiler_create_context(&(rocprofiler_context_id_t){0}), CONFIGURATION_LOCKED);
    mark_times(1);
    EQUAL(heard_by_the_broken, 0);
}

SCENARIOS(SCENARIO(a_tool_that_unwinds_while_it_initialises_is_left_out),
          SCENARIO(a_tool_is_drained_and_finalised_at_exit),
          SCENARIO(a_late_tool_joins_and_one_may_leave),
          SCENARIO(a_tool_hears_of_a_later_runtime),
          SCENARIO(a_tool_hears_of_an_earlier_runtime))
