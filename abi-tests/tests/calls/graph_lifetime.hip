// Destroys executable graphs, or with an argument streams, whose work is still running or has only just ended.
#include <hip/hip_runtime.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "../vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)

constexpr int ROUNDS = 2, GRAPHS = 12, KERNELS = 3;

__global__ void a_kernel_whose_name_is_on_the_heap() {}

static std::atomic<int> held, let_go, host_calls;

// Keeps HIP's handler thread busy, so that it then finds many launches finished at once.
static void hold(void *) {
    for (int round = ++held; let_go < round;) std::this_thread::yield();
}

static hipGraphExec_t make_graph(hipStream_t stream) {
    hipGraph_t graph;
    hipGraphExec_t executable;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    for (int each = 0; each < KERNELS; ++each) a_kernel_whose_name_is_on_the_heap<<<1, 1, 0, stream>>>();
    HIP(hipStreamEndCapture(stream, &graph));
    HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    HIP(hipGraphDestroy(graph));
    return executable;
}

static void start_holding(hipStream_t stream, int round) {
    // In HIP 6 a launch doesn't end until that thread has seen it.
    if (HIP_VERSION_MAJOR < 7) let_go = round;
    HIP(hipLaunchHostFunc(stream, hold, nullptr));
    while (held < round) std::this_thread::yield();
}

static void destroy_graphs(hipStream_t stream, hipStream_t other) {
    for (int round = 1; round <= ROUNDS; ++round) {
        hipGraphExec_t graphs[GRAPHS];
        for (auto &graph : graphs) graph = make_graph(stream);
        start_holding(other, round);

        for (auto graph : graphs) {
            HIP(hipGraphLaunch(graph, stream));
            if (round == 1) HIP(hipGraphExecDestroy(graph));
        }
        while (hipStreamQuery(stream) == hipErrorNotReady) std::this_thread::yield();
        if (round == 2)
            for (auto graph : graphs) HIP(hipGraphExecDestroy(graph));
        let_go = round;
        HIP(hipLaunchHostFunc(stream, [](void *) { ++host_calls; }, nullptr));
        HIP(hipDeviceSynchronize());
    }
    REQUIRE(host_calls == ROUNDS);
}

static void destroy_streams(hipStream_t stream, hipStream_t other) {
    hipGraphExec_t graph = make_graph(stream);
    hipEvent_t event;
    HIP(hipEventCreate(&event));
    for (int round = 1; round <= 3; ++round) {
        std::atomic<bool> is_synchronised{false};
        std::thread user([&] {
            hipStream_t own = hipStreamPerThread;
            if (round < 3) HIP(hipStreamCreate(&own));
            start_holding(other, round);
            HIP(round == 2 ? hipEventRecord(event, own) : hipGraphLaunch(graph, own));
            HIP(hipStreamSynchronize(own));
            is_synchronised = true;
            if (round < 3) HIP(hipStreamDestroy(own));
        });
        while (!is_synchronised) std::this_thread::yield();
        // Only a failure needs this time: the stream is then gone before its handler runs.
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        let_go = round;
        user.join();
        HIP(hipStreamSynchronize(other));
    }
}

int main(int count, char **) {
    hipStream_t stream, other;
    HIP(hipStreamCreate(&stream));
    HIP(hipStreamCreate(&other));
    (count > 1 ? destroy_streams : destroy_graphs)(stream, other);
    HIP(hipStreamDestroy(stream));
    HIP(hipStreamDestroy(other));
}
