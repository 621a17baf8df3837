// Kernels for the virtual GPU. Each dispatch's number of workgroups is its tag.
#pragma once

#include "gpu/packets.hpp"
#include "gpu/tracer.hpp"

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
void demanding_producers();
void own_queue();
void direct_doorbell();
void with_and_without_hsa();
void cooperative_queue();
void reads_of_the_ring();
void launch_past_a_callback();
void clocks();
void copy_before_the_tool();
void every_wait();
void one_kernel();
