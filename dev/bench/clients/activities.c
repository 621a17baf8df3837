// activities COUNT: gives the tool COUNT of CUPTI's records, and times what it does with the buffers.
#define _GNU_SOURCE
#include "measure.h"
#include "stand_in.h"

// Half are calls, and half are their kernels.
static void work(long count) {
    static uint32_t correlation;
    for (uint64_t start = cupti_now(); count > 0; count -= 2, start += 2) {
        EMIT(CUpti_ActivityAPI, .kind = CUPTI_ACTIVITY_KIND_RUNTIME, .threadId = 1, .correlationId = ++correlation,
             .cbid = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, .start = start, .end = start + 1);
        EMIT(Kernel, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "_Z9benchmarkPKfPfi", .streamId = 7,
             .correlationId = correlation, .start = start + 1, .end = start + 2);
    }
    deliver();
}

int main(int argc, char** argv) {
    CHECK(argc != 2);
    long count = atol(argv[1]);
    inject();
    work(count / 10);
    long before = tool_ns(), resident = memory_kb("VmRSS:");
    work(count);
    report("elapsed", tool_ns() - before);
    report("grown_kb", memory_kb("VmRSS:") - resident);
}
