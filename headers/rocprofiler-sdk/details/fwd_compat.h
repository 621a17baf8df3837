// The part of fwd.h that has no Rust counterpart: an inline function and older names.

#pragma once

#include <rocprofiler-sdk/fwd.h>

/// The `hash` of a record header with this category and kind.
static inline uint64_t rocprofiler_record_header_compute_hash(uint32_t category, uint32_t kind)
{
    return ROCPROFILER_UINT64_C(0x100000000) * kind + category;
}

ROCPROFILER_SDK_DEPRECATED("use rocprofiler_counter_record_dimension_info_t")
typedef rocprofiler_counter_record_dimension_info_t rocprofiler_record_dimension_info_t;

ROCPROFILER_SDK_DEPRECATED("use rocprofiler_counter_record_t")
typedef rocprofiler_counter_record_t rocprofiler_record_counter_t;

#if ROCPROFILER_SDK_BETA_COMPAT > 0
ROCPROFILER_SDK_DEPRECATED("use rocprofiler_counter_config_id_t")
typedef rocprofiler_counter_config_id_t rocprofiler_profile_config_id_t;
#endif
