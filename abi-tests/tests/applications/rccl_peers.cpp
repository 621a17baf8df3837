// One all-reduce between two GPUs of one process.
#include <rccl/rccl.h>

#include "vgpu/require.h"

int main() {
    ncclComm_t communicators[2];
    float* buffers[2];
    REQUIRE(ncclCommInitAll(communicators, 2, nullptr) == ncclSuccess);
    for (int gpu : {0, 1}) REQUIRE(hipSetDevice(gpu) == hipSuccess && hipMalloc(&buffers[gpu], 4096) == hipSuccess);
    REQUIRE(ncclGroupStart() == ncclSuccess);
    for (int gpu : {0, 1})
        REQUIRE(ncclAllReduce(buffers[gpu], buffers[gpu], 1024, ncclFloat, ncclSum, communicators[gpu], nullptr) ==
                ncclSuccess);
    REQUIRE(ncclGroupEnd() == ncclSuccess);
    for (int gpu : {0, 1}) REQUIRE(hipSetDevice(gpu) == hipSuccess && hipDeviceSynchronize() == hipSuccess);
    for (ncclComm_t communicator : communicators) REQUIRE(ncclCommDestroy(communicator) == ncclSuccess);
}
