// Opens a tool, and with it the SDK, only when HIP has its queues and its kernels.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include "vgpu/require.h"

extern "C" __global__ void plain() {}

int main() {
    plain<<<1, 1>>>();
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
    reinterpret_cast<void (*)()>(dlsym(dlopen(getenv("TOOL"), RTLD_NOW), "add_tracer"))();
    plain<<<2, 1>>>();
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
}
