// cereal's `save` for the SDK's types, under the keys of rocprofv3's JSON.

#pragma once

#include <rocprofiler-sdk/cxx/container/c_array.hpp>
#include <rocprofiler-sdk/cxx/details/cereal.hpp>
#include <rocprofiler-sdk/cxx/name_info.hpp>
#include <rocprofiler-sdk/cxx/utility.hpp>
#include <rocprofiler-sdk/rocprofiler.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rocprofiler::sdk::serialization {

/// A null pointer is saved as empty text.
inline std::string text(const char *name) { return name ? name : ""; }
inline std::string text(std::string_view name) { return std::string(name); }

/// One argument of a call, as the SDK prints it.
struct buffer_tracing_args {
    std::string type, name, value;
};

/// The arguments in an `_EXT` record, in order.
template <typename Record>
std::vector<buffer_tracing_args> get_buffer_tracing_args(Record &record)
{
    using Arguments = std::vector<buffer_tracing_args>;
    rocprofiler_record_header_t header{};
    header.category = ROCPROFILER_BUFFER_CATEGORY_TRACING;
    header.kind = record.kind;
    header.payload = const_cast<std::remove_const_t<Record> *>(&record);

    Arguments arguments;
    const auto append = [](auto, auto, uint32_t, const void *, int32_t, const char *type,
                           const char *name, const char *value, void *list) {
        static_cast<Arguments *>(list)->push_back({text(type), text(name), text(value)});
        return 0;
    };
    rocprofiler_iterate_buffer_tracing_record_args(header, append, &arguments);
    return arguments;
}

}  // namespace rocprofiler::sdk::serialization

ROCPROFILER_SDK_CEREAL_NAMESPACE_BEGIN

namespace sdk = ::rocprofiler::sdk;

/// Of an array of pointers, what they point to is saved, and null ones are left out.
template <typename Archive, typename Item>
void save(Archive &archive, const sdk::container::c_array<Item> &items)
{
    size_type count = items.size();
    if constexpr (std::is_pointer_v<Item>)
        count -= std::count(items.begin(), items.end(), nullptr);
    archive(make_size_tag(count));
    for (const Item &item : items) {
        if constexpr (!std::is_pointer_v<Item>)
            archive(item);
        else if (item)
            archive(*item);
    }
}

template <typename Archive, typename Kind, typename Text>
void save(Archive &archive, const sdk::utility::name_info_impl<Kind, Text> &kind)
{
    std::vector<std::string> operations;
    for (const Text &operation : kind.operations)
        operations.push_back(sdk::serialization::text(operation));
    archive(make_nvp("kind", sdk::serialization::text(kind.name)), make_nvp("operations", operations));
}

template <typename Archive, typename Kind, typename Text>
void save(Archive &archive, const sdk::utility::name_info<Kind, Text> &kinds)
{
    archive(make_size_tag(static_cast<size_type>(kinds.size())));
    for (const auto &kind : kinds)
        archive(kind);
}

#define ROCP_STRUCT(Type, keys)                    \
    template <typename Archive>                    \
    void save(Archive &archive, const Type &value) \
    {                                              \
        keys                                       \
    }
#define ROCP_PUT(key, expression) archive(make_nvp(key, expression));
// The cast copies, since no reference can be bound to a bit-field.
#define ROCP_NAMED(key, member) \
    ROCP_PUT(key, static_cast<decltype(value.member)>(value.member))
#define ROCP_FIELD(member) ROCP_NAMED(#member, member)
#define ROCP_REGISTER_FIELD(member) ROCP_NAMED(#member, ui32.member)
#define ROCP_ARRAY(member) ROCP_PUT(#member, value.member)
#define ROCP_TEXT(member) \
    ROCP_PUT(#member, sdk::serialization::text(value.member))
#define ROCP_HEX(member) \
    ROCP_PUT(#member, sdk::utility::as_hex(value.member.handle, 16))
#define ROCP_NAMED_LIST(key, member, count) \
    ROCP_PUT(key, sdk::container::make_c_array(value.member, value.count))
#define ROCP_LIST(member, count) ROCP_NAMED_LIST(#member, member, count)
#define ROCP_WHEN(member, wanted, keys) \
    if (value.member == wanted) {       \
        keys                            \
    }
#define ROCP_QUEUE() ROCP_PUT("queue_id", *value.queue)
#define ROCP_ARGUMENTS() \
    ROCP_PUT("args", sdk::serialization::get_buffer_tracing_args(value))
#define ROCP_LABEL(key, member, kind)                                                 \
    ROCP_PUT(key, sdk::serialization::text(rocprofiler_get_pc_sampling_##kind##_name( \
                      static_cast<rocprofiler_pc_sampling_##kind##_t>(value.member))))

#include <rocprofiler-sdk/cxx/details/loaded_structs.inc>
#include <rocprofiler-sdk/cxx/details/saved_structs.inc>

#undef ROCP_ARGUMENTS
#undef ROCP_ARRAY
#undef ROCP_FIELD
#undef ROCP_HEX
#undef ROCP_LABEL
#undef ROCP_LIST
#undef ROCP_NAMED
#undef ROCP_NAMED_LIST
#undef ROCP_PUT
#undef ROCP_QUEUE
#undef ROCP_REGISTER_FIELD
#undef ROCP_STRUCT
#undef ROCP_TEXT
#undef ROCP_WHEN

ROCPROFILER_SDK_CEREAL_NAMESPACE_END
