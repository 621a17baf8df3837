// gpu COUNT call|launch|loop|paced|graph|deep|backtrace|deep-call: makes COUNT trivial HIP calls, or runs COUNT empty kernels.
#include <execinfo.h>
#include <hip/hip_runtime.h>

#include "measure.h"

constexpr long kernels_in_graph = 100;

static hipStream_t stream;
static hipGraphExec_t graph;

__global__ void nothing() {}

static void call(long count) {
    for (int device; count > 0; count--) CHECK(hipGetDevice(&device));
}

static void enqueue(long count) {
    for (; count > 0; count--)
        CHECK(hipLaunchKernel(reinterpret_cast<void*>(nothing), 1, 64, nullptr, 0, stream));
}

static void launch(long count) {
    enqueue(count);
    CHECK(hipStreamSynchronize(stream));
}

// HIP's waits spin, which would count as the host's cost. This sleeps, and never fills the queue.
static void launch_paced(long count) {
    for (constexpr long batch = 100; count > 0; count -= batch) {
        enqueue(count < batch ? count : batch);
        while (hipStreamQuery(stream) == hipErrorNotReady) usleep(1000);
    }
}

// What frameworks do around each launch.
static void loop(long count) {
    for (int device; count > 0; count--) {
        CHECK(hipGetDevice(&device));
        CHECK(hipSetDevice(device));
        enqueue(1);
        CHECK(hipGetLastError());
    }
    CHECK(hipStreamSynchronize(stream));
}

static bool takes_backtraces, only_calls;

__attribute__((noinline)) static void descend(int depth, long count) {
    if (depth > 1) descend(depth - 1, count);
    for (void* frames[64]; depth == 1 && count > 0; count--) {
        if (takes_backtraces) backtrace(frames, 64);
        // An allocation of nothing has a stack too, and needs no GPU.
        if (only_calls) CHECK(hipMalloc(frames, 0));
        else enqueue(1);
    }
    // Prevents a tail call.
    asm volatile("");
}

static void launch_from_deep(long count) {
    descend(30, count);
    CHECK(hipStreamSynchronize(stream));
}

static void call_from_deep(long count) { descend(30, count); }

static void replay(long count) {
    for (; count > 0; count -= kernels_in_graph) CHECK(hipGraphLaunch(graph, stream));
    CHECK(hipStreamSynchronize(stream));
}

static void capture() {
    hipGraph_t captured;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    enqueue(kernels_in_graph);
    CHECK(hipStreamEndCapture(stream, &captured));
    CHECK(hipGraphInstantiate(&graph, captured, nullptr, nullptr, 0));
}

int main(int argc, char** argv) {
    CHECK(argc != 3);
    long count = atol(argv[1]);
    CHECK(hipInit(0));
    if (strcmp(argv[2], "call") == 0) {
        measure(call, count);
        return 0;
    }
    only_calls = strcmp(argv[2], "deep-call") == 0;
    if (only_calls) {
        measure(call_from_deep, count);
        return 0;
    }
    CHECK(hipStreamCreate(&stream));
    if (strcmp(argv[2], "loop") == 0) {
        measure(loop, count);
        return 0;
    }
    takes_backtraces = strcmp(argv[2], "backtrace") == 0;
    if (takes_backtraces || strcmp(argv[2], "deep") == 0) {
        measure(launch_from_deep, count);
        return 0;
    }
    if (strcmp(argv[2], "paced") == 0) {
        measure(launch_paced, count);
        return 0;
    }
    bool is_graph = strcmp(argv[2], "graph") == 0;
    if (is_graph) capture();
    measure(is_graph ? replay : launch, count);
}
