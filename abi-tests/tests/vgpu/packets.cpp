// Writes packets that HIP doesn't, and prints the times that ROCr reports.
#include <hsa/amd_hsa_signal.h>
#include <unistd.h>

#include <cinttypes>
#include <ctime>
#include <map>
#include <string>

#include "vgpu/hsa_setup.hpp"
#include "vgpu/ring_reads.hpp"

static std::vector<hsa_agent_t> agents;
static hsa_agent_t cpu, gpu;

// Once a second queue has run two packets in turn, every other queue has been looked at.
static void let_gpu_run() {
    static hsa_queue_t* idle = new_queue(gpu);
    drain(idle);
    drain(idle);
}

static void require_held(hsa_signal_t completion) {
    let_gpu_run();
    REQUIRE(hsa_signal_load_scacquire(completion) == 1);
}

static void barriers() {
    hsa_queue_t* queue = new_queue(gpu);
    for (uint16_t type : {HSA_PACKET_TYPE_BARRIER_AND, HSA_PACKET_TYPE_BARRIER_OR}) {
        hsa_barrier_and_packet_t barrier{};
        barrier.header = type;
        barrier.dep_signal[0] = new_signal(-1);
        barrier.dep_signal[4] = new_signal(type == HSA_PACKET_TYPE_BARRIER_OR);
        barrier.completion_signal = new_signal();
        submit(queue, barrier);
        require_held(barrier.completion_signal);
        hsa_signal_store_screlease(barrier.dep_signal[0], 0);
        await(barrier.completion_signal);
    }
    hsa_amd_barrier_value_packet_t barrier{};
    barrier.header.AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE;
    barrier.signal = new_signal(0x16);
    barrier.mask = 0xf;
    barrier.cond = HSA_SIGNAL_CONDITION_GTE;
    barrier.value = 7;
    barrier.completion_signal = new_signal();
    submit(queue, barrier);
    require_held(barrier.completion_signal);
    hsa_signal_store_screlease(barrier.signal, 7);
    await(barrier.completion_signal);
}

static void doorbell() {
    hsa_queue_t* queue = new_queue(gpu);
    auto dispatch = blank_dispatch(cpu);
    dispatch.completion_signal = new_signal();
    uint64_t index = write_packet(queue, dispatch);
    require_held(dispatch.completion_signal);
    hsa_signal_store_screlease(queue->doorbell_signal, index);
    await(dispatch.completion_signal);
}

struct ExtendedDispatch {
    uint16_t header;
    uint8_t format, setup;
    uint16_t workgroup[3], reserved;
    uint32_t clusters_x;
    uint16_t clusters_y, clusters_z;
    uint8_t cluster[3], hint;
    uint32_t private_size, group_size;
    uint64_t kernel, arguments;
    hsa_signal_t dependency, completion;
};

static void vendor() {
    hsa_queue_t* queue = new_queue(gpu);
    uint64_t kernel = blank_dispatch(cpu).kernel_object;
    ExtendedDispatch packet{0, 3, 3, {64, 2, 1}, 0, 5, 3, 7, {2, 1, 4}, 0, 0, 0, kernel, 0, new_signal(), new_signal()};
    submit(queue, packet);
    require_held(packet.completion);
    hsa_signal_store_screlease(packet.dependency, 0);
    await(packet.completion);
    packet.format = 99;
    packet.completion = new_signal();
    submit(queue, packet);
    await(packet.completion);
}

static void times() {
    HSA(hsa_amd_profiling_async_copy_enable(true));
    for (size_t node = 1; node < agents.size(); node++) {
        hsa_queue_t* queue = new_queue(agents[node]);
        HSA(hsa_amd_profiling_set_profiler_enabled(queue, 1));
        auto dispatch = blank_dispatch(cpu);
        dispatch.completion_signal = new_signal();
        submit(queue, dispatch);
        await(dispatch.completion_signal);
        hsa_amd_profiling_dispatch_time_t ran;
        HSA(hsa_amd_profiling_get_dispatch_time(agents[node], dispatch.completion_signal, &ran));

        const size_t size = 9 << 20;
        hsa_signal_t ready = new_signal(), done = new_signal();
        HSA(hsa_amd_memory_async_copy(allocate(agents[node], size), agents[node], allocate(cpu, size), cpu, size, 1,
                                      &ready, done));
        require_held(done);
        hsa_signal_store_screlease(ready, 0);
        await(done);
        hsa_amd_profiling_async_copy_time_t copied;
        HSA(hsa_amd_profiling_get_async_copy_time(done, &copied));
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", queue->id, ran.start, ran.end,
               copied.start, copied.end);
    }
}

static void blits() {
    auto* from = static_cast<uint32_t*>(allocate(gpu, 8192));
    auto* to = static_cast<char*>(allocate(gpu, 8192));
    HSA(hsa_amd_memory_fill(from + 1, 0x04030201, 1000));
    REQUIRE(from[0] == 0 && from[1] == 0x04030201 && from[1000] == 0x04030201 && from[1001] == 0);
    for (size_t offset : {0, 4097}) {
        HSA(hsa_memory_copy(to + offset, from, 3001));
        REQUIRE(memcmp(to + offset, from, 3001) == 0 && to[offset + 3001] == 0);
    }
}

static void unsupported() {
    hsa_queue_t* queue = new_queue(gpu, [](hsa_status_t status, hsa_queue_t*, void*) {
        _exit(status == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT ? 0 : 1);
    });
    hsa_agent_dispatch_packet_t packet{};
    packet.header = HSA_PACKET_TYPE_AGENT_DISPATCH;
    submit(queue, packet);
    for (;;) pause();
}

static void fault() {
    auto report = [](const hsa_amd_event_t* event, void*) -> hsa_status_t {
        dprintf(1, "%#" PRIx64 "\n", event->memory_fault.virtual_address);
        _exit(event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT && event->memory_fault.agent.handle == gpu.handle ? 0 : 1);
    };
    HSA(hsa_amd_register_system_event_handler(report, nullptr));
    auto dispatch = blank_dispatch(cpu);
    dispatch.kernel_object = 0x123400;
    submit(new_queue(gpu), dispatch);
    for (;;) pause();
}

static void restart() {
    for (int round = 0; round < 3; round++) {
        hsa_queue_t* queue = new_queue(gpu);
        submit(queue, blank_dispatch(cpu));
        drain(queue);
        HSA(hsa_queue_destroy(queue));
        HSA(hsa_shut_down());
        agents = start_hsa();
        cpu = agents.front(), gpu = agents.back();
    }
}

// Prints whether each of three dispatches got times: after profiling was enabled on a queue that had
// run only a barrier, on one that had run a dispatch, and on the latter after the driver remapped it.
static void latch() {
    auto dispatch = blank_dispatch(cpu);
    auto print_if_timed = [&](hsa_queue_t* queue) {
        dispatch.completion_signal = new_signal();
        submit(queue, dispatch);
        await(dispatch.completion_signal);
        puts(reinterpret_cast<amd_signal_t*>(dispatch.completion_signal.handle)->end_ts ? "timed" : "untimed");
    };
    hsa_queue_t *fresh = new_queue(gpu), *used = new_queue(gpu);
    submit(used, dispatch);
    for (hsa_queue_t* queue : {fresh, used}) {
        drain(queue);
        HSA(hsa_amd_profiling_set_profiler_enabled(queue, 1));
        print_if_timed(queue);
    }
    HSA(hsa_amd_queue_set_priority(used, HSA_AMD_QUEUE_PRIORITY_NORMAL));
    print_if_timed(used);
}

// Three dispatches behind one doorbell.
static void batch() {
    hsa_queue_t* queue = new_queue(gpu);
    auto dispatch = blank_dispatch(cpu);
    write_packet(queue, dispatch);
    write_packet(queue, dispatch);
    submit(queue, dispatch);
    drain(queue);
}

// As two threads on one queue may: the later packet's doorbell comes before the earlier is written.
// A slot that is reserved beyond the doorbell does no harm.
static void late_writer() {
    hsa_queue_t* queue = new_queue(gpu);
    auto dispatch = blank_dispatch(cpu);
    uint64_t first = hsa_queue_add_write_index_relaxed(queue, 3);
    write_slot(queue, first + 1, dispatch);
    hsa_signal_store_screlease(queue->doorbell_signal, first + 1);
    write_slot(queue, first, dispatch);
    let_gpu_run();
    write_slot(queue, first + 2, dispatch);
    hsa_signal_store_screlease(queue->doorbell_signal, first + 2);
    drain(queue);
}

static void reads() {
    hsa_queue_t* queue = new_queue(gpu);
    auto dispatch = blank_dispatch(cpu);
    auto* words = static_cast<volatile uint64_t*>(queue->base_address);
    REQUIRE(ring_reads([&] { submit(queue, dispatch); }).empty());
    auto found = ring_reads([&] {
        submit(queue, dispatch);
        for (int word : {8, 15, 8}) (void)+words[word];
    });
    for (uintptr_t address : found) printf("%zu\n", address - reinterpret_cast<uintptr_t>(words));
    drain(queue);
}

static uint64_t now() {
    timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * uint64_t{1000000000} + time.tv_nsec;
}

// Launches while the GPU's thread is busy with a long copy, and prints the time before and after.
// The second kernel is behind the first, and the third waits on another queue for the second.
static void busy() {
    hsa_queue_t *first = new_queue(gpu), *second = new_queue(gpu);
    const size_t size = 64 << 20;
    auto *from = static_cast<char*>(allocate(cpu, size)), *to = static_cast<char*>(allocate(gpu, size));
    auto dispatch = blank_dispatch(cpu), signalling = dispatch;
    hsa_barrier_and_packet_t barrier{};
    barrier.header = HSA_PACKET_TYPE_BARRIER_AND;
    barrier.dep_signal[0] = signalling.completion_signal = new_signal();
    write_packet(second, barrier);
    submit(second, dispatch);
    hsa_signal_t copied = new_signal();
    HSA(hsa_amd_memory_async_copy(to, gpu, from, cpu, size, 0, nullptr, copied));
    write_packet(first, dispatch);
    uint64_t before = now();
    submit(first, signalling);
    printf("%" PRIu64 " %" PRIu64 "\n", before, now());
    drain(second);
    await(copied);
}

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> modes = {
        {"barriers", barriers}, {"doorbell", doorbell},       {"vendor", vendor}, {"times", times},
        {"blits", blits},       {"unsupported", unsupported}, {"fault", fault},   {"restart", restart},
        {"latch", latch},       {"batch", batch},             {"reads", reads},   {"late-writer", late_writer},
        {"busy", busy},
    };
    REQUIRE(count == 2);
    agents = start_hsa();
    cpu = agents.front(), gpu = agents.back();
    modes.at(arguments[1])();
}
