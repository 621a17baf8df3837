// HIP programs that trace themselves. Each launch's number of blocks is its tag.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <sys/wait.h>

#include <fstream>
#include <thread>
#include <vector>

#include "gpu/tracer.hpp"

#define HIP(call) REQUIRE((call) == hipSuccess)

extern "C" {
__global__ void plain() {}
__global__ void graph_node(int*) {}
__global__ void vgpu_sleep(uint64_t) {}
__global__ void vgpu_wait(uint32_t*) {}
}

namespace {

struct Stream {
    hipStream_t stream;
    Stream() { HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking)); }
    ~Stream() { HIP(hipStreamDestroy(stream)); }
    operator hipStream_t() const { return stream; }
};

uint32_t* new_flag() {
    uint32_t* flag;
    HIP(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    return flag;
}

void launch_and_wait(unsigned tag) {
    plain<<<tag, 1>>>();
    HIP(hipDeviceSynchronize());
}

void launch_from_threads(Tracer& tracer) {
    auto launch = [&](unsigned number) {
        HIP(hipSetDevice(number % 2));
        Stream streams[2];
        say("launcher\tnumber=%u\tthread=%d", number, gettid());
        for (unsigned tag = number * 1000; tag < number * 1000 + 150; tag++) {
            SDK(rocprofiler_push_external_correlation_id(tracer.context, gettid(), {.value = tag}));
            plain<<<dim3(tag, 2, 3), dim3(1, 4, 2), 512, streams[tag % 2]>>>();
            SDK(rocprofiler_pop_external_correlation_id(tracer.context, gettid(), nullptr));
        }
        HIP(hipDeviceSynchronize());
    };
    std::vector<std::thread> threads;
    for (unsigned number = 1; number <= 6; number++) threads.emplace_back(launch, number);
    for (auto& thread : threads) thread.join();
}

void replay_graph() {
    Stream stream;
    hipGraph_t graph;
    hipGraphExec_t replay;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (unsigned tag = 1; tag <= 5; tag++) graph_node<<<tag, 64, 0, stream>>>(nullptr);
    HIP(hipStreamEndCapture(stream, &graph));
    HIP(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    for (int round = 0; round < 4; round++) HIP(hipGraphLaunch(replay, stream));
    HIP(hipStreamSynchronize(stream));
    HIP(hipGraphExecDestroy(replay));
    HIP(hipGraphDestroy(graph));
}

// Enough rounds for HIP to reuse the signals that it gives these kernels.
void time_with_events() {
    hipEvent_t start, stop;
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&stop));
    auto report = [&](const char* how, uint64_t expected) {
        float milliseconds;
        HIP(hipEventSynchronize(stop));
        HIP(hipEventElapsedTime(&milliseconds, start, stop));
        say("elapsed\thow=%s\texpected=%" PRIu64 "\tfound=%.0f", how, expected, milliseconds * 1e6);
    };
    for (uint64_t length = 10'000; length <= 800'000; length += 10'000) {
        hipExtLaunchKernelGGL(vgpu_sleep, 1, 1, 0, nullptr, start, stop, 0, length);
        report("launch", length);
    }
    HIP(hipEventRecord(start));
    vgpu_sleep<<<1, 1>>>(3'000'000);
    HIP(hipEventRecord(stop));
    report("record", 3'000'000);
    HIP(hipEventDestroy(start));
    HIP(hipEventDestroy(stop));
}

void copy_memory() {
    constexpr size_t size = 4 << 20;
    char *host, *first, *second;
    HIP(hipHostMalloc(&host, size));
    HIP(hipSetDevice(1));
    HIP(hipMalloc(&second, size));
    HIP(hipSetDevice(0));
    HIP(hipMalloc(&first, size));
    say("memory\thost=%" PRIuPTR "\tfirst=%" PRIuPTR "\tsecond=%" PRIuPTR, uintptr_t(host), uintptr_t(first),
        uintptr_t(second));
    Stream stream;
    host[5] = 42;
    HIP(hipMemcpyAsync(first, host, size, hipMemcpyHostToDevice, stream));
    HIP(hipMemcpyPeerAsync(second, 1, first, 0, size - 4096, stream));
    HIP(hipMemcpyAsync(host + 8192, second, size - 8192, hipMemcpyDeviceToHost, stream));
    HIP(hipStreamSynchronize(stream));
    REQUIRE(host[8192 + 5] == 42);
    HIP(hipFree(first));
    HIP(hipFree(second));
}

void mixed() {
    Tracer& tracer = new_tracer().add();
    launch_from_threads(tracer);
    replay_graph();
    time_with_events();
    copy_memory();
    // Still running when main returns.
    vgpu_sleep<<<7, 1>>>(50'000'000);
}

Tracer* early_tracer;

// Before HIP hears of this program's kernels.
[[gnu::constructor(101)]] void add_early_tracer(int argc, char** argv) {
    if (argc < 2 || strcmp(argv[1], "calls") != 0) return;
    early_tracer = &new_tracer();
    early_tracer->traces_hip_calls = true;
    early_tracer->add();
}

void calls() {
    say("function\taddress=%" PRIuPTR, uintptr_t(plain));
    launch_from_threads(*early_tracer);
    replay_graph();
    copy_memory();
}

void synchronize_stop_flush(Tracer& tracer) {
    Stream other;
    for (uint64_t round = 0, launched = 0; round < 200; round++) {
        tracer.start();
        for (uint64_t i = 0; i <= round % 7; i++, launched++) plain<<<1, 1, 0, i % 2 ? other.stream : nullptr>>>();
        HIP(hipDeviceSynchronize());
        tracer.stop();
        tracer.flush();
        REQUIRE(tracer.dispatch_records == launched && tracer.completed == launched);
        launch_and_wait(2);
    }
}

void switch_under_load(Tracer& tracer) {
    constexpr int cycles = 2000;
    std::atomic<int> cycle{0};
    // Two launches for each cycle, so that the work is the same however slow the machine is.
    auto launch = [&] {
        Stream stream;
        for (int count = 0; count < 2 * cycles; count++) {
            while (count / 2 > cycle) usleep(100);
            plain<<<3, 1, 0, stream>>>();
        }
    };
    std::thread threads[] = {std::thread(launch), std::thread(launch)};
    for (; cycle < cycles; cycle++) {
        tracer.start();
        plain<<<3, 1>>>();
        tracer.stop();
    }
    for (auto& thread : threads) thread.join();
    HIP(hipDeviceSynchronize());
    tracer.flush();
    REQUIRE(tracer.enqueued >= 2000 && tracer.completed == tracer.enqueued);
    REQUIRE(tracer.dispatch_records == tracer.enqueued);
}

void rounds() {
    Tracer& tracer = new_tracer();
    tracer.prints = tracer.starts = false;
    synchronize_stop_flush(tracer.add());
    switch_under_load(tracer);
}

// Loads a copy of the program's own code object as a module, runs it and unloads it.
std::vector<char> image;

void use_module(unsigned tag) {
    hipModule_t module;
    hipFunction_t function;
    HIP(hipModuleLoadData(&module, image.data()));
    HIP(hipModuleGetFunction(&function, module, "plain"));
    HIP(hipModuleLaunchKernel(function, tag, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    HIP(hipDeviceSynchronize());
    HIP(hipModuleUnload(module));
}

void keep_the_first_image(const rocprofiler_callback_tracing_record_t& record) {
    if (record.kind != ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT || record.operation != 1) return;
    auto object = static_cast<rocprofiler_callback_tracing_code_object_load_data_t*>(record.payload);
    auto bytes = reinterpret_cast<const char*>(object->memory_base);
    if (image.empty() && strstr(object->uri, "file://")) image.assign(bytes, bytes + object->memory_size);
}

void late() {
    launch_and_wait(1);
    Tracer& first = new_tracer();
    first.on_callback = keep_the_first_image;
    first.add();
    launch_and_wait(2);

    uint32_t* flag = new_flag();
    vgpu_wait<<<3, 1>>>(flag);
    Tracer& second = new_tracer();
    second.name = "second";
    second.add();
    *flag = 1;
    launch_and_wait(4);
    use_module(5);
    use_module(6);

    first.finalize(first.id);
    launch_and_wait(7);
}

// The first tool finalises while another thread is between an object's notice and those of its kernels.
template <rocprofiler_callback_phase_t phase>
void leave_during() {
    static std::atomic<bool> armed, interrupted, left;
    Tracer& first = new_tracer();
    first.on_callback = keep_the_first_image;
    first.add();
    Tracer& second = new_tracer();
    second.name = "second";
    second.on_callback = [](auto& record) {
        if (record.kind != ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT || record.phase != phase) return;
        if (!armed.exchange(false)) return;
        interrupted = true;
        // Only an SDK that doesn't wait for this thread ends the loop early.
        for (int waited = 0; waited < 200 && !left; waited++) usleep(1000);
    };
    second.add();
    launch_and_wait(1);

    armed = true;
    std::thread other(use_module, 2);
    while (!interrupted) usleep(100);
    first.finalize(first.id);
    left = true;
    other.join();
}

void call_the_sdk_from_callbacks(Tracer& tracer) {
    tracer.on_callback = [&tracer](auto& record) {
        if (record.kind == ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT && record.operation != 1) return;
        tracer.flush();
        rocprofiler_stop_context(tracer.context);
        rocprofiler_start_context(tracer.context);
    };
}

void reenter() {
    Tracer& tracer = new_tracer();
    call_the_sdk_from_callbacks(tracer);
    tracer.add();
    for (unsigned tag = 1; tag <= 5; tag++) {
        launch_and_wait(tag);
        tracer.flush();
        REQUIRE(tracer.completed == tag);
    }
}

void fork_with_work_in_flight() {
    Tracer& tracer = new_tracer().add();
    uint32_t* flag = new_flag();
    launch_and_wait(1);
    vgpu_wait<<<2, 1>>>(flag);
    plain<<<3, 1>>>();
    for (int child = 0; child < 3; child++) {
        if (fork() == 0) {
            // HIP's own exit handlers can't run in a child, and come after ours.
            tracer.exits_when_finalized = true;
            exit(1);
        }
        int status;
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    *flag = 1;
    launch_and_wait(4);
}

long resident_pages() {
    long size, resident;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident;
}

// DISPATCHES launches, with the resident memory after the first tenth and at the end.
void soak() {
    Tracer& tracer = new_tracer();
    tracer.prints = false;
    tracer.add();
    const uint64_t count = strtoull(getenv("DISPATCHES"), nullptr, 10);
    long early = 0;
    for (uint64_t launched = 1; launched <= count; launched++) {
        plain<<<1, 1>>>();
        if (launched % 4096 == 0) HIP(hipDeviceSynchronize());
        if (launched == count / 10) early = resident_pages();
    }
    HIP(hipDeviceSynchronize());
    tracer.flush();
    REQUIRE(tracer.dispatch_records == count && tracer.completed == count && tracer.dropped == 0);
    say("soak\tdispatches=%" PRIu64 "\tearly_bytes=%ld\tlate_bytes=%ld", count, early * getpagesize(),
        resident_pages() * getpagesize());
}

}  // namespace

int main(int argc, char** argv) {
    return run_mode(argc, argv,
                    {{"mixed", mixed}, {"calls", calls}, {"rounds", rounds}, {"late", late},
                     {"leave-during-load", leave_during<ROCPROFILER_CALLBACK_PHASE_LOAD>},
                     {"leave-during-unload", leave_during<ROCPROFILER_CALLBACK_PHASE_UNLOAD>},
                     {"reenter", reenter}, {"fork", fork_with_work_in_flight}, {"soak", soak}});
}
