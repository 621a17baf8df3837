// Runs kernels from several threads on every GPU, traces itself, and compares the records with
// what it knows. `dispatches real` also expects the kernels to have computed something.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu/queue_services.hpp"

#define EXPECT(condition) \
    ((condition) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define SUCCEED(call) EXPECT((call) == 0)

using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;

constexpr unsigned threads_for_each_gpu = 4, launches = 200, graph_kernels = 10, replays = 5;
// No kernel of the runtime's own has this size, and each thread has its own number of groups.
constexpr unsigned group_size = 37;

static rocprofiler_context_id_t context;
static rocprofiler_buffer_id_t buffer;
static std::mutex mutex;
static std::map<unsigned, std::vector<Dispatch>> records_by_groups;

__global__ void increment(unsigned* counter) {
    if (blockIdx.x == 0 && threadIdx.x == 0) ++*counter;
}

static void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                       rocprofiler_record_header_t** headers, size_t count, void*, uint64_t lost) {
    EXPECT(lost == 0);
    std::lock_guard lock(mutex);
    for (size_t index = 0; index < count; index++) {
        auto& record = *static_cast<Dispatch*>(headers[index]->payload);
        if (record.dispatch_info.workgroup_size.x == group_size)
            records_by_groups[record.dispatch_info.grid_size.x / group_size].push_back(record);
    }
}

static int initialize(rocprofiler_client_finalize_t, void*) {
    SUCCEED(rocprofiler_create_context(&context));
    SUCCEED(rocprofiler_create_buffer(context, 1 << 16, 1 << 15, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                      on_records, nullptr, &buffer));
    SUCCEED(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, nullptr, 0, buffer));
    return rocprofiler_start_context(context);
}

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*,
                                                                      uint32_t,
                                                                      rocprofiler_client_id_t*) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, nullptr, nullptr};
    return &result;
}

static rocprofiler_timestamp_t now() {
    timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1'000'000'000ull + time.tv_nsec;
}

struct Worker {
    int device;
    unsigned groups;
    rocprofiler_thread_id_t thread = 0;
    rocprofiler_timestamp_t started = 0, ended = 0;
    unsigned counted = 0;
    float last_kernel_ms = 0;

    void run() {
        thread = gettid();
        hipStream_t stream;
        unsigned* counter;
        SUCCEED(hipSetDevice(device));
        SUCCEED(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
        SUCCEED(hipHostMalloc(&counter, sizeof *counter));
        *counter = 0;

        started = now();
        launch(stream, counter, launches);
        replay_graph(stream, counter);
        time_one_kernel(stream, counter);
        ended = now();

        counted = *counter;
        SUCCEED(rocprofiler_flush_buffer(buffer));
        std::unique_lock lock(mutex);
        uint64_t queue = records_by_groups[groups].back().dispatch_info.queue_id.handle;
        lock.unlock();
        bool is_proxy = services().interception(queue) == ROCSCOPE_INTERCEPTION_PROXY;
        EXPECT(is_proxy || services().interception(queue) == ROCSCOPE_INTERCEPTION_IN_PLACE);
        std::printf("thread %u: %s\n", groups, is_proxy ? "proxy" : "in place");
        SUCCEED(hipStreamDestroy(stream));
    }

    void launch(hipStream_t stream, unsigned* counter, unsigned count) {
        while (count-- > 0) increment<<<groups, group_size, 0, stream>>>(counter);
    }

    void replay_graph(hipStream_t stream, unsigned* counter) {
        hipGraph_t graph;
        hipGraphExec_t executable;
        SUCCEED(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
        launch(stream, counter, graph_kernels);
        SUCCEED(hipStreamEndCapture(stream, &graph));
        SUCCEED(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
        for (unsigned replay = 0; replay < replays; replay++)
            SUCCEED(hipGraphLaunch(executable, stream));
    }

    void time_one_kernel(hipStream_t stream, unsigned* counter) {
        hipEvent_t start, stop;
        SUCCEED(hipEventCreate(&start));
        SUCCEED(hipEventCreate(&stop));
        hipExtLaunchKernelGGL(increment, groups, group_size, 0, stream, start, stop, 0, counter);
        SUCCEED(hipStreamSynchronize(stream));
        SUCCEED(hipEventElapsedTime(&last_kernel_ms, start, stop));
    }

    void verify(bool kernels_ran) const {
        constexpr unsigned expected = launches + graph_kernels * replays + 1;
        auto& records = records_by_groups[groups];
        EXPECT(records.size() == expected);
        EXPECT(!kernels_ran || counted == expected);
        const Dispatch* last = &records[0];
        for (const Dispatch& record : records) {
            EXPECT(record.thread_id == thread);
            EXPECT(record.dispatch_info.agent_id.handle == last->dispatch_info.agent_id.handle);
            EXPECT(record.start_timestamp < record.end_timestamp);
            EXPECT(started < record.start_timestamp && record.end_timestamp < ended);
            if (record.start_timestamp > last->start_timestamp) last = &record;
        }
        // The program's own timing must still span the kernel.
        EXPECT(last_kernel_ms * 1e6 > (last->end_timestamp - last->start_timestamp) * 0.9);
    }
};

int main(int argc, char**) {
    int devices;
    SUCCEED(hipGetDeviceCount(&devices));
    std::vector<Worker> workers;
    for (int device = 0; device < devices; device++) {
        hipDeviceProp_t properties;
        SUCCEED(hipGetDeviceProperties(&properties, device));
        std::printf("GPU %d: %s (%s)\n", device, properties.name, properties.gcnArchName);
        for (unsigned index = 0; index < threads_for_each_gpu; index++)
            workers.push_back({device, unsigned(workers.size()) + 1});
    }

    std::vector<std::thread> threads;
    for (Worker& worker : workers) threads.emplace_back(&Worker::run, &worker);
    for (std::thread& thread : threads) thread.join();
    SUCCEED(rocprofiler_stop_context(context));
    SUCCEED(rocprofiler_flush_buffer(buffer));

    std::lock_guard lock(mutex);
    for (const Worker& worker : workers) worker.verify(argc > 1);
    std::printf("%zu threads verified\n", workers.size());
}
