// Traces the markers of a roctx library that it opens itself, before or after enabling the domain.

#include <roctracer/roctracer_roctx.h>

#include "support.h"

static void print_marker(uint32_t domain, uint32_t operation, const void *data, void *label) {
    const roctx_api_data_t *marker = data;
    REQUIRE(domain == ACTIVITY_DOMAIN_ROCTX);
    dprintf(1, "%s sees %u %s %lu\n", (char *)label, operation, marker->args.message ?: "-", marker->args.id);
}

// Takes the roctx library, "before" or "after", and the roctracer library to enable the domain through.
int main(int count, char **arguments) {
    REQUIRE(count == 4);
    __typeof__(roctracer_enable_domain_callback) *enable = dlsym(open_library(arguments[3], 0), "roctracer_enable_domain_callback");
    if (is(arguments[2], "after")) OK(enable(ACTIVITY_DOMAIN_ROCTX, print_marker, "roctracer"));
    void *roctx = open_library(arguments[1], RTLD_LOCAL);
#define CALL(name) ((__typeof__(name) *)dlsym(roctx, #name))
    if (is(arguments[2], "before")) {
        REQUIRE(CALL(roctxRangePop)() == -1);
        OK(enable(ACTIVITY_DOMAIN_ROCTX, print_marker, "roctracer"));
    }
    CALL(roctxMarkA)("first");
    REQUIRE(CALL(roctxRangePushA)("range") == 0 && CALL(roctxRangePop)() == 0);
    roctracer_stop();
    CALL(roctxRangeStop)(CALL(roctxRangeStartA)("across"));
    OK(roctracer_disable_op_callback(ACTIVITY_DOMAIN_ROCTX, ROCTX_API_ID_roctxMarkA));
    CALL(roctxMarkA)("filtered");
    OK(roctracer_disable_domain_callback(ACTIVITY_DOMAIN_ROCTX));
    CALL(roctxMarkA)("disabled");
}
