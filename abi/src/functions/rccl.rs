//! RCCL's `rcclApiFuncTable`.

functions! {
    table Rccl, arguments rocprofiler_rccl_api_args_t;

    0 ncclAllGather(sendbuff: *const void, recvbuff: *mut void, sendcount: size_t, datatype: ncclDataType_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    1 ncclAllReduce(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, op: ncclRedOp_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    2 ncclAllToAll(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    3 ncclAllToAllv(sendbuff: *const void, sendcounts: *const size_t, sdispls: *const size_t, recvbuff: *mut void, recvcounts: *const size_t, rdispls: *const size_t, datatype: ncclDataType_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    4 ncclBroadcast(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, root: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    5 ncclGather(sendbuff: *const void, recvbuff: *mut void, sendcount: size_t, datatype: ncclDataType_t, root: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    6 ncclReduce(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, op: ncclRedOp_t, root: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    7 ncclReduceScatter(sendbuff: *const void, recvbuff: *mut void, recvcount: size_t, datatype: ncclDataType_t, op: ncclRedOp_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    8 ncclScatter(sendbuff: *const void, recvbuff: *mut void, recvcount: size_t, datatype: ncclDataType_t, root: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    9 ncclSend(sendbuff: *const void, count: size_t, datatype: ncclDataType_t, peer: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    10 ncclRecv(recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, peer: int, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    11 ncclRedOpCreatePreMulSum(op: *mut ncclRedOp_t, scalar: *mut void, datatype: ncclDataType_t, residence: ncclScalarResidence_t, comm: ncclComm_t) -> ncclResult_t;
    12 ncclRedOpDestroy(op: ncclRedOp_t, comm: ncclComm_t) -> ncclResult_t;
    13 ncclGroupStart() -> ncclResult_t;
    14 ncclGroupEnd() -> ncclResult_t;
    15 ncclGetVersion(version: *mut int) -> ncclResult_t;
    16 ncclGetUniqueId(out: *mut ncclUniqueId) -> ncclResult_t;
    17 ncclCommInitRank(newcomm: *mut ncclComm_t, nranks: int, commId: ncclUniqueId, myrank: int) -> ncclResult_t;
    18 ncclCommInitAll(comms: *mut ncclComm_t, ndev: int, devlist: *const int) -> ncclResult_t;
    19 ncclCommInitRankConfig(comm: *mut ncclComm_t, nranks: int, commId: ncclUniqueId, myrank: int, config: *mut ncclConfig_t) -> ncclResult_t;
    20 ncclCommFinalize(comm: ncclComm_t) -> ncclResult_t;
    21 ncclCommDestroy(comm: ncclComm_t) -> ncclResult_t;
    22 ncclCommAbort(comm: ncclComm_t) -> ncclResult_t;
    23 ncclCommSplit(comm: ncclComm_t, color: int, key: int, newcomm: *mut ncclComm_t, config: *mut ncclConfig_t) -> ncclResult_t;
    24 ncclGetErrorString(code: ncclResult_t) -> *const c_char;
    25 ncclGetLastError(comm: ncclComm_t) -> *const c_char;
    26 ncclCommGetAsyncError(comm: ncclComm_t, asyncError: *mut ncclResult_t) -> ncclResult_t;
    27 ncclCommCount(comm: ncclComm_t, count: *mut int) -> ncclResult_t;
    28 ncclCommCuDevice(comm: ncclComm_t, devid: *mut int) -> ncclResult_t;
    29 ncclCommUserRank(comm: ncclComm_t, rank: *mut int) -> ncclResult_t;
    30 ncclMemAlloc(ptr: *mut *mut void, size: size_t) -> ncclResult_t;
    31 ncclMemFree(ptr: *mut void) -> ncclResult_t;
    32 mscclLoadAlgo(mscclAlgoFilePath: *const c_char, mscclAlgoHandle: *mut mscclAlgoHandle_t, rank: int) -> ncclResult_t;
    33 mscclRunAlgo(sendBuff: *const void, sendCounts: *const size_t, sDisPls: *const size_t, recvBuff: *mut void, recvCounts: *const size_t, rDisPls: *const size_t, count: size_t, dataType: ncclDataType_t, root: int, peer: int, op: ncclRedOp_t, mscclAlgoHandle: mscclAlgoHandle_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t;
    34 mscclUnloadAlgo(mscclAlgoHandle: mscclAlgoHandle_t) -> ncclResult_t;
    35 ncclCommRegister(comm: ncclComm_t, buff: *mut void, size: size_t, handle: *mut *mut void) -> ncclResult_t;
    36 ncclCommDeregister(comm: ncclComm_t, handle: *mut void) -> ncclResult_t;
    37 ncclAllReduceWithBias(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, op: ncclRedOp_t, comm: ncclComm_t, stream: hipStream_t, acc: *const void) -> ncclResult_t, since 1;
    38 ncclCommShrink(comm: ncclComm_t, excludeRanksList: *mut int, excludeRanksCount: int, newcomm: *mut ncclComm_t, config: *mut ncclConfig_t, shrinkFlags: int) -> ncclResult_t, since 2;
    39 ncclCommWindowRegister(comm: ncclComm_t, buff: *mut void, size: size_t, win: *mut ncclWindow_t, winFlags: int) -> ncclResult_t, since 2;
    40 ncclCommWindowDeregister(comm: ncclComm_t, win: ncclWindow_t) -> ncclResult_t, since 2;
    41 ncclAlltoAll(sendbuff: *const void, recvbuff: *mut void, count: size_t, datatype: ncclDataType_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t, since 3;
    42 ncclAlltoAllv(sendbuff: *const void, sendcounts: *const size_t, sdispls: *const size_t, recvbuff: *mut void, recvcounts: *const size_t, rdispls: *const size_t, datatype: ncclDataType_t, comm: ncclComm_t, stream: hipStream_t) -> ncclResult_t, since 3;
    43 ncclCommGetUniqueId(comm: ncclComm_t, uniqueId: *mut ncclUniqueId) -> ncclResult_t, since 4;
    44 ncclCommGrow(comm: ncclComm_t, nRanks: int, uniqueId: *const ncclUniqueId, rank: int, newcomm: *mut ncclComm_t, config: *mut ncclConfig_t) -> ncclResult_t, since 4;
}
