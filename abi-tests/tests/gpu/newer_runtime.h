// Functions and structures of ROCm 10's HSA that the headers used here predate.
#pragma once

#include <hsa/hsa.h>

struct CopyOperation {
    uint16_t version, type, entries, traffic_class;
    hsa_signal_t signal;
    void* source;
    hsa_agent_t source_agent, destination_agent;
    void* destination;
    uint64_t size, unused[9];
};

struct QueueRequest {
    uint16_t version, flags;
    uint8_t engine, reserved[3];
    uint32_t bytes, priority;
    void *callback, *data;
    hsa_queue_t* queue;
    uint64_t unused[7];
};

// AMD's extension table, up to hsa_amd_queue_create.
struct NewerTable {
    uint32_t major, size, step, reserved;
    void* before[78];
    hsa_status_t (*batch_copy)(const CopyOperation*, uint32_t, uint32_t, const hsa_signal_t*);
    void* between[7];
    hsa_status_t (*create_queues)(hsa_agent_t, QueueRequest*, uint32_t);
};
