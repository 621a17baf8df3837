// gpu COUNT call|launch|graph: makes COUNT trivial HIP calls, or runs COUNT empty kernels.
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
    CHECK(hipStreamCreate(&stream));
    bool is_graph = strcmp(argv[2], "graph") == 0;
    if (is_graph) capture();
    measure(is_graph ? replay : launch, count);
}
