/* External ids, and the retirement of internal ones. */
#include "scenario.h"

static struct buffered buffered;
static rocprofiler_context_id_t other;
static uint64_t in_record, at_enter, at_exit, in_other_context;

static void push_id(rocprofiler_context_id_t context, pid_t thread, uint64_t id) {
    OK(rocprofiler_push_external_correlation_id(context, thread, (rocprofiler_user_data_t){.value = id}));
}

static uint64_t pop_id(pid_t thread) {
    rocprofiler_user_data_t id = {.value = 999};
    OK(rocprofiler_pop_external_correlation_id(buffered.context, thread, &id));
    return id.value;
}

BUFFER_CALLBACK(note_record) { in_record = ((marker_record*) headers[count - 1]->payload)->correlation_id.external.value; }

TRACING_CALLBACK(note_call) {
    bool entering = record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
    *(entering ? &at_enter : &at_exit) = record.correlation_id.external.value;
    if (entering && strcmp(((marker_payload*) record.payload)->args.roctxMarkA.message, "push one") == 0)
        push_id(record.context_id, record.thread_id, 55);
}

TRACING_CALLBACK(note_other) { in_other_context = record.correlation_id.external.value; }

static void two_contexts(void) {
    buffered = buffer_markers(4096, note_record);
    OK(rocprofiler_configure_callback_tracing_service(buffered.context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, NULL, 0, note_call, NULL));
    other = trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, note_other);
}

static uint64_t id_of_a_mark(void) {
    roctxMarkA("mark");
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(at_enter, in_record);
    EQUAL(at_exit, in_record);
    return in_record;
}

static void pushed_ids_form_a_stack_for_each_context(void) {
    start_tool(two_contexts, NULL);
    EQUAL(id_of_a_mark(), 0);
    push_id(buffered.context, gettid(), 10);
    push_id(buffered.context, gettid(), 20);
    EQUAL(id_of_a_mark(), 20);
    EQUAL(in_other_context, 0);
    EQUAL(pop_id(gettid()), 20);
    EQUAL(id_of_a_mark(), 10);
    EQUAL(pop_id(gettid()), 10);
    EQUAL(pop_id(gettid()), 0);
    EQUAL(id_of_a_mark(), 0);

    roctxMarkA("push one");
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(at_enter, 0);
    EQUAL(at_exit, 55);
    EQUAL(in_record, 55);
}

static pid_t worker;
static sem_t worker_ready, pushed;

static void* await_an_id(void* unused) {
    worker = gettid();
    for (uint64_t expected = 31; expected <= 32; expected++) {
        sem_post(&worker_ready);
        await(&pushed);
        EQUAL(id_of_a_mark(), expected);
    }
    return unused;
}

static void* expect_the_main_threads(void* unused) {
    EQUAL(id_of_a_mark(), 7);
    return unused;
}

static void ids_can_be_pushed_for_another_thread_or_inherited(void) {
    start_tool(two_contexts, NULL);
    push_id(buffered.context, gettid(), 7);
    pthread_t thread = start_thread(await_an_id, NULL);
    for (uint64_t id = 31; id <= 32; id++) {
        await(&worker_ready);
        push_id(buffered.context, worker, id);
        sem_post(&pushed);
    }
    join(thread);
    join(start_thread(expect_the_main_threads, NULL));
}

static int requests;

static int answer(rocprofiler_thread_id_t thread, rocprofiler_context_id_t context,
                  rocprofiler_external_correlation_id_request_kind_t kind, int32_t operation, uint64_t internal,
                  rocprofiler_user_data_t* external, void* data) {
    EQUAL(thread, gettid());
    EQUAL(context.handle, buffered.context.handle);
    EQUAL(kind, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_API);
    EQUAL(operation, ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA);
    external->value = 1000 + internal;
    return ++*(int*) data == 2;
}

static void with_requests(void) {
    rocprofiler_external_correlation_id_request_kind_t kind = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_API;
    two_contexts();
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API);
    OK(rocprofiler_configure_external_correlation_id_request_service(buffered.context, &kind, 1, answer, &requests));
}

static void a_request_overrides_pushed_ids_for_its_kinds(void) {
    start_tool(with_requests, NULL);
    push_id(buffered.context, gettid(), 7);
    EQUAL(id_of_a_mark(), 1001);
    EQUAL(id_of_a_mark(), 7);
    roctxNameOsThread("not asked about");
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(in_record, 7);
    EQUAL(requests, 2);
}

enum { RANGES = 20000 };
static uint64_t recorded, retired;

BUFFER_CALLBACK(check_retirement) {
    static uint64_t ended[RANGES + 1];
    for (size_t i = 0; i < count; i++) {
        if (headers[i]->kind == ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT) {
            rocprofiler_buffer_tracing_correlation_id_retirement_record_t* record = headers[i]->payload;
            uint64_t* end = &ended[record->internal_correlation_id];
            EQUAL(record->size, 32);
            REQUIRE(*end != 0 && *end <= record->timestamp);
            *end = 0;
            retired++;
        } else {
            marker_record* record = headers[i]->payload;
            ended[record->correlation_id.internal] = record->end_timestamp;
            recorded++;
        }
    }
}

static void with_retirement(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, 8192, 1000, ROCPROFILER_BUFFER_POLICY_LOSSLESS, check_retirement);
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT);
}

static void* make_ranges(void* unused) {
    for (int i = 0; i < RANGES / 4 / 2; i++) {
        roctxRangePushA("outer");
        roctxRangeStop(roctxRangeStartA("inner"));
        roctxRangePop();
    }
    return unused;
}

static void each_id_retires_once_after_its_record(void) {
    start_tool(with_retirement, NULL);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) threads[i] = start_thread(make_ranges, NULL);
    for (int i = 0; i < 4; i++) join(threads[i]);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(recorded, RANGES);
    EQUAL(retired, RANGES);
}

SCENARIOS(SCENARIO(pushed_ids_form_a_stack_for_each_context),
          SCENARIO(ids_can_be_pushed_for_another_thread_or_inherited),
          SCENARIO(a_request_overrides_pushed_ids_for_its_kinds),
          SCENARIO(each_id_retires_once_after_its_record))
