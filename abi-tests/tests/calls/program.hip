// Calls HIP in the way that its argument names. Notes mark the parts that tests look at.
#include <hip/hip_runtime.h>
#include <malloc.h>

#include <atomic>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tool.h"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#define HIP(call) REQUIRE((call) == hipSuccess)

extern "C" hipError_t hipStreamSynchronize_spt(hipStream_t);

__global__ void scale(int *) {}

static void part(const char *name) { note(name, nullptr); }

static void get_device() {
    int device = -1;
    HIP(hipGetDevice(&device));
}

static hipStream_t make_stream() {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    return stream;
}

static hipGraphExec_t make_graph(hipStream_t stream, int kernels) {
    hipGraph_t graph;
    hipGraphExec_t executable;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int each = 0; each < kernels; ++each) scale<<<1, 1, 0, stream>>>(nullptr);
    HIP(hipStreamEndCapture(stream, &graph));
    HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    HIP(hipGraphDestroy(graph));
    return executable;
}

static void arguments() {
    part("arguments");
    int *memory, host[16] = {};
    HIP(hipMalloc(&memory, 4096));
    note("memory", memory);
    HIP(hipMemcpy(memory, host, sizeof host, hipMemcpyHostToDevice));
    HIP(hipMemsetD8(memory, 200, 16));
    HIP(hipMemset3D(make_hipPitchedPtr(memory, 64, 64, 2), -3, make_hipExtent(64, 2, 1)));
    scale<<<dim3(4, 3, 2), 64, 128>>>(memory);
    hipDeviceProp_t properties;
    HIP(hipGetDeviceProperties(&properties, 0));
    char name[64];
    HIP(hipDeviceGetName(name, sizeof name, 0));
    // Inside HIP, this calls another function that reports to the tracer.
    void *pinned;
    HIP(hipMallocHost(&pinned, 64));
    HIP(hipHostFree(pinned));
    HIP(hipFree(memory));

    part("failures");
    REQUIRE(hipSetDevice(99) == hipErrorInvalidDevice);
    REQUIRE(hipPeekAtLastError() == hipErrorInvalidDevice);
    REQUIRE(hipGetLastError() == hipErrorInvalidDevice);
    HIP(hipGetLastError());
    hipFunction_t function;
    char transient[] = "a \"kernel\"";
    REQUIRE(hipModuleGetFunction(&function, nullptr, transient) != hipSuccess);
    std::memset(transient, 'x', sizeof transient - 1);
    REQUIRE(hipModuleLaunchKernel(nullptr, 1, 2, 3, 4, 5, 6, 7, nullptr, nullptr, nullptr) != hipSuccess);
    REQUIRE(hipTexRefSetMipmapLevelBias(nullptr, 1.5f) != hipSuccess);
}

static void streams() {
    part("streams");
    tool_push(5);
    hipStream_t first = make_stream(), second = make_stream();
    tool_pop();
    note("first", first);
    HIP(hipStreamSynchronize(second));
    HIP(hipStreamSynchronize(first));
    HIP(hipStreamSynchronize(nullptr));
    HIP(hipStreamSynchronize(hipStreamPerThread));
    std::thread([] { HIP(hipStreamSynchronize(hipStreamPerThread)); }).join();
    HIP(hipStreamSynchronize(hipStreamPerThread));
    REQUIRE(hipStreamCreateWithFlags(&first, 0xff) != hipSuccess);
    REQUIRE(hipStreamDestroy(nullptr) != hipSuccess);
    HIP(hipStreamDestroy(first));

    part("graphs");
    hipGraphExec_t small = make_graph(second, 1), large = make_graph(second, 3);
    note("large", large);
    part("launches");
    HIP(hipGraphLaunch(large, second));
    HIP(hipGraphLaunch(small, second));
    REQUIRE(hipGraphLaunch(nullptr, second) != hipSuccess);
    HIP(hipDeviceSynchronize());
    HIP(hipGraphExecDestroy(large));
    HIP(hipGraphExecDestroy(small));
    HIP(hipStreamDestroy(second));
}

static void everything() {
    part("start");
    get_device();
    arguments();
    streams();

    part("unlike");
    REQUIRE(hipCreateChannelDesc(8, 8, 8, 16, hipChannelFormatKindSigned).w == 16);
    REQUIRE(!std::strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady"));
    HIP(hipStreamSynchronize_spt(nullptr));
    part("end");
}

static void nested() {
    int *memory;
    get_device();
    part("allocation");
    tool_push(77);
    HIP(hipMalloc(&memory, 1 << 24));
    tool_pop();
    part("launch");
    scale<<<1, 1>>>(memory);
    HIP(hipDeviceSynchronize());
    HIP(hipFree(memory));
    part("end");
}

static void from_callbacks() {
    part("from a callback");
    tool_hook = [](const char *operation, int) {
        if (!std::strcmp(operation, "hipSetDevice")) get_device();
    };
    HIP(hipSetDevice(0));

    // More often than calls may nest, so that a frame left behind each time would show.
    part("exceptions");
    tool_hook = [](const char *, int) { throw std::runtime_error("from the tool"); };
    for (int each = 0; each < 20; ++each) {
        try {
            get_device();
            REQUIRE(false);
        } catch (const std::runtime_error &) {
        }
    }
    tool_hook = nullptr;
    get_device();
}

// The tool comes after HIP has made a stream and a graph.
static void late() {
    hipStream_t old_stream = make_stream();
    hipGraphExec_t old_graph = make_graph(old_stream, 1);
    REQUIRE(hipSetDevice(99) != hipSuccess);
    tool_configure_now();
    REQUIRE(hipGetLastError() == hipErrorInvalidDevice);

    part("old");
    HIP(hipGraphLaunch(old_graph, old_stream));
    part("launched");
    HIP(hipDeviceSynchronize());
    part("finished");
    HIP(hipGraphExecDestroy(old_graph));

    part("stopped");
    tool_stop();
    get_device();
    HIP(hipStreamDestroy(old_stream));
    hipStream_t unseen = make_stream();
    tool_start();
    part("started");
    HIP(hipStreamSynchronize(unseen));
    HIP(hipStreamDestroy(unseen));
    get_device();

    from_callbacks();

    part("threads");
    std::vector<std::thread> threads;
    for (int each = 0; each < 4; ++each)
        threads.emplace_back([] {
            for (int call = 0; call < 500; ++call) get_device();
        });
    for (auto &thread : threads) thread.join();

    part("strings");
    std::string long_name(1 << 16, 'k');
    hipFunction_t function;
    size_t before = mallinfo2().uordblks;
    for (int each = 0; each < 200; ++each)
        REQUIRE(hipModuleGetFunction(&function, nullptr, long_name.c_str()) != hipSuccess);
    note("leaked", reinterpret_cast<void *>(mallinfo2().uordblks > before + 100 * long_name.size()));
    part("end");
}

static void note_errors() {
    note("latest", reinterpret_cast<void *>(hipExtGetLastError()));
    note("last", reinterpret_cast<void *>(hipGetLastError()));
}

// Notes the error state that each kind of call leaves. The first traced call finds an error there.
static void errors() {
    int *memory, host = 0;
    HIP(hipMalloc(&memory, sizeof host));
    REQUIRE(hipSetDevice(99) == hipErrorInvalidDevice);
    tool_configure_now();
    part("start");
    note_errors();

    REQUIRE(hipSetDevice(99) == hipErrorInvalidDevice);
    hipStream_t stream = make_stream();
    note("peeked", reinterpret_cast<void *>(hipPeekAtLastError()));
    note_errors();

    static std::atomic<bool> released;
    HIP(hipLaunchHostFunc(stream, [](void *) { while (!released) std::this_thread::yield(); }, nullptr));
    REQUIRE(hipStreamQuery(stream) == hipErrorNotReady);
    note_errors();
    released = true;
    HIP(hipStreamSynchronize(stream));

    // While capturing, some functions return without storing their result.
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    REQUIRE(hipSetDevice(99) == hipErrorInvalidDevice);
    HIP(hipMemcpyHtoDAsync(memory, &host, sizeof host, stream));
    note_errors();
    REQUIRE(hipDeviceSynchronize() != hipSuccess);
    note_errors();
    part("end");
}

int main(int, char **argv) {
    std::string mode = argv[1];
    mode == "everything" ? everything() : mode == "nested" ? nested() : mode == "errors" ? errors() : late();
}
