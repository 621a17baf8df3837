// Programs that use the queue services.
#include <fstream>

#include "gpu/queue_services.hpp"
#include "gpu/queues.hpp"

namespace {

void print(const char* kind, const rocscope_queue_work_t* work) {
    say("%s\tdispatch=%" PRIu64 "\tqueue=%" PRIu64 "\tthread=%" PRIu64 "\tstart=%" PRIu64 "\tend=%" PRIu64, kind,
        work->dispatch_id, work->queue_id, work->thread_id, work->start_timestamp, work->end_timestamp);
}

// The log tells them apart by their number of dependencies.
rocscope_packet_t barrier_with(int dependencies, hsa_signal_t zero) {
    hsa_barrier_and_packet_t packet = barrier({});
    for (int i = 0; i < dependencies; i++) packet.dep_signal[i] = zero;
    rocscope_packet_t words;
    memcpy(&words, &packet, sizeof words);
    return words;
}

void await_running_kernel(const char* part) {
    std::string path = getenv("ROCSCOPE_VGPU_LOG") + ("/vgpu-" + std::to_string(getpid()) + ".log"), log;
    while (log.find(part) == log.npos) {
        usleep(1000);
        std::getline(std::ifstream(path), log, '\0');
    }
}

}  // namespace

void added_packets() {
    new_tracer().add();
    static hsa_signal_t zero;
    rocscope_queue_service_t service{};
    service.size = sizeof service;
    service.max_packets = ROCSCOPE_QUEUE_SERVICE_MAX_PACKETS + 1;
    REQUIRE(services().add_service(&service) == 0 && services().add_service(nullptr) == 0);
    REQUIRE(!services().switch_service(1, true) && !services().serialize(1, true));

    service.max_packets = 3;
    service.add_packets = [](const rocscope_queue_work_t*, rocscope_added_packets_t* added, void*) {
        *added = {2, 1, {barrier_with(1, zero), barrier_with(2, zero), barrier_with(3, zero)}};
    };
    service.dispatch_completed = [](const rocscope_queue_work_t* work, void*) { print("served_dispatch", work); };
    service.barrier_completed = [](const rocscope_queue_work_t* work, void*) { print("served_barrier", work); };
    uint32_t id = services().add_service(&service);

    Machine machine;
    zero = new_signal(0);
    hsa_queue_t* queue = new_queue(machine.gpu);
    launch(queue, machine.kernel(1));
    REQUIRE(services().switch_service(id, true));
    for (int count = 0; count < 30; count++) launch(queue, machine.kernel(2, count % 2 ? new_signal() : hsa_signal_t{}));
    finish(queue);

    uint64_t first = hsa_queue_add_write_index_relaxed(queue, 4);
    for (uint32_t i = 0; i < 4; i++) {
        fill(queue, first + i, machine.kernel(2));
        if (i != 1) ring(queue, first + i);
    }
    launch(queue, barrier({}));
    REQUIRE(services().switch_service(id, false));
    launch(queue, machine.kernel(1));
    finish(queue);
    REQUIRE(services().settle() == 0 && services().lost() == 0);
    for (uint64_t slot = 0; slot < queue->size; slot++) {
        say("slot\tslot=%" PRIu64 "\tdispatch=%" PRIu64, slot, services().dispatch_at(queue->id, slot));
    }
}

// Kernels with the tag 2 are launched while serialisation is on, and the others while it is off.
void serialize() {
    Tracer& tracer = new_tracer();
    static uint64_t first_gpu;
    tracer.on_callback = [](auto& record) {
        if (record.kind != ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH || first_gpu) return;
        first_gpu = static_cast<rocprofiler_callback_tracing_kernel_dispatch_data_t*>(record.payload)
                        ->dispatch_info.agent_id.handle;
    };
    tracer.add();
    Machine machine;
    hsa_queue_t* queues[] = {new_queue(machine.gpu), new_queue(machine.gpu), new_queue(machine.gpu)};
    auto overlap = [&](hsa_queue_t* one, hsa_queue_t* other) {
        uint64_t* flag = machine.new_word(0);
        start(one, machine.kernel_until(1, flag));
        start(other, machine.kernel_until(1, flag));
        *flag = 1;
    };
    overlap(queues[0], queues[1]);

    for (int round = 0; round < 12; round++) {
        bool is_on = round % 3 != 2;
        REQUIRE(services().serialize(first_gpu, is_on));
        for (int count = 0; count < 9; count++) {
            Dispatch kernel = machine.kernel(is_on ? 2 : 3, {}, 100'000);
            kernel.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
            launch(queues[count % 3], kernel);
        }
    }

    REQUIRE(services().serialize(first_gpu, true));
    overlap(new_queue(machine.agents[2]), new_queue(machine.agents[2]));
    // A dispatch that waits for one launched after it.
    hsa_signal_t later = new_signal();
    launch(queues[0], barrier({}, later));
    launch(queues[0], machine.kernel(2));
    launch(queues[1], machine.kernel(2, later));
    for (hsa_queue_t* queue : queues) finish(queue);

    // A queue that is destroyed gives up its turn.
    hsa_queue_t* doomed = new_queue(machine.gpu);
    launch(doomed, machine.kernel_until(4, machine.new_word(0)));
    await_running_kernel("grid=4,");
    launch(queues[0], machine.kernel(2));
    HSA(hsa_queue_destroy(doomed));
    finish(queues[0]);

    REQUIRE(services().serialize(0, false));
    overlap(queues[0], queues[1]);
}
