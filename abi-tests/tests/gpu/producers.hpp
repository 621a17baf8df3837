// Ways of filling a queue that rely on all that HSA promises. Each is given a function that makes a
// packet with a completion signal, and returns how many of those packets it has run.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <atomic>

#include "gpu/packets.hpp"

inline amd_queue_t& descriptor(hsa_queue_t* queue) { return *reinterpret_cast<amd_queue_t*>(queue); }

// Every slot is reserved, one at a time, before one doorbell. The second time round the program
// knows from its signal that the ring is empty, and doesn't ask.
template <typename Make>
uint64_t whole_ring_twice(hsa_queue_t* queue, Make make) {
    uint64_t next = hsa_queue_load_write_index_relaxed(queue);
    for (int round = 0; round < 2; round++) {
        hsa_signal_t done = new_signal();
        for (uint32_t left = queue->size; left > 0; left--) {
            REQUIRE(hsa_queue_add_write_index_relaxed(queue, 1) == next);
            fill(queue, next++, make(left == 1 ? done : hsa_signal_t{}));
        }
        REQUIRE(hsa_queue_load_write_index_scacquire(queue) == next);
        ring(queue, next - 1);
        await(done);
    }
    return 2 * queue->size;
}

// The whole ring waits behind a barrier that only this thread can open.
template <typename Make>
uint64_t whole_ring_behind_a_barrier(hsa_queue_t* queue, Make make) {
    hsa_signal_t gate = new_signal();
    uint64_t first = hsa_queue_load_write_index_relaxed(queue);
    launch(queue, barrier({}, gate));
    for (uint32_t count = 1; count < queue->size - 1; count++) launch(queue, make({}));
    REQUIRE(hsa_queue_load_read_index_scacquire(queue) <= first + 1);
    hsa_signal_store_screlease(gate, 0);
    finish(queue);
    while (hsa_queue_load_read_index_scacquire(queue) != first + queue->size) std::this_thread::yield();
    return queue->size - 2;
}

template <typename Make>
uint64_t threads_that_compare_and_swap(hsa_queue_t* queue, Make make) {
    constexpr uint64_t each = 100;
    uint64_t first = hsa_queue_load_write_index_relaxed(queue);
    auto produce = [&] {
        for (uint64_t count = 0; count < each;) {
            uint64_t index = hsa_queue_load_write_index_relaxed(queue);
            bool has_room = index - hsa_queue_load_read_index_scacquire(queue) < queue->size;
            if (has_room && hsa_queue_cas_write_index_scacq_screl(queue, index, index + 1) == index) {
                fill(queue, index, make({}));
                ring(queue, index);
                count++;
            } else {
                std::this_thread::yield();
            }
        }
    };
    std::thread threads[] = {std::thread(produce), std::thread(produce), std::thread(produce)};
    for (auto& thread : threads) thread.join();
    REQUIRE(hsa_queue_load_write_index_relaxed(queue) == first + 3 * each);
    finish(queue);
    return 3 * each;
}

// A thread leaves its packet to the doorbell of another, which has a packet of its own.
template <typename Make>
uint64_t one_doorbell_for_two_threads(hsa_queue_t* queue, Make make) {
    for (int round = 0; round < 10; round++) {
        std::thread([&] { write_packet(queue, make({})); }).join();
        finish(queue);
    }
    return 10;
}

// Slots that are reserved and given back hold nothing up.
template <typename Make>
uint64_t reservations_taken_back(hsa_queue_t* queue, Make make) {
    uint64_t first = hsa_queue_load_write_index_relaxed(queue);
    for (uint64_t count = 0; count < 5 * queue->size; count++) {
        REQUIRE(hsa_queue_add_write_index_scacquire(queue, 1) == first + count);
    }
    hsa_queue_store_write_index_screlease(queue, first + 2);
    REQUIRE(hsa_queue_add_write_index_relaxed(queue, -2) == first + 2);
    launch(queue, make({}));
    finish(queue);
    return 1;
}

// HIP judges by the signal in its last slot whether a graph is still running.
template <typename Make>
uint64_t own_slots_read_back(hsa_queue_t* queue, Make make) {
    hsa_signal_t gate = new_signal(), shared = new_signal(2);
    launch(queue, barrier({}, gate));
    for (hsa_signal_t signal : {hsa_signal_t{}, shared, shared}) {
        auto packet = make(signal);
        uint64_t index = hsa_queue_load_write_index_relaxed(queue);
        launch(queue, packet);
        // A GPU may overwrite the header at any time.
        const char* slot = static_cast<char*>(queue->base_address) + index % queue->size * 64;
        REQUIRE(memcmp(slot + 2, reinterpret_cast<char*>(&packet) + 2, 62) == 0);
    }
    hsa_signal_store_screlease(gate, 0);
    await(shared);
    return 3;
}

// As kernels that enqueue do it, and some runtimes: with no call to HSA at all.
template <typename Make>
uint64_t nothing_but_memory(hsa_queue_t* queue, Make make) {
    auto& doorbell = *reinterpret_cast<amd_signal_t*>(queue->doorbell_signal.handle);
    hsa_signal_t done = new_signal();
    for (uint32_t left = 3 * queue->size; left > 0; left--) {
        uint64_t index = __atomic_fetch_add(&descriptor(queue).write_dispatch_id, 1, __ATOMIC_ACQ_REL);
        while (index - descriptor(queue).read_dispatch_id >= queue->size) std::this_thread::yield();
        fill(queue, index, make(left == 1 ? done : hsa_signal_t{}));
        if (doorbell.kind == AMD_SIGNAL_KIND_USER) {
            __atomic_store_n(&doorbell.value, index, __ATOMIC_RELEASE);
        } else {
            __atomic_store_n(doorbell.hardware_doorbell_ptr, index, __ATOMIC_RELEASE);
        }
    }
    while (reinterpret_cast<amd_signal_t*>(done.handle)->value != 0) std::this_thread::yield();
    return 3 * queue->size;
}
