// Stands in for a wheel's extension module, which traces its own marker as PyTorch does.
// With BUNDLED, it is a bundled copy of a ROCm library instead, and does nothing.

#include <roctracer/roctracer.h>
#include <roctracer/roctracer_roctx.h>
#include <roctracer/roctx.h>
#include <stdio.h>

#ifdef BUNDLED

void roctxMarkA(const char *message) { (void)message; }

roctracer_status_t roctracer_enable_domain_callback(activity_domain_t domain, activity_rtapi_callback_t callback,
                                                    void *argument) {
    (void)domain, (void)callback, (void)argument;
    return ROCTRACER_STATUS_SUCCESS;
}

#else

static void print_marker(uint32_t domain, uint32_t operation, const void *data, void *argument) {
    (void)domain, (void)operation, (void)argument;
    puts(((const roctx_api_data_t *)data)->args.message);
}

void train(void) {
    roctracer_enable_domain_callback(ACTIVITY_DOMAIN_ROCTX, print_marker, NULL);
    roctxMarkA("step");
}

#endif
