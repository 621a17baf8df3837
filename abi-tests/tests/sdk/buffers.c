/* Buffer policies, watermarks and callback threads. */
#include "scenario.h"

#include <errno.h>

enum { RECORDS_IN_A_PAGE = 4096 / sizeof(marker_record) };

static struct buffered buffered;
static uint64_t received, drop_count, callbacks;
static pid_t callback_thread;
static sem_t delivered;

BUFFER_CALLBACK(count_records) {
    EQUAL(of_context.handle, buffered.context.handle);
    EQUAL(of_buffer.handle, buffered.buffer.handle);
    REQUIRE(count > 0);
    received += count;
    drop_count = dropped;
    callbacks++;
    callback_thread = gettid();
    sem_post(&delivered);
}

static void with_a_watermark(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, 1 << 20, 10 * sizeof(marker_record),
                               ROCPROFILER_BUFFER_POLICY_LOSSLESS, count_records);
}

static void the_watermark_delivers_on_another_thread(void) {
    start_tool(with_a_watermark, NULL);
    for (int round = 1; round <= 3; round++) {
        mark_times(10);
        await(&delivered);
        EQUAL(received, 10 * round);
    }
    REQUIRE(callback_thread != gettid());
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(callbacks, 3);
}

static void discarding(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, 4096, SIZE_MAX, ROCPROFILER_BUFFER_POLICY_DISCARD, count_records);
}

static void discard_keeps_working_and_counts_a_running_total(void) {
    start_tool(discarding, NULL);
    for (int round = 1; round <= 3; round++) {
        mark_times(RECORDS_IN_A_PAGE + 36);
        OK(rocprofiler_flush_buffer(buffered.buffer));
        EQUAL(received, RECORDS_IN_A_PAGE * round);
        EQUAL(drop_count, 36 * round);
    }
}

enum { THREADS = 16, MARKS = 5000 };

BUFFER_CALLBACK(check_ids) {
    static bool seen[THREADS * MARKS + 1];
    static struct { uint64_t id, latest; } threads[THREADS];
    EQUAL(dropped, 0);
    for (size_t i = 0; i < count; i++) {
        marker_record* record = headers[i]->payload;
        uint64_t id = record->correlation_id.internal;
        REQUIRE(id >= 1 && id < COUNT(seen) && !seen[id]);
        seen[id] = true;
        size_t thread = 0;
        while (threads[thread].id && threads[thread].id != record->thread_id) thread++;
        REQUIRE(threads[thread].latest < id);
        threads[thread].id = record->thread_id;
        threads[thread].latest = id;
    }
    received += count;
}

static void small_and_lossless(void) { buffered = buffer_markers(4096, check_ids); }

static void* mark_many(void* unused) {
    mark_times(MARKS);
    return unused;
}

static void lossless_delivers_each_record_once_in_each_threads_order(void) {
    start_tool(small_and_lossless, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(mark_many, NULL);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, THREADS * MARKS);
}

static struct buffered assigned;
static pid_t assigned_thread;
static long threads_before, notifications;

BUFFER_CALLBACK(note_thread) { assigned_thread = gettid(); }

static void before_thread(rocprofiler_runtime_library_t library, void* data) {
    EQUAL(library, ROCPROFILER_LIBRARY);
    REQUIRE(data == &notifications);
    threads_before = process_status("Threads");
}

static void after_thread(rocprofiler_runtime_library_t library UNUSED, void* data UNUSED) {
    EQUAL(process_status("Threads"), threads_before + 1);
    notifications++;
}

static void with_a_thread_of_its_own(void) {
    rocprofiler_callback_thread_t thread = {0};
    OK(rocprofiler_at_internal_thread_create(before_thread, after_thread, ROCPROFILER_LIBRARY | ROCPROFILER_HSA_LIBRARY, &notifications));
    OK(rocprofiler_at_internal_thread_create(after_thread, after_thread, ROCPROFILER_HIP_LIBRARY, NULL));
    OK(rocprofiler_create_callback_thread(&thread));
    EQUAL(notifications, 1);
    buffered = buffer_markers(4096, count_records);
    assigned = buffer_markers(4096, note_thread);
    OK(rocprofiler_assign_callback_thread(assigned.buffer, thread));
}

static void an_assigned_thread_is_announced_and_used(void) {
    start_tool(with_a_thread_of_its_own, NULL);
    EQUAL(notifications, 2);
    mark_times(1);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    OK(rocprofiler_flush_buffer(assigned.buffer));
    REQUIRE(assigned_thread && callback_thread && assigned_thread != callback_thread && assigned_thread != gettid());
}

static void destroying_delivers_first(void) {
    start_tool(with_a_watermark, NULL);
    mark_times(3);
    OK(rocprofiler_destroy_buffer(buffered.buffer));
    EQUAL(received, 3);
    mark_times(100);
    FAILS(rocprofiler_flush_buffer(buffered.buffer), BUFFER_NOT_FOUND);
    FAILS(rocprofiler_destroy_buffer(buffered.buffer), BUFFER_NOT_FOUND);
    end_tool(tools);
    EQUAL(received, 3);
}

BUFFER_CALLBACK(ignore_records) {}

/* With a watermark of 0, every record takes the buffer's lock. */
static void set_up_contention(void) {
    trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, 1 << 20, 0, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                    ignore_records);
}

static void* mark_with_an_error_pending(void* unused UNUSED) {
    for (int i = 0; i < 20000; i++) {
        errno = EDOM;
        mark_times(1);
        EQUAL(errno, EDOM);
    }
    return NULL;
}

static void markers_keep_errno_while_threads_contend(void) {
    start_tool(set_up_contention, NULL);
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT(threads); i++) threads[i] = start_thread(mark_with_an_error_pending, NULL);
    for (size_t i = 0; i < COUNT(threads); i++) join(threads[i]);
}

static sem_t callback_began, chunk_filled;

BUFFER_CALLBACK(fork_and_read_on) {
    static bool has_forked;
    if (has_forked) return;
    has_forked = true;
    sem_post(&callback_began);
    await(&chunk_filled);
    pid_t child = fork();
    if (child == 0) _exit(((marker_record*) headers[0]->payload)->size != sizeof(marker_record));
    await_success(child);
}

static void set_up_forking_callback(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, 1 << 20, 0,
                               ROCPROFILER_BUFFER_POLICY_LOSSLESS, fork_and_read_on);
}

/* The callback's record lies in a chunk that its thread has filled and given up meanwhile. */
static void a_child_forked_by_a_callback_can_read_its_records(void) {
    sem_init(&callback_began, 0, 0);
    sem_init(&chunk_filled, 0, 0);
    start_tool(set_up_forking_callback, NULL);
    mark_times(1);
    await(&callback_began);
    mark_times(2000);
    sem_post(&chunk_filled);
    OK(rocprofiler_flush_buffer(buffered.buffer));
}

SCENARIOS(SCENARIO(markers_keep_errno_while_threads_contend),
          SCENARIO(a_child_forked_by_a_callback_can_read_its_records),
          SCENARIO(the_watermark_delivers_on_another_thread),
          SCENARIO(discard_keeps_working_and_counts_a_running_total),
          SCENARIO(lossless_delivers_each_record_once_in_each_threads_order),
          SCENARIO(an_assigned_thread_is_announced_and_used),
          SCENARIO(destroying_delivers_first))
