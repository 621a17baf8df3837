#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../vgpu/require.h"

static volatile int sink;

static void constructs(void) {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    int sum = 0;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(3)
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 10; i++) sum += i;
#pragma omp masked
        {
            omp_set_nest_lock(&nest);
            omp_set_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
        }
#pragma omp single
        {
#pragma omp task depend(out : sink)
            sink = 1;
#pragma omp task depend(in : sink)
            sink = 2;
#pragma omp taskwait
        }
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
#pragma omp flush
    }
    omp_destroy_lock(&lock);
    REQUIRE(sum == 45);
}

static void singles(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 50; i++) {
#pragma omp single nowait
        sink = i;
    }
}

static void* team(void* unused) {
    int members = 0;
#pragma omp parallel num_threads(2)
    __atomic_add_fetch(&members, 1, __ATOMIC_RELAXED);
    REQUIRE(members == 2);
    return unused;
}

// Runs after the tools, and with them the runtime, have been finalised.
static void last_team(void) {
    team(NULL);
    puts("alive\t");
}

static void lifetimes(void) {
    pthread_t thread;
    atexit(last_team);
    REQUIRE(pthread_create(&thread, NULL, team, NULL) == 0 && pthread_join(thread, NULL) == 0);
    team(NULL);
}

// The inner task begins unheard and ends while the tool listens.
static void switches(void) {
    void (*tool_switch)(int) = dlsym(RTLD_DEFAULT, "tool_switch");
#pragma omp parallel num_threads(1)
    {
        tool_switch(0);
#pragma omp parallel num_threads(1)
        tool_switch(1);
        puts("between\t");
    }
}

static void cancelled(void) {
#pragma omp parallel num_threads(2)
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 10; i++) {
#pragma omp cancel for
    }
#ifdef __clang__
#pragma omp error at(execution) severity(warning) message("on purpose")
#endif
}

// Each task may go on on another thread.
static void untied(void) {
    static int done;
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int i = 0; i < 100; i++) {
#pragma omp task untied
        {
#pragma omp taskyield
#pragma omp taskwait
            __atomic_add_fetch(&done, 1, __ATOMIC_RELAXED);
        }
    }
    REQUIRE(done == 100);
}

static void forks(void) {
    int status;
    team(NULL);
    fflush(stdout);
    pid_t child = fork();
    REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    team(NULL);
}

static void late(const char* tool) {
    team(NULL);
    ((void (*)(void))dlsym(dlopen(tool, RTLD_NOW), "tool_join"))();
    team(NULL);
}

#ifdef OFFLOAD
static void offload(void) {
    int numbers[25] = {0};
#pragma omp target teams num_teams(1) map(tofrom : numbers)
    numbers[24] = 9;
    REQUIRE(numbers[24] == 9);
}
#endif

int main(int count, char** arguments) {
    REQUIRE(count >= 2);
    const char* mode = arguments[1];
    if (!strcmp(mode, "constructs")) constructs();
    else if (!strcmp(mode, "singles")) singles();
    else if (!strcmp(mode, "lifetimes")) lifetimes();
    else if (!strcmp(mode, "switches")) switches();
    else if (!strcmp(mode, "cancelled")) cancelled();
    else if (!strcmp(mode, "untied")) untied();
    else if (!strcmp(mode, "forks")) forks();
    else if (!strcmp(mode, "late")) late(arguments[2]);
#ifdef OFFLOAD
    else if (!strcmp(mode, "offload")) offload();
#endif
    else return 2;
}
