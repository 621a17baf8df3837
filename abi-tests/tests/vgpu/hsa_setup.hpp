// The least that a program needs to write packets of its own.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "vgpu/require.h"

#define HSA(call) REQUIRE((call) == HSA_STATUS_SUCCESS)

constexpr uint16_t in_order = 1 << HSA_PACKET_HEADER_BARRIER;

// The CPU, then the GPUs.
inline std::vector<hsa_agent_t> start_hsa() {
    std::vector<hsa_agent_t> agents;
    auto keep = [](hsa_agent_t agent, void* list) {
        static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
        return HSA_STATUS_SUCCESS;
    };
    HSA(hsa_init());
    HSA(hsa_iterate_agents(keep, &agents));
    return agents;
}

// Memory from the agent's first pool.
inline void* allocate(hsa_agent_t agent, size_t size) {
    hsa_amd_memory_pool_t pool;
    auto first = [](hsa_amd_memory_pool_t found, void* result) {
        *static_cast<hsa_amd_memory_pool_t*>(result) = found;
        return HSA_STATUS_INFO_BREAK;
    };
    REQUIRE(hsa_amd_agent_iterate_memory_pools(agent, first, &pool) == HSA_STATUS_INFO_BREAK);
    void* memory = nullptr;
    HSA(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
    return memory;
}

inline hsa_signal_t new_signal(hsa_signal_value_t value = 1) {
    hsa_signal_t signal;
    HSA(hsa_signal_create(value, 0, nullptr, &signal));
    return signal;
}

inline void await(hsa_signal_t signal) {
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED)) {
    }
}

inline hsa_queue_t* new_queue(hsa_agent_t gpu, void (*on_error)(hsa_status_t, hsa_queue_t*, void*) = nullptr) {
    hsa_queue_t* queue;
    HSA(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, on_error, nullptr, 0, 0, &queue));
    return queue;
}

// Fills a slot, the header last.
template <typename Packet>
void write_slot(hsa_queue_t* queue, uint64_t index, const Packet& packet) {
    static_assert(sizeof packet == 64);
    uint32_t words[16];
    memcpy(words, &packet, sizeof words);
    uint32_t* slot = static_cast<uint32_t*>(queue->base_address) + index % queue->size * 16;
    memcpy(slot + 1, words + 1, 60);
    __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
}

// Fills the next slot, and returns its index.
template <typename Packet>
uint64_t write_packet(hsa_queue_t* queue, const Packet& packet) {
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    write_slot(queue, index, packet);
    return index;
}

template <typename Packet>
void submit(hsa_queue_t* queue, const Packet& packet) {
    hsa_signal_store_screlease(queue->doorbell_signal, write_packet(queue, packet));
}

// Waits for all that the queue holds.
inline void drain(hsa_queue_t* queue) {
    hsa_barrier_and_packet_t barrier{};
    barrier.header = HSA_PACKET_TYPE_BARRIER_AND | in_order;
    barrier.completion_signal = new_signal();
    submit(queue, barrier);
    await(barrier.completion_signal);
    HSA(hsa_signal_destroy(barrier.completion_signal));
}

// No code runs on the virtual GPU, so any memory that it can reach will do for a kernel.
inline hsa_kernel_dispatch_packet_t blank_dispatch(hsa_agent_t cpu) {
    hsa_kernel_dispatch_packet_t dispatch{};
    dispatch.header = HSA_PACKET_TYPE_KERNEL_DISPATCH | in_order;
    dispatch.setup = 1;
    dispatch.workgroup_size_x = dispatch.workgroup_size_y = dispatch.workgroup_size_z = 1;
    dispatch.grid_size_x = dispatch.grid_size_y = dispatch.grid_size_z = 1;
    dispatch.kernel_object = reinterpret_cast<uint64_t>(allocate(cpu, 4096));
    return dispatch;
}
