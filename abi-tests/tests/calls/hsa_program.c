// Calls a function of each of HSA's four tables, then restarts HSA.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>

#include "tool.h"

#define HSA(call) REQUIRE((call) == HSA_STATUS_SUCCESS)

static hsa_status_t keep_last(hsa_agent_t agent, void *last) {
    *(hsa_agent_t *)last = agent;
    return HSA_STATUS_SUCCESS;
}

static void use_a_signal(hsa_signal_value_t value) {
    hsa_signal_t signal;
    HSA(hsa_signal_create(value, 0, NULL, &signal));
    note("signal", (void *)signal.handle);
    hsa_signal_subtract_relaxed(signal, -2);
    REQUIRE(hsa_signal_load_relaxed(signal) == value + 2);
    HSA(hsa_signal_destroy(signal));
}

int main(void) {
    HSA(hsa_init());
    note("core", NULL);
    hsa_agent_t gpu;
    HSA(hsa_iterate_agents(keep_last, &gpu));
    note("gpu", (void *)gpu.handle);
    use_a_signal(40);

    note("extensions", NULL);
    hsa_amd_coherency_type_t coherency;
    HSA(hsa_amd_coherency_get_type(gpu, &coherency));
    hsa_ext_image_format_t format = {HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT, HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA};
    uint32_t capabilities;
    hsa_status_t status = hsa_ext_image_get_capability(gpu, HSA_EXT_IMAGE_GEOMETRY_2D, &format, &capabilities);
    note("image status", (void *)status);
    note("finalizer", NULL);
    REQUIRE(hsa_ext_program_destroy((hsa_ext_program_t){0}) != HSA_STATUS_SUCCESS);

    note("shutting down", NULL);
    HSA(hsa_shut_down());
    HSA(hsa_init());
    note("restarted", NULL);
    use_a_signal(50);
    note("end", NULL);
    HSA(hsa_shut_down());
}
