// Calls register as its arguments say, one step each: `verb` or `verb:object`.

#define _GNU_SOURCE
#include <rocprofiler-register/rocprofiler-register.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "roctx/support.h"

int rocprofiler_register_invoke_all_registrations(void);
int rocprofiler_register_invoke_nonpropagated_registrations(void);
int rocprofiler_register_attach(const char *environment, const char *tool), rocprofiler_register_detach(void);

static __typeof__(rocprofiler_register_library_api_table) *offer = rocprofiler_register_library_api_table;
static rocprofiler_register_import_func_t import;
static uint64_t table_count = 1;
static char *refused, *nested;
static atomic_int receiving;

static void register_as(const char *name) {
    static int contents[] = {10, 11, 12, 13, 14, 15};
    void *tables[6];
    for (int i = 0; i < 6; i++) tables[i] = &contents[i];
    rocprofiler_register_library_indentifier_t id = {99};
    // Register must keep neither the name nor the list.
    char *copy = strdup(name);
    int code = offer(copy, import, 70102, tables, table_count, &id);
    explicit_bzero(copy, strlen(copy));
    explicit_bzero(tables, sizeof tables);
    free(copy);
    printf("%s: code %d id %lu\n", name, code, id.handle);
}

int while_receiving(const char *name) {
    REQUIRE(atomic_fetch_add(&receiving, 1) == 0);
    sched_yield();
    char *inner = nested;
    nested = NULL;
    if (inner && is(inner, "fork")) {
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) register_as("hsa"), exit(0);
        require_clean_exit(child);
    } else if (inner) {
        register_as(inner);
        register_as(inner);
        printf("replay: code %d\n", rocprofiler_register_invoke_all_registrations());
    }
    atomic_fetch_sub(&receiving, 1);
    return refused && is(name, refused);
}

static int print_info(rocprofiler_register_registration_info_t *info, void *stop) {
    REQUIRE(info->size == sizeof *info);
    printf("known: %s %u x%lu\n", info->common_name, info->lib_version, info->api_table_length);
    return stop != NULL;
}

static pthread_barrier_t start;

static void *register_together(void *number) {
    static const char *names[] = {"hsa", "hip", "roctx", "rccl"};
    pthread_barrier_wait(&start);
    register_as(names[(long)number % 4]);
    return NULL;
}

static void pass_null_pointers(void) {
    void *table = &table;
    rocprofiler_register_library_indentifier_t id;
    int (*volatile unchecked)(const char *, void *, int, void *, long, void *) = (void *)offer;
    int (*volatile iterate)(void *, void *) = (void *)rocprofiler_register_iterate_registration_info;
    printf("%d %d %d %d\n",
           unchecked(NULL, NULL, 1, &table, 1, &id),
           unchecked("hip", NULL, 1, NULL, 1, &id),
           unchecked("hip", NULL, 1, &table, 1, NULL),
           iterate(NULL, NULL));
}

static int print_bridged(const char *name, uint64_t version, uint64_t instance, void **tables, uint64_t count) {
    printf("bridge gets %s %lu #%lu: %d x%lu\n", name, version, instance, *(int *)tables[0], count);
    return 0;
}

// Starts the remaining steps again as a privileged process. Only root can have the kernel do that;
// for other users it sets the flag that glibc derives from the kernel's.
static void become_privileged(char **rest) {
    if (setregid(getegid() + 1, -1) == 0) REQUIRE(execv("/proc/self/exe", rest) == 0);
    int *flag = dlvsym(RTLD_DEFAULT, "__libc_enable_secure", "GLIBC_PRIVATE");
    REQUIRE(flag && mprotect((void *)((long)flag & -getpagesize()), 1, PROT_READ | PROT_WRITE) == 0);
    *flag = 1;
}

// Makes a write to standard error raise a signal, and has register warn there.
static void warn_into(const char *what) {
    int ends[2], is_pipe = !is(what, "full-file");
    sigset_t set;
    sigemptyset(&set), sigaddset(&set, SIGPIPE);
    signal(SIGPIPE, SIG_DFL), signal(SIGXFSZ, SIG_DFL);
    if (is(what, "pipe-with-a-signal-pending")) sigprocmask(SIG_BLOCK, &set, NULL), raise(SIGPIPE);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    if (is_pipe) REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], 2) == 2);
    else REQUIRE(dup2(memfd_create("full", 0), 2) == 2 && setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max}) == 0);
    errno = EDOM;
    rocprofiler_register_attach(NULL, NULL);
    int kept_errno = errno == EDOM;
    setrlimit(RLIMIT_FSIZE, &before);
    sigpending(&set);
    printf("errno kept %d, pending %d\n", kept_errno, sigismember(&set, SIGPIPE));
}

int main(int count, char **steps) {
    for (int i = 1; i < count; i++) {
        char *object = steps[i], *verb = strsep(&object, ":");
        if (is(verb, "register")) register_as(object);
        else if (is(verb, "tables")) table_count = atoi(object);
        else if (is(verb, "refuse")) refused = object;
        else if (is(verb, "nest")) nested = object;
        else if (is(verb, "set")) putenv(object);
        else if (is(verb, "open")) open_library(object, RTLD_LOCAL);
        else if (is(verb, "import")) import = dlsym(open_library(object, 0), "rocprofiler_register_import_hip");
        else if (is(verb, "through")) offer = dlsym(open_library(object, 0), "rocprofiler_register_library_api_table");
        else if (is(verb, "list")) rocprofiler_register_iterate_registration_info(print_info, object);
        else if (is(verb, "replay-all")) printf("replay: code %d\n", rocprofiler_register_invoke_all_registrations());
        else if (is(verb, "replay-new")) printf("replay: code %d\n", rocprofiler_register_invoke_nonpropagated_registrations());
        else if (is(verb, "describe")) puts(rocprofiler_register_error_string(atoi(object)));
        else if (is(verb, "attach")) printf("attach: code %d\n", rocprofiler_register_attach(NULL, "tool.so"));
        else if (is(verb, "detach")) printf("detach: code %d\n", rocprofiler_register_detach());
        else if (is(verb, "warn-into")) warn_into(object);
        else if (is(verb, "null")) pass_null_pointers();
        else if (is(verb, "privileged")) become_privileged(steps + i);
        else if (is(verb, "trace-hip")) {
            int (*set_tracer)(int, void *) = dlsym(open_library("librocscope-bridge.so.0", 0), "rocscope_bridge_set_hip_tracer");
            printf("slot %d\n", set_tracer(0, print_bridged));
        } else if (is(verb, "subscribe")) {
            _Bool (*subscribe)(void *) = dlsym(open_library(object, 0), "rocscope_bridge_subscribe");
            REQUIRE(subscribe(print_bridged));
        } else {
            REQUIRE(is(verb, "together"));
            pthread_barrier_init(&start, NULL, 16);
            on_threads(16, register_together);
        }
    }
}
