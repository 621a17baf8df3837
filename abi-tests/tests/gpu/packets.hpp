// Writing packets by hand, on any GPU.
#pragma once

#include <thread>

#include "vgpu/hsa_setup.hpp"

inline hsa_barrier_and_packet_t barrier(hsa_signal_t completion, hsa_signal_t dependency = {}) {
    hsa_barrier_and_packet_t packet{};
    packet.header = HSA_PACKET_TYPE_BARRIER_AND | in_order;
    packet.dep_signal[0] = dependency;
    packet.completion_signal = completion;
    return packet;
}

template <typename Packet>
void fill(hsa_queue_t* queue, uint64_t index, const Packet& packet) {
    uint32_t words[16];
    memcpy(words, &packet, sizeof words);
    uint32_t* slot = static_cast<uint32_t*>(queue->base_address) + index % queue->size * 16;
    memcpy(slot + 1, words + 1, 60);
    __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
}

inline void ring(hsa_queue_t* queue, uint64_t index) { hsa_signal_store_screlease(queue->doorbell_signal, index); }

// As HIP does it: reserve, wait for the slot, write, ring.
template <typename Packet>
void launch(hsa_queue_t* queue, const Packet& packet) {
    uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size - 1) std::this_thread::yield();
    fill(queue, index, packet);
    ring(queue, index);
}

inline void finish(hsa_queue_t* queue) {
    hsa_signal_t signal = new_signal();
    launch(queue, barrier(signal));
    await(signal);
    HSA(hsa_signal_destroy(signal));
}
