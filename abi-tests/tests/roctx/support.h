// What the clients of roctx, register and roctracer share.

#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition)                                                   \
    do {                                                                     \
        if (!(condition)) {                                                  \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            _exit(1);                                                        \
        }                                                                    \
    } while (0)

static inline int is(const char *text, const char *word) { return strcmp(text, word) == 0; }

static inline void *open_library(const char *path, int flags) {
    void *library = dlopen(path, RTLD_NOW | flags);
    if (!library) fprintf(stderr, "%s\n", dlerror());
    REQUIRE(library);
    return library;
}

// Runs `work` on `count` threads, giving each its number, and waits for them.
static inline void on_threads(long count, void *(*work)(void *)) {
    pthread_t threads[64];
    for (long i = 0; i < count; i++) REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long i = 0; i < count; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static inline void require_clean_exit(pid_t child) {
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
