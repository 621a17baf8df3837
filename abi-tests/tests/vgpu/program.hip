// A HIP program with one mode for each thing that the virtual GPU promises.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)

extern "C" __global__ void plain() {}
extern "C" __global__ void other() {}
extern "C" __global__ void vgpu_sleep(uint64_t) {}
extern "C" __global__ void vgpu_wait(uint32_t*) {}
extern "C" __global__ void uses_scratch(int index) {
    volatile int numbers[64];
    numbers[index] = numbers[index + 1];
}

using Bytes = std::vector<unsigned char>;

static void say(const char* line) {
    puts(line);
    fflush(stdout);
}

static uint32_t* new_flag() {
    uint32_t* flag;
    HIP(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    return flag;
}

static hipStream_t new_stream() {
    hipStream_t stream;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void devices() {
    int count;
    HIP(hipGetDeviceCount(&count));
    for (int device = 0; device < count; device++) {
        hipDeviceProp_t properties;
        HIP(hipSetDevice(device));
        HIP(hipGetDeviceProperties(&properties, device));
        printf("%s %d %zu %s\n", strtok(properties.gcnArchName, ":"), properties.warpSize,
               properties.totalGlobalMem >> 30, properties.name);
        plain<<<dim3(device + 1, 2, 3), dim3(32, 4, 2)>>>();
        HIP(hipDeviceSynchronize());
    }
}

static void durations() {
    hipEvent_t start, stop;
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&stop));
    // HIP 7 takes the start from a packet of its own, so the queue is held until all are in it.
    uint32_t* flag = new_flag();
    vgpu_wait<<<1, 1>>>(flag);
    plain<<<1, 1>>>();
    other<<<1, 1>>>();
    hipExtLaunchKernelGGL(vgpu_sleep, 1, 1, 0, nullptr, start, stop, 0, uint64_t{3000000});
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    HIP(hipDeviceSynchronize());
    float milliseconds;
    HIP(hipEventElapsedTime(&milliseconds, start, stop));
    printf("%.3f\n", milliseconds);
}

// The first kernel ends only after the other stream has run one from start to end.
static void overlap() {
    hipStream_t held = new_stream(), free = new_stream();
    uint32_t* flag = new_flag();
    vgpu_wait<<<1, 1, 0, held>>>(flag);
    other<<<1, 1, 0, held>>>();
    for (int round = 0; round < 2; round++) {
        plain<<<1, 1, 0, free>>>();
        HIP(hipStreamSynchronize(free));
    }
    REQUIRE(hipStreamQuery(held) == hipErrorNotReady);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    HIP(hipStreamSynchronize(held));
}

// Says when `other` has started, which the visit that runs the second `plain` guarantees.
static void held() {
    hipStream_t held = new_stream(), free = new_stream();
    other<<<1, 1, 0, held>>>();
    for (int round = 0; round < 2; round++) {
        plain<<<1, 1, 0, free>>>();
        HIP(hipStreamSynchronize(free));
    }
    REQUIRE(hipStreamQuery(held) == hipErrorNotReady);
    say("running");
    getchar();
    HIP(hipStreamSynchronize(held));
}

static Bytes download(const void* device, size_t size) {
    Bytes bytes(size);
    HIP(hipMemcpy(bytes.data(), device, size, hipMemcpyDeviceToHost));
    return bytes;
}

static Bytes varied(size_t size) {
    Bytes bytes(size);
    for (size_t i = 0; i < size; i++) bytes[i] = (i * 31 + i / 251 + size) % 253;
    return bytes;
}

static void linear_copies() {
    for (size_t size : {1, 13, 4096, 100003, 5 << 20}) {
        Bytes expected = varied(size);
        unsigned char *first, *second, *peer;
        HIP(hipSetDevice(1));
        HIP(hipMalloc(&peer, size));
        HIP(hipSetDevice(0));
        HIP(hipMalloc(&first, size));
        HIP(hipMalloc(&second, size + 1));
        HIP(hipMemcpy(first, expected.data(), size, hipMemcpyHostToDevice));
        HIP(hipMemcpy(second + 1, first, size, hipMemcpyDeviceToDevice));
        HIP(hipMemcpyPeer(peer, 1, second + 1, 0, size));
        HIP(hipDeviceSynchronize());
        REQUIRE(download(peer, size) == expected);

        HIP(hipMemset(first + size / 3, 0xfe, size / 2));
        std::fill_n(expected.begin() + size / 3, size / 2, 0xfe);
        Bytes pinned(size);
        HIP(hipHostRegister(pinned.data(), size, 0));
        HIP(hipMemcpyAsync(pinned.data(), first, size, hipMemcpyDeviceToHost));
        HIP(hipDeviceSynchronize());
        HIP(hipHostUnregister(pinned.data()));
        REQUIRE(pinned == expected);
        for (void* memory : {first, second, peer}) HIP(hipFree(memory));
    }
}

static void rectangles() {
    const size_t pitch = 256, rows = 9, size = pitch * rows, offset = pitch + 16;
    unsigned char *source, *destination, *host;
    HIP(hipMalloc(&source, size));
    HIP(hipMalloc(&destination, size));
    HIP(hipHostMalloc(&host, size));
    const Bytes pattern = varied(size);
    std::copy(pattern.begin(), pattern.end(), host);
    HIP(hipMemcpy(source, host, size, hipMemcpyHostToDevice));
    for (size_t width : {7, 20, 64}) {
        for (unsigned char* from : {source, host, static_cast<unsigned char*>(nullptr)}) {
            Bytes expected(size);
            HIP(hipMemset(destination, 0, size));
            if (from) HIP(hipMemcpy2D(destination + offset, pitch, from, 128, width, 5, hipMemcpyDefault));
            else HIP(hipMemset2D(destination + offset, pitch, 9, width, 5));
            for (size_t y = 0; y < 5; y++)
                for (size_t x = 0; x < width; x++)
                    expected[offset + y * pitch + x] = from ? pattern[y * 128 + x] : 9;
            REQUIRE(download(destination, size) == expected);
        }
    }
}

static void stream_values() {
    hipStream_t waiting = new_stream(), writing = new_stream();
    uint32_t *flag = new_flag(), *result = new_flag();
    HIP(hipStreamWaitValue32(waiting, flag, 5, hipStreamWaitValueEq, 0xffffffff));
    HIP(hipStreamWriteValue32(waiting, result, 77, 0));
    HIP(hipStreamWriteValue32(writing, flag, 4, 0));
    HIP(hipStreamSynchronize(writing));
    REQUIRE(*flag == 4 && *result == 0);
    HIP(hipStreamWriteValue32(writing, flag, 5, 0));
    HIP(hipStreamSynchronize(waiting));
    REQUIRE(*result == 77);
}

static void memory() {
    linear_copies();
    rectangles();
    stream_values();
    size_t before, after, total;
    void* block;
    HIP(hipMemGetInfo(&before, &total));
    REQUIRE(hipMalloc(&block, before + (1 << 30)) == hipErrorOutOfMemory);
    HIP(hipMalloc(&block, size_t{8} << 30));
    HIP(hipMemGetInfo(&after, &total));
    REQUIRE(total >= size_t{24} << 30 && before - after >= size_t{7} << 30);
}

static void features() {
    int *managed, *pooled, lowest, highest;
    hipStream_t urgent, masked;
    const uint32_t mask = 0xff;
    HIP(hipDeviceGetStreamPriorityRange(&lowest, &highest));
    HIP(hipStreamCreateWithPriority(&urgent, 0, highest));
    HIP(hipExtStreamCreateWithCUMask(&masked, 1, &mask));
    HIP(hipMallocManaged(&managed, 4096));
    HIP(hipMallocAsync(&pooled, 4096, urgent));
    HIP(hipMemsetD32Async(pooled, 0x01020304, 1024, urgent));
    HIP(hipMemcpyAsync(managed, pooled, 4096, hipMemcpyDefault, urgent));
    HIP(hipStreamSynchronize(urgent));
    REQUIRE(managed[1023] == 0x01020304);

    hipGraph_t graph;
    hipGraphExec_t replay;
    HIP(hipStreamBeginCapture(masked, hipStreamCaptureModeGlobal));
    plain<<<1, 1, 0, masked>>>();
    uses_scratch<<<1, 1, 0, masked>>>(3);
    HIP(hipStreamEndCapture(masked, &graph));
    HIP(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    for (int round = 0; round < 2; round++) HIP(hipGraphLaunch(replay, masked));
    HIP(hipStreamSynchronize(masked));
    HIP(hipLaunchCooperativeKernel(reinterpret_cast<void*>(other), 1, 1, nullptr, 0, urgent));
    HIP(hipDeviceSynchronize());
    // ROCr 7 asserts at exit that no queue still holds scratch memory.
    HIP(hipGraphExecDestroy(replay));
    HIP(hipStreamDestroy(masked));
}

// More packets than a ring holds.
static void stream() {
    for (int launch = 0; launch < 20000; launch++) plain<<<1, 1>>>();
    HIP(hipDeviceSynchronize());
}

static void wait_for(pid_t child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void run_one(void (*kernel)()) {
    kernel<<<1, 1>>>();
    HIP(hipDeviceSynchronize());
}

// One child starts HIP for itself, one is forked from a busy parent, and the parent then execs.
static void family() {
    pid_t early = fork();
    run_one(early ? plain : other);
    if (!early) _exit(0);
    pid_t late = fork();
    if (!late) execl("/proc/self/exe", "program", "one", nullptr);
    wait_for(early);
    wait_for(late);
    run_one(plain);
    execl("/proc/self/exe", "program", "one", nullptr);
    REQUIRE(!"exec");
}

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> modes = {
        {"devices", devices}, {"durations", durations}, {"overlap", overlap}, {"held", held},
        {"memory", memory},   {"stream", stream},       {"family", family},
        {"features", features},
        {"one", [] { run_one(other); }},
    };
    REQUIRE(count == 2);
    modes.at(arguments[1])();
}
