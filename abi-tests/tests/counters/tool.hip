// A program that counts its own kernels. Each launch's number of blocks is its tag.
// In the mode `launch` it is no tool, and leaves the counting to the command.
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk/experimental/counters.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <unistd.h>

#include <cinttypes>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)
#define SDK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)
#define FAILS(call, status) REQUIRE((call) == ROCPROFILER_STATUS_ERROR_##status)

extern "C" {
__global__ void plain() {}
__global__ void vgpu_wait(uint32_t*) {}
}

namespace {

using Config = rocprofiler_counter_config_id_t;
using Record = rocprofiler_counter_record_t;

struct Gpu {
    rocprofiler_agent_id_t id;
    std::map<std::string, rocprofiler_counter_id_t> counters;
    std::vector<Config> passes;
};

auto& gpus = *new std::vector<Gpu>;
rocprofiler_context_id_t by_callback, by_buffer, on_device;
rocprofiler_buffer_id_t buffer;

bool is(const char* mode) { return std::string(getenv("MODE")) == mode; }

rocprofiler_counter_info_v1_t info_of(rocprofiler_counter_id_t id) {
    rocprofiler_counter_info_v1_t info;
    SDK(rocprofiler_query_counter_info(id, ROCPROFILER_COUNTER_INFO_VERSION_1, &info));
    return info;
}

size_t number_of(rocprofiler_agent_id_t agent) {
    size_t number = 0;
    while (gpus.at(number).id.handle != agent.handle) number++;
    return number;
}

rocprofiler_status_t list(Gpu& gpu) {
    auto keep = [](rocprofiler_agent_id_t, rocprofiler_counter_id_t* ids, size_t count, void* gpu) {
        for (size_t n = 0; n < count; n++) static_cast<Gpu*>(gpu)->counters[info_of(ids[n]).name] = ids[n];
        return ROCPROFILER_STATUS_SUCCESS;
    };
    return rocprofiler_iterate_agent_supported_counters(gpu.id, keep, &gpu);
}

void add_to_a_pass(Gpu& gpu, rocprofiler_counter_id_t counter, size_t first = 0) {
    for (size_t pass = first;; pass++) {
        if (pass == gpu.passes.size()) gpu.passes.push_back({0x1234});
        Config earlier = gpu.passes[pass];
        auto status = rocprofiler_create_counter_config(gpu.id, &counter, 1, &gpu.passes[pass]);
        if (status == ROCPROFILER_STATUS_SUCCESS) return void(rocprofiler_destroy_counter_config(earlier));
        REQUIRE(status == ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT && earlier.handle != 0x1234);
    }
}

void print(const Record& record) {
    rocprofiler_counter_id_t counter;
    SDK(rocprofiler_query_record_counter_id(record.id, &counter));
    size_t at[8];
    for (int dimension = 1; dimension < 8; dimension++)
        SDK(rocprofiler_query_record_dimension_position(record.id, dimension, &at[dimension]));
    printf("%zu %" PRIu64 " %s %zu %zu %zu %zu %.17g\n", number_of(record.agent_id), record.user_data.value,
           info_of(counter).name, at[1], at[3], at[5], at[6] + at[7], record.counter_value);
}

void choose(rocprofiler_dispatch_counting_service_data_t data, Config* config, rocprofiler_user_data_t* tag, void*) {
    auto& info = data.dispatch_info;
    auto& passes = gpus[number_of(info.agent_id)].passes;
    REQUIRE(data.start_timestamp == 0 && data.correlation_id.internal != 0);
    // HIP's own kernels have other sizes.
    if (info.workgroup_size.x != 3) return;
    tag->value = info.grid_size.x / 3;
    *config = tag->value == 900 ? Config{77} : tag->value == 901 ? gpus[1].passes[0] : passes[tag->value % passes.size()];
}

void receive(rocprofiler_dispatch_counting_service_data_t data, Record* records, size_t count,
             rocprofiler_user_data_t tag, void*) {
    REQUIRE(data.start_timestamp != 0 && tag.value * 3 == data.dispatch_info.grid_size.x);
    REQUIRE(data.correlation_id.external.value == 42);
    for (size_t n = 0; n < count; n++) REQUIRE(records[n].dispatch_id == data.dispatch_info.dispatch_id);
    for (size_t n = 0; n < count; n++) print(records[n]);
}

void receive_batch(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers,
                   size_t count, void*, uint64_t dropped) {
    static rocprofiler_dispatch_counting_service_record_t current;
    for (size_t n = 0; n < count; n++) {
        REQUIRE(headers[n]->category == ROCPROFILER_BUFFER_CATEGORY_COUNTERS && dropped == 0);
        if (headers[n]->kind == ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER) {
            REQUIRE(current.num_records == 0);
            current = *static_cast<decltype(current)*>(headers[n]->payload);
            continue;
        }
        auto& record = *static_cast<Record*>(headers[n]->payload);
        REQUIRE(record.dispatch_id == current.dispatch_info.dispatch_id);
        REQUIRE(record.dispatch_id == 0 || current.num_records-- > 0);
        print(record);
    }
}

void choose_for_device(rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
                       rocprofiler_device_counting_agent_cb_t set, void*) {
    size_t number = number_of(agent);
    FAILS(set(context, gpus[!number].passes[0]), AGENT_MISMATCH);
    SDK(set(context, gpus[number].passes[0]));
}

void check_refusals() {
    rocprofiler_counter_info_v0_t info;
    Config config{};
    auto waves = gpus[0].counters.at("SQ_WAVES");
    FAILS(rocprofiler_query_counter_info({0}, ROCPROFILER_COUNTER_INFO_VERSION_0, &info), COUNTER_NOT_FOUND);
    FAILS(rocprofiler_query_counter_info(waves, rocprofiler_counter_info_version_id_t(0), &info), INCOMPATIBLE_ABI);
    SDK(rocprofiler_query_counter_info(waves, ROCPROFILER_COUNTER_INFO_VERSION_0, &info));
    REQUIRE(std::string(info.block) == "SQ" && !*info.expression && !info.is_derived && !info.is_constant);
    FAILS(rocprofiler_create_counter_config(gpus[1].id, &waves, 1, &config), METRIC_NOT_VALID_FOR_AGENT);
    FAILS(rocprofiler_create_counter_config({99}, &waves, 1, &config), AGENT_NOT_FOUND);
    FAILS(rocprofiler_configure_buffer_dispatch_counting_service({7}, buffer, choose, nullptr), CONTEXT_INVALID);
    FAILS(rocprofiler_configure_buffer_dispatch_counting_service(on_device, buffer, choose, nullptr), AGENT_DISPATCH_CONFLICT);
    FAILS(rocprofiler_configure_device_counting_service(by_buffer, buffer, gpus[0].id, choose_for_device, nullptr), AGENT_DISPATCH_CONFLICT);
    FAILS(rocprofiler_configure_device_counting_service(on_device, buffer, gpus[0].id, choose_for_device, nullptr), INVALID_ARGUMENT);
    FAILS(rocprofiler_sample_device_counting_service(on_device, {}, ROCPROFILER_COUNTER_FLAG_NONE, nullptr, nullptr), CONTEXT_NOT_STARTED);
    REQUIRE(rocprofiler_load_counter_definition("a", 1, ROCPROFILER_COUNTER_FLAG_NONE) == ROCPROFILER_STATUS_ERROR);

    size_t instances, product = 1;
    auto multiply = [](rocprofiler_counter_id_t, const rocprofiler_counter_record_dimension_info_t* all, size_t count, void* product) {
        for (size_t n = 0; n < count; n++) *static_cast<size_t*>(product) *= all[n].instance_size;
        return ROCPROFILER_STATUS_SUCCESS;
    };
    SDK(rocprofiler_iterate_counter_dimensions(waves, multiply, &product));
    SDK(rocprofiler_query_counter_instance_count(gpus[0].id, waves, &instances));
    REQUIRE(instances == 8 && product == 8 && info_of(waves).dimensions_instances_count == 8);
}

int initialize(rocprofiler_client_finalize_t, void*) {
    auto keep = [](rocprofiler_agent_version_t, const void** agents, size_t count, void*) {
        for (size_t n = 0; n < count; n++)
            if (auto* agent = static_cast<const rocprofiler_agent_v0_t*>(agents[n]); agent->type == ROCPROFILER_AGENT_TYPE_GPU)
                gpus.push_back({agent->id, {}, {}});
        return ROCPROFILER_STATUS_SUCCESS;
    };
    SDK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep, sizeof(rocprofiler_agent_v0_t), nullptr));
    if (const char* yaml = getenv("EXTRA"))
        puts(rocprofiler_get_status_name(rocprofiler_load_counter_definition(yaml, strlen(yaml), ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION)));
    if (is("list")) {
        for (Gpu& gpu : gpus) {
            puts(rocprofiler_get_status_name(list(gpu)));
            for (auto& [name, id] : gpu.counters)
                if (!info_of(id).is_constant) puts(name.c_str());
        }
        return 0;
    }
    for (auto* context : {&by_callback, &by_buffer, &on_device}) SDK(rocprofiler_create_context(context));
    SDK(rocprofiler_create_buffer(by_buffer, 4096, 2048, ROCPROFILER_BUFFER_POLICY_LOSSLESS, receive_batch, nullptr, &buffer));
    SDK(rocprofiler_configure_callback_dispatch_counting_service(by_callback, choose, nullptr, receive, nullptr));
    SDK(rocprofiler_configure_buffer_dispatch_counting_service(by_buffer, buffer, choose, nullptr));
    SDK(rocprofiler_push_external_correlation_id(by_callback, getpid(), {.value = 42}));
    for (Gpu& gpu : gpus) {
        SDK(list(gpu));
        for (auto& [name, id] : gpu.counters)
            if (is("all") ? name.find("SQ_ACCUM_PREV") != 0 : name == "SQ_WAVES" || name == "GRBM_COUNT" || name == "FETCH_SIZE")
                add_to_a_pass(gpu, id);
        // Beside an accumulation, the log could not tell these from it.
        for (auto& [name, id] : gpu.counters)
            if (is("all") && name.find("SQ_ACCUM_PREV") == 0) add_to_a_pass(gpu, id, gpu.passes.size());
        SDK(rocprofiler_configure_device_counting_service(on_device, buffer, gpu.id, choose_for_device, nullptr));
    }
    if (!is("all")) check_refusals();
    if (is("device")) {
        // Whether HSA has started by now depends on how the runtime was built.
        auto status = rocprofiler_start_context(on_device);
        REQUIRE(status == ROCPROFILER_STATUS_SUCCESS || status == ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED);
    }
    return 0;
}

hipStream_t new_stream(int device) {
    hipStream_t stream;
    HIP(hipSetDevice(device));
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

void launch(int device, unsigned first, unsigned end) {
    hipStream_t streams[] = {new_stream(device), new_stream(device)};
    for (unsigned tag = first; tag < end; tag++) plain<<<tag, 3, 0, streams[tag % 2]>>>();
    HIP(hipDeviceSynchronize());
}

void queues_graphs_and_pauses() {
    SDK(rocprofiler_start_context(by_buffer));
    FAILS(rocprofiler_start_context(by_callback), CONTEXT_CONFLICT);
    FAILS(rocprofiler_start_context(on_device), CONTEXT_CONFLICT);
    std::vector<std::thread> threads;
    for (unsigned n = 0; n < 4; n++) threads.emplace_back(launch, n % 2, 1 + 10 * n, 11 + 10 * n);
    for (auto& thread : threads) thread.join();
    launch(0, 900, 902);

    hipStream_t stream = new_stream(0), other = new_stream(0);
    hipGraph_t graph;
    hipGraphExec_t replay;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (unsigned tag = 41; tag <= 45; tag++) plain<<<tag, 3, 0, stream>>>();
    HIP(hipStreamEndCapture(stream, &graph));
    HIP(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    HIP(hipGraphLaunch(replay, stream));
    HIP(hipStreamSynchronize(stream));

    // What is launched during a pause must stay out of the counters of the work in flight.
    uint32_t* flag;
    HIP(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    vgpu_wait<<<46, 3, 0, stream>>>(flag);
    plain<<<47, 3, 0, stream>>>();
    SDK(rocprofiler_stop_context(by_buffer));
    plain<<<902, 3, 0, other>>>();
    __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
    HIP(hipDeviceSynchronize());
    SDK(rocprofiler_flush_buffer(buffer));
    launch(0, 903, 905);

    // The program ends with this one in flight, and with its config gone.
    SDK(rocprofiler_start_context(by_callback));
    plain<<<48, 3, 0, stream>>>();
    SDK(rocprofiler_destroy_counter_config(gpus[0].passes[0]));
}

// A sample's user data is the last tag that it covers.
void sample(uint64_t tag) {
    std::vector<Record> records(1);
    size_t count = 1;
    FAILS(rocprofiler_sample_device_counting_service(on_device, {tag}, ROCPROFILER_COUNTER_FLAG_ASYNC, records.data(), &count), INVALID_ARGUMENT);
    FAILS(rocprofiler_sample_device_counting_service(on_device, {tag}, ROCPROFILER_COUNTER_FLAG_NONE, records.data(), &count), OUT_OF_RESOURCES);
    records.resize(count);
    SDK(rocprofiler_sample_device_counting_service(on_device, {tag}, ROCPROFILER_COUNTER_FLAG_NONE, records.data(), &count));
    SDK(rocprofiler_flush_buffer(buffer));
    for (auto& record : records) print(record);
}

void sample_devices() {
    launch(0, 1, 3), launch(1, 3, 5), sample(4);
    launch(0, 5, 7), launch(1, 7, 9), sample(8);
    SDK(rocprofiler_stop_context(on_device));
    launch(0, 9, 11);
    SDK(rocprofiler_start_context(on_device));
    launch(0, 101, 103), launch(1, 103, 105), sample(104);
}

}  // namespace

// Prints what the driver grants of the profiler's requests: each operation, and the word after the GPU's id.
extern "C" int ioctl(int file, unsigned long request, void* argument) {
    static auto real = reinterpret_cast<int (*)(int, unsigned long, void*)>(dlsym(RTLD_NEXT, "ioctl"));
    int result = real(file, request, argument), at = uint32_t(request) == 0xc0104b28 ? 2 : uint32_t(request) == 0xc0284b86 ? 3 : 0;
    auto* words = static_cast<uint32_t*>(argument);
    if (at && result == 0 && words[0] != 2) fprintf(stderr, "granted %u %u\n", words[0], words[at]);
    return result;
}

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, nullptr, nullptr};
    return is("launch") ? nullptr : &result;
}

int main() {
    HIP(hipInit(0));
    if (is("mixed")) queues_graphs_and_pauses();
    if (is("device")) sample_devices();
    if (is("list")) launch(0, 1, 2);
    if (is("launch")) launch(0, 1, 1 + atoi(getenv("LAUNCHES")));
    if (is("all")) {
        SDK(rocprofiler_start_context(by_callback));
        launch(0, 1, 1 + gpus[0].passes.size());
    }
}
