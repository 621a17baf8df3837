// What a benchmark program asks of the tool that is preloaded into it, if there is one.
//
// BENCH_DOMAIN says what the tool traces: markers, calls, other-calls or kernels.
// BENCH_MODE says how: callback, buffered, or stopped (buffered, but not started).
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// Called once the runtime is up, before anything is measured.
__attribute__((weak)) void bench_tool_prepare(void);
// Starts tracing if it was stopped.
__attribute__((weak)) void bench_tool_start(void);
// Stops tracing and starts it again.
__attribute__((weak)) void bench_tool_restart(void);
// Flushes, and returns how many operations the tool has seen.
__attribute__((weak)) long bench_tool_seen(void);

#ifdef __cplusplus
}
#endif

static inline int is_set_to(const char* variable, const char* value) {
    return getenv(variable) && strcmp(getenv(variable), value) == 0;
}

// Every status that a benchmark checks is zero on success.
#define CHECK(call)                                                   \
    do {                                                              \
        int status_ = (call);                                         \
        if (status_ != 0) {                                           \
            fprintf(stderr, "%s failed with %d\n", #call, status_);   \
            exit(EXIT_FAILURE);                                       \
        }                                                             \
    } while (0)
