// Programs that copy through HSA. A copy's size is its tag.
#include <dlfcn.h>

#include "gpu/newer_runtime.h"
#include "gpu/queues.hpp"

namespace {

struct Memory : Machine {
    char* host = static_cast<char*>(allocate(cpu, 1 << 20));
    char* device = static_cast<char*>(allocate(gpu, 1 << 20));

    Memory() { HSA(hsa_amd_agents_allow_access(1, &gpu, nullptr, host)); }

    hsa_status_t to_device(size_t bytes, hsa_signal_t signal) {
        return hsa_amd_memory_async_copy(device, gpu, host, cpu, bytes, 0, nullptr, signal);
    }
};

void report_own_time(hsa_signal_t signal, size_t bytes) {
    await(signal);
    hsa_amd_profiling_async_copy_time_t time;
    HSA(hsa_amd_profiling_get_async_copy_time(signal, &time));
    say("own_time\tbytes=%zu\tstart=%" PRIu64 "\tend=%" PRIu64, bytes, time.start, time.end);
    hsa_signal_store_relaxed(signal, 1);
}

}  // namespace

void copies() {
    new_tracer().add();
    Memory memory;
    hsa_signal_t signal = new_signal();
    for (size_t bytes = 1000; bytes < 1020; bytes++) {
        HSA(memory.to_device(bytes, signal));
        report_own_time(signal, bytes);
        HSA(hsa_amd_profiling_async_copy_enable(false));
    }

    HSA(hsa_amd_memory_async_copy_on_engine(memory.host, memory.cpu, memory.device, memory.gpu, 2000, 0, nullptr,
                                            signal, HSA_AMD_SDMA_ENGINE_1, true));
    report_own_time(signal, 2000);

    hsa_pitched_ptr_t to{memory.device, 1024, 8192}, from{memory.host, 1024, 8192};
    hsa_dim3_t corner{0, 0, 0}, range{500, 3, 2};
    HSA(hsa_amd_memory_async_copy_rect(&to, &corner, &from, &corner, &range, memory.gpu, hsaHostToDevice, 0, nullptr,
                                       signal));
    report_own_time(signal, 3000);

    hsa_signal_t shared = new_signal(5), go = new_signal();
    for (size_t bytes = 4000; bytes < 4005; bytes++) {
        HSA(hsa_amd_memory_async_copy(memory.device, memory.gpu, memory.host, memory.cpu, bytes, 1, &go, shared));
    }
    hsa_signal_store_screlease(go, 0);
    report_own_time(shared, 4004);

    HSA(memory.to_device(0, signal));
    REQUIRE(hsa_amd_memory_async_copy(memory.device, memory.gpu, memory.host, memory.cpu, 5000, 1, nullptr, signal) ==
            HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

void newer_functions() {
    new_tracer().add();
    Memory memory;
    auto& table = *static_cast<NewerTable*>(dlsym(dlopen(getenv("HSA_TOOLS_LIB"), RTLD_NOW), "newer_table"));
    for (bool has_bad_request : {false, true}) {
        QueueRequest requests[3]{};
        for (QueueRequest& request : requests) request.version = 1, request.bytes = 4096;
        if (has_bad_request) requests[1].bytes = 0;
        REQUIRE((table.create_queues(memory.gpu, requests, 3) != HSA_STATUS_SUCCESS) == has_bad_request);
        for (QueueRequest& request : requests) {
            if (!request.queue) continue;
            launch(request.queue, memory.kernel(1));
            finish(request.queue);
        }
    }

    hsa_signal_t alone = new_signal(), shared = new_signal(2);
    auto linear = [&](uint64_t bytes, hsa_signal_t signal) {
        return CopyOperation{1, 0, 0, 0, signal, memory.host, memory.cpu, memory.gpu, memory.device, bytes, {}};
    };
    CopyOperation operations[] = {linear(1000, shared), linear(2000, alone), linear(3000, shared)};
    HSA(table.batch_copy(operations, 3, 0, nullptr));
    await(alone);
    await(shared);
    operations[0].type = 99;
    REQUIRE(table.batch_copy(operations, 1, 0, nullptr) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
}
