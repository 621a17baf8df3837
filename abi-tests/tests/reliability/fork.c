/* Forking at any moment. The scenarios that race take their number of rounds as an argument. */
#include "sdk/scenario.h"

#include <signal.h>
#include <spawn.h>
#include <sys/time.h>

enum { CHILD_MARKS = 300, BUSY_THREADS = 3 };

static struct buffered buffered;
static pid_t parent;
static uint64_t made, received, id_sum;
static int stopping;

BUFFER_CALLBACK(check_records) {
    EQUAL(dropped, 0);
    pid_t process = getpid();
    for (size_t i = 0; i < count; i++) {
        marker_record* record = headers[i]->payload;
        if (process != parent) EQUAL(record->thread_id, process);
        id_sum += record->correlation_id.internal;
    }
    received += count;
}

/* A child's exit status says that it was finalised, with its own records and no others. */
static void check_child(void) {
    if (getpid() != parent) _exit(received == CHILD_MARKS ? 0 : 3);
}

static void trace_ranges(void) {
    parent = getpid();
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, 8192, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, check_records);
}

static void be_a_child(void) {
    received = 0;
    mark_times(CHILD_MARKS);
    exit(4);
}

static void fork_and_await(void (*child_work)(void)) {
    pid_t child = fork();
    if (child == 0) child_work();
    await_success(child);
}

/* Between them, these calls take every lock that markers can reach. */
static void* keep_busy(void* unused) {
    for (int round = 0; !LOAD(stopping); round++) {
        OK(rocprofiler_push_external_correlation_id(buffered.context, gettid(), (rocprofiler_user_data_t){1}));
        roctxRangePushA("busy");
        roctxRangeStop(roctxRangeStartA("busy"));
        roctxRangePop();
        OK(rocprofiler_pop_external_correlation_id(buffered.context, gettid(), NULL));
        OK(rocprofiler_start_context(buffered.context));
        if (round % 64 == 0) OK(rocprofiler_flush_buffer(buffered.buffer));
        ADD(made, 2);
    }
    return unused;
}

static void expect_every_id_once(void) {
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, made);
    EQUAL(id_sum, made * (made + 1) / 2);
}

static void* fork_repeatedly(void* unused) {
    for (int round = atoi(arguments[0]); round > 0; round--) fork_and_await(be_a_child);
    return unused;
}

static void while_others_trace(void) {
    start_tool(trace_ranges, check_child);
    pthread_t threads[BUSY_THREADS];
    for (int i = 0; i < BUSY_THREADS; i++) threads[i] = start_thread(keep_busy, NULL);
    pthread_t second_forker = start_thread(fork_repeatedly, NULL);
    fork_repeatedly(NULL);
    join(second_forker);
    ADD(stopping, 1);
    for (int i = 0; i < BUSY_THREADS; i++) join(threads[i]);
    expect_every_id_once();
}

static __thread int allocations_until_fork;
static int fork_wanted, fork_done;

void* __libc_malloc(size_t size);

/* Stalls so that the main thread forks here. The wait is short, since a lock may be holding the fork off. */
void* malloc(size_t size) {
    if (allocations_until_fork && --allocations_until_fork == 0) {
        ADD(fork_wanted, 1);
        for (int waits = 0; waits < 100 && !LOAD(fork_done); waits++) usleep(200);
    }
    return __libc_malloc(size);
}

static void* mark_until_allocation(void* number) {
    allocations_until_fork = (intptr_t)number;
    roctxMarkA("first");
    allocations_until_fork = 0;
    ADD(stopping, 1);
    return NULL;
}

/* False if the marker made fewer allocations than that. */
static bool fork_at_allocation(intptr_t number) {
    parent = getpid();
    pthread_t thread = start_thread(mark_until_allocation, (void*)number);
    while (!LOAD(fork_wanted) && !LOAD(stopping)) usleep(100);
    pid_t child = fork();
    if (child == 0) be_a_child();
    ADD(fork_done, 1);
    await_success(child);
    join(thread);
    return LOAD(fork_wanted);
}

/* The first marker has the SDK take roctx's tables, so each try needs a process that has made none. */
static void at_each_allocation_of_the_first_marker(void) {
    enum { FORKED_INSIDE = 10, NONE_LEFT };
    start_tool(trace_ranges, check_child);
    int tries = 0, status;
    do {
        tries++;
        pid_t fresh = fork();
        if (fresh == 0) _exit(fork_at_allocation(tries) ? FORKED_INSIDE : NONE_LEFT);
        EQUAL(waitpid(fresh, &status, 0), fresh);
    } while (WEXITSTATUS(status) == FORKED_INSIDE);
    EQUAL(WEXITSTATUS(status), NONE_LEFT);
    REQUIRE(tries > 3);
}

static roctx_range_id_t job;

static void close_inherited_ranges(void) {
    EQUAL(roctxRangePop(), 0);
    roctxRangeStop(job);
    mark_times(5);
    fork_and_await(be_a_child);
    received = 0;
    mark_times(CHILD_MARKS - 5);
    exit(4);
}

static void open_ranges_and_waiting_records_stay_the_parents(void) {
    start_tool(trace_ranges, check_child);
    roctxRangePushA("open");
    job = roctxRangeStartA("open");
    mark_times(7);
    fork_and_await(close_inherited_ranges);
    roctxRangePop();
    roctxRangeStop(job);
    made = 9;
    expect_every_id_once();
}

static void vfork_and_posix_spawn_change_nothing(void) {
    start_tool(trace_ranges, check_child);
    pthread_t thread = start_thread(keep_busy, NULL);
    char* command[] = {"/bin/true", NULL};
    for (int round = 0; round < 10; round++) {
        pid_t child = 0;
        EQUAL(posix_spawn(&child, command[0], NULL, NULL, command, environ), 0);
        await_success(child);
        if ((child = vfork()) == 0) _exit(execv(command[0], command));
        await_success(child);
    }
    ADD(stopping, 1);
    join(thread);
    expect_every_id_once();
}

static int forks_left;

/* The child may find itself inside one of our locks, and then goes on untraced. */
static void fork_in_handler(int signal UNUSED) {
    pid_t child = fork();
    if (child == 0) {
        mark_times(10);
        _exit(0);
    }
    await_success(child);
    if (ADD(forks_left, -1) == 0) ADD(stopping, 1);
    else ualarm(300, 0);
}

static void* keep_flushing(void* unused) {
    while (!LOAD(stopping)) OK(rocprofiler_flush_buffer(buffered.buffer));
    return unused;
}

static void from_a_signal_handler(void) {
    start_tool(trace_ranges, NULL);
    mark_times(made = 1);
    forks_left = atoi(arguments[0]);
    signal(SIGALRM, fork_in_handler);
    ualarm(300, 0);
    keep_flushing(NULL);
    expect_every_id_once();
}

SCENARIOS(SCENARIO(while_others_trace),
          SCENARIO(at_each_allocation_of_the_first_marker),
          SCENARIO(open_ranges_and_waiting_records_stay_the_parents),
          SCENARIO(vfork_and_posix_spawn_change_nothing),
          SCENARIO(from_a_signal_handler))
