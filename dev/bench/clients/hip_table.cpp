// Preloaded, this sends hipGetDevice through a registered table, as AMD's builds of HIP do.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_deprecated.h>
#include <hip/hip_gl_interop.h>
#include <rocprofiler-register/rocprofiler-register.h>

// Needs the HIP headers above.
#include <hip/amd_detail/hip_api_trace.hpp>

#include "tool.h"

static HipDispatchTable table;

static uint32_t version() {
    return HIP_VERSION_MAJOR * 10000 + HIP_VERSION_MINOR * 100;
}

extern "C" hipError_t hipInit(unsigned flags) {
    table.size = sizeof table;
    table.hipGetDevice_fn = reinterpret_cast<t_hipGetDevice>(dlsym(RTLD_NEXT, "hipGetDevice"));
    void* tables[] = {&table};
    rocprofiler_register_library_indentifier_t id;
    auto status = rocprofiler_register_library_api_table("hip", version, version(), tables, 1, &id);
    CHECK(status != ROCP_REG_SUCCESS && status != ROCP_REG_NO_TOOLS);
    return reinterpret_cast<t_hipInit>(dlsym(RTLD_NEXT, "hipInit"))(flags);
}

extern "C" hipError_t hipGetDevice(int* device) {
    return table.hipGetDevice_fn(device);
}
