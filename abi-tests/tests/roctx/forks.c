// Forks while another thread is inside the dynamic loader. Each child makes its process's first marker.

#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <stdatomic.h>

#include "support.h"

static atomic_int inside, forked;
static const char *library;

static int child_has_threads;

static void *wait_for_ever(void *unused) { return pause(), unused; }

static void fork_and_mark(void) {
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        if (child_has_threads) REQUIRE(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
        roctxMark("child");
        _exit(roctxRangePush("range") != 0 || roctxRangePop() != 0);
    }
    require_clean_exit(child);
}

static int stay(struct dl_phdr_info *object, size_t size, void *data) {
    (void)object, (void)size, (void)data;
    inside = 1;
    while (!forked) sched_yield();
    return 1;
}

static void *during_a_walk(void *is_other) {
    if (is_other) return dl_iterate_phdr(stay, NULL), NULL;
    while (!inside) sched_yield();
    fork_and_mark();
    forked = 1;
    return NULL;
}

// One that `library` needs is a named pipe, so the loader waits with the first already mapped.
static void *during_an_open(void *is_other) {
    if (is_other) return dlopen(library, RTLD_NOW);
    int pipe = open(getenv("PIPE"), O_WRONLY);
    fork_and_mark();
    REQUIRE(close(pipe) == 0);
    return NULL;
}

static void *during_reloads(void *is_other) {
    while (is_other && !forked) dlclose(open_library(library, 0));
    for (int child = 0; !is_other && child < 100; child++) fork_and_mark();
    forked = 1;
    return NULL;
}

static atomic_int forking;

static void note_the_fork(void) { forking = 1; }

// Runs in a tool's constructor, inside the SDK's `dlopen`, and makes the SDK look at the libraries again.
void while_tool_loads(void (*ask_the_loader)(void)) {
    inside = 1;
    while (!forking) sched_yield();
    for (int i = 0; i < 100; i++) usleep(100);
    ask_the_loader();
    dprintf(1, "constructor ends\n");
}

static void *during_a_tools_constructor(void *is_other) {
    if (is_other) return roctxMark("parent"), NULL;
    while (!inside) sched_yield();
    pthread_atfork(note_the_fork, NULL, NULL);
    pid_t child = fork();
    if (child == 0) _exit(0);
    dprintf(1, "fork ends\n");
    require_clean_exit(child);
    return NULL;
}

int main(int count, char **arguments) {
    const char *mode = arguments[1];
    library = arguments[count - 1];
    child_has_threads = getenv("CHILD_HAS_THREADS") != NULL;
    if (is(mode, "quiet")) fork_and_mark();
    else if (is(mode, "walk")) on_threads(2, during_a_walk);
    else if (is(mode, "open")) on_threads(2, during_an_open);
    else if (is(mode, "reloads")) on_threads(2, during_reloads);
    else on_threads(2, during_a_tools_constructor);
}
