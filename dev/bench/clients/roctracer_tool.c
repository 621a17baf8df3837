// A roctracer tool that only counts.
#include <roctracer/roctracer.h>

#include "tally.h"
#include "tool.h"

// From roctracer_hip.h, which would need HIP's headers.
enum { DISPATCH_OPERATION = 0 };

static void on_marker(uint32_t domain, uint32_t operation, const void* data, void* argument) {
    (void)domain, (void)operation, (void)data, (void)argument;
    tally_add(1);
}

static void on_call(uint32_t domain, uint32_t operation, const void* data, void* argument) {
    (void)domain, (void)operation, (void)argument;
    const struct {
        uint64_t correlation_id;
        uint32_t phase;
    }* call = data;
    tally_add(call->phase == ACTIVITY_API_PHASE_EXIT);
}

static void on_records(const char* begin, const char* end, void* argument) {
    (void)argument;
    for (const roctracer_record_t* record = (const void*)begin; (const char*)record < end;) {
        tally_add(record->op == DISPATCH_OPERATION);
        CHECK(roctracer_next_record(record, &record));
    }
}

void bench_tool_prepare(void) {
    if (is_set_to("BENCH_DOMAIN", "markers")) {
        CHECK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_ROCTX, on_marker, NULL));
    } else if (is_set_to("BENCH_DOMAIN", "calls")) {
        CHECK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_HIP_API, on_call, NULL));
    } else {
        roctracer_properties_t pool = {.buffer_size = 1 << 20, .buffer_callback_fun = on_records};
        CHECK(roctracer_open_pool(&pool));
        CHECK(roctracer_enable_domain_activity(ACTIVITY_DOMAIN_HIP_OPS));
    }
}

long bench_tool_seen(void) {
    if (roctracer_default_pool()) CHECK(roctracer_flush_activity());
    return tally_total();
}
