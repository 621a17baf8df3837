// The name of any enumerator of the SDK, also at compile time.
//
//     static_assert(get_enum_label(ROCPROFILER_AGENT_TYPE_GPU) == "ROCPROFILER_AGENT_TYPE_GPU");

#pragma once

#include <rocprofiler-sdk/experimental/thread_trace.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <string_view>

namespace rocprofiler::sdk {
namespace details {

template <typename Enum>
struct enum_label {
    Enum value;
    const char *name;
};

template <typename Enum>
struct enum_labels;

#define ROCPROFILER_CXX_LABEL(enumerator) {enumerator, #enumerator},
#define ROCPROFILER_CXX_ENUM(Enum, ...)                              \
    template <>                                                      \
    struct enum_labels<Enum> {                                       \
        static constexpr const char *unknown = "unsupported_" #Enum; \
        static constexpr enum_label<Enum> all[] = {__VA_ARGS__};     \
    };
#include <rocprofiler-sdk/cxx/details/enumerators.inc>
#undef ROCPROFILER_CXX_ENUM
#undef ROCPROFILER_CXX_LABEL

}  // namespace details

/// A negative value, a `_LAST` and a number without a name give `unsupported_` and the type's name.
template <typename Enum>
constexpr std::string_view get_enum_label(Enum value)
{
    for (const auto &label : details::enum_labels<Enum>::all) {
        if (label.value == value)
            return label.name;
    }
    return details::enum_labels<Enum>::unknown;
}

}  // namespace rocprofiler::sdk
