// A roctracer tool that counts the records which have the name of graph_lifetime.hip's kernel.
#include <roctracer/roctracer.h>
#include <stdio.h>
#include <string.h>

#include "../vgpu/require.h"

enum { DISPATCH = 0 };

static int kernels;

static void count(const char *begin, const char *end, void *unused) {
    (void)unused;
    for (const roctracer_record_t *record = (const void *)begin; (const char *)record < end;) {
        kernels += strstr(record->kernel_name, "a_kernel_whose_name_is_on_the_heap") != NULL;
        REQUIRE(roctracer_next_record(record, &record) == ROCTRACER_STATUS_SUCCESS);
    }
}

__attribute__((constructor)) static void start(void) {
    roctracer_properties_t pool = {.buffer_size = 1 << 16, .buffer_callback_fun = count};
    REQUIRE(roctracer_open_pool(&pool) == ROCTRACER_STATUS_SUCCESS);
    REQUIRE(roctracer_enable_op_activity(ACTIVITY_DOMAIN_HIP_OPS, DISPATCH) == ROCTRACER_STATUS_SUCCESS);
}

__attribute__((destructor)) static void finish(void) {
    REQUIRE(roctracer_flush_activity() == ROCTRACER_STATUS_SUCCESS);
    printf("%d kernels\n", kernels);
}
