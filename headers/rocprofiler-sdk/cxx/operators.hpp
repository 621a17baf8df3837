// The six comparisons for the SDK's handles and small structs, so that they can be keys.

#pragma once

#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/counters.h>
#include <rocprofiler-sdk/cxx/details/handles.hpp>

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

namespace rocprofiler::sdk::operators {

template <typename Handle>
bool equal(Handle left, Handle right)
{
    return left.handle == right.handle;
}

template <typename Handle>
bool less(Handle left, Handle right)
{
    return left.handle < right.handle;
}

// Two values compare as their keys do.
namespace details {

inline std::string_view text(const char *name) { return name ? name : ""; }

template <typename Handle>
uint64_t key(const Handle &id)
{
    return id.handle;
}

inline uint64_t key(const rocprofiler_agent_v0_t &agent) { return agent.id.handle; }

/// Volume comes first. Three 32-bit factors need more than 64 bits.
inline auto key(const rocprofiler_dim3_t &dim)
{
    return std::tuple(static_cast<__uint128_t>(dim.x) * dim.y * dim.z, dim.x, dim.y, dim.z);
}

inline auto key(const rocprofiler_version_triplet_t &version)
{
    return std::tuple(version.major, version.minor, version.patch);
}

inline auto key(const rocprofiler_counter_record_dimension_info_t &dimension)
{
    return std::tuple(dimension.id, dimension.instance_size, text(dimension.name));
}

inline auto key(const rocprofiler_counter_dimension_info_t &position)
{
    return std::tuple(text(position.dimension_name), position.index, position.size);
}

inline auto key(const rocprofiler_counter_record_dimension_instance_info_t &instance)
{
    std::vector<std::optional<decltype(key(**instance.dimensions))>> positions;
    for (uint64_t i = 0; i < instance.dimensions_count; i++) {
        const auto *position = instance.dimensions[i];
        positions.push_back(position ? std::optional(key(*position)) : std::nullopt);
    }
    return std::tuple(instance.instance_id, instance.counter_id, positions.size(), positions);
}

}  // namespace details
}  // namespace rocprofiler::sdk::operators

#define ROCPROFILER_CXX_COMPARISON(Type, op)             \
    inline bool operator op(Type left, Type right)       \
    {                                                    \
        using rocprofiler::sdk::operators::details::key; \
        return key(left) op key(right);                  \
    }

#define ROCPROFILER_CXX_COMPARISONS(Type) \
    ROCPROFILER_CXX_COMPARISON(Type, ==)  \
    ROCPROFILER_CXX_COMPARISON(Type, !=)  \
    ROCPROFILER_CXX_COMPARISON(Type, <)   \
    ROCPROFILER_CXX_COMPARISON(Type, >)   \
    ROCPROFILER_CXX_COMPARISON(Type, <=)  \
    ROCPROFILER_CXX_COMPARISON(Type, >=)

ROCPROFILER_CXX_FOR_EACH_HANDLE(ROCPROFILER_CXX_COMPARISONS)
ROCPROFILER_CXX_COMPARISONS(rocprofiler_dim3_t)
ROCPROFILER_CXX_COMPARISONS(rocprofiler_version_triplet_t)
ROCPROFILER_CXX_COMPARISONS(const rocprofiler_agent_v0_t &)
ROCPROFILER_CXX_COMPARISONS(const rocprofiler_counter_dimension_info_t &)
ROCPROFILER_CXX_COMPARISONS(const rocprofiler_counter_record_dimension_info_t &)
ROCPROFILER_CXX_COMPARISONS(const rocprofiler_counter_record_dimension_instance_info_t &)

#undef ROCPROFILER_CXX_COMPARISONS
#undef ROCPROFILER_CXX_COMPARISON
