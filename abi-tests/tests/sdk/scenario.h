/* What the SDK's test programs share. Each runs the scenario named by its first argument. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <rocprofiler-sdk-roctx/roctx.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The tests pass NULL on purpose. */
#pragma GCC diagnostic ignored "-Wnonnull"

#define UNUSED __attribute__((unused))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ADD(counter, amount) __atomic_add_fetch(&(counter), amount, __ATOMIC_SEQ_CST)
#define LOAD(counter) __atomic_load_n(&(counter), __ATOMIC_SEQ_CST)

#define EQUAL(actual, expected) equal((int64_t) (actual), (int64_t) (expected), #actual, __LINE__)
#define REQUIRE(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, ROCPROFILER_STATUS_SUCCESS)
#define FAILS(call, error) EQUAL(call, ROCPROFILER_STATUS_ERROR_##error)
#define SAME_TEXT(actual, expected) same_text(actual, expected, __LINE__)

static inline void equal(int64_t actual, int64_t expected, const char* what, int line) {
    if (actual == expected) return;
    fprintf(stderr, "line %d: %s is %" PRId64 ", not %" PRId64 "\n", line, what, actual, expected);
    _exit(1);
}

static inline void same_text(const char* actual, const char* expected, int line) {
    if (actual && strcmp(actual, expected) == 0) return;
    fprintf(stderr, "line %d: '%s' is not '%s'\n", line, actual ? actual : "NULL", expected);
    _exit(1);
}

struct scenario {
    const char* name;
    void (*run)(void);
};

static char** arguments UNUSED;

#define SCENARIO(function) {#function, function}
#define SCENARIOS(...)                                                     \
    int main(int argc, char** argv) {                                      \
        const struct scenario all[] = {__VA_ARGS__};                       \
        arguments = argv + 2;                                              \
        setvbuf(stdout, NULL, _IOLBF, 0);                                  \
        for (size_t i = 0; argc > 1 && i < COUNT(all); i++)                \
            if (strcmp(all[i].name, argv[1]) == 0) return all[i].run(), 0; \
        return 2;                                                          \
    }

/* One tool for each configure function, so there are as many of those as a scenario may start. */
struct tool {
    void (*set_up)(void);
    void (*finish)(void);
    rocprofiler_client_id_t* id;
    rocprofiler_client_finalize_t finalize;
    rocprofiler_tool_configure_result_t result;
    uint32_t priority;
    int finalizations;
};

static struct tool tools[2];

static inline int initialize_tool(rocprofiler_client_finalize_t finalize, void* data) {
    struct tool* tool = (struct tool*) data;
    tool->finalize = finalize;
    tool->set_up();
    return 0;
}

static inline void finalize_tool(void* data) {
    struct tool* tool = (struct tool*) data;
    EQUAL(ADD(tool->finalizations, 1), 1);
    if (tool->finish) tool->finish();
}

#define CONFIGURE(index)                                                                     \
    static inline rocprofiler_tool_configure_result_t* configure_##index(                    \
        uint32_t version, const char* text, uint32_t priority, rocprofiler_client_id_t* id) { \
        struct tool* tool = &tools[index];                                                   \
        EQUAL(version, 10000);                                                               \
        SAME_TEXT(text, "1.0.0");                                                            \
        tool->id = id;                                                                       \
        tool->priority = priority;                                                           \
        tool->result.size = sizeof(tool->result);                                            \
        tool->result.initialize = initialize_tool;                                           \
        tool->result.finalize = finalize_tool;                                               \
        tool->result.tool_data = tool;                                                       \
        return &tool->result;                                                                \
    }
CONFIGURE(0)
CONFIGURE(1)

static inline struct tool* start_tool(void (*set_up)(void), void (*finish)(void)) {
    struct tool* tool = &tools[tools[0].set_up != NULL];
    tool->set_up = set_up;
    tool->finish = finish;
    OK(rocprofiler_force_configure(tool == tools ? configure_0 : configure_1));
    return tool;
}

static inline void end_tool(struct tool* tool) { tool->finalize(*tool->id); }

typedef rocprofiler_callback_tracing_record_t callback_record;
typedef rocprofiler_callback_tracing_marker_api_data_t marker_payload;
typedef rocprofiler_buffer_tracing_marker_api_record_t marker_record;

#define TRACING_CALLBACK(name) \
    static void name(callback_record record UNUSED, rocprofiler_user_data_t* user_data UNUSED, void* data UNUSED)
#define BUFFER_CALLBACK(name)                                                                        \
    static void name(rocprofiler_context_id_t of_context UNUSED, rocprofiler_buffer_id_t of_buffer UNUSED, \
                     rocprofiler_record_header_t** headers UNUSED, size_t count UNUSED, void* data UNUSED, \
                     uint64_t dropped UNUSED)

static inline rocprofiler_context_id_t new_context(void) {
    rocprofiler_context_id_t context = {0};
    OK(rocprofiler_create_context(&context));
    return context;
}

/* A started context that traces all of one kind by callback. */
static inline rocprofiler_context_id_t trace_by_callback(rocprofiler_callback_tracing_kind_t kind,
                                                         rocprofiler_callback_tracing_cb_t callback) {
    rocprofiler_context_id_t context = new_context();
    OK(rocprofiler_configure_callback_tracing_service(context, kind, NULL, 0, callback, NULL));
    OK(rocprofiler_start_context(context));
    return context;
}

struct buffered {
    rocprofiler_context_id_t context;
    rocprofiler_buffer_id_t buffer;
};

static inline void also_trace(struct buffered to, rocprofiler_buffer_tracing_kind_t kind) {
    OK(rocprofiler_configure_buffer_tracing_service(to.context, kind, NULL, 0, to.buffer));
}

/* A started context that traces all of one kind into a new buffer. */
static inline struct buffered trace_by_buffer(rocprofiler_buffer_tracing_kind_t kind, size_t size, size_t watermark,
                                              rocprofiler_buffer_policy_t policy,
                                              rocprofiler_buffer_tracing_cb_t callback) {
    struct buffered made = {new_context(), {0}};
    OK(rocprofiler_create_buffer(made.context, size, watermark, policy, callback, NULL, &made.buffer));
    also_trace(made, kind);
    OK(rocprofiler_start_context(made.context));
    return made;
}

static inline struct buffered buffer_markers(size_t size, rocprofiler_buffer_tracing_cb_t callback) {
    return trace_by_buffer(ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, size, size / 2,
                           ROCPROFILER_BUFFER_POLICY_LOSSLESS, callback);
}

static inline void mark_times(uint64_t times) {
    while (times--) roctxMarkA("mark");
}

static inline pthread_t start_thread(void* (*run)(void*), void* argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static inline void join(pthread_t thread) { EQUAL(pthread_join(thread, NULL), 0); }

static inline void await(sem_t* semaphore) {
    while (sem_wait(semaphore) != 0) {}
}

static inline void await_success(pid_t child) {
    int status = -1;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}

/* A number from /proc/self/status, such as "VmRSS" in kB. */
static inline long process_status(const char* name) {
    char line[256];
    long value = -1;
    FILE* file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof(line), file))
        if (strncmp(line, name, strlen(name)) == 0) value = atol(line + strlen(name) + 1);
    fclose(file);
    REQUIRE(value >= 0);
    return value;
}
