// One thread drives two GPUs: it sums a buffer across them, and then gathers one.
#include <hip/hip_runtime_api.h>
#include <rccl/rccl.h>

#include <initializer_list>

#include "../vgpu/require.h"

// Both libraries return 0 for success.
#define CALL(call) REQUIRE((call) == 0)

int main() {
    ncclComm_t comms[2];
    hipStream_t streams[2];
    float *buffers[2];
    CALL(ncclCommInitAll(comms, 2, nullptr));
    for (int gpu : {0, 1}) {
        CALL(hipSetDevice(gpu));
        CALL(hipStreamCreate(&streams[gpu]));
        CALL(hipMalloc(reinterpret_cast<void **>(&buffers[gpu]), 1 << 20));
    }

    CALL(ncclGroupStart());
    for (int gpu : {0, 1}) CALL(ncclAllReduce(buffers[gpu], buffers[gpu], 1000, ncclFloat32, ncclSum, comms[gpu], streams[gpu]));
    CALL(ncclGroupEnd());
    CALL(ncclGroupStart());
    for (int gpu : {0, 1}) CALL(ncclAllGather(buffers[gpu], buffers[gpu] + 4096, 300, ncclFloat16, comms[gpu], streams[gpu]));
    CALL(ncclGroupEnd());

    for (int gpu : {0, 1}) {
        CALL(hipStreamSynchronize(streams[gpu]));
        CALL(hipStreamDestroy(streams[gpu]));
        CALL(ncclCommDestroy(comms[gpu]));
    }
}
