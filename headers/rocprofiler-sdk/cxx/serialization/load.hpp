// cereal's `load` for agents, code objects and kernel symbols, as save.hpp writes them.
//
// These structs own nothing, so the text and arrays that a loaded one points to are never freed.

#pragma once

#include <rocprofiler-sdk/cxx/details/cereal.hpp>
#include <rocprofiler-sdk/cxx/name_info.hpp>
#include <rocprofiler-sdk/cxx/utility.hpp>
#include <rocprofiler-sdk/rocprofiler.h>

#include <list>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace rocprofiler::sdk::serialization {

/// Keeps `value` until the process ends, where a leak checker can still reach it.
template <typename Value>
const Value &keep(Value value)
{
    static std::mutex mutex;
    static auto *kept = new std::list<Value>;
    const std::lock_guard<std::mutex> lock(mutex);
    return kept->emplace_back(std::move(value));
}

}  // namespace rocprofiler::sdk::serialization

ROCPROFILER_SDK_CEREAL_NAMESPACE_BEGIN

#define ROCP_STRUCT(Type, keys)              \
    template <typename Archive>              \
    void load(Archive &archive, Type &value) \
    {                                        \
        keys                                 \
    }
// Through a variable, since no reference can be bound to a bit-field.
#define ROCP_GET(key, Type, assignment) \
    {                                   \
        Type loaded{};                  \
        archive(make_nvp(key, loaded)); \
        assignment;                     \
    }
#define ROCP_FIELD(member) \
    ROCP_GET(#member, decltype(value.member), value.member = loaded)
#define ROCP_REGISTER_FIELD(member) \
    ROCP_GET(#member, decltype(value.ui32.member), value.ui32.member = loaded)
#define ROCP_ARRAY(member) archive(make_nvp(#member, value.member));
#define ROCP_TEXT(member)          \
    ROCP_GET(#member, std::string, \
             value.member = ::rocprofiler::sdk::serialization::keep(loaded).c_str())
#define ROCP_LIST(member, count)                                                    \
    ROCP_GET(#member, std::vector<std::decay_t<decltype(*value.member)>>,           \
             value.member = ::rocprofiler::sdk::serialization::keep(loaded).data(); \
             value.count = loaded.size())
#define ROCP_WHEN(member, wanted, keys) \
    if (value.member == wanted) {       \
        keys                            \
    }

#include <rocprofiler-sdk/cxx/details/loaded_structs.inc>

#undef ROCP_ARRAY
#undef ROCP_FIELD
#undef ROCP_GET
#undef ROCP_LIST
#undef ROCP_REGISTER_FIELD
#undef ROCP_STRUCT
#undef ROCP_TEXT
#undef ROCP_WHEN

ROCPROFILER_SDK_CEREAL_NAMESPACE_END
