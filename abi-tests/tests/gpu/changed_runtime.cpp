// Named in HSA_TOOLS_LIB, this changes ROCr's table before the SDK sees it. It adds newer functions,
// built from the real ones, makes the creation of signals fail, or lets the program time a shutdown.
#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdlib>
#include <cstring>

#include "gpu/newer_runtime.h"

NewerTable newer_table;

namespace {

constexpr int shut_down_slot = 3, create_queue_slot = 9, copy_slot = 17, create_signal_slot = 35;

decltype(hsa_queue_create)* create_queue;
decltype(hsa_amd_memory_async_copy)* copy;

// Only linear copies with one entry are carried out.
hsa_status_t batch_copy(const CopyOperation* operations, uint32_t count, uint32_t waits, const hsa_signal_t* signals) {
    for (const CopyOperation* it = operations; it < operations + count; it++) {
        if (it->type != 0) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        hsa_status_t status = copy(it->destination, it->destination_agent, it->source, it->source_agent, it->size,
                                   waits, signals, it->signal);
        if (status != HSA_STATUS_SUCCESS) return status;
    }
    return HSA_STATUS_SUCCESS;
}

hsa_status_t create_queues(hsa_agent_t agent, QueueRequest* requests, uint32_t count) {
    hsa_status_t result = HSA_STATUS_SUCCESS;
    for (QueueRequest* it = requests; it < requests + count; it++) {
        it->queue = nullptr;
        hsa_status_t status = create_queue(agent, it->bytes / 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &it->queue);
        if (result == HSA_STATUS_SUCCESS) result = status;
    }
    return result;
}

hsa_status_t refuse() { return HSA_STATUS_ERROR_OUT_OF_RESOURCES; }

}  // namespace

extern "C" bool OnLoad(void** root, uint64_t, uint64_t, const char* const*) {
    void **core = static_cast<void**>(root[2]), **extension = static_cast<void**>(root[3]);
    if (getenv("REFUSE_SIGNALS")) {
        extension[create_signal_slot] = reinterpret_cast<void*>(refuse);
        return true;
    }
    if (getenv("WRAP_SHUT_DOWN")) {
        *static_cast<void**>(dlsym(RTLD_DEFAULT, "real_shut_down")) = core[shut_down_slot];
        core[shut_down_slot] = dlsym(RTLD_DEFAULT, "shut_down_beneath_the_sdk");
        return true;
    }
    create_queue = reinterpret_cast<decltype(create_queue)>(core[create_queue_slot]);
    copy = reinterpret_cast<decltype(copy)>(extension[copy_slot]);
    uint32_t size = static_cast<NewerTable*>(root[3])->size;
    memcpy(&newer_table, extension, size < sizeof newer_table ? size : sizeof newer_table);
    newer_table.size = sizeof newer_table;
    newer_table.batch_copy = batch_copy;
    newer_table.create_queues = create_queues;
    root[3] = &newer_table;
    return true;
}
