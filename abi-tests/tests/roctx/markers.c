// Makes markers under awkward conditions, through either library.

#define _GNU_SOURCE
#include <errno.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "support.h"

enum { THREADS = 8, MILLION = 1000000 };

static void nest_a_million(void) {
    for (int level = 0; level < MILLION; level++) REQUIRE(roctxRangePush("level") == level);
    for (int level = MILLION - 1; level >= -1; level--) REQUIRE(roctxRangePop() == level);
}

static atomic_int arrived;

// The tool calls this as it starts, so every thread makes its first marker before it is ready.
void while_tool_starts(void) {
    while (arrived > 0 && arrived < THREADS) sched_yield();
    for (int i = 0; i < 100; i++) sched_yield();
}

static void *mark_first(void *unused) {
    arrived++;
    roctxMark("first");
    return unused;
}

static volatile sig_atomic_t handled;

static void mark_in_handler(int signal) {
    int level = roctxRangePush("handler");
    REQUIRE(signal == SIGALRM && roctxRangePop() == level);
    handled++;
}

static void be_interrupted(void) {
    signal(SIGALRM, mark_in_handler);
    struct itimerval often = {{0, 200}, {0, 20}};
    setitimer(ITIMER_REAL, &often, NULL);
    while (handled < 200) REQUIRE(roctxRangePush("main") == 0 && roctxRangePop() == 0);
}

static void *fork_or_mark(void *number) {
    arrived++;
    while (arrived < 2) sched_yield();
    arrived = THREADS;
    if (number) roctxMark("parent");
    for (int i = 0; i < 5 && !number; i++) {
        pid_t child = fork();
        if (child == 0) _exit(roctxRangePush("child") != 0 || roctxRangePop() != 0);
        require_clean_exit(child);
    }
    return NULL;
}

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
static volatile int starved;
void *malloc(size_t size) { return starved ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return starved ? NULL : __libc_calloc(count, size); }

static void mark_at_exit(void) { REQUIRE(roctxRangePush("late") == 0 && roctxRangePop() == 0); }

// Weak, because libroctx64 has none of them.
#pragma weak roctxGetThreadId
#pragma weak roctxProfilerPause
#pragma weak roctxProfilerResume
#pragma weak roctxNameOsThread
#pragma weak roctxNameHsaAgent
#pragma weak roctxNameHipDevice
#pragma weak roctxNameHipStream

static void control_and_name(void) {
    roctx_thread_id_t id, *volatile nowhere = NULL;
    REQUIRE(roctxGetThreadId(&id) == 0 && id == (roctx_thread_id_t)gettid());
    REQUIRE(roctxGetThreadId(nowhere) == -1);
    REQUIRE(roctxProfilerPause(id) == 0 && roctxProfilerResume(0) == 0);
    REQUIRE(roctxNameOsThread("thread") == 0 && roctxNameHsaAgent("agent", (void *)&id) == 0);
    REQUIRE(roctxNameHipDevice("device", -1) == 0 && roctxNameHipStream("stream", NULL) == 0);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    const char *mode = arguments[1];
    if (is(mode, "million")) nest_a_million();
    else if (is(mode, "together")) on_threads(THREADS, mark_first);
    else if (is(mode, "signals")) be_interrupted();
    else if (is(mode, "fork")) on_threads(2, fork_or_mark);
    else if (is(mode, "control")) control_and_name();
    else if (is(mode, "no-memory")) {
        starved = 1;
        REQUIRE(roctxRangePush("starved") == 0 && roctxRangePop() == 0);
        starved = 0;
    } else {
        REQUIRE(is(mode, "once"));
        atexit(mark_at_exit);
        errno = EDOM;
        roctxMark("once");
        REQUIRE(errno == EDOM);
    }
}
