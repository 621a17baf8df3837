// Piles up dispatches while the SDK, and nothing else, is refused memory.
#include <hip/hip_runtime.h>

#include <dlfcn.h>

#include "sdk/scenario.h"

extern "C" __global__ void vgpu_wait(uint32_t*) {}
extern "C" __global__ void plain() {}

namespace {

constexpr uint64_t LAUNCHES = 1000;
int refusing;
struct buffered dispatches;
uint64_t received, drop_count;

BUFFER_CALLBACK(count_records) {
    received += count;
    drop_count = dropped;
}

}  // namespace

#ifndef __HIP_DEVICE_COMPILE__
extern "C" void* __libc_malloc(size_t size);

extern "C" void* malloc(size_t size) noexcept {
    Dl_info caller;
    bool refused = LOAD(refusing) && dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "librocprofiler-sdk");
    return refused ? nullptr : __libc_malloc(size);
}
#endif

int main() {
    start_tool([] {
        dispatches = trace_by_buffer(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, 1 << 20, 1 << 20,
                                     ROCPROFILER_BUFFER_POLICY_LOSSLESS, count_records);
    }, nullptr);
    uint32_t* flag = nullptr;
    EQUAL(hipHostMalloc(&flag, sizeof *flag), hipSuccess);
    *flag = 0;
    vgpu_wait<<<1, 1>>>(flag);
    ADD(refusing, 1);
    for (uint64_t i = 0; i < LAUNCHES; i++) plain<<<1, 1>>>();
    ADD(*flag, 1);
    EQUAL(hipDeviceSynchronize(), hipSuccess);
    OK(rocprofiler_flush_buffer(dispatches.buffer));
    REQUIRE(received > 0);
    const uint64_t received_while_short = received;

    ADD(refusing, -1);
    for (uint64_t i = 0; i < LAUNCHES; i++) plain<<<1, 1>>>();
    EQUAL(hipDeviceSynchronize(), hipSuccess);
    OK(rocprofiler_flush_buffer(dispatches.buffer));
    EQUAL(received, received_while_short + LAUNCHES);
    REQUIRE(drop_count > 0);
    EQUAL(received + drop_count, 1 + 2 * LAUNCHES);
}
