// Writing packets by hand. Each dispatch's number of workgroups is its tag.
#pragma once

#include <thread>

#include "gpu/tracer.hpp"
#include "vgpu/hsa_setup.hpp"

using Dispatch = hsa_kernel_dispatch_packet_t;

// The tests set ROCSCOPE_VGPU_KERNELS so that a kernel's address says how it ends.
struct Machine {
    std::vector<hsa_agent_t> agents = start_hsa();
    hsa_agent_t cpu = agents[0], gpu = agents[1];
    Dispatch blank = blank_dispatch(cpu);
    std::atomic<uint64_t*> next_word{static_cast<uint64_t*>(allocate(cpu, 1 << 20))};

    // In memory that the GPU can read.
    uint64_t* new_word(uint64_t value) { return &(*next_word++ = value); }

    Dispatch kernel(uint32_t tag, hsa_signal_t signal = {}, uint64_t nanoseconds = 1000) {
        Dispatch dispatch = blank;
        dispatch.grid_size_x = tag;
        dispatch.completion_signal = signal;
        dispatch.kernarg_address = new_word(nanoseconds);
        return dispatch;
    }

    // Runs until *flag is set.
    Dispatch kernel_until(uint32_t tag, uint64_t* flag) {
        Dispatch dispatch = kernel(tag, {}, reinterpret_cast<uint64_t>(flag));
        dispatch.kernel_object += 0x40;
        return dispatch;
    }
};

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

// Returns once the kernel is running.
inline void start(hsa_queue_t* queue, Dispatch dispatch) {
    launch(queue, dispatch);
    hsa_barrier_and_packet_t behind = barrier(new_signal());
    behind.header = HSA_PACKET_TYPE_BARRIER_AND;
    launch(queue, behind);
    await(behind.completion_signal);
}

// The modes in the other files.
void added_packets();
void serialize();
void copies();
void newer_functions();
