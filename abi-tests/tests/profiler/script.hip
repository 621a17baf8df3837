// script.c with GPU steps. The nth launch has n blocks of one thread, so its grid tells which it was.

#include <hip/hip_runtime.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>

static bool gpu_step(const char *step, const char *value);
#define MORE_STEPS gpu_step
#include "script.c"

#define CHECK(call)                             \
    do {                                        \
        if ((call) != hipSuccess) {             \
            fprintf(stderr, "%s failed\n", #call); \
            exit(1);                            \
        }                                       \
    } while (0)

namespace model {
__global__ void forward() {}
__global__ void backward() {}
}  // namespace model

__global__ void vgpu_sleep(uint64_t) {}
__global__ void vgpu_wait_for_ever(uint32_t *) {}

static std::atomic<unsigned> launches;
static hipStream_t streams[3];
static hipStream_t stream;
static hipEvent_t event;

static void copy_and_fill(size_t bytes) {
    void *host, *device;
    CHECK(hipHostMalloc(&host, bytes));
    CHECK(hipMalloc(&device, bytes));
    CHECK(hipMemcpyAsync(device, host, bytes, hipMemcpyHostToDevice, stream));
    CHECK(hipMemsetD32Async(device, 7, bytes / 4, stream));
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipFree(device));
}

__device__ char symbol[512];

// Each piece of work has a size of its own. Where HIP allows it, the calls name no direction.
static void small_copies() {
    char pageable[256] = {}, *pinned, *first, *second, *peer;
    CHECK(hipHostMalloc(&pinned, 4096));
    CHECK(hipMalloc(&first, 4096));
    CHECK(hipMalloc(&second, 4096));
    CHECK(hipSetDevice(1));
    CHECK(hipMalloc(&peer, 4096));
    CHECK(hipSetDevice(0));
    CHECK(hipDeviceEnablePeerAccess(1, 0));
    CHECK(hipMemcpy(first, pinned, 101, hipMemcpyDefault));
    CHECK(hipMemcpy(pinned, first, 102, hipMemcpyDefault));
    CHECK(hipMemcpy(second, first, 103, hipMemcpyDefault));
    CHECK(hipMemcpy(first, pageable, 104, hipMemcpyDefault));
    CHECK(hipMemcpy(pageable, first, 105, hipMemcpyDefault));
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(symbol), first, 106, 0, hipMemcpyDeviceToDevice));
    CHECK(hipMemcpyPeer(peer, 1, first, 0, 107));
    CHECK(hipMemcpy2D(second, 64, first, 128, 36, 3, hipMemcpyDefault));
    hipMemcpy3DParms box = {};
    box.srcPtr = make_hipPitchedPtr(first, 64, 64, 8);
    box.dstPtr = make_hipPitchedPtr(second, 32, 32, 8);
    box.extent = make_hipExtent(11, 5, 2);
    box.kind = hipMemcpyDefault;
    CHECK(hipMemcpy3D(&box));
    CHECK(hipMemset(first, 1, 112));
    CHECK(hipMemset2D(first, 64, 1, 19, 6));
    CHECK(hipDeviceSynchronize());
}

// A kernel, a copy of 200 bytes and another kernel.
static void launch_graph(long times) {
    char *first, *second;
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipMalloc(&first, 4096));
    CHECK(hipMalloc(&second, 4096));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    model::forward<<<1, 1, 0, stream>>>();
    CHECK(hipMemcpyAsync(second, first, 200, hipMemcpyDefault, stream));
    model::backward<<<1, 1, 0, stream>>>();
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    while (times--) CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
}

// `line` is the driver's, with commas for its spaces.
static void raise_driver_event(std::string line) {
    std::replace(line.begin(), line.end(), ',', ' ');
    reinterpret_cast<int (*)(unsigned, const char *)>(dlsym(RTLD_DEFAULT, "rocscope_vgpu_raise_event"))(0, line.c_str());
}

static bool gpu_step(const char *step, const char *value) {
    if (is(step, "forward")) model::forward<<<++launches, 1, 0, stream>>>();
    else if (is(step, "backward")) model::backward<<<++launches, 1, 0, stream>>>();
    else if (is(step, "busy")) vgpu_sleep<<<++launches, 1, 0, stream>>>(atol(value) * 1000000);
    else if (is(step, "stuck")) {
        uint32_t *flag;
        CHECK(hipHostMalloc(&flag, sizeof *flag));
        *flag = 0;
        vgpu_wait_for_ever<<<++launches, 1, 0, stream>>>(flag);
    } else if (is(step, "stream")) {
        hipStream_t &chosen = streams[atol(value)];
        if (!chosen) CHECK(hipStreamCreateWithFlags(&chosen, hipStreamNonBlocking));
        stream = chosen;
    } else if (is(step, "record")) {
        CHECK(hipEventCreate(&event));
        CHECK(hipEventRecord(event, stream));
    } else if (is(step, "await")) CHECK(hipStreamWaitEvent(stream, event, 0));
    else if (is(step, "copy")) copy_and_fill(atol(value));
    else if (is(step, "small_copies")) small_copies();
    else if (is(step, "graph")) launch_graph(atol(value));
    else if (is(step, "driver")) raise_driver_event(value);
    else if (void *memory; is(step, "free")) {
        CHECK(hipMalloc(&memory, 1));
        CHECK(hipFree(memory));
    } else if (is(step, "sync")) CHECK(hipDeviceSynchronize());
    else if (hipModule_t module; is(step, "module")) (void) hipModuleLoad(&module, value);
    else return false;
    return true;
}
