// A loop with the one fault that its first argument names. It prints what it measures of that, in nanoseconds.

#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#define CHECK(call)                                \
    do {                                           \
        if ((call) != hipSuccess) {                \
            fprintf(stderr, "%s failed\n", #call); \
            exit(1);                               \
        }                                          \
    } while (0)

__global__ void vgpu_sleep(uint64_t) {}
__global__ void vgpu_sleep_all_reduce(uint64_t) {}
__global__ void vgpu_wait(uint32_t *) {}

constexpr uint64_t MS = 1000000;
constexpr int STEPS = 8;
static uint64_t measured;

static uint64_t now() {
    timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

template <typename Work>
static void measure(Work work) {
    uint64_t start = now();
    work();
    measured += now() - start;
}

static void compute(uint64_t length, hipStream_t stream = nullptr) {
    vgpu_sleep<<<1, 1, 0, stream>>>(length);
}

// The GPU starts when everything is queued, so that it never depends on the host's speed.
template <typename Work>
static void queue_ahead(Work work) {
    uint32_t *flag;
    CHECK(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    vgpu_wait<<<1, 1>>>(flag);
    work();
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    CHECK(hipDeviceSynchronize());
}

template <typename Work>
static void steps(Work work) {
    for (int step = 0; step < STEPS; step++) {
        roctxRangePush(("step " + std::to_string(step)).c_str());
        work();
        roctxRangePop();
    }
}

// It goes on until no single pause that the machine has imposed matters.
static void launch_tiny_kernels() {
    compute(10);
    uint64_t longest = 0;
    for (uint64_t launch = 0, start = now(), latest = start; launch < 3000 || 50 * longest > latest - start; launch++) {
        compute(10);
        uint64_t earlier = std::exchange(latest, now());
        longest = std::max(longest, latest - earlier);
    }
}

static void wait_across_gpus() {
    hipStream_t streams[2];
    hipEvent_t event;
    for (int gpu : {0, 1}) {
        CHECK(hipSetDevice(gpu));
        CHECK(hipStreamCreateWithFlags(&streams[gpu], hipStreamNonBlocking));
        hipFuncAttributes loaded;
        CHECK(hipFuncGetAttributes(&loaded, reinterpret_cast<const void *>(vgpu_sleep)));
    }
    CHECK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    compute(1500 * MS, streams[1]);
    CHECK(hipEventRecord(event, streams[1]));
    CHECK(hipSetDevice(0));
    compute(100 * MS, streams[0]);
    CHECK(hipStreamWaitEvent(streams[0], event, 0));
    compute(MS, streams[0]);
    CHECK(hipStreamSynchronize(streams[0]));
}

int main(int, char **arguments) {
    std::string fault = arguments[1];
    void *memory;
    if (fault == "none") {
        uint64_t length = atol(arguments[2]) * MS;
        queue_ahead([&] { steps([&] { compute(length); }); });
    } else if (fault == "host") {
        compute(MS);
        steps([] {
            CHECK(hipStreamSynchronize(nullptr));
            roctxRangePush("load batch");
            measure([] { usleep(100000); });
            roctxRangePop();
            compute(MS);
        });
    } else if (fault == "sync") {
        steps([] {
            compute(150 * MS);
            CHECK(hipDeviceSynchronize());
            usleep(30000);
        });
    } else if (fault == "tiny") {
        launch_tiny_kernels();
    } else if (fault == "copy" || fault == "pageable") {
        std::vector<char> host(32 << 20, 1);
        CHECK(hipMalloc(&memory, host.size()));
        steps([&] {
            compute(MS / 10);
            measure([&] {
                if (fault == "copy") CHECK(hipMemcpy(memory, host.data(), host.size(), hipMemcpyHostToDevice));
                else CHECK(hipMemcpyAsync(memory, host.data(), host.size(), hipMemcpyHostToDevice));
            });
        });
        compute(MS / 10);
    } else if (fault == "allocate") {
        steps([&] {
            CHECK(hipMalloc(&memory, 64 << 20));
            compute(150 * MS);
            CHECK(hipFree(memory));
            usleep(30000);
        });
    } else if (fault == "load") {
        compute(MS);
        for (hipModule_t module; measured < 500 * MS;) measure([&] { CHECK(hipModuleLoad(&module, arguments[2])); });
        compute(MS);
    } else if (fault == "leak") {
        queue_ahead([&] {
            steps([&] {
                compute(MS / 100);
                usleep(atol(arguments[2]) * 1000);
                CHECK(hipMalloc(&memory, 64 << 20));
            });
        });
    } else if (fault == "stream") {
        wait_across_gpus();
    } else if (fault == "rank") {
        uint64_t own = std::string(getenv("RANK")) == "2" ? 290 * MS : 90 * MS;
        hipFuncAttributes loaded;
        CHECK(hipFuncGetAttributes(&loaded, reinterpret_cast<const void *>(vgpu_sleep)));
        for (int step = 0; step < 3; step++) {
            roctxRangePush("forward");
            compute(own);
            roctxRangePop();
            vgpu_sleep_all_reduce<<<1, 1>>>(300 * MS - own);
        }
    } else if (fault == "hang") {
        queue_ahead([] {
            for (int launch = 0; launch < 300; launch++) compute(MS);
            raise(SIGKILL);
        });
    }
    CHECK(hipDeviceSynchronize());
    printf("%lu\n", measured);
}
