// HSA programs that trace themselves, and use queues in ways that HIP doesn't.
#include <dlfcn.h>

#include <filesystem>
#include <fstream>

#include "gpu/queues.hpp"

using ShutDown = hsa_status_t (*)();

// changed_runtime.cpp puts this function beneath the SDK's.
ShutDown real_shut_down;
static std::atomic<hsa_status_t (*)(ShutDown)> around_shut_down;

extern "C" hsa_status_t shut_down_beneath_the_sdk() {
    auto around = around_shut_down.load();
    return around ? around(real_shut_down) : real_shut_down();
}

namespace {

std::atomic<bool> refuses_threads{false};

void agents() {
    new_tracer().add();
    auto never = [](rocprofiler_agent_version_t, const void**, size_t, void*) -> rocprofiler_status_t { abort(); };
    auto query = rocprofiler_query_available_agents;
    REQUIRE(query(ROCPROFILER_AGENT_INFO_VERSION_0, never, 320, nullptr) == ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI);
    REQUIRE(query(ROCPROFILER_AGENT_INFO_VERSION_NONE, never, 312, nullptr) == ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    REQUIRE(query(ROCPROFILER_AGENT_INFO_VERSION_0, nullptr, 312, nullptr) == ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
}

void signals() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    HSA(hsa_amd_profiling_set_profiler_enabled(queue, 0));
    hsa_signal_t reused = new_signal();
    for (uint32_t round = 1; round <= 60; round++) {
        launch(queue, machine.kernel(round, reused, round * 1000));
        await(reused);
        hsa_amd_profiling_dispatch_time_t time;
        HSA(hsa_amd_profiling_get_dispatch_time(machine.gpu, reused, &time));
        REQUIRE(llabs(int64_t(time.end - time.start) - round * 1000) < 100);
        if (round % 3 == 0) hsa_signal_store_relaxed(reused, 1);
        if (round % 3 == 1) hsa_signal_add_relaxed(reused, 1);
        if (round % 3 == 2) {
            HSA(hsa_signal_destroy(reused));
            reused = new_signal();
        }
    }
}

void shared_signal() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    hsa_signal_t shared = new_signal(10);
    for (uint32_t tag = 100; tag < 110; tag++) launch(queue, machine.kernel(tag, shared, tag * 100));
    await(shared);
    hsa_amd_profiling_dispatch_time_t time;
    HSA(hsa_amd_profiling_get_dispatch_time(machine.gpu, shared, &time));
    REQUIRE(llabs(int64_t(time.end - time.start) - 10'900) < 50);

    // The last of these ends while all before it are running.
    uint64_t* flag = machine.new_word(0);
    hsa_signal_store_relaxed(shared, 40);
    for (uint32_t tag = 1; tag <= 40; tag++) {
        Dispatch kernel = tag < 40 ? machine.kernel_until(tag, flag) : machine.kernel(tag);
        kernel.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
        kernel.completion_signal = shared;
        launch(queue, kernel);
    }
    while (hsa_signal_wait_scacquire(shared, HSA_SIGNAL_CONDITION_LT, 40, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) == 40) {
    }
    *flag = 1;
    await(shared);
}

void other_packets() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    // 5 by 3 by 7 clusters of 2 by 1 by 4 workgroups.
    Dispatch extended = machine.kernel(5);
    extended.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | in_order;
    extended.setup = 3 << 8 | 3;
    extended.workgroup_size_x = 64;
    extended.grid_size_y = 7 << 16 | 3;
    extended.grid_size_z = 4 << 16 | 1 << 8 | 2;
    launch(queue, extended);
    Dispatch unknown{};
    unknown.setup = 200;
    for (int i = 0; i < 3; i++) launch(queue, unknown);
    finish(queue);

    hsa_region_t region;
    auto first = [](hsa_region_t found, void* result) {
        *static_cast<hsa_region_t*>(result) = found;
        return HSA_STATUS_INFO_BREAK;
    };
    hsa_agent_iterate_regions(machine.cpu, first, &region);
    hsa_queue_t* soft;
    HSA(hsa_soft_queue_create(region, 16, HSA_QUEUE_TYPE_MULTI, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, new_signal(), &soft));
    for (uint64_t index = 0; index < 2; index++) REQUIRE(hsa_queue_add_write_index_relaxed(soft, 1) == index);
}

// With no tool of its own.
void unknown_packets() {
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    Dispatch unknown{};
    unknown.setup = 200;
    for (int i = 0; i < 3; i++) launch(queue, unknown);
    finish(queue);
}

void choose_own_slots(Machine& machine, hsa_queue_t* queue) {
    uint64_t index = hsa_queue_load_write_index_relaxed(queue);
    fill(queue, index, machine.kernel(1));
    hsa_queue_store_write_index_screlease(queue, index + 1);
    ring(queue, index);
    finish(queue);

    index = hsa_queue_load_write_index_relaxed(queue);
    hsa_queue_store_write_index_relaxed(queue, index + 1);
    fill(queue, index, machine.kernel(2));
    ring(queue, index);
    finish(queue);

    index = hsa_queue_load_write_index_relaxed(queue);
    REQUIRE(hsa_queue_cas_write_index_relaxed(queue, index, index + 1) == index);
    fill(queue, index, machine.kernel(3));
    ring(queue, index);
    finish(queue);
}

void write_batches(Machine& machine, hsa_queue_t* queue) {
    uint64_t first = hsa_queue_add_write_index_relaxed(queue, 8);
    for (uint32_t i = 0; i < 8; i++) fill(queue, first + i, machine.kernel(4));
    ring(queue, first + 7);
    finish(queue);

    // The second piece comes only when the first has finished.
    hsa_signal_t signal = new_signal();
    first = hsa_queue_add_write_index_relaxed(queue, 3);
    fill(queue, first, machine.kernel(5));
    ring(queue, first);
    fill(queue, first + 1, machine.kernel(5, signal));
    ring(queue, first + 1);
    await(signal);
    fill(queue, first + 2, barrier({}));
    ring(queue, first + 2);
    finish(queue);
}

void ring_from_another_thread(Machine& machine, hsa_queue_t* queue) {
    uint64_t index;
    std::thread([&] {
        say("writer\tthread=%d", gettid());
        index = hsa_queue_add_write_index_relaxed(queue, 1);
        fill(queue, index, machine.kernel(6));
    }).join();
    ring(queue, index);
    finish(queue);
}

// Checks for room first, and trusts that afterwards.
void fill_the_ring(Machine& machine, hsa_queue_t* queue) {
    for (int count = 0; count < 300; count++) {
        while (hsa_queue_load_write_index_relaxed(queue) - hsa_queue_load_read_index_scacquire(queue) >= queue->size) {
            std::this_thread::yield();
        }
        submit(queue, machine.kernel(7, {}, 20'000));
    }
    finish(queue);
}

// Two thirds of the ring wait behind a kernel that only this thread can end.
void queue_behind_a_blocked_kernel(Machine& machine, hsa_queue_t* queue) {
    uint64_t* flag = machine.new_word(0);
    launch(queue, machine.kernel_until(9, flag));
    for (uint32_t count = 0; count < queue->size * 2 / 3; count++) launch(queue, machine.kernel(9));
    *flag = 1;
    finish(queue);
}

void producers() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    ring_from_another_thread(machine, queue);
    choose_own_slots(machine, queue);
    fill_the_ring(machine, queue);
    auto flood = [&] {
        for (int count = 0; count < 200; count++) launch(queue, machine.kernel(8));
    };
    std::thread threads[] = {std::thread(flood), std::thread(flood), std::thread(flood)};
    for (auto& thread : threads) thread.join();
    finish(queue);
    queue_behind_a_blocked_kernel(machine, queue);
    write_batches(machine, queue);
}

void stuck() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t *queue = new_queue(machine.gpu), *other = new_queue(machine.gpu);
    start(queue, machine.kernel_until(1, machine.new_word(0)));
    launch(queue, machine.kernel(2, new_signal()));
    launch(other, machine.kernel(3));
    finish(other);
}

void restart() {
    Tracer& tracer = new_tracer().add();
    for (uint32_t run = 1; run <= 3; run++) {
        Machine machine;
        for (int count = 0; count < 20; count++) {
            hsa_queue_t* queue = new_queue(machine.gpu);
            launch(queue, machine.kernel(run));
            finish(queue);
            if (count == 0) start(queue, machine.kernel_until(9, machine.new_word(0)));
            HSA(hsa_queue_destroy(queue));
        }

        hsa_queue_t* queue = new_queue(machine.gpu);
        uint64_t* flag = machine.new_word(0);
        start(queue, machine.kernel_until(run, flag));
        HSA(hsa_init());
        HSA(hsa_shut_down());
        *flag = 1;
        finish(queue);
        if (run == 3) start(queue, machine.kernel_until(9, machine.new_word(0)));
        if (run != 3) HSA(hsa_queue_destroy(queue));
        HSA(hsa_shut_down());
        tracer.flush();
        REQUIRE(tracer.dispatch_records == run * 21);
    }
}

void run_one_kernel(uint32_t tag) {
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    launch(queue, machine.kernel(tag));
    finish(queue);
}

void racing_shutdowns() {
    new_tracer().add();
    run_one_kernel(1);
    // HSA starts again before the SDK has heard of its end.
    around_shut_down = [](ShutDown shut_down) {
        around_shut_down = nullptr;
        hsa_status_t status = shut_down();
        std::thread(run_one_kernel, 2).join();
        return status;
    };
    HSA(hsa_shut_down());
    run_one_kernel(3);

    // Of the two users, the one that leaves first is held up.
    static std::thread other;
    around_shut_down = [](ShutDown shut_down) {
        around_shut_down = nullptr;
        other = std::thread([] { HSA(hsa_shut_down()); });
        usleep(100'000);
        return shut_down();
    };
    HSA(hsa_shut_down());
    other.join();
    // The SDK's thread would look at queues that are gone.
    usleep(200'000);
    run_one_kernel(4);
}

void no_thread() {
    Tracer& tracer = new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    tracer.flush();
    refuses_threads = true;
    for (uint32_t tag = 1; tag <= 3; tag++) {
        launch(queue, machine.kernel(tag));
        finish(queue);
        tracer.flush();
        REQUIRE(tracer.dispatch_records == tag);
    }
    launch(queue, machine.kernel(4));
}

void no_signals() {
    new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    launch(queue, machine.kernel(1));
    launch(queue, machine.kernel(2, new_signal()));
    hsa_signal_t shared = new_signal(2);
    for (int i = 0; i < 2; i++) launch(queue, machine.kernel(3, shared));
    await(shared);
}

// The tool's callback blocks until the program has launched more than can be kept.
void slow_tool() {
    static std::atomic<bool> is_blocked{true};
    Tracer& tracer = new_tracer();
    tracer.prints = false;
    tracer.on_callback = [](auto& record) {
        while (record.phase == ROCPROFILER_CALLBACK_PHASE_NONE && is_blocked) usleep(1000);
    };
    tracer.add();
    Machine machine;
    hsa_queue_t* queue;
    HSA(hsa_queue_create(machine.gpu, 4096, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
    Dispatch kernel = machine.kernel(1, {}, 10);
    for (int count = 0; count < 30'000; count++) launch(queue, kernel);
    finish(queue);
    is_blocked = false;
    while (tracer.dispatch_records + tracer.dropped < 30'000) rocprofiler_flush_buffer(tracer.buffer);
}

void throwing_tool() {
    Tracer& tracer = new_tracer();
    tracer.on_callback = [&tracer](auto& record) {
        if (record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH && tracer.enqueued == 1) throw 1;
    };
    tracer.add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    try {
        launch(queue, machine.kernel(1));
        abort();
    } catch (int) {
    }
    launch(queue, machine.kernel(2));
    finish(queue);
}

std::string switches_of_our_thread() {
    for (auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string status;
        std::getline(std::ifstream(task.path() / "status"), status, '\0');
        if (status.find("rocscope-gpu") != status.npos) return status.substr(status.find("voluntary_ctxt"));
    }
    abort();
}

// Never ends if the thread keeps waking.
void idle() {
    Tracer& tracer = new_tracer().add();
    Machine machine;
    hsa_queue_t* queue = new_queue(machine.gpu);
    for (uint32_t tag = 1; tag <= 2; tag++) {
        launch(queue, machine.kernel(tag));
        while (tracer.completed < tag) usleep(1000);
        for (std::string before; before != switches_of_our_thread(); usleep(200'000)) before = switches_of_our_thread();
    }
}

}  // namespace

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* data) {
    static auto next = reinterpret_cast<decltype(pthread_create)*>(dlsym(RTLD_NEXT, "pthread_create"));
    return refuses_threads ? EAGAIN : next(thread, attributes, run, data);
}

int main(int argc, char** argv) {
    return run_mode(argc, argv,
                    {{"agents", agents},
                     {"signals", signals},
                     {"shared_signal", shared_signal},
                     {"other_packets", other_packets},
                     {"unknown_packets", unknown_packets},
                     {"producers", producers},
                     {"demanding_producers", demanding_producers},
                     {"own_queue", own_queue},
                     {"direct_doorbell", direct_doorbell},
                     {"with_and_without_hsa", with_and_without_hsa},
                     {"cooperative_queue", cooperative_queue},
                     {"reads_of_the_ring", reads_of_the_ring},
                     {"launch_past_a_callback", launch_past_a_callback},
                     {"clocks", clocks},
                     {"copy_before_the_tool", copy_before_the_tool},
                     {"every_wait", every_wait},
                     {"one_kernel", one_kernel},
                     {"stuck", stuck},
                     {"restart", restart},
                     {"racing_shutdowns", racing_shutdowns},
                     {"no_thread", no_thread},
                     {"no_signals", no_signals},
                     {"slow_tool", slow_tool},
                     {"throwing_tool", throwing_tool},
                     {"idle", idle},
                     {"added_packets", added_packets},
                     {"serialize", serialize},
                     {"copies", copies},
                     {"newer_functions", newer_functions}});
}
