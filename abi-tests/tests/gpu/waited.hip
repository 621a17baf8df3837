// `waited WAIT END`: runs five kernels of 20 ms and a copy, waits for them in the given way, and
// ends at once, by `_exit` or `kill`. `waited windows` keeps three streams busy for a while.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <unistd.h>

#include <chrono>
#include <string>
#include <thread>

#include "vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)

extern "C" __global__ void vgpu_sleep(uint64_t) {}

static bool is_killed;

static void end(void* = nullptr) {
    if (is_killed) raise(SIGKILL);
    _exit(0);
}

static hipStream_t new_stream() {
    hipStream_t stream;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void keep_busy() {
    hipStream_t stream = new_stream();
    for (int round = 0; round < 200; round++) {
        for (int count = 0; count < 8; count++) vgpu_sleep<<<1, 1, 0, stream>>>(200'000);
        HIP(hipStreamSynchronize(stream));
    }
}

int main(int argc, char** argv) {
    std::string wait = argv[1];
    if (wait == "windows") {
        std::thread threads[] = {std::thread(keep_busy), std::thread(keep_busy), std::thread(keep_busy)};
        for (auto& thread : threads) thread.join();
        return 0;
    }
    is_killed = argc > 2 && argv[2] == std::string("kill");
    constexpr size_t size = 4 << 20;
    void *host, *device;
    HIP(hipHostMalloc(&host, size));
    HIP(hipMalloc(&device, size));
    hipStream_t stream = new_stream();
    hipEvent_t event;
    HIP(hipEventCreate(&event));

    HIP(hipMemcpyAsync(device, host, size, hipMemcpyHostToDevice, stream));
    for (int count = 0; count < 5; count++) vgpu_sleep<<<1, 1, 0, stream>>>(20'000'000);
    if (wait == "device") {
        HIP(hipDeviceSynchronize());
    } else if (wait == "stream") {
        HIP(hipStreamSynchronize(stream));
    } else if (wait == "stream-query") {
        while (hipStreamQuery(stream) == hipErrorNotReady) std::this_thread::yield();
    } else if (wait == "event") {
        HIP(hipEventRecord(event, stream));
        HIP(hipEventSynchronize(event));
    } else if (wait == "event-query") {
        HIP(hipEventRecord(event, stream));
        while (hipEventQuery(event) == hipErrorNotReady) std::this_thread::yield();
    } else if (wait == "copy") {
        HIP(hipMemcpyWithStream(host, device, size, hipMemcpyDeviceToHost, stream));
    } else {
        REQUIRE(wait == "host-function");
        HIP(hipLaunchHostFunc(stream, end, nullptr));
        for (;;) pause();
    }
    end();
}
