// Prints everything that a program can observe of libroctx64.

#include <roctracer/roctx.h>

#include "support.h"

void roctxRegisterTracerCallback(int (*tracer)(uint32_t domain, uint32_t operation, void *data));

static int print_marker(uint32_t domain, uint32_t operation, void *data) {
    struct {
        const char *message;
        roctx_range_id_t id;
    } *marker = data;
    printf("tracer %u %u %s %lu\n", domain, operation, marker->message ? marker->message : "-", marker->id);
    return 0;
}

static void *use_ranges(void *unused) {
    printf("pop %d\n", roctxRangePop());
    printf("push %d\n", roctxRangePush("outer"));
    printf("push %d\n", roctxRangePush(NULL));
    roctxMark("");
    roctxMark(NULL);
    roctx_range_id_t id = roctxRangeStart("across");
    printf("start %lu\n", id);
    roctxRangeStop(id);
    roctxRangeStop(id);
    roctxRangeStop(12345);
    printf("pop %d\n", roctxRangePop());
    return unused;
}

int main(void) {
    printf("version %u.%u\n", roctx_version_major(), roctx_version_minor());
    use_ranges(NULL);
    roctxRegisterTracerCallback(print_marker);
    on_threads(1, use_ranges);
    use_ranges(NULL);
    roctxRegisterTracerCallback(NULL);
    on_threads(1, use_ranges);
    REQUIRE(dlerror() == NULL);
}
