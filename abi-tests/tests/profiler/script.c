/* Does what its arguments say, in order. `repeat:N` runs the steps up to `end` N times. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MORE_STEPS
#define MORE_STEPS(step, value) 0
#endif

static const char *program;
static roctx_range_id_t started;
static volatile sig_atomic_t handled;

static char **run(char **steps);

static void say(const char *text, long number) {
    printf("%s %ld\n", text, number);
    fflush(stdout);
}

static void numbered_ranges(long count) {
    for (long number = 0; number < count; ++number) {
        char text[24];
        snprintf(text, sizeof text, "%ld", number);
        roctxRangePushA(text);
        roctxRangePop();
    }
}

static void range_in_handler(int signal_number) {
    (void) signal_number;
    roctxRangePushA("handler");
    roctxRangePop();
    handled = handled + 1;
}

static void interrupt_every(long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    signal(SIGALRM, range_in_handler);
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void leave_with_42(int signal_number) {
    (void) signal_number;
    _exit(42);
}

static void *run_in_thread(void *steps) {
    return run((char **) steps);
}

static char **in_threads(long count, char **steps) {
    pthread_t threads[64];
    void *after = NULL;
    for (long index = 0; index < count; ++index)
        pthread_create(&threads[index], NULL, run_in_thread, steps);
    for (long index = 0; index < count; ++index)
        pthread_join(threads[index], &after);
    return (char **) after;
}

/* The child does the steps up to `end`, which must not nest. */
static char **in_child(char **steps, int wait_for_it) {
    pid_t child = fork();
    if (child == 0) {
        run(steps);
        exit(0);
    }
    if (wait_for_it) waitpid(child, NULL, 0);
    while (strcmp(*steps++, "end") != 0) {}
    return steps;
}

static void hostile_marks(void) {
    static char megabyte[(1 << 20) + 1];
    memset(megabyte, 'x', sizeof megabyte - 1);
    roctxRangePushA(megabyte);
    roctxMarkA(getenv("NO_SUCH_VARIABLE"));
    roctxMarkA("\xff\xfe\"a\",\n'; DROP TABLE t;--<b>");
    roctxRangePop();
}

static void limit_file_size(long bytes) {
    struct rlimit limit = {(rlim_t) bytes, (rlim_t) bytes};
    setrlimit(RLIMIT_FSIZE, &limit);
}

static long peak_kilobytes(void) {
    char line[256];
    long peak = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &peak);
    fclose(status);
    return peak;
}

/* Calls the hooks as Kokkos does. */
static void kokkos_kernel(const char *name) {
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
    uint64_t id = 0;
    ((void (*)(const char *, uint32_t, uint64_t *)) dlsym(tool, "kokkosp_begin_parallel_for"))(name, 0, &id);
    ((void (*)(uint64_t)) dlsym(tool, "kokkosp_end_parallel_for"))(id);
}

static void push_or_pop_in(const char *library, const char *text) {
    void *handle = dlopen(library, RTLD_NOW);
    if (*text) ((int (*)(const char *)) dlsym(handle, "roctxRangePushA"))(text);
    else ((int (*)(void)) dlsym(handle, "roctxRangePop"))();
}

static int is(const char *step, const char *name) {
    size_t length = strcspn(step, ":");
    return length == strlen(name) && strncmp(step, name, length) == 0;
}

/* Returns the steps that follow `end`. */
static char **run(char **steps) {
    while (*steps) {
        const char *step = *steps++;
        const char *value = strchr(step, ':') ? strchr(step, ':') + 1 : "";
        long number = atol(value);
        char line[16];
        roctx_thread_id_t thread_id;
        if (is(step, "end")) break;
        else if (is(step, "push")) roctxRangePushA(value);
        else if (is(step, "pop")) roctxRangePop();
        else if (is(step, "old")) push_or_pop_in("libroctx64.so.4", value);
        else if (is(step, "new")) push_or_pop_in("librocprofiler-sdk-roctx.so.1", value);
        else if (is(step, "mark")) roctxMarkA(value);
        else if (is(step, "start")) started = roctxRangeStartA(value);
        else if (is(step, "stop")) roctxRangeStop(started);
        else if (is(step, "pause")) roctxProfilerPause(0);
        else if (is(step, "resume")) roctxProfilerResume(0);
        else if (is(step, "tid")) roctxGetThreadId(&thread_id);
        else if (is(step, "name")) roctxNameOsThread(value);
        else if (is(step, "ranges")) numbered_ranges(number);
        else if (is(step, "hostile")) hostile_marks();
        else if (is(step, "kokkos")) kokkos_kernel(value);
        else if (is(step, "threads")) steps = in_threads(number, steps);
        else if (is(step, "fork")) steps = in_child(steps, 1);
        else if (is(step, "background")) steps = in_child(steps, 0);
        else if (is(step, "repeat")) {
            for (long round = 1; round < number; ++round) run(steps);
            steps = run(steps);
        } else if (is(step, "exec")) {
            steps[-1] = (char *) program;
            execv(program, steps - 1);
        } else if (is(step, "interrupt")) interrupt_every(number);
        else if (is(step, "handled")) say("handled", handled);
        else if (is(step, "catch")) signal((int) number, leave_with_42);
        else if (is(step, "raise")) raise((int) number);
        else if (is(step, "exit")) exit((int) number);
        else if (is(step, "_exit")) _exit((int) number);
        else if (is(step, "limit")) limit_file_size(number);
        else if (is(step, "closeall")) for (int file = 3; file < 1024; ++file) close(file);
        else if (is(step, "peak")) say("peak", peak_kilobytes());
        else if (is(step, "sleep")) usleep((useconds_t) number * 1000);
        else if (is(step, "pid")) say("pid", getpid());
        else if (is(step, "wait")) {
            say("pid", getpid());
            if (!fgets(line, sizeof line, stdin)) exit(3);
        } else if (is(step, "hang")) {
            say("pid", getpid());
            for (;;) pause();
        } else if (!MORE_STEPS(step, value)) {
            fprintf(stderr, "unknown step %s\n", step);
            exit(2);
        }
    }
    return steps;
}

int main(int count, char **arguments) {
    (void) count;
    program = arguments[0];
    run(arguments + 1);
    return 0;
}
