// The categories of rocprofv3's Perfetto traces, for tools that use Perfetto's SDK.
//
// This header calls PERFETTO_DEFINE_CATEGORIES, so one source file of the tool must have
// PERFETTO_TRACK_EVENT_STATIC_STORAGE().

#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <perfetto.h>

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#define ROCPROFILER_CXX_FOR_EACH_CATEGORY(apply)                \
    apply(counter_collection, "Values of hardware counters")    \
    apply(hip_api, "Calls into HIP")                            \
    apply(hsa_api, "Calls into HSA")                            \
    apply(kernel_dispatch, "Kernels on the GPU")                \
    apply(kfd_events, "Events of the kernel driver")            \
    apply(marker_api, "Ranges and marks")                       \
    apply(memory_allocation, "Allocations and frees")           \
    apply(memory_copy, "Copies by the GPU's engines")           \
    apply(openmp, "OpenMP regions")                             \
    apply(rccl_api, "Calls into RCCL")                          \
    apply(rocdecode_api, "Calls into rocDecode")                \
    apply(rocjpeg_api, "Calls into rocJPEG")                    \
    apply(scratch_memory, "Scratch memory that kernels needed")

namespace rocprofiler::sdk {

/// Has the `name` and `description` of a type in the namespace `category`.
template <typename Category>
struct perfetto_category;

#define ROCPROFILER_CXX_DECLARE(tag, text)               \
    namespace category {                                 \
    struct tag {};                                       \
    }                                                    \
    template <>                                          \
    struct perfetto_category<category::tag> {            \
        static constexpr const char *name = #tag;        \
        static constexpr const char *description = text; \
    };
ROCPROFILER_CXX_FOR_EACH_CATEGORY(ROCPROFILER_CXX_DECLARE)
ROCPROFILER_CXX_DECLARE(none, "Everything else")
#undef ROCPROFILER_CXX_DECLARE

}  // namespace rocprofiler::sdk

#define ROCPROFILER_CXX_REGISTER(tag, text) ::perfetto::Category(#tag).SetDescription(text),
PERFETTO_DEFINE_CATEGORIES(ROCPROFILER_CXX_FOR_EACH_CATEGORY(ROCPROFILER_CXX_REGISTER)
                               ::perfetto::Category("none").SetDescription("Everything else"));
#undef ROCPROFILER_CXX_REGISTER
#undef ROCPROFILER_CXX_FOR_EACH_CATEGORY

namespace rocprofiler::sdk {

using perfetto_event_context_t = ::perfetto::EventContext;

/// Adds an argument to an event. What Perfetto has no type for is printed with `<<`.
template <typename Value>
void add_perfetto_annotation(perfetto_event_context_t &context, std::string_view name,
                             const Value &value)
{
    auto *annotation = context.event()->add_debug_annotations();
    annotation->set_name(std::string(name));
    if constexpr (std::is_convertible_v<Value, const char *>) {
        const char *text = value;
        annotation->set_string_value(std::string(text ? text : ""));
    } else if constexpr (std::is_same_v<Value, bool>) {
        annotation->set_bool_value(value);
    } else if constexpr (std::is_floating_point_v<Value>) {
        annotation->set_double_value(static_cast<double>(value));
    } else if constexpr (std::is_unsigned_v<Value>) {
        annotation->set_uint_value(value);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
        annotation->set_int_value(static_cast<std::int64_t>(value));
    } else if constexpr (std::is_pointer_v<Value>) {
        annotation->set_pointer_value(reinterpret_cast<std::uintptr_t>(value));
    } else {
        std::ostringstream text;
        text << value;
        annotation->set_string_value(text.str());
    }
}

/// The cases that callback and buffer kinds have in common.
#define ROCPROFILER_CXX_SHARED_KINDS(KIND)      \
    case KIND##_HSA_CORE_API:                   \
    case KIND##_HSA_AMD_EXT_API:                \
    case KIND##_HSA_IMAGE_EXT_API:              \
    case KIND##_HSA_FINALIZE_EXT_API:           \
        return "hsa_api";                       \
    case KIND##_HIP_RUNTIME_API:                \
    case KIND##_HIP_COMPILER_API:               \
    case KIND##_HIP_STREAM:                     \
    case KIND##_HIP_GRAPH:                      \
        return "hip_api";                       \
    case KIND##_MARKER_CORE_API:                \
    case KIND##_MARKER_CORE_RANGE_API:          \
    case KIND##_MARKER_CONTROL_API:             \
    case KIND##_MARKER_NAME_API:                \
        return "marker_api";                    \
    case KIND##_KERNEL_DISPATCH:                \
        return "kernel_dispatch";               \
    case KIND##_MEMORY_ALLOCATION:              \
        return "memory_allocation";             \
    case KIND##_MEMORY_COPY:                    \
        return "memory_copy";                   \
    case KIND##_OMPT:                           \
        return "openmp";                        \
    case KIND##_RCCL_API:                       \
        return "rccl_api";                      \
    case KIND##_ROCDECODE_API:                  \
        return "rocdecode_api";                 \
    case KIND##_ROCJPEG_API:                    \
        return "rocjpeg_api";                   \
    case KIND##_SCRATCH_MEMORY:                 \
        return "scratch_memory";

/// The name of a kind's category: "none" if it has no other, and null if there is no such kind.
constexpr const char *get_perfetto_category(rocprofiler_callback_tracing_kind_t kind)
{
    switch (kind) {
        ROCPROFILER_CXX_SHARED_KINDS(ROCPROFILER_CALLBACK_TRACING)
    default:
        return kind < ROCPROFILER_CALLBACK_TRACING_LAST ? "none" : nullptr;
    }
}

constexpr const char *get_perfetto_category(rocprofiler_buffer_tracing_kind_t kind)
{
    switch (kind) {
        ROCPROFILER_CXX_SHARED_KINDS(ROCPROFILER_BUFFER_TRACING)
    case ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT:
    case ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT:
        return "hip_api";
    case ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT:
        return "rocdecode_api";
    case ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS:
    case ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_FAULT:
    case ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE:
    case ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE:
    case ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU:
    case ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT:
    case ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE:
    case ROCPROFILER_BUFFER_TRACING_KFD_QUEUE:
        return "kfd_events";
    default:
        return kind < ROCPROFILER_BUFFER_TRACING_LAST ? "none" : nullptr;
    }
}

#undef ROCPROFILER_CXX_SHARED_KINDS

}  // namespace rocprofiler::sdk
