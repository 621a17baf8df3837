// What roctracer's clients share.

#pragma once

#include <roctracer/roctracer.h>
#include <roctracer/roctracer_ext.h>

#include "roctx/support.h"

#define OK(call) REQUIRE((call) == 0)

#define FOR_EACH_RECORD(record, begin, end)                                                           \
    for (const roctracer_record_t *record = (const roctracer_record_t *)(begin); (const char *)record < (end); \
         roctracer_next_record(record, &record))

static inline roctracer_pool_t *open_pool(size_t size, roctracer_buffer_callback_t callback, void *argument) {
    roctracer_properties_t properties = {0, size, NULL, NULL, callback, argument};
    roctracer_pool_t *pool;
    OK(roctracer_open_pool_expl(&properties, &pool));
    return pool;
}

static inline uint64_t now(void) {
    uint64_t time;
    OK(roctracer_get_timestamp(&time));
    return time;
}
