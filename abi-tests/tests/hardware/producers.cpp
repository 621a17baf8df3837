// Fills queues with barrier packets in every way that HSA allows, and has a service count them.
// Prints how each queue was intercepted.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <cstdio>

#include "gpu/producers.hpp"
#include "gpu/queue_services.hpp"

static std::atomic<uint64_t> completed;

int main() {
    int is_initialized;
    REQUIRE(rocprofiler_is_initialized(&is_initialized) == ROCPROFILER_STATUS_SUCCESS);
    rocscope_queue_service_t service{};
    service.size = sizeof service;
    service.barrier_completed = [](const rocscope_queue_work_t*, void*) { completed++; };
    REQUIRE(services().switch_service(services().add_service(&service), true));

    hsa_agent_t gpu = start_hsa().back();
    auto check = [&](const char* name, auto produce) {
        hsa_queue_t* queue = new_queue(gpu);
        completed = 0;
        produce(queue, [](hsa_signal_t signal) { return barrier(signal); });
        REQUIRE(services().settle() == 0 && services().lost() == 0);
        REQUIRE(completed == hsa_queue_load_write_index_relaxed(queue));
        uint32_t interception = services().interception(queue->id);
        std::printf("%s: %s\n", name, interception == ROCSCOPE_INTERCEPTION_PROXY      ? "proxy"
                                      : interception == ROCSCOPE_INTERCEPTION_IN_PLACE ? "in place"
                                                                                       : "none");
        HSA(hsa_queue_destroy(queue));
        return interception;
    };
#define CHECK(producer) check(#producer, [](hsa_queue_t* queue, auto make) { producer(queue, make); })
    CHECK(whole_ring_twice);
    CHECK(whole_ring_behind_a_barrier);
    CHECK(threads_that_compare_and_swap);
    CHECK(reservations_taken_back);
    if (CHECK(one_doorbell_for_two_threads) == ROCSCOPE_INTERCEPTION_PROXY) CHECK(nothing_but_memory);
}
