// Unpacks the version numbers that the SDK hands to tools.

#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <cstdint>

namespace rocprofiler::sdk::version {

/// The inverse of `ROCPROFILER_SDK_COMPUTE_VERSION_VALUE`.
template <uint64_t base = 100>
constexpr rocprofiler_version_triplet_t compute_version_triplet(uint64_t packed)
{
    return {uint32_t(packed / base / base), uint32_t(packed / base % base), uint32_t(packed % base)};
}

}  // namespace rocprofiler::sdk::version
