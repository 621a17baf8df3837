// Does what Kineto's RoctracerLogger does around a HIP workload, and prints the rows.

#include <roctracer/roctracer_hip.h>
#include <roctracer/roctracer_hsa.h>

#include <atomic>
#include <string>

#include "support.h"

extern "C" __global__ void early() {}
extern "C" __global__ void measured() {}
extern "C" __global__ void repeated() {}

using Tracer = int (*)(uint32_t, uint32_t, void *);
static Tracer tracer;

// Notes what HIP is given, in order to call it as releases other than this one do.
extern "C" void hipRegisterTracerCallback(Tracer given) {
    tracer = given;
    reinterpret_cast<void (*)(Tracer)>(dlsym(RTLD_NEXT, __func__))(given);
}

static std::atomic<int> repeats;
static std::string last_name;

static void on_call(uint32_t domain, uint32_t operation, const void *data, void *) {
    auto *call = static_cast<const hip_api_data_t *>(data);
    if (call->phase == ACTIVITY_API_PHASE_ENTER) {
        *call->phase_data = now();
        return;
    }
    std::string row = "call " + std::to_string(call->correlation_id) + " " + roctracer_op_string(domain, operation, 0);
    auto add = [&](auto... values) { ((row += " " + std::to_string(uint64_t(values))), ...); };
    add(*call->phase_data, now());
    if (operation == HIP_API_ID_hipLaunchKernel) {
        auto &a = call->args.hipLaunchKernel;
        add(a.function_address == reinterpret_cast<void *>(measured), a.numBlocks.x, a.numBlocks.y, a.dimBlocks.x, a.sharedMemBytes, a.stream);
    } else if (operation == HIP_API_ID_hipMemcpyAsync) {
        auto &a = call->args.hipMemcpyAsync;
        add(a.src, a.dst, a.sizeBytes, a.kind, a.stream);
    } else if (operation == HIP_API_ID_hipMalloc) {
        add(*call->args.hipMalloc.ptr, call->args.hipMalloc.size);
    }
    puts(row.c_str());
}

static void on_work(const char *begin, const char *end, void *) {
    FOR_EACH_RECORD(record, begin, end) {
        bool is_kernel = record->op == HIP_OP_ID_DISPATCH;
        last_name = is_kernel && record->kernel_name ? record->kernel_name : "-";
        if (last_name == "repeated") repeats++;
        if (last_name == "repeated" || record->op == HIP_OP_ID_BARRIER || record->kind == 0) continue;
        printf("work %lu %s %lu %lu %d %lu %s\n", record->correlation_id, roctracer_op_string(record->domain, record->op, record->kind),
               record->begin_ns, record->end_ns, record->device_id, record->queue_id, last_name.c_str());
    }
}

static void on_call_records(const char *begin, const char *end, void *) {
    FOR_EACH_RECORD(record, begin, end) {
        if (record->domain == ACTIVITY_DOMAIN_EXT_API) printf("external %lu id %lu\n", record->correlation_id, record->external_id);
    }
}

static void on_code_object(uint32_t, uint32_t, const void *data, void *) {
    auto &object = static_cast<const hsa_evt_data_t *>(data)->codeobj;
    REQUIRE(object.load_size > 0 && strlen(object.uri) == object.uri_length);
    printf("code %d %s\n", object.unload, object.uri);
}

// Each GPU has a thread and a stream. The launch's number is its grid, and its external id.
static void *work_on_gpu(void *number) {
    int gpu = int(reinterpret_cast<long>(number));
    hipStream_t stream;
    void *host, *device;
    OK(hipSetDevice(gpu) | hipStreamCreate(&stream));
    OK(hipHostMalloc(&host, 1 << 20) | hipMalloc(&device, 1 << 20));
    OK(hipMemcpyAsync(device, host, 1 << 20, hipMemcpyHostToDevice, stream));
    for (int launch = 1 + 20 * gpu; launch <= 20 + 20 * gpu; launch++) {
        OK(roctracer_activity_push_external_correlation_id(launch));
        measured<<<dim3(launch, 2), 64, 128, stream>>>();
        OK(roctracer_activity_pop_external_correlation_id(nullptr));
    }
    OK(hipDeviceSynchronize() | hipStreamDestroy(stream));
    return nullptr;
}

static void switch_off_and_on(roctracer_pool_t *pool) {
    for (int round = 1; round <= 60; round++) {
        OK(roctracer_enable_domain_activity_expl(ACTIVITY_DOMAIN_HIP_OPS, pool));
        roctracer_start();
        for (int i = 0; i < 3; i++) repeated<<<1, 1>>>();
        OK(hipDeviceSynchronize());
        if (round % 3 == 0) roctracer_stop();
        if (round % 3 == 1) OK(roctracer_disable_domain_activity(ACTIVITY_DOMAIN_HIP_OPS));
        OK(roctracer_flush_activity_expl(pool));
        REQUIRE(repeats == 3 * round);
        roctracer_stop();
        repeated<<<1, 1>>>();
        OK(hipDeviceSynchronize());
    }
    roctracer_start();
}

static void call_as_other_releases_do(roctracer_pool_t *pool) {
    void *will_follow = reinterpret_cast<void *>(1);
    REQUIRE(tracer(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY, nullptr) == 0);
    REQUIRE(tracer(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_DISPATCH, will_follow) == 0);
    std::string longer_than_the_buffer(40000, 'k');
    for (const char *name : {longer_than_the_buffer.c_str(), static_cast<const char *>(nullptr)}) {
        roctracer_record_t record{};
        record.domain = ACTIVITY_DOMAIN_HIP_OPS, record.kernel_name = name;
        REQUIRE(tracer(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_DISPATCH, &record) == 0);
        OK(roctracer_flush_activity_expl(pool));
        REQUIRE(last_name == (name ? name : "-"));
    }
    OK(roctracer_disable_op_activity(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY));
    REQUIRE(tracer(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY, nullptr) != 0);
    REQUIRE(tracer(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY, will_follow) != 0);
}

int main() {
    OK(roctracer_enable_op_callback(ACTIVITY_DOMAIN_HSA_EVT, HSA_EVT_ID_CODEOBJ, on_code_object, nullptr));
    early<<<1, 1>>>();
    OK(hipDeviceSynchronize());

    OK(roctracer_enable_domain_callback(ACTIVITY_DOMAIN_HIP_API, on_call, nullptr));
    for (auto name : {"hipSetDevice", "__hipPushCallConfiguration", "__hipPopCallConfiguration"}) {
        uint32_t operation;
        OK(roctracer_op_code(ACTIVITY_DOMAIN_HIP_API, name, &operation, nullptr));
        OK(roctracer_disable_op_callback(ACTIVITY_DOMAIN_HIP_API, operation));
    }
    roctracer_pool_t *calls = open_pool(0x1000, on_call_records, nullptr), *work = open_pool(0x400, on_work, nullptr);
    OK(roctracer_enable_op_activity_expl(ACTIVITY_DOMAIN_HIP_API, HIP_API_ID_hipLaunchKernel, calls));
    OK(roctracer_enable_domain_activity_expl(ACTIVITY_DOMAIN_HIP_OPS, work));
    on_threads(2, work_on_gpu);
    OK(roctracer_flush_activity_expl(work) | roctracer_close_pool_expl(calls));
    OK(roctracer_disable_domain_callback(ACTIVITY_DOMAIN_HIP_API));

    switch_off_and_on(work);
    call_as_other_releases_do(work);

    // This one's record is left for the exit.
    early<<<1, 1>>>();
    OK(hipDeviceSynchronize());
}
