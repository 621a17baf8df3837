#include <rocprofiler-sdk/cxx/perfetto.hpp>

#include <algorithm>
#include <cassert>
#include <complex>

namespace sdk = rocprofiler::sdk;
using std::string_view;

static_assert(string_view(sdk::perfetto_category<sdk::category::hip_api>::name) == "hip_api");
static_assert(sdk::get_perfetto_category(ROCPROFILER_BUFFER_TRACING_OMPT) == string_view("openmp"));
static_assert(sdk::get_perfetto_category(ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API) ==
              string_view("marker_api"));

// Perfetto drops an event whose category was never defined.
template <typename Kind>
static void each_kind_has_a_defined_category(Kind last)
{
    for (int kind = 0; kind < last; kind++) {
        const string_view name = sdk::get_perfetto_category(static_cast<Kind>(kind));
        assert(std::any_of(std::begin(categories), std::end(categories),
                           [&](perfetto::Category category) { return category.name == name; }));
    }
    assert(!sdk::get_perfetto_category(last));
}

int main()
{
    each_kind_has_a_defined_category(ROCPROFILER_BUFFER_TRACING_LAST);
    each_kind_has_a_defined_category(ROCPROFILER_CALLBACK_TRACING_LAST);

    sdk::perfetto_event_context_t context;
    sdk::add_perfetto_annotation(context, "literal", "text");
    sdk::add_perfetto_annotation(context, string_view("view, cut", 4), string_view("text", 2));
    sdk::add_perfetto_annotation(context, std::string("null"), static_cast<char *>(nullptr));
    sdk::add_perfetto_annotation(context, "flag", true);
    sdk::add_perfetto_annotation(context, "half", 0.5f);
    sdk::add_perfetto_annotation(context, "signed", -3);
    sdk::add_perfetto_annotation(context, "unsigned", UINT64_MAX);
    sdk::add_perfetto_annotation(context, "enum", ROCPROFILER_AGENT_TYPE_GPU);
    sdk::add_perfetto_annotation(context, "address", reinterpret_cast<int *>(64));
    sdk::add_perfetto_annotation(context, "other", std::complex<double>(1, 2));
}
