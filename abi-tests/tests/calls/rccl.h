// The functions of the stand-in for RCCL. The SDK's header has only their types.
#pragma once

#include <hip/hip_runtime.h>
#include <rocprofiler-sdk/rccl/details/rccl.h>

extern "C" {
ncclResult_t ncclGetVersion(int *version);
ncclResult_t ncclGroupStart();
ncclResult_t ncclGroupEnd();
ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank);
ncclResult_t ncclAllReduce(const void *, void *, size_t count, ncclDataType_t, ncclRedOp_t, ncclComm_t, hipStream_t);
ncclResult_t ncclAllGather(const void *, void *, size_t count, ncclDataType_t, ncclComm_t, hipStream_t);
ncclResult_t ncclSend(const void *, size_t count, ncclDataType_t, int peer, ncclComm_t, hipStream_t);
}
