// Traces HSA's calls, events and copies, and prints each.

#include <roctracer/roctracer_hsa.h>

#include "support.h"

enum { BYTES = 1 << 20 };

static hsa_agent_t agents[2];
static hsa_amd_memory_pool_t pools[2];
static void *memory[2];
static uint64_t copy_call;

static hsa_status_t take_pool(hsa_amd_memory_pool_t pool, void *place) {
    *(hsa_amd_memory_pool_t *)place = pool;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t take_agent(hsa_agent_t agent, void *unused) {
    hsa_device_type_t type;
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    agents[type] = agent;
    hsa_amd_agent_iterate_memory_pools(agent, take_pool, &pools[type]);
    return unused != NULL;
}

static void on_call(uint32_t domain, uint32_t operation, const void *data, void *unused) {
    const hsa_api_data_t *call = data;
    if (call->phase == ACTIVITY_API_PHASE_ENTER) {
        *call->phase_data = call->correlation_id;
        return;
    }
    REQUIRE(*call->phase_data == call->correlation_id && !unused);
    printf("call %s", roctracer_op_string(domain, operation, 0));
    if (operation == HSA_API_ID_hsa_signal_load_relaxed) printf(" = %ld", call->hsa_signal_value_t_retval);
    if (operation == HSA_API_ID_hsa_amd_memory_async_copy) {
        copy_call = call->correlation_id;
        printf(" of %zu = %d", call->args.hsa_amd_memory_async_copy.size, call->hsa_status_t_retval);
    }
    if (operation == HSA_API_ID_hsa_amd_memory_async_copy_rect) {
        hsa_dim3_t range = call->args.hsa_amd_memory_async_copy_rect.range__val;
        printf(" of %u,%u,%u direction %d", range.x, range.y, range.z, call->args.hsa_amd_memory_async_copy_rect.dir);
        REQUIRE(call->args.hsa_amd_memory_async_copy_rect.completion_signal.handle == 0 && call->hsa_status_t_retval != 0);
    }
    puts("");
}

static const char *name_of(const void *address) { return address == memory[0] ? "host" : address == memory[1] ? "device" : "other"; }

static void on_event(uint32_t domain, uint32_t operation, const void *data, void *unused) {
    const hsa_evt_data_t *event = data;
    printf("event %s ", roctracer_op_string(domain, operation, unused != NULL));
    if (operation == HSA_EVT_ID_ALLOCATE) printf("%s %zu\n", name_of(event->allocate.ptr), event->allocate.size);
    if (operation == HSA_EVT_ID_MEMCOPY) printf("%s %zu\n", name_of(event->memcopy.src), event->memcopy.size);
    if (operation == HSA_EVT_ID_DEVICE) {
        REQUIRE(event->device.agent.handle == agents[event->device.type].handle);
        printf("%s type %d id %u\n", name_of(event->device.ptr), event->device.type, event->device.id);
    }
}

static void on_records(const char *begin, const char *end, void *unused) {
    FOR_EACH_RECORD(record, begin, end) {
        REQUIRE(record->domain == ACTIVITY_DOMAIN_HSA_OPS && record->op == HSA_OP_ID_COPY && !unused);
        REQUIRE(record->correlation_id == copy_call);
        printf("copy %zu %lu %lu\n", record->bytes, record->begin_ns, record->end_ns);
    }
}

static void run_hsa(void) {
    OK(hsa_init() | hsa_iterate_agents(take_agent, NULL));
    OK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_HSA_EVT, on_event, NULL));
    for (int i = 0; i < 2; i++) OK(hsa_amd_memory_pool_allocate(pools[i], BYTES, 0, &memory[i]));
    OK(hsa_amd_agents_allow_access(1, &agents[1], NULL, memory[0]));
    OK(hsa_memory_copy((char *)memory[0] + 64, memory[0], 32));

    hsa_signal_t done;
    OK(hsa_signal_create(1, 0, NULL, &done));
    REQUIRE(hsa_signal_load_relaxed(done) == 1);
    OK(hsa_amd_memory_async_copy(memory[1], agents[1], memory[0], agents[0], BYTES, 0, NULL, done));
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) != 0) {}
    OK(roctracer_flush_activity());
    hsa_amd_memory_async_copy_rect(NULL, NULL, NULL, NULL, &(hsa_dim3_t){2, 3, 4}, agents[1], hsaDeviceToHost, 0, NULL, (hsa_signal_t){0});

    OK(hsa_amd_memory_pool_free(memory[1]));
    OK(roctracer_disable_domain_callback(ACTIVITY_DOMAIN_HSA_EVT));
    OK(hsa_amd_memory_pool_free(memory[0]) | hsa_signal_destroy(done) | hsa_shut_down());
    memset(memory, 0, sizeof memory);
}

int main(void) {
    uint32_t traced[] = {HSA_API_ID_hsa_signal_load_relaxed, HSA_API_ID_hsa_amd_memory_async_copy, HSA_API_ID_hsa_amd_memory_async_copy_rect};
    for (int i = 0; i < 3; i++) OK(roctracer_enable_op_callback(ACTIVITY_DOMAIN_HSA_API, traced[i], on_call, NULL));
    roctracer_default_pool_expl(open_pool(4096, on_records, NULL));
    OK(roctracer_enable_domain_activity(ACTIVITY_DOMAIN_HSA_OPS));
    run_hsa();
    run_hsa();
}
