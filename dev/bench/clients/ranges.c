// ranges COUNT THREADS [names]: pushes and pops COUNT ranges, shared among the threads.
// They have one short message, or with `names` many long ones.
#define _GNU_SOURCE
#include <pthread.h>

#include "measure.h"

#ifdef THROUGH_NVTX
#include <nvtx3/nvToolsExt.h>
#define roctxRangePushA nvtxRangePushA
#define roctxRangePop nvtxRangePop
#else
int roctxRangePushA(const char* message);
int roctxRangePop(void);
#endif

static long threads, timed_count;
enum { NAMES = 64, NAME_LENGTH = 100, FEW_THREADS = 16 };

static char names[NAMES][NAME_LENGTH + 1];
static pthread_barrier_t all_have_run;
static cpu_set_t allowed;
// The times of the threads' loops, added up.
static long busy_ns;

static void* push_and_pop(void* count) {
    if (threads > 1) CHECK(sched_setaffinity(0, sizeof allowed, &allowed));
    long start = now_ns();
    for (long left = names[0][0] ? 0 : (long)count; left > 0; left--) {
        roctxRangePushA("benchmark range");
        roctxRangePop();
    }
    for (long left = names[0][0] ? (long)count : 0; left > 0; left--) {
        roctxRangePushA(names[left % NAMES]);
        roctxRangePop();
    }
    __atomic_fetch_add(&busy_ns, now_ns() - start, __ATOMIC_RELAXED);
    // Many threads are for measuring memory, so they must all live at once.
    if (threads > FEW_THREADS) pthread_barrier_wait(&all_have_run);
    return NULL;
}

// The scheduler can take 10 ms to move a new thread to an idle processor, which is much of a run.
// So each starts on a processor of its own, and is then free to move.
static cpu_set_t processor_of(long thread) {
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int processor = 0, skip = thread % CPU_COUNT(&allowed); skip >= 0; processor++)
        if (CPU_ISSET(processor, &allowed) && skip-- == 0) CPU_SET(processor, &chosen);
    return chosen;
}

static void work(long count) {
    busy_ns = 0;
    pthread_t others[threads];
    cpu_set_t first = processor_of(0);
    if (threads > 1) CHECK(sched_setaffinity(0, sizeof first, &first));
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes));
    for (long index = 1; index < threads; index++) {
        cpu_set_t processor = processor_of(index);
        CHECK(pthread_attr_setaffinity_np(&attributes, sizeof processor, &processor));
        CHECK(pthread_create(&others[index], &attributes, push_and_pop, (void*)(count / threads)));
    }
    push_and_pop((void*)(count / threads + count % threads));
    for (long index = 1; index < threads; index++) CHECK(pthread_join(others[index], NULL));
    // The warm-up and the check of a stopped tool are shorter.
    if (count == timed_count) report("busy", busy_ns);
}

int main(int argc, char** argv) {
    CHECK(argc != 3 && argc != 4);
    for (int index = 0; argc == 4 && index < NAMES; index++)
        snprintf(names[index], sizeof names[index], "benchmark range %042d %041d", index, 0);
    threads = atol(argv[2]);
    CHECK(pthread_barrier_init(&all_have_run, NULL, threads));
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed));
    timed_count = atol(argv[1]);
    measure(work, timed_count);
}
