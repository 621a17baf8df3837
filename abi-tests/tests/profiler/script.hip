// script.c with GPU steps. The nth launch has n blocks of one thread, so its grid tells which it was.

#include <hip/hip_runtime.h>

#include <atomic>
#include <cstdint>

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
    else if (is(step, "sync")) CHECK(hipDeviceSynchronize());
    else if (hipModule_t module; is(step, "module")) (void) hipModuleLoad(&module, value);
    else return false;
    return true;
}
