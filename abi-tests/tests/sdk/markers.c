/* The four marker kinds, by callback and by buffer. */
#include "scenario.h"

#include <dlfcn.h>
#include <time.h>

static char log_text[4096];
static rocprofiler_context_id_t context;
static struct buffered buffered;

#define LOG(...) snprintf(log_text + strlen(log_text), sizeof(log_text) - strlen(log_text), __VA_ARGS__)
#define LOGGED(expected) (SAME_TEXT(log_text, expected), log_text[0] = 0)

static const char* callback_name(callback_record record) {
    const char* name = NULL;
    OK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &name, NULL));
    return name + strlen("roctx");
}

static int log_argument(rocprofiler_callback_tracing_kind_t kind UNUSED, int32_t operation UNUSED, uint32_t position,
                        const void* address, int32_t indirections UNUSED, const char* type, const char* name,
                        const char* text, int32_t dereferences UNUSED, void* payload) {
    REQUIRE(address == (char*) &((marker_payload*) payload)->args + 8 * position);
    LOG(" %s %s=%s", type, name, text);
    return 0;
}

/* Logs each event when it ends, as "name id<ancestor arguments -> result". */
TRACING_CALLBACK(log_event) {
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
        EQUAL(user_data->value, 0);
        user_data->value = record.correlation_id.internal * 7;
        EQUAL(record.thread_id, gettid());
        return;
    }
    marker_payload* payload = record.payload;
    EQUAL(record.phase, ROCPROFILER_CALLBACK_PHASE_EXIT);
    EQUAL(user_data->value, record.correlation_id.internal * 7);
    EQUAL(payload->size, sizeof(*payload));
    LOG("%s %" PRIu64 "<%" PRIu64, callback_name(record), record.correlation_id.internal, record.correlation_id.ancestor);
    OK(rocprofiler_iterate_callback_tracing_kind_operation_args(record, log_argument, 1, payload));
    LOG(" -> %d; ", payload->retval.int32_t_retval);
}

static void trace_calls(void) {
    context = trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, log_event);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, log_event);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API, log_event);
}

static void calls_have_their_arguments_and_results(void) {
    start_tool(trace_calls, NULL);
    roctxMarkA("it's \"here\"");
    LOGGED("MarkA 1<0 PKc message=it's \"here\" -> 0; ");
    roctxRangePushA("outer");
    roctxRangePushA(NULL);
    LOGGED("RangePushA 2<0 PKc message=outer -> 0; RangePushA 3<0 PKc message=(null) -> 1; ");
    for (int depth = 1; depth >= -1; depth--) EQUAL(roctxRangePop(), depth);
    LOGGED("RangePop 4<0 -> 1; RangePop 5<0 -> 0; RangePop 6<0 -> -1; ");
    roctxRangeStop(roctxRangeStartA("job"));
    LOGGED("RangeStartA 7<0 PKc message=job -> 1; RangeStop 8<0 m id=1 -> 0; ");
    roctxProfilerPause(0);
    roctxProfilerResume(5);
    LOGGED("ProfilerPause 9<0 m tid=0 -> 0; ProfilerResume 10<0 m tid=5 -> 0; ");
    uint64_t agent = 77;
    roctxNameOsThread("main");
    roctxNameHsaAgent("gpu", (const struct hsa_agent_s*) &agent);
    LOGGED("NameOsThread 11<0 PKc name=main -> 0; NameHsaAgent 12<0 PKc name=gpu PK11hsa_agent_s agent=handle=77 -> 0; ");
    roctxNameHipDevice("device", -2);
    roctxNameHipStream("stream", (const struct ihipStream_t*) 0x10);
    LOGGED("NameHipDevice 13<0 PKc name=device i device_id=-2 -> 0; "
           "NameHipStream 14<0 PKc name=stream PK12ihipStream_t stream=0x10 -> 0; ");

    roctx_thread_id_t thread = 0;
    char expected[64];
    roctxGetThreadId(&thread);
    snprintf(expected, sizeof(expected), "GetThreadId 15<0 Pm tid=%d -> 0; ", gettid());
    LOGGED(expected);
}

static void only_started_contexts_hear_and_only_traced_calls_take_ids(void) {
    start_tool(trace_calls, NULL);
    int active = -1;
    OK(rocprofiler_stop_context(context));
    OK(rocprofiler_context_is_active(context, &active));
    EQUAL(active, 0);
    roctxMarkA("unheard");
    OK(rocprofiler_start_context(context));
    OK(rocprofiler_start_context(context));
    OK(rocprofiler_context_is_active(context, &active));
    EQUAL(active, 1);
    roctxMarkA("heard");
    LOGGED("MarkA 1<0 PKc message=heard -> 0; ");
}

static marker_record records[16];
static size_t record_count;

BUFFER_CALLBACK(keep_records) {
    for (size_t i = 0; i < count; i++) {
        records[record_count] = *(marker_record*) headers[i]->payload;
        EQUAL(headers[i]->category, ROCPROFILER_BUFFER_CATEGORY_TRACING);
        EQUAL(headers[i]->kind, records[record_count].kind);
        EQUAL(records[record_count++].size, sizeof(marker_record));
    }
}

static void filter_operations(void) {
    rocprofiler_tracing_operation_t pop = ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop;
    rocprofiler_tracing_operation_t push = ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA;
    context = new_context();
    OK(rocprofiler_create_buffer(context, 4096, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, keep_records, NULL, &buffered.buffer));
    OK(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, &pop, 1, log_event, NULL));
    OK(rocprofiler_configure_buffer_tracing_service(context, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, &push, 1, buffered.buffer));
    OK(rocprofiler_start_context(context));
}

static void each_service_has_its_own_filter(void) {
    start_tool(filter_operations, NULL);
    roctxMarkA("unheard");
    roctxRangePushA("buffered");
    roctxRangePop();
    OK(rocprofiler_flush_buffer(buffered.buffer));
    LOGGED("RangePop 2<0 -> 0; ");
    EQUAL(record_count, 1);
    EQUAL(records[0].operation, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA);
}

static uint64_t boot_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void buffer_all_kinds(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, 4096, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, keep_records);
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API);
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API);
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API);
}

static void records_have_kind_thread_ids_and_times(void) {
    start_tool(buffer_all_kinds, NULL);
    uint64_t before = boot_time();
    roctxRangePushA("range");
    roctxProfilerPause(0);
    usleep(2000);
    roctxNameOsThread("main");
    roctxRangePop();
    uint64_t after = boot_time();
    OK(rocprofiler_flush_buffer(buffered.buffer));

    for (marker_record* record = records; record < records + record_count; record++) {
        const char *kind = NULL, *operation = NULL;
        OK(rocprofiler_query_buffer_tracing_kind_name(record->kind, &kind, NULL));
        OK(rocprofiler_query_buffer_tracing_kind_operation_name(record->kind, record->operation, &operation, NULL));
        LOG("%s %s %" PRIu64 "<%" PRIu64 "; ", kind, operation, record->correlation_id.internal, record->correlation_id.ancestor);
        EQUAL(record->thread_id, gettid());
        REQUIRE(before <= record->start_timestamp + 1000 && record->end_timestamp <= after + 1000);
        REQUIRE(record->start_timestamp <= record->end_timestamp);
    }
    LOGGED("MARKER_CORE_API roctxRangePushA 2<1; MARKER_CONTROL_API roctxProfilerPause 3<1; MARKER_NAME_API roctxNameOsThread 4<1; "
           "MARKER_CORE_API roctxRangePop 5<1; MARKER_CORE_RANGE_API roctxThreadRangeA 1<0; ");
    REQUIRE(records[4].end_timestamp - records[4].start_timestamp >= 1999000);
}

static void trace_ranges(void) { context = trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, log_event); }

static void* stop_range(void* id) {
    roctxRangeStop(*(roctx_range_id_t*) id);
    return NULL;
}

static void a_range_is_one_event_and_keeps_its_message(void) {
    start_tool(trace_ranges, NULL);
    char message[300] = "first";
    roctxRangePushA(message);
    roctx_range_id_t job = roctxRangeStartA("job");
    memset(message, 'x', 200);
    roctxRangePushA(message);
    roctxMarkA("mark");
    LOGGED("MarkA 4<3 PKc message=mark -> 0; ");
    char expected[400];
    snprintf(expected, sizeof(expected), "ThreadRangeA 3<1 PKc message=%s -> 1; ThreadRangeA 1<0 PKc message=first -> 0; ", message);
    memset(message, 0, sizeof(message));
    roctxRangePop();
    roctxRangePop();
    LOGGED(expected);
    join(start_thread(stop_range, &job));
    roctxRangeStop(job);
    roctxRangePop();
    LOGGED("ProcessRangeA 2<1 PKc message=job -> 1; ");
}

static void pops_match_their_pushes_across_start_and_stop(void) {
    roctxRangePushA("before the tool");
    start_tool(trace_ranges, NULL);
    roctxRangePushA("traced");
    OK(rocprofiler_stop_context(context));
    roctxRangePushA("unheard");
    OK(rocprofiler_start_context(context));
    roctxRangePop();
    LOGGED("");
    OK(rocprofiler_stop_context(context));
    roctxRangePop();
    LOGGED("ThreadRangeA 1<0 PKc message=traced -> 1; ");
    OK(rocprofiler_start_context(context));
    roctxRangePop();
    LOGGED("");
}

static void ranges_of_the_two_libraries_nest_together(void) {
    start_tool(trace_ranges, NULL);
    void* older = dlopen("libroctx64.so.4", RTLD_NOW);
    int (*push)(const char*) = dlsym(older, "roctxRangePushA");
    int (*pop)(void) = dlsym(older, "roctxRangePop");
    void (*stop)(roctx_range_id_t) = dlsym(older, "roctxRangeStop");
    roctxRangePushA("new");
    push("old");
    roctxRangePop();
    pop();
    stop(roctxRangeStartA("job"));
    LOGGED("ThreadRangeA 2<1 PKc message=old -> 1; ThreadRangeA 1<0 PKc message=new -> 0; ProcessRangeA 3<0 PKc message=job -> 1; ");
}

static void get_thread_id_is_an_event_of_the_range_kind(void) {
    start_tool(trace_ranges, NULL);
    roctx_thread_id_t thread = 0;
    char expected[64];
    roctxGetThreadId(&thread);
    snprintf(expected, sizeof(expected), "GetThreadId 1<0 Pm tid=%d -> 0; ", gettid());
    LOGGED(expected);
}

int rocprofiler_set_api_table(const char* name, uint64_t version, uint64_t instance, void** tables, uint64_t count);

static int foreign_depth;
static int foreign_push(const char* message UNUSED) { return foreign_depth++; }
static int foreign_pop(void) { return --foreign_depth; }

/* AMD's library keeps a stack of its own. */
static void ranges_of_a_foreign_library_may_overlap_ours(void) {
    static roctxCoreApiTable_t core = {.size = sizeof(core), .roctxRangePushA_fn = foreign_push, .roctxRangePop_fn = foreign_pop};
    static uint64_t empty = 8;
    start_tool(trace_ranges, NULL);
    EQUAL(rocprofiler_set_api_table("roctx", 0, 0, (void*[]){&core, &empty, &empty}, 3), 0);
    int (*push)(const char*) = core.roctxRangePushA_fn, (*pop)(void) = core.roctxRangePop_fn;
    roctxRangePushA("new");
    push("old");
    roctxRangePop();
    roctxMarkA("in old");
    pop();
    roctxMarkA("outside");
    LOGGED("ThreadRangeA 1<0 PKc message=new -> 0; MarkA 3<2 PKc message=in old -> 0; "
           "ThreadRangeA 2<1 PKc message=old -> 0; MarkA 4<0 PKc message=outside -> 0; ");
}

static int heard_by_tracer, heard_by_sdk;

static int count_as_tracer(uint32_t domain UNUSED, uint32_t operation UNUSED, void* data UNUSED) {
    return ++heard_by_tracer, 0;
}

TRACING_CALLBACK(count_entries) { heard_by_sdk += record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER; }

static void count_both_kinds(void) {
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, count_entries);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, count_entries);
}

/* Three markers of libroctx64 reach this tool as its tracer, one of the other library through the SDK,
   and three more through the SDK once the tracer is gone. */
static void is_also_the_tracer_of_libroctx64(void) {
    start_tool(count_both_kinds, NULL);
    void* older = dlopen("libroctx64.so.4", RTLD_NOW);
    void (*set_tracer)(void*) = dlsym(older, "roctxRegisterTracerCallback");
    void (*mark)(const char*) = dlsym(older, "roctxMarkA");
    int (*push)(const char*) = dlsym(older, "roctxRangePushA");
    int (*pop)(void) = dlsym(older, "roctxRangePop");

    set_tracer(count_as_tracer);
    push("range"), mark("mark"), pop();
    EQUAL(heard_by_tracer, 3);
    EQUAL(heard_by_sdk, 0);
    roctxMarkA("newer");
    EQUAL(heard_by_sdk, 2);

    set_tracer(NULL);
    push("range"), mark("mark"), pop();
    EQUAL(heard_by_tracer, 3);
    EQUAL(heard_by_sdk, 2 + 5);
}

static void two_ranges(void) { roctxRangePushA("outer"), roctxRangePushA("inner"), roctxRangePop(), roctxRangePop(); }

SCENARIOS(SCENARIO(two_ranges),
          SCENARIO(is_also_the_tracer_of_libroctx64),
          SCENARIO(calls_have_their_arguments_and_results),
          SCENARIO(only_started_contexts_hear_and_only_traced_calls_take_ids),
          SCENARIO(each_service_has_its_own_filter),
          SCENARIO(records_have_kind_thread_ids_and_times),
          SCENARIO(a_range_is_one_event_and_keeps_its_message),
          SCENARIO(pops_match_their_pushes_across_start_and_stop),
          SCENARIO(ranges_of_the_two_libraries_nest_together),
          SCENARIO(ranges_of_a_foreign_library_may_overlap_ours),
          SCENARIO(get_thread_id_is_an_event_of_the_range_kind))
