// As much of an RCCL without register as the tests need. Like RCCL, it holds a group's work back
// until the group ends, and then launches one kernel for each stream.
#include "rccl.h"

#include <algorithm>
#include <vector>

__global__ void ncclDevKernel_Generic_1() {}

static int depth;
static std::vector<hipStream_t> waiting;

static ncclResult_t launch_unless_grouped() {
    if (depth) return ncclSuccess;
    for (; !waiting.empty(); waiting.pop_back()) ncclDevKernel_Generic_1<<<1, 64, 0, waiting.back()>>>();
    return ncclSuccess;
}

static ncclResult_t enqueue(ncclComm_t comm, hipStream_t stream) {
    if (!comm) return ncclInvalidArgument;
    if (!std::count(waiting.begin(), waiting.end(), stream)) waiting.push_back(stream);
    return launch_unless_grouped();
}

ncclResult_t ncclGetVersion(int *version) { return *version = 22707, ncclSuccess; }
ncclResult_t ncclGroupStart() { return ++depth, ncclSuccess; }
ncclResult_t ncclGroupEnd() { return --depth, launch_unless_grouped(); }

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int, ncclUniqueId id, int rank) {
    *comm = reinterpret_cast<ncclComm_t>(id.internal[127] * 0x100L + rank);
    return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t comm, hipStream_t stream) {
    return enqueue(comm, stream);
}

ncclResult_t ncclAllGather(const void *, void *, size_t, ncclDataType_t, ncclComm_t comm, hipStream_t stream) {
    return enqueue(comm, stream);
}

ncclResult_t ncclSend(const void *, size_t, ncclDataType_t, int, ncclComm_t comm, hipStream_t stream) {
    return enqueue(comm, stream);
}
