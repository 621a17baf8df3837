// ranges COUNT THREADS: pushes and pops COUNT ranges, shared among the threads.
#include <pthread.h>

#include "measure.h"

int roctxRangePushA(const char* message);
int roctxRangePop(void);

static long threads;

static void* push_and_pop(void* count) {
    for (long left = (long)count; left > 0; left--) {
        roctxRangePushA("benchmark range");
        roctxRangePop();
    }
    return NULL;
}

static void work(long count) {
    pthread_t others[threads];
    for (long index = 1; index < threads; index++)
        CHECK(pthread_create(&others[index], NULL, push_and_pop, (void*)(count / threads)));
    push_and_pop((void*)(count / threads + count % threads));
    for (long index = 1; index < threads; index++) CHECK(pthread_join(others[index], NULL));
}

int main(int argc, char** argv) {
    CHECK(argc != 3);
    threads = atol(argv[2]);
    measure(work, atol(argv[1]));
}
