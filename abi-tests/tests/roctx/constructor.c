// A library whose constructor, which holds the loader's lock, has a thread make the first marker.

#include <roctracer/roctx.h>
#include <stdatomic.h>

#include "support.h"

static pthread_t thread;
static atomic_int started;

static void *mark(void *unused) {
    started = 1;
    roctxMark("thread");
    return unused;
}

__attribute__((constructor)) static void start(void) {
    REQUIRE(pthread_create(&thread, NULL, mark, NULL) == 0);
#ifdef JOIN
    pthread_join(thread, NULL);
#else
    while (!started) sched_yield();
    for (int i = 0; i < 100; i++) sched_yield();
    roctxMark("constructor");
#endif
}

// Called outside the loader's lock.
void finish(void) {
#ifndef JOIN
    pthread_join(thread, NULL);
#endif
}
