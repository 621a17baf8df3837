/* A panic inside the SDK stops there, while the program's own exceptions pass through it. */
#include "sdk/scenario.h"

#include <cerrno>
#include <sys/syscall.h>

static bool clock_is_broken;

/* Rust's `Instant` panics when this fails. Finalisation reads it to wait for other threads. */
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
    if (clock == CLOCK_MONOTONIC && LOAD(clock_is_broken)) return errno = EINVAL, -1;
    return syscall(SYS_clock_gettime, clock, time);
}

static uint64_t received;
static sem_t marked;

BUFFER_CALLBACK(count_records) { received += count; }

static void counting() { buffer_markers(4096, count_records); }

static void report() { printf("finalized with %" PRIu64 "\n", received); }

static void* mark_and_stay(void*) {
    mark_times(3);
    sem_post(&marked);
    for (;;) pause();
}

static void at_exit() {
    start_tool(counting, report);
    start_thread(mark_and_stay, nullptr);
    await(&marked);
    __atomic_store_n(&clock_is_broken, true, __ATOMIC_SEQ_CST);
}

static void on_request() {
    at_exit();
    end_tool(tools);
    EQUAL(roctxRangePushA("afterwards"), 0);
    bool caught = false;
    try {
        rocprofiler_iterate_callback_tracing_kinds([](rocprofiler_callback_tracing_kind_t, void*) -> int { throw 7; }, nullptr);
    } catch (int) {
        caught = true;
    }
    REQUIRE(caught);
}

SCENARIOS(SCENARIO(at_exit), SCENARIO(on_request))
