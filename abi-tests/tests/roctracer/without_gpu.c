// Uses roctracer with no ROCm runtime in the process.

#include <time.h>

#include "support.h"

static void ignore(uint32_t domain, uint32_t operation, const void *data, void *argument) {
    (void)domain, (void)operation, (void)data, (void)argument;
}

static void fails(roctracer_status_t status, roctracer_status_t expected, const char *words) {
    const char *message = roctracer_error_string();
    if (status != expected || !strstr(message, words)) fprintf(stderr, "%d \"%s\", not %d \"%s\"\n", status, message, expected, words);
    free((void *)message);
}

static void refuse_memory(char **memory, size_t size, void *argument) { (void)memory, (void)size, (void)argument; }

static void give_bad_input(void) {
    const roctracer_status_t domain = ROCTRACER_STATUS_BAD_DOMAIN, argument = ROCTRACER_STATUS_BAD_PARAMETER;
    uint32_t operation = 7;
    fails(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_KFD_API, ignore, NULL), domain, "domain ID 4");
    fails(roctracer_disable_domain_activity(99), domain, "domain ID 99");
    fails(roctracer_set_properties(ACTIVITY_DOMAIN_ROCTX, NULL), domain, "domain 6");
    fails(roctracer_op_code(ACTIVITY_DOMAIN_ROCTX, "roctxMarkA", &operation, NULL), domain, "domain ID 6");
    REQUIRE(!roctracer_op_string(99, 0, 0) && !roctracer_op_string(ACTIVITY_DOMAIN_HSA_OPS, 4, 0));

    fails(roctracer_enable_op_callback(ACTIVITY_DOMAIN_ROCTX, 5, ignore, NULL), argument, "operation 5");
    fails(roctracer_disable_op_callback(ACTIVITY_DOMAIN_HIP_API, 900), argument, "operation 900");
    fails(roctracer_enable_op_callback(ACTIVITY_DOMAIN_HIP_API, 1, NULL, NULL), argument, "callback");
    fails(roctracer_op_code(ACTIVITY_DOMAIN_HIP_API, "hipNothing", &operation, NULL), argument, "hipNothing");
    OK(roctracer_disable_op_callback(ACTIVITY_DOMAIN_HIP_API, operation));
    fails(roctracer_op_code(ACTIVITY_DOMAIN_HIP_API, NULL, &operation, NULL), argument, "name");
    fails(roctracer_set_properties(ACTIVITY_DOMAIN_EXT_API, NULL), argument, "properties");
    fails(roctracer_get_timestamp(NULL), argument, "time");
    fails(roctracer_next_record(NULL, NULL), argument, "record");
    fails(roctracer_open_pool(NULL), argument, "properties");

    fails(roctracer_enable_domain_activity(ACTIVITY_DOMAIN_HIP_OPS), ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED, "default pool");
    OK(roctracer_flush_activity() | roctracer_close_pool());
    roctracer_properties_t properties = {.alloc_fun = refuse_memory};
    fails(roctracer_open_pool(&properties), ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION, "memory");
    properties = (roctracer_properties_t){.buffer_size = SIZE_MAX};
    fails(roctracer_open_pool(&properties), ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION, "memory");
    properties.buffer_size = 0;
    OK(roctracer_open_pool(&properties));
    fails(roctracer_open_pool(&properties), ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED, "already");

    roctracer_pool_t *stale = roctracer_default_pool(), *other = open_pool(0, NULL, NULL);
    REQUIRE(roctracer_default_pool_expl(other) == stale && roctracer_default_pool_expl(NULL) == other);
    OK(roctracer_close_pool_expl(stale));
    fails(roctracer_close_pool_expl(stale), argument, "not an open pool");
    fails(roctracer_flush_activity_expl(&properties), argument, "not an open pool");
    fails(roctracer_enable_domain_activity_expl(ACTIVITY_DOMAIN_HIP_API, stale), argument, "not an open pool");
    REQUIRE(roctracer_default_pool_expl(stale) == other && roctracer_default_pool() == other);

    // A domain with no operations looks at no callback.
    OK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_EXT_API, NULL, NULL));

    uint64_t id = 1;
    fails(roctracer_activity_pop_external_correlation_id(&id), ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID, "pop");
    REQUIRE(id == 0);
}

int roctracer_enable_callback(activity_rtapi_callback_t, void *), roctracer_disable_callback(void);
int roctracer_enable_activity(void), roctracer_disable_activity(void);

static void say_started(void) { puts("started"); }
static void say_stopped(void) { puts("stopped"); }

static uint64_t boottime(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static void use_everything(void) {
    uint64_t before = boottime(), time = now(), after = boottime(), id;
    REQUIRE(before - 10000 < time && time < after + 10000);

    for (int round = 0; round < 1000; round++) {
        OK(roctracer_open_pool(&(roctracer_properties_t){.buffer_size = 1000 + round}));
        if (round % 100 == 0) OK(roctracer_enable_callback(ignore, NULL) | roctracer_enable_activity());
        OK(roctracer_disable_callback() | roctracer_disable_activity() | roctracer_close_pool());
    }
    for (uint64_t pushed = 0; pushed < 100000; pushed++) OK(roctracer_activity_push_external_correlation_id(pushed));
    for (uint64_t pushed = 100000; pushed-- > 0;) REQUIRE(roctracer_activity_pop_external_correlation_id(&id) == 0 && id == pushed);

    OK(roctracer_set_properties(ACTIVITY_DOMAIN_EXT_API, &(roctracer_ext_properties_t){say_started, say_stopped}));
    roctracer_start(), roctracer_stop(), roctracer_stop(), roctracer_start();
    printf("%u.%u %s %s\n", roctracer_version_major(), roctracer_version_minor(),
           roctracer_op_string(ACTIVITY_DOMAIN_HSA_OPS, 1, 0), roctracer_op_string(ACTIVITY_DOMAIN_HSA_EVT, 5, 0));
}

void *__libc_malloc(size_t);
static volatile int starved;
void *malloc(size_t size) { return starved ? NULL : __libc_malloc(size); }

static void do_without_memory(void) {
    now();
    starved = 1;
    REQUIRE(roctracer_open_pool(&(roctracer_properties_t){.buffer_size = 1000}) == ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION);
    long refused = 0;
    for (long argument = 0; argument < 1000; argument++)
        refused += roctracer_enable_domain_callback(ACTIVITY_DOMAIN_ROCTX, ignore, (void *)argument) == ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION;
    starved = 0;
    REQUIRE(refused > 990);
    OK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_ROCTX, ignore, NULL));
}

static void print_names(uint32_t domain) {
    for (uint32_t operation = 0, code; operation < 500; operation++) {
        const char *name = roctracer_op_string(domain, operation, 0);
        if (is(name, "unknown")) continue;
        REQUIRE(roctracer_op_code(domain, name, &code, NULL) == 0 && code == operation);
        printf("%s\t%u\n", name, operation);
    }
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    if (is(arguments[1], "bad-input")) give_bad_input();
    else if (is(arguments[1], "everything")) use_everything();
    else if (is(arguments[1], "no-memory")) do_without_memory();
    else print_names(is(arguments[1], "hip") ? ACTIVITY_DOMAIN_HIP_API : ACTIVITY_DOMAIN_HSA_API);
}
