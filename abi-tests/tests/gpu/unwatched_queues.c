// Preloaded, this has queues made behind the SDK's back, like those from before it was loaded.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <stdbool.h>

static void **core_table;

const uint32_t HSA_AMD_TOOL_PRIORITY = 1;

bool OnLoad(void **root) {
    core_table = root[2];
    return true;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **queue) {
    enum { slot = 9 };
    void *(*original)(void **);
    __typeof__(hsa_queue_create) *create;
    *(void **)&original = dlsym(RTLD_DEFAULT, "rocscope_bridge_original");
    *(void **)&create = original(&core_table[slot]);
    return create(agent, size, type, on_error, data, private_size, group_size, queue);
}
