/* Submits three packets in a vendor's format that nobody knows, and ends without its exit handlers. */

#include <hsa/hsa.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <unistd.h>

enum { UNKNOWN_FORMAT = 77 };

static hsa_status_t keep_last(hsa_agent_t agent, void *gpu) {
    *(hsa_agent_t *) gpu = agent;
    return HSA_STATUS_SUCCESS;
}

int main(void) {
    hsa_agent_t gpu;
    hsa_queue_t *queue;
    hsa_signal_t left;
    if (hsa_init() || hsa_iterate_agents(keep_last, &gpu) || hsa_signal_create(3, 0, NULL, &left) ||
        hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue))
        return 2;
    roctxMarkA("ready");
    for (int count = 0; count < 3; ++count) {
        uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
        hsa_barrier_and_packet_t *packet = (hsa_barrier_and_packet_t *) queue->base_address + index;
        packet->completion_signal = left;
        __atomic_store_n((uint32_t *) packet, UNKNOWN_FORMAT << 16 | HSA_PACKET_TYPE_VENDOR_SPECIFIC, __ATOMIC_RELEASE);
        hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t) index);
    }
    hsa_signal_wait_scacquire(left, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
    _exit(0);
}
