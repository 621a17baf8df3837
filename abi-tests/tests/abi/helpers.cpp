#include <rocprofiler-sdk/cxx/container/c_array.hpp>
#include <rocprofiler-sdk/cxx/enum_string.hpp>
#include <rocprofiler-sdk/cxx/hash.hpp>
#include <rocprofiler-sdk/cxx/name_info.hpp>
#include <rocprofiler-sdk/cxx/operators.hpp>
#include <rocprofiler-sdk/cxx/utility.hpp>
#include <rocprofiler-sdk/cxx/version.hpp>
#include <rocprofiler-sdk/rocprofiler.h>

#include <cassert>
#include <cstdio>
#include <map>
#include <set>
#include <stdexcept>
#include <unordered_set>

namespace sdk = rocprofiler::sdk;

constexpr auto hip = ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API;
constexpr auto markers = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API;

template <typename Text>
static void names_as()
{
    using view = std::string_view;
    const auto callback = sdk::get_callback_tracing_names<Text>();
    assert(view(callback.at(hip)) == "HIP_RUNTIME_API");
    assert(view(callback.at(hip, ROCPROFILER_HIP_RUNTIME_API_ID_hipMalloc)) == "hipMalloc");
    assert(view(callback[markers][ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop]) == "roctxRangePop");
    assert(callback.size() > ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API);

    const auto operations = callback[hip].items();
    assert(operations.size() == ROCPROFILER_HIP_RUNTIME_API_ID_LAST);
    for (auto [operation, name] : operations)
        assert(view(*name) == callback[hip](operation) && !view(*name).empty());

    size_t number = 0;
    for (const auto &kind : callback) {
        assert(kind.value == number && callback.items()[number] == &kind);
        number++;
    }

    const auto buffer = sdk::get_buffer_tracing_names<Text>();
    const auto &copies = buffer[ROCPROFILER_BUFFER_TRACING_MEMORY_COPY];
    assert(view(copies()) == "MEMORY_COPY");
    assert(view(copies[ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE]) == "MEMORY_COPY_HOST_TO_DEVICE");
}

static void names()
{
    names_as<std::string_view>();
    names_as<std::string>();
    names_as<const char *>();
}

static void filling()
{
    sdk::callback_name_info table;
    table.emplace(markers, 3, "late");
    table.emplace(markers, 1, "early");
    table.emplace(hip, "lower kind");
    assert(table.at(markers, 3) == "late" && table.at(markers, 1) == "early");
    assert(table.at(markers, 2).empty() && table.at(hip) == "lower kind");
    try {
        table.at(markers, 4);
        assert(false);
    } catch (const std::out_of_range &) {
    }
}

template <typename T>
static void ascending(std::initializer_list<T> values)
{
    for (const T &a : values) {
        for (const T &b : values) {
            assert((a == b) == (&a == &b) && (a != b) == (&a != &b));
            assert((a < b) == (&a < &b) && (a > b) == (&a > &b));
            assert((a <= b) == (&a <= &b) && (a >= b) == (&a >= &b));
        }
    }
}

template <typename Handle>
static void usable_as_key()
{
    const Handle low{1}, high{(1ULL << 63) + 1};
    ascending({low, high});
    assert(std::hash<Handle>()(low) != std::hash<Handle>()(high));
    assert((std::unordered_set<Handle>{low, high, low}.size() == 2));
    assert((std::set<Handle>{high, low, high}.begin()->handle == 1));
}

static void handles()
{
    usable_as_key<rocprofiler_address_t>();
    usable_as_key<rocprofiler_agent_id_t>();
    usable_as_key<rocprofiler_context_id_t>();
    usable_as_key<hsa_agent_t>();
    usable_as_key<hsa_signal_t>();
}

static void structs()
{
    ascending<rocprofiler_dim3_t>({{9, 1, 1}, {2, 8, 1}, {4, 4, 1}, {1u << 31, 1u << 31, 4}});
    ascending<rocprofiler_version_triplet_t>({{0, 9, 9}, {1, 0, 9}, {1, 1, 0}, {1, 1, 1}});

    rocprofiler_agent_v0_t first{}, second{};
    first.node_id = 7;
    second.id.handle = 1;
    ascending({first, second});

    // Names compare by their text, not by their address.
    char copy[] = "xcc";
    using dimension = rocprofiler_counter_record_dimension_info_t;
    assert((dimension{"xcc", 8, 1} == dimension{copy, 8, 1}));
    ascending<dimension>({{"z", 9, 0}, {nullptr, 8, 1}, {"a", 8, 1}, {"b", 8, 1}});

    const rocprofiler_counter_dimension_info_t near{24, "xcc", 0}, far{24, "xcc", 1};
    const rocprofiler_counter_dimension_info_t *positions[] = {nullptr, &near, &far};
    ascending<rocprofiler_counter_record_dimension_instance_info_t>(
        {{40, 1, 1, 1, positions}, {40, 1, 1, 1, positions + 1}, {40, 1, 1, 1, positions + 2}});
}

static void version()
{
    using sdk::version::compute_version_triplet;
    assert((compute_version_triplet(10203) == rocprofiler_version_triplet_t{1, 2, 3}));

    rocprofiler_version_triplet_t loaded{};
    assert(rocprofiler_get_version_triplet(&loaded) == ROCPROFILER_STATUS_SUCCESS);
    assert(loaded == compute_version_triplet(ROCPROFILER_VERSION));
}

static void labels()
{
    using sdk::get_enum_label;
    static_assert(get_enum_label(ROCPROFILER_AGENT_TYPE_GPU) == "ROCPROFILER_AGENT_TYPE_GPU");
    static_assert(get_enum_label(ROCPROFILER_HSA_TABLE_ID_Core) == "ROCPROFILER_HSA_TABLE_ID_Core");
    assert(get_enum_label(ROCPROFILER_HSA_TABLE_ID_NONE) == "unsupported_rocprofiler_hsa_table_id_t");
    assert(get_enum_label(ROCPROFILER_STATUS_LAST) == "unsupported_rocprofiler_status_t");

    const auto names = sdk::get_callback_tracing_names<std::string>();
    for (int id = 0; id < ROCPROFILER_HIP_RUNTIME_API_ID_LAST; id++) {
        const auto label = get_enum_label(static_cast<rocprofiler_hip_runtime_api_id_t>(id));
        assert(label == "ROCPROFILER_HIP_RUNTIME_API_ID_" + names.at(hip, id));
    }
}

static void arrays()
{
    int numbers[] = {1, 2, 3, 4, 5};
    auto view = sdk::container::make_c_array(numbers, 5).slice(1, 5);
    view.pop_front();
    view.pop_back();
    view[0] = 30;
    assert((std::vector(view.begin(), view.end()) == std::vector{30, 4}));
    try {
        view.at(view.size());
        assert(!"it reads past the end");
    } catch (const std::out_of_range &) {
    }
}

static void hex()
{
    using sdk::utility::as_hex;
    assert(as_hex(0) == "0x0" && as_hex(255, 4) == "0x00ff" && as_hex(0x1234, 2) == "0x1234");
    assert(as_hex(reinterpret_cast<void *>(UINTPTR_MAX)) == "0xffffffffffffffff");
}

int main(int, char **argv)
{
    const std::map<std::string, void (*)()> modes{
        {"names", names}, {"filling", filling}, {"handles", handles}, {"structs", structs},
        {"version", version}, {"labels", labels}, {"arrays", arrays}, {"hex", hex}};
    modes.at(argv[1])();
    std::printf("%s passed\n", argv[1]);
}
