// Opens roctracer and a library that uses HIP, in either order, and traces one launch.

#include "support.h"

static void *roctracer;
#define CALL(name) ((__typeof__(name) *)dlsym(roctracer, #name))

static void print_kernels(const char *begin, const char *end, void *unused) {
    for (const roctracer_record_t *record = (const void *)begin; (const char *)record < end && !unused; record++) {
        printf("%s from call %lu\n", record->kernel_name, record->correlation_id);
    }
}

static void ignore(uint32_t domain, uint32_t operation, const void *data, void *argument) {
    (void)domain, (void)operation, (void)data, (void)argument;
}

static void launch(const char *path) {
    int (*launch_and_wait)(void) = dlsym(open_library(path, RTLD_LOCAL), "launch_and_wait");
    OK(launch_and_wait());
}

int main(int count, char **arguments) {
    REQUIRE(count == 3);
    if (is(arguments[2], "hip-first")) launch(arguments[1]);
    roctracer = open_library("libroctracer64.so", RTLD_LOCAL);
    OK(CALL(roctracer_open_pool)(&(roctracer_properties_t){.buffer_size = 4096, .buffer_callback_fun = print_kernels}));
    OK(CALL(roctracer_enable_op_activity)(ACTIVITY_DOMAIN_HIP_OPS, 0));
    OK(CALL(roctracer_enable_domain_callback)(ACTIVITY_DOMAIN_HIP_API, ignore, NULL));
    if (CALL(roctracer_enable_domain_callback)(ACTIVITY_DOMAIN_HSA_EVT, ignore, NULL) != 0) puts(CALL(roctracer_error_string)());
    launch(arguments[1]);
    OK(CALL(roctracer_flush_activity)());
    puts("flushed");
}
