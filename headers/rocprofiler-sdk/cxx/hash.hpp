// `std::hash` for the SDK's and HSA's handles. An unordered container needs operators.hpp too.

#pragma once

#include <rocprofiler-sdk/cxx/details/handles.hpp>

#include <cstddef>
#include <functional>

namespace rocprofiler::sdk::hash {

template <typename Handle>
struct handle_hasher {
    std::size_t operator()(Handle id) const noexcept { return id.handle; }
};

}  // namespace rocprofiler::sdk::hash

#define ROCPROFILER_CXX_HASH(Handle) \
    template <>                      \
    struct std::hash<Handle> : rocprofiler::sdk::hash::handle_hasher<Handle> {};

ROCPROFILER_CXX_FOR_EACH_HANDLE(ROCPROFILER_CXX_HASH)

#undef ROCPROFILER_CXX_HASH
