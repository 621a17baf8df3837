// Tables of the names of all tracing kinds and their operations.
//
//     auto names = rocprofiler::sdk::get_callback_tracing_names();
//     std::cout << names.at(record.kind) << ' ' << names.at(record.kind, record.operation);

#pragma once

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/fwd.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace rocprofiler::sdk {
namespace utility {

/// One kind: its number, its name, and its operations' names by number. `Text` is
/// `std::string_view`, `std::string` or `const char *`; a missing name is a default `Text`.
template <typename Kind, typename Text = std::string_view>
struct name_info_impl {
    using enum_type = Kind;
    using value_type = Text;
    using return_type = Text;
    using item_type = std::pair<rocprofiler_tracing_operation_t, const Text *>;
    using item_array_t = std::vector<item_type>;

    Text operator()() const { return name; }
    Text operator()(std::size_t operation) const { return operations.at(operation); }
    Text operator[](std::size_t operation) const { return operations.at(operation); }

    /// Each operation's number, with a pointer to its name.
    item_array_t items() const
    {
        item_array_t numbered;
        for (const Text &operation : operations)
            numbered.emplace_back(&operation - operations.data(), &operation);
        return numbered;
    }

    Kind value{};
    Text name{};
    std::vector<Text> operations{};
};

/// All kinds, by number. A number beyond the table throws `std::out_of_range`.
template <typename Kind, typename Text = std::string_view>
struct name_info {
    using enum_type = Kind;
    using value_type = name_info_impl<Kind, Text>;
    using return_type = Text;
    using item_type = const value_type *;
    using item_array_t = std::vector<item_type>;

    /// Sets a name. Names may be set in any order.
    void emplace(Kind kind, const char *name) { entry(kind).name = Text(name); }
    void emplace(Kind kind, rocprofiler_tracing_operation_t operation, const char *name)
    {
        auto &names = entry(kind).operations;
        const auto index = static_cast<std::size_t>(operation);
        if (index >= names.size())
            names.resize(index + 1);
        names.at(index) = Text(name);
    }

    Text at(Kind kind) const { return kinds.at(kind).name; }
    Text at(Kind kind, rocprofiler_tracing_operation_t operation) const
    {
        return kinds.at(kind)[static_cast<std::size_t>(operation)];
    }

    value_type &operator[](std::size_t kind) { return kinds.at(kind); }
    const value_type &operator[](std::size_t kind) const { return kinds.at(kind); }

    std::size_t size() const { return kinds.size(); }
    auto begin() { return kinds.begin(); }
    auto begin() const { return kinds.begin(); }
    auto end() { return kinds.end(); }
    auto end() const { return kinds.end(); }

    /// A pointer to each kind.
    item_array_t items() const
    {
        item_array_t pointers;
        for (const value_type &kind : kinds)
            pointers.push_back(&kind);
        return pointers;
    }

private:
    value_type &entry(Kind kind)
    {
        while (kinds.size() <= static_cast<std::size_t>(kind))
            kinds.push_back({static_cast<Kind>(kinds.size()), {}, {}});
        return kinds[kind];
    }

    std::vector<value_type> kinds;
};

}  // namespace utility

template <typename Text = std::string_view>
using callback_name_info_t = utility::name_info<rocprofiler_callback_tracing_kind_t, Text>;
template <typename Text = std::string_view>
using buffer_name_info_t = utility::name_info<rocprofiler_buffer_tracing_kind_t, Text>;

using callback_name_info = callback_name_info_t<>;
using buffer_name_info = buffer_name_info_t<>;

namespace details {

/// Fills a table through the four functions that callback and buffer kinds each have.
template <typename Table, auto each_kind, auto kind_name, auto each_operation, auto operation_name>
struct name_collector {
    using Kind = typename Table::enum_type;

    static Table collect()
    {
        Table table;
        each_kind(add_kind, &table);
        return table;
    }

    static int add_kind(Kind kind, void *table)
    {
        const char *name = nullptr;
        if (kind_name(kind, &name, nullptr) == ROCPROFILER_STATUS_SUCCESS && name)
            static_cast<Table *>(table)->emplace(kind, name);
        each_operation(kind, add_operation, table);
        return 0;
    }

    static int add_operation(Kind kind, rocprofiler_tracing_operation_t operation, void *table)
    {
        const char *name = nullptr;
        if (operation_name(kind, operation, &name, nullptr) == ROCPROFILER_STATUS_SUCCESS && name)
            static_cast<Table *>(table)->emplace(kind, operation, name);
        return 0;
    }
};

}  // namespace details

/// Asks the loaded SDK for the names of its callback kinds.
template <typename Text = std::string_view>
callback_name_info_t<Text> get_callback_tracing_names()
{
    return details::name_collector<callback_name_info_t<Text>,
                                   rocprofiler_iterate_callback_tracing_kinds,
                                   rocprofiler_query_callback_tracing_kind_name,
                                   rocprofiler_iterate_callback_tracing_kind_operations,
                                   rocprofiler_query_callback_tracing_kind_operation_name>::collect();
}

/// Asks the loaded SDK for the names of its buffer kinds.
template <typename Text = std::string_view>
buffer_name_info_t<Text> get_buffer_tracing_names()
{
    return details::name_collector<buffer_name_info_t<Text>,
                                   rocprofiler_iterate_buffer_tracing_kinds,
                                   rocprofiler_query_buffer_tracing_kind_name,
                                   rocprofiler_iterate_buffer_tracing_kind_operations,
                                   rocprofiler_query_buffer_tracing_kind_operation_name>::collect();
}

}  // namespace rocprofiler::sdk
