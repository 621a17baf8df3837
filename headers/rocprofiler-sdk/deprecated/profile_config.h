// The names that the functions of counter_config.h had before version 1.0.

#pragma once

#include <rocprofiler-sdk/counter_config.h>

ROCPROFILER_SDK_DEPRECATED("use rocprofiler_create_counter_config")
static inline rocprofiler_status_t rocprofiler_create_profile_config(
    rocprofiler_agent_id_t agent,
    rocprofiler_counter_id_t *counters,
    size_t count,
    rocprofiler_counter_config_id_t *config)
{
    return rocprofiler_create_counter_config(agent, counters, count, config);
}

ROCPROFILER_SDK_DEPRECATED("use rocprofiler_destroy_counter_config")
static inline rocprofiler_status_t rocprofiler_destroy_profile_config(
    rocprofiler_counter_config_id_t config)
{
    return rocprofiler_destroy_counter_config(config);
}
