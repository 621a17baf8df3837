// activities SCENE: plays a CUDA program's records through the stand-in.
#define _GNU_SOURCE
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand_in.h"

static uint64_t emit_kernel(const char* name, uint32_t correlation) {
    uint64_t start = cupti_now();
    EMIT(Kernel, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name, .correlationId = correlation,
         .start = start, .end = start + 5000, .streamId = 7, .gridX = 4, .gridY = 3, .gridZ = 2, .blockX = 64,
         .blockY = 2, .blockZ = 1, .registersPerThread = 40, .staticSharedMemory = 1024, .dynamicSharedMemory = 512);
    return start;
}

static void launch(const char* name, uint32_t correlation) {
    emit_call(RUNTIME(cudaLaunchKernel_v7000), correlation);
    emit_kernel(name, correlation);
}

#define EMIT_TRANSFER(type, ...) EMIT(type, .start = now, .end = now + 2000, .streamId = 13, __VA_ARGS__)

static void everything(void) {
    EMIT(CUpti_ActivityDevice5, .kind = CUPTI_ACTIVITY_KIND_DEVICE, .name = "NVIDIA Made-up", .isCudaVisible = 1,
         .computeCapabilityMajor = 9, .numMultiprocessors = 132);
    nvtxRangePushA("step");
    emit_call(RUNTIME(cudaLaunchKernel_v7000), 1);
    printf("%d %lu\n", gettid(), emit_kernel("_Z5scalePfi", 1));
    nvtxRangePop();

    // Work may come a buffer before its call, or after it.
    emit_kernel("triton_add", 2);
    deliver();
    emit_call(DRIVER(cuLaunchKernel), 2);
    emit_call(RUNTIME(cudaMemcpyAsync_v3020), 3);
    deliver();
    uint64_t now = cupti_now();
    EMIT_TRANSFER(CUpti_ActivityMemcpy6, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .correlationId = 3, .bytes = 4096,
                  .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
    emit_call(RUNTIME(cudaMemcpyPeerAsync_v4000), 4);
    now = cupti_now() + 2000;
    EMIT_TRANSFER(CUpti_ActivityMemcpyPtoP4, .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .correlationId = 4,
                  .bytes = 5000000000, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .dstDeviceId = 1);
    emit_call(RUNTIME(cudaMemsetAsync_v3020), 5);
    now = cupti_now() + 4000;
    EMIT_TRANSFER(CUpti_ActivityMemset4, .kind = CUPTI_ACTIVITY_KIND_MEMSET, .correlationId = 5, .bytes = 256);

    EMIT(CUpti_ActivityCudaEvent2, .kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT, .correlationId = 6, .streamId = 13);
    emit_call(RUNTIME(cudaEventRecord_v3020), 6);
    emit_call(RUNTIME(cudaStreamWaitEvent_v3020), 7);
    EMIT(CUpti_ActivitySynchronization2, .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, .correlationId = 7,
         .streamId = 7, .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT);
    emit_call(RUNTIME(cudaDeviceSynchronize_v3020), 8);
    emit_call(DRIVER(cuMemAlloc_v2), 9);
    now = cupti_now();
    EMIT(CUpti_ActivityOverhead3, .kind = CUPTI_ACTIVITY_KIND_OVERHEAD, .start = now, .end = now + 3000,
         .overheadKind = CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION);
}

static void windows(void) {
    launch("before", 1);
    call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    nvtxRangePushA("step");
    emit_call(RUNTIME(cudaLaunchKernel_v7000), 2);
    nvtxRangePop();
    call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
    emit_kernel("inside", 2);
    launch("after", 3);
}

static void external_ids(void) {
    uint64_t id;
    cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 77);
    launch("beside a range", 1);
    cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &id);
    launch("without", 2);
    cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2, 88);
    launch("of the tool's kind", 3);
    cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2, &id);
}

static void losses(void) {
    launch("whole", 1);
    drop_records(17);
    EMIT(Kernel, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "unfinished", .correlationId = 2);
    enable_unasked(CUPTI_ACTIVITY_KIND_CONTEXT);
    for (int count = 0; count < 2; count++) EMIT(CUpti_ActivityContext3, .kind = CUPTI_ACTIVITY_KIND_CONTEXT);
    launch("later", 3);
}

static void other_subscriber(void* data, CUpti_CallbackDomain domain, CUpti_CallbackId function, const void* call) {
    (void)data, (void)domain, (void)function, (void)call;
}

int main(int argc, char** argv) {
    const char* scene = argv[argc - 1];
    CUpti_SubscriberHandle handle;
    if (!strcmp(scene, "taken")) cuptiSubscribe(&handle, other_subscriber, NULL);
    nvtxRangePushA("main");
    inject();
    if (!strcmp(scene, "everything")) everything();
    else if (!strcmp(scene, "windows")) windows();
    else if (!strcmp(scene, "external")) external_ids();
    else if (!strcmp(scene, "losses")) losses();
    else launch("only", 1);
    if (!strcmp(scene, "killed")) wait_for_flush();
    if (!strcmp(scene, "reset"))
        call_subscriber(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
    if (!strcmp(scene, "killed") || !strcmp(scene, "reset")) raise(SIGKILL);
    if (!strcmp(scene, "forks")) {
        if (fork() == 0) exit(0);
        wait(NULL);
    }
    nvtxRangePop();
    puts("ran on");
}
