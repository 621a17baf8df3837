// Programs that would notice interception if they could, or meet what only hardware does.
#include <algorithm>

#include "gpu/producers.hpp"
#include "gpu/queue_services.hpp"
#include "gpu/queues.hpp"
#include "vgpu/ring_reads.hpp"

namespace {

uint64_t now() {
    rocprofiler_timestamp_t time;
    SDK(rocprofiler_get_timestamp(&time));
    return time;
}

}  // namespace

void demanding_producers() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    auto kernel = [&](hsa_signal_t signal) { return machine.kernel(1, signal); };
    uint64_t count = whole_ring_twice(queue, kernel);
    count += whole_ring_behind_a_barrier(queue, kernel);
    count += threads_that_compare_and_swap(queue, kernel);
    count += reservations_taken_back(queue, kernel);
    count += one_doorbell_for_two_threads(queue, kernel);
    say("launched\tcount=%" PRIu64, count);
}

// The tool comes after the queues, and after their first dispatch.
void own_queue() {
    Machine machine;
    hsa_queue_t *queue = new_queue(machine.gpu), *direct = new_queue(machine.gpu);
    launch(queue, machine.kernel(9));
    finish(queue);
    new_tracer().add();
    auto kernel = [&](hsa_signal_t signal) { return machine.kernel(1, signal); };
    say("launched\tcount=%" PRIu64, own_slots_read_back(queue, kernel) + nothing_but_memory(direct, kernel));

    hsa_agent_t agent;
    HSA(hsa_amd_queue_get_info(queue, HSA_AMD_QUEUE_INFO_AGENT, &agent));
    REQUIRE(agent.handle == machine.gpu.handle);
    uint32_t mask = 0;
    HSA(hsa_amd_queue_cu_get_mask(queue, 32, &mask));
    REQUIRE(mask == UINT32_MAX);
    HSA(hsa_amd_queue_set_priority(queue, HSA_AMD_QUEUE_PRIORITY_HIGH));
    HSA(hsa_queue_inactivate(queue));

    static std::atomic<hsa_queue_t*> failed;
    hsa_queue_t* doomed = new_queue(machine.gpu, [](hsa_status_t, hsa_queue_t* source, void*) { failed = source; });
    Dispatch unsupported{};
    unsupported.header = HSA_PACKET_TYPE_AGENT_DISPATCH;
    launch(doomed, unsupported);
    while (!failed) usleep(100);
    REQUIRE(failed == doomed);
}

void direct_doorbell() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    volatile uint64_t* addresses[] = {reinterpret_cast<amd_signal_t*>(queue->doorbell_signal.handle)->hardware_doorbell_ptr, nullptr};
    HSA(hsa_amd_queue_get_info(queue, HSA_AMD_QUEUE_INFO_DOORBELL_ID, &addresses[1]));
    for (uint32_t tag = 1; tag <= 20; tag++) {
        hsa_signal_t signal = new_signal();
        *addresses[tag % 2] = write_packet(queue, machine.kernel(tag, signal));
        await(signal);
    }
    // From the next doorbell through HSA on, everything is as usual.
    finish(queue);
    launch(queue, machine.kernel(21));
    finish(queue);
}

void with_and_without_hsa() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    for (uint32_t tag : {1, 3}) {
        launch(queue, machine.kernel(tag));
        finish(queue);
        if (tag == 1) nothing_but_memory(queue, [&](hsa_signal_t signal) { return machine.kernel(2, signal); });
    }
}

void cooperative_queue() {
    new_tracer().add();
    Machine machine;
    for (uint32_t round = 1; round <= 3; round++) {
        hsa_queue_t* queues[2];
        for (auto& queue : queues) {
            HSA(hsa_queue_create(machine.gpu, 64, HSA_QUEUE_TYPE_COOPERATIVE, nullptr, nullptr, 0, 0, &queue));
        }
        for (auto& queue : queues) {
            launch(queue, machine.kernel(round));
            finish(queue);
            HSA(hsa_queue_destroy(queue));
        }
    }
}

void reads_of_the_ring() {
    Tracer& tracer = new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    for (const char* kind : {"traced_reads", "stopped_reads"}) {
        launch(queue, machine.kernel(1));
        finish(queue);
        auto reads = ring_reads([&] { launch(queue, machine.kernel(1)); });
        REQUIRE(std::is_sorted(reads.begin(), reads.end(), std::less_equal<>()));
        say("%s\tcount=%zu", kind, reads.size());
        finish(queue);
        rocprofiler_stop_context(tracer.context);
    }
}

// One thread launches while a tool holds up the earlier launch of another.
void launch_past_a_callback() {
    static std::atomic<int> step{0};
    Tracer& tracer = new_tracer();
    tracer.on_callback = [](auto& record) {
        int waiting = 0;
        if (record.kind != ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH || !step.compare_exchange_strong(waiting, 1)) return;
        while (step != 2) usleep(100);
    };
    tracer.add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    std::thread first([&] { launch(queue, machine.kernel(1)); });
    while (step != 1) usleep(100);
    launch(queue, machine.kernel(2));
    step = 2;
    first.join();
    finish(queue);
}

// On each GPU, runs three kernels in a row and then a copy, and says between which times.
void clocks() {
    static std::atomic<uint64_t> corrected;
    REQUIRE(services().watch_losses([](uint32_t cause, uint64_t count) {
        constexpr uint32_t clock_corrected = 10;
        REQUIRE(cause == clock_corrected);
        corrected += count;
    }));
    Tracer& tracer = new_tracer().add();
    Machine machine;
    void* host = allocate(machine.cpu, 4096);
    uint32_t tag = 0;
    for (hsa_agent_t gpu : {machine.agents[1], machine.agents[2]}) {
        hsa_queue_t* queue = new_queue(gpu);
        void* device = allocate(gpu, 4096);
        HSA(hsa_amd_agents_allow_access(1, &gpu, nullptr, host));
        for (int round = 0; round < 50; round++) {
            hsa_signal_t signal = new_signal();
            uint64_t before = now();
            tag++;
            for (hsa_signal_t each : {hsa_signal_t{}, hsa_signal_t{}, signal}) launch(queue, machine.kernel(tag, each));
            await(signal);
            uint64_t between = now();
            hsa_signal_store_relaxed(signal, 1);
            HSA(hsa_amd_memory_async_copy(device, gpu, host, machine.cpu, tag, 0, nullptr, signal));
            await(signal);
            say("round\ttag=%u\tbefore=%" PRIu64 "\tbetween=%" PRIu64 "\tafter=%" PRIu64, tag, before, between, now());
        }
    }
    tracer.flush();
    REQUIRE(services().lost() == 0);
    say("corrected\tcount=%" PRIu64, corrected.load());
}

// The runtime has copied with a kernel of its own before the tool comes.
void copy_before_the_tool() {
    Machine machine;
    void *host = allocate(machine.cpu, 4096), *device = allocate(machine.gpu, 4096);
    HSA(hsa_amd_agents_allow_access(1, &machine.gpu, nullptr, host));
    hsa_signal_t signal = new_signal();
    for (size_t bytes : {1024, 2048}) {
        if (bytes == 2048) new_tracer().add();
        HSA(hsa_amd_profiling_async_copy_enable(false));
        hsa_signal_store_relaxed(signal, 1);
        HSA(hsa_amd_memory_async_copy(device, machine.gpu, host, machine.cpu, bytes, 0, nullptr, signal));
        await(signal);
    }
}

// After each way of waiting, the tool has already heard of all that was waited for.
void every_wait() {
    static Tracer& tracer = new_tracer().add();
    REQUIRE(services().complete_before_waits(reinterpret_cast<void*>(every_wait), 0));
    REQUIRE(!services().complete_before_waits(reinterpret_cast<void*>(every_wait), 0));
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    static hsa_signal_condition_t equals = HSA_SIGNAL_CONDITION_EQ;
    static hsa_signal_value_t zero = 0, found;
    constexpr auto active = HSA_WAIT_STATE_ACTIVE;
    std::function<void(hsa_signal_t)> waits[] = {
        await,
        [](hsa_signal_t it) { while (hsa_signal_wait_relaxed(it, equals, 0, 1, active)) {} },
        [](hsa_signal_t it) { while (hsa_signal_load_relaxed(it)) {} },
        [](hsa_signal_t it) { while (hsa_signal_load_scacquire(it)) {} },
        [](hsa_signal_t it) { hsa_amd_signal_wait_any(1, &it, &equals, &zero, UINT64_MAX, active, &found); },
        [&](hsa_signal_t it) {
            hsa_signal_group_t group;
            HSA(hsa_signal_group_create(1, &it, 1, &machine.cpu, &group));
            HSA(hsa_signal_group_wait_any_scacquire(group, &equals, &zero, active, &it, &found));
        },
        [](hsa_signal_t it) {
            std::atomic<bool> has_run{false};
            auto handler = [](hsa_signal_value_t, void* flag) { return !(*static_cast<std::atomic<bool>*>(flag) = true); };
            HSA(hsa_amd_signal_async_handler(it, equals, 0, handler, &has_run));
            while (!has_run) std::this_thread::yield();
        },
    };
    uint64_t launched = 0;
    for (int round = 0; round < 5; round++) {
        for (auto& wait : waits) {
            hsa_signal_t signal = new_signal();
            launch(queue, machine.kernel(1, {}, 100'000));
            launch(queue, machine.kernel(1, round % 2 ? signal : hsa_signal_t{}));
            if (round % 2 == 0) launch(queue, barrier(signal));
            wait(signal);
            REQUIRE(tracer.completed == (launched += 2));
        }
    }
}

void one_kernel() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    launch(queue, machine.kernel(1));
    finish(queue);
}
