/* Consumers that can't keep up, very many threads and ranges, and a system that says no. */
#include "sdk/scenario.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static struct buffered buffered;
static uint64_t received, drop_count;
static int refusing_memory, refusing_threads;

void* __libc_malloc(size_t size);

void* malloc(size_t size) { return LOAD(refusing_memory) ? NULL : __libc_malloc(size); }

void* mmap(void* address, size_t size, int access, int flags, int file, off_t offset) {
    if (LOAD(refusing_memory)) return errno = ENOMEM, MAP_FAILED;
    return (void*) syscall(SYS_mmap, address, size, access, flags, file, offset);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
    __typeof__(pthread_create)* real = dlsym(RTLD_NEXT, "pthread_create");
    return refusing_threads ? EAGAIN : real(thread, attributes, run, argument);
}

BUFFER_CALLBACK(count_records) {
    received += count;
    drop_count = dropped;
}

static void counting(void) { buffered = buffer_markers(4096, count_records); }

static void expect_after_flush(uint64_t records) {
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, records);
    EQUAL(drop_count, 0);
}

BUFFER_CALLBACK(count_slowly) {
    usleep(1000);
    REQUIRE(count <= 4096 / sizeof(marker_record));
    received += count;
}

static void slow(void) { buffered = buffer_markers(4096, count_slowly); }

static void a_slow_consumer_holds_the_writer_back(void) {
    start_tool(slow, NULL);
    mark_times(5000);
    expect_after_flush(5000);
}

static sem_t stuck, released;

BUFFER_CALLBACK(get_stuck_once) {
    if (received == 0) sem_post(&stuck), await(&released);
    received += count;
    drop_count = dropped;
    sem_post(&stuck);
}

static void getting_stuck(void) { buffered = buffer_markers(4096, get_stuck_once); }

static void a_stuck_consumer_costs_counted_drops(void) {
    const uint64_t room = (4096 + (64 << 20)) / sizeof(marker_record);
    start_tool(getting_stuck, NULL);
    mark_times(32);
    await(&stuck);
    setenv("ROCSCOPE_WAIT_LIMIT_MS", "50", 1);
    mark_times(room + 1000);
    FAILS(rocprofiler_flush_buffer(buffered.buffer), BUFFER_BUSY);
    unsetenv("ROCSCOPE_WAIT_LIMIT_MS");
    sem_post(&released);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, 32 + room);
    EQUAL(drop_count, 1000);
}

static void exit_with_a_stuck_consumer(void) {
    start_tool(getting_stuck, abort);
    mark_times(32);
    await(&stuck);
    mark_times(5);
    setenv("ROCSCOPE_WAIT_LIMIT_MS", "50", 1);
}

static void ranges_in_a_large_buffer(void) {
    buffered = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, 1 << 20, 1 << 19, ROCPROFILER_BUFFER_POLICY_LOSSLESS, count_records);
}

static void* live_briefly(void* unused) {
    OK(rocprofiler_push_external_correlation_id(buffered.context, gettid(), (rocprofiler_user_data_t){1}));
    roctxRangePushA("left open");
    roctxMarkA("mark");
    return unused;
}

static void short_lived_threads_leave_nothing_behind(void) {
    start_tool(ranges_in_a_large_buffer, NULL);
    for (int i = 0; i < 100; i++) join(start_thread(live_briefly, NULL));
    long before = process_status("VmRSS");
    for (int i = 0; i < 4000; i++) join(start_thread(live_briefly, NULL));
    /* Their records are 256 kB; one page left by each thread would be 16 MB. */
    REQUIRE(process_status("VmRSS") - before < 2000);
    expect_after_flush(4100);
}

static void a_million_nested_ranges(void) {
    start_tool(ranges_in_a_large_buffer, NULL);
    for (int depth = 0; depth < 1000000; depth++) EQUAL(roctxRangePushA("deep"), depth);
    for (int depth = 999999; depth >= 0; depth--) EQUAL(roctxRangePop(), depth);
    expect_after_flush(1000000);
}

static uint64_t entered, exited;
static int stopping;

TRACING_CALLBACK(count_phases) { ADD(*(record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER ? &entered : &exited), 1); }

static void by_callback_too(void) {
    ranges_in_a_large_buffer();
    OK(rocprofiler_configure_callback_tracing_service(buffered.context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, NULL, 0, count_phases, NULL));
}

static void* nest_ranges(void* unused) {
    while (!LOAD(stopping)) roctxRangePushA("outer"), roctxRangePushA("inner"), roctxRangePop(), roctxRangePop();
    return unused;
}

static void whatever_begins_ends_across_starts_and_stops(void) {
    start_tool(by_callback_too, NULL);
    pthread_t threads[] = {start_thread(nest_ranges, NULL), start_thread(nest_ranges, NULL)};
    for (int cycle = 0; cycle < 3000 || LOAD(entered) < 3000; cycle++) {
        OK(rocprofiler_stop_context(buffered.context));
        OK(rocprofiler_start_context(buffered.context));
    }
    ADD(stopping, 1);
    for (size_t i = 0; i < COUNT(threads); i++) join(threads[i]);
    EQUAL(exited, entered);
    expect_after_flush(entered);
}

static void* mark_without_memory(void* unused) {
    roctxRangePushA("its thread-local storage exists now");
    OK(rocprofiler_start_context(buffered.context));
    ADD(refusing_memory, 1);
    mark_times(10);
    return unused;
}

static void without_memory(void) {
    start_tool(ranges_in_a_large_buffer, NULL);
    roctxRangePushA("before"), roctxRangePop();
    OK(rocprofiler_stop_context(buffered.context));
    join(start_thread(mark_without_memory, NULL));
    for (int i = 0; i < 5000; i++) {
        roctxRangePushA("range");
        roctxRangeStop(roctxRangeStartA("range"));
        rocprofiler_push_external_correlation_id(buffered.context, gettid(), (rocprofiler_user_data_t){1});
    }
    for (int i = 0; i < 5000; i++) roctxRangePop();
    OK(rocprofiler_flush_buffer(buffered.buffer));
    ADD(refusing_memory, -1);
    mark_times(1);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    REQUIRE(received > 10 && drop_count > 1000);
    EQUAL(received + drop_count, 10012);
}

/* Each new stack of ids takes memory in a way that can't fail, and must not use up the reserve. */
static void what_grows_without_memory_is_refused(void) {
    const rocprofiler_user_data_t id = {1};
    start_tool(counting, NULL);
    ADD(refusing_memory, 1);
    uint64_t deep = 0, wide = 0;
    while (deep < 100000 && rocprofiler_push_external_correlation_id(buffered.context, gettid(), id) == 0) deep++;
    for (uint64_t thread = 1; thread <= 500000; thread++) wide += rocprofiler_push_external_correlation_id(buffered.context, thread << 32, id) == 0;
    ADD(refusing_memory, -1);
    REQUIRE(deep < 100 && wide < 100);
    OK(rocprofiler_push_external_correlation_id(buffered.context, gettid(), id));
}

static void refused_a_thread(void) {
    rocprofiler_callback_thread_t thread;
    FAILS(rocprofiler_create_callback_thread(&thread), OUT_OF_RESOURCES);
    counting();
}

static void without_threads(void) {
    refusing_threads = 1;
    start_tool(refused_a_thread, NULL);
    mark_times(1000);
    expect_after_flush(1000);
}

static void past_every_limit(void) {
    int contexts = 0, listening = 0;
    for (rocprofiler_context_id_t context = {0}; rocprofiler_create_context(&context) == 0; context.handle = 0, contexts++) {
        rocprofiler_status_t status = rocprofiler_configure_callback_tracing_service(
            context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, NULL, 0, count_phases, NULL);
        REQUIRE(status == 0 || status == ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
        listening += status == 0;
        OK(rocprofiler_start_context(context));
    }
    EQUAL(contexts, 256);
    EQUAL(listening, 64);
}

static void limits_give_a_status(void) {
    start_tool(past_every_limit, NULL);
    mark_times(1);
    EQUAL(exited, 64);
}

/* How often our threads have been scheduled, or -1 while one of them is awake. */
static long wake_ups(void) {
    long total = 0;
    DIR* tasks = opendir("/proc/self/task");
    for (struct dirent* task; total >= 0 && (task = readdir(tasks));) {
        char path[300], line[256];
        if (atoi(task->d_name) == 0 || atoi(task->d_name) == getpid()) continue;
        snprintf(path, sizeof(path), "/proc/self/task/%s/status", task->d_name);
        FILE* file = fopen(path, "r");
        while (total >= 0 && fgets(line, sizeof(line), file)) {
            if (strstr(line, "State:") && !strstr(line, "sleeping")) total = -1;
            if (strstr(line, "ctxt_switches:")) total += atol(strchr(line, ':') + 1);
        }
        fclose(file);
    }
    closedir(tasks);
    return total;
}

static void an_idle_tool_never_wakes(void) {
    start_tool(counting, NULL);
    mark_times(1);
    expect_after_flush(1);
    long before;
    do {
        before = wake_ups();
        usleep(1000);
    } while (before < 0 || before != wake_ups());
    usleep(300000);
    REQUIRE(before > 0);
    EQUAL(wake_ups(), before);
}

SCENARIOS(SCENARIO(a_slow_consumer_holds_the_writer_back),
          SCENARIO(a_stuck_consumer_costs_counted_drops),
          SCENARIO(exit_with_a_stuck_consumer),
          SCENARIO(short_lived_threads_leave_nothing_behind),
          SCENARIO(a_million_nested_ranges),
          SCENARIO(whatever_begins_ends_across_starts_and_stops),
          SCENARIO(without_memory),
          SCENARIO(what_grows_without_memory_is_refused),
          SCENARIO(without_threads),
          SCENARIO(limits_give_a_status),
          SCENARIO(an_idle_tool_never_wakes))
