// Uses RCCL: one collective alone, one that fails, a group on two streams, and a kernel of its own.
#include "rccl.h"

#include "../vgpu/require.h"

#define NCCL(call) REQUIRE((call) == ncclSuccess)

__global__ void compute() {}

int main() {
    hipStream_t streams[2];
    ncclComm_t comms[2];
    ncclUniqueId id = {};
    id.internal[127] = 0xc;
    for (int rank : {0, 1}) {
        REQUIRE(hipStreamCreate(&streams[rank]) == hipSuccess);
        NCCL(ncclCommInitRank(&comms[rank], 2, id, rank));
    }
    NCCL(ncclAllReduce(nullptr, nullptr, 1000, ncclFloat32, ncclMax, comms[0], streams[0]));

    NCCL(ncclGroupStart());
    REQUIRE(ncclSend(nullptr, 5, ncclInt8, 0, nullptr, streams[1]) == ncclInvalidArgument);
    NCCL(ncclAllGather(nullptr, nullptr, 300, ncclFloat16, comms[0], streams[0]));
    compute<<<1, 64, 0, streams[0]>>>();
    NCCL(ncclSend(nullptr, 7, ncclFloat64, 0, comms[1], streams[1]));
    NCCL(ncclGroupEnd());

    compute<<<1, 64, 0, streams[1]>>>();
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
}
