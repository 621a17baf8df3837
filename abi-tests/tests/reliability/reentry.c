/* Calls into the SDK from its own callbacks, and from signal handlers. */
#include "sdk/scenario.h"

#include <errno.h>
#include <signal.h>

static struct buffered buffered, second;
static uint64_t received, drop_count;

enum place { INIT, TRACING, BUFFER, REQUEST, THREAD_NOTICE, TABLE_NOTICE, FINALIZE, PLACES };
static int visited[PLACES];

static rocprofiler_status_t see_agents(rocprofiler_agent_version_t version UNUSED, const void** agents UNUSED, size_t count UNUSED, void* data UNUSED) {
    return ROCPROFILER_STATUS_SUCCESS;
}

static void no_set_up(void) {}

/* Only the results that don't depend on the place are checked. What matters is that each call returns. */
static void call_everything(enum place place) {
    if (ADD(visited[place], 1) > 1) return;
    rocprofiler_context_id_t context = {0};
    rocprofiler_callback_thread_t thread;
    rocprofiler_timestamp_t now;
    int answer;
    roctxRangePushA("inside");
    roctxRangeStop(roctxRangeStartA("inside"));
    EQUAL(roctxRangePop() >= 0, 1);
    OK(rocprofiler_get_timestamp(&now));
    OK(rocprofiler_is_initialized(&answer));
    OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, see_agents, sizeof(rocprofiler_agent_v0_t), NULL));
    OK(rocprofiler_push_external_correlation_id(buffered.context, gettid(), (rocprofiler_user_data_t){1}));
    OK(rocprofiler_pop_external_correlation_id(buffered.context, gettid(), NULL));
    rocprofiler_create_context(&context);
    rocprofiler_create_callback_thread(&thread);
    rocprofiler_stop_context(second.context);
    rocprofiler_start_context(second.context);
    OK(rocprofiler_flush_buffer(second.buffer));
    rocprofiler_status_t flushed = rocprofiler_flush_buffer(buffered.buffer);
    EQUAL(flushed, place == BUFFER ? ROCPROFILER_STATUS_ERROR_BUFFER_BUSY : ROCPROFILER_STATUS_SUCCESS);
    tools[1].set_up = no_set_up;
    OK(rocprofiler_force_configure(configure_1));
}

static enum place chosen;

#define AT(place) (chosen == (place) ? call_everything(place) : (void) 0)

TRACING_CALLBACK(from_tracing) { AT(TRACING); }
BUFFER_CALLBACK(from_buffer) { AT(BUFFER); }
BUFFER_CALLBACK(ignore_records) {}
static void from_thread_notice(rocprofiler_runtime_library_t library UNUSED, void* data UNUSED) { AT(THREAD_NOTICE); }
static void from_finalize(void) { AT(FINALIZE); }

static void from_table_notice(rocprofiler_intercept_table_t kind UNUSED, uint64_t version UNUSED, uint64_t instance UNUSED,
                              void** tables UNUSED, uint64_t count UNUSED, void* data UNUSED) {
    AT(TABLE_NOTICE);
}

static int from_request(rocprofiler_thread_id_t thread UNUSED, rocprofiler_context_id_t context UNUSED,
                        rocprofiler_external_correlation_id_request_kind_t kind UNUSED, int32_t operation UNUSED,
                        uint64_t id UNUSED, rocprofiler_user_data_t* external UNUSED, void* data UNUSED) {
    AT(REQUEST);
    return 0;
}

static void use_every_callback(void) {
    buffered = buffer_markers(4096, from_buffer);
    second = buffer_markers(4096, ignore_records);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, from_tracing);
    OK(rocprofiler_configure_external_correlation_id_request_service(buffered.context, NULL, 0, from_request, NULL));
    OK(rocprofiler_at_internal_thread_create(from_thread_notice, from_thread_notice, ROCPROFILER_LIBRARY, NULL));
    OK(rocprofiler_at_intercept_table_registration(from_table_notice, 0, NULL));
    AT(INIT);
}

static void any_function_from_any_callback(void) {
    for (chosen = 0; chosen < PLACES; chosen++) {
        pid_t child = fork();
        if (child == 0) {
            start_tool(use_every_callback, from_finalize);
            roctxRangePushA("outer");
            roctxRangePop();
            OK(rocprofiler_flush_buffer(buffered.buffer));
            end_tool(tools);
            exit(visited[chosen] > 0 ? 0 : 10 + (int) chosen);
        }
        await_success(child);
    }
}

static pthread_barrier_t both_inside;
static int refused;

BUFFER_CALLBACK(flush_the_other) {
    pthread_barrier_wait(&both_inside);
    bool is_first = of_buffer.handle == buffered.buffer.handle;
    ADD(refused, rocprofiler_flush_buffer(is_first ? second.buffer : buffered.buffer) == ROCPROFILER_STATUS_ERROR_BUFFER_BUSY);
}

static void on_two_threads(void) {
    rocprofiler_callback_thread_t thread;
    buffered = buffer_markers(4096, flush_the_other);
    second = buffer_markers(4096, flush_the_other);
    OK(rocprofiler_create_callback_thread(&thread));
    OK(rocprofiler_assign_callback_thread(second.buffer, thread));
}

static void two_callback_threads_flush_each_other(void) {
    pthread_barrier_init(&both_inside, NULL, 2);
    start_tool(on_two_threads, NULL);
    mark_times(32);
    end_tool(tools);
    REQUIRE(refused >= 1);
}

static sem_t finalized;

static void post_finalized(void) { sem_post(&finalized); }

BUFFER_CALLBACK(finalize_from_buffer) {
    if (received == 0) mark_times(5);
    received += count;
    end_tool(tools);
}

static void finalizing_in_buffer(void) { buffered = buffer_markers(4096, finalize_from_buffer); }

static void a_buffer_callback_finalises_its_tool(void) {
    start_tool(finalizing_in_buffer, post_finalized);
    mark_times(32);
    await(&finalized);
    EQUAL(received, 37);
}

TRACING_CALLBACK(finalize_from_tracing) {
    received++;
    end_tool(tools);
}

static void finalizing_in_tracing(void) { trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, finalize_from_tracing); }

static void a_tracing_callback_finalises_its_tool(void) {
    start_tool(finalizing_in_tracing, NULL);
    mark_times(2);
    EQUAL(tools->finalizations, 1);
    EQUAL(received, 1);
}

static uint64_t made, handled;

BUFFER_CALLBACK(check_whole) {
    for (size_t i = 0; i < count; i++) {
        marker_record* record = headers[i]->payload;
        EQUAL(record->size, sizeof(*record));
        EQUAL(record->thread_id, getpid());
        REQUIRE(record->correlation_id.internal > record->correlation_id.ancestor);
        REQUIRE(record->start_timestamp > 0 && record->start_timestamp <= record->end_timestamp);
    }
    received += count;
    drop_count = dropped;
}

TRACING_CALLBACK(check_pairing) {
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) user_data->value = record.correlation_id.internal;
    EQUAL(user_data->value, record.correlation_id.internal);
}

static void calls_and_ranges(void) {
    buffered = buffer_markers(1 << 18, check_whole);
    also_trace(buffered, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API);
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, check_pairing);
}

static void push_and_pop(void) {
    int depth = roctxRangePushA("range");
    EQUAL(roctxRangePop(), depth);
    ADD(made, 3);
}

static void mark_in_handler(int signal UNUSED) {
    push_and_pop();
    if (ADD(handled, 1) < 3000) ualarm(40, 0);
}

static void markers_in_a_signal_handler(void) {
    start_tool(calls_and_ranges, NULL);
    push_and_pop();
    signal(SIGALRM, mark_in_handler);
    ualarm(40, 0);
    errno = EDOM;
    while (LOAD(handled) < 3000) push_and_pop();
    EQUAL(errno, EDOM);
    push_and_pop();
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received + drop_count, made);
    REQUIRE(drop_count < handled);
}

static uint64_t kernel_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// It lasts so long that its reading starts the clock's extrapolation afresh.
static void read_the_clock_in_handler(int signal UNUSED) {
    uint64_t time = kernel_time() + 550000;
    while (kernel_time() < time) {}
    OK(rocprofiler_get_timestamp(&time));
    if (ADD(handled, 1) < 1000) ualarm(100, 0);
}

static void a_signal_handler_leaves_the_clock_right(void) {
    signal(SIGALRM, read_the_clock_in_handler);
    ualarm(100, 0);
    for (uint64_t previous = 0, time; LOAD(handled) < 1000;) {
        for (int reading = 0; reading < 20; reading++, previous = time) {
            OK(rocprofiler_get_timestamp(&time));
            REQUIRE(time >= previous);
        }
        REQUIRE(previous < kernel_time() + 20000);
    }
}

SCENARIOS(SCENARIO(any_function_from_any_callback),
          SCENARIO(two_callback_threads_flush_each_other),
          SCENARIO(a_buffer_callback_finalises_its_tool),
          SCENARIO(a_tracing_callback_finalises_its_tool),
          SCENARIO(markers_in_a_signal_handler),
          SCENARIO(a_signal_handler_leaves_the_clock_right))
