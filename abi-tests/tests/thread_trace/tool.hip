// A program that traces its own kernels as MODE says, and writes each stream to TAG-ENGINE.att. A block is one
// wave, and a dispatch's tag is its number of blocks. Without MODE it is only a program.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk/experimental/thread_trace.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <atomic>
#include <cinttypes>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)
#define SDK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)
#define FAILS(call, status) REQUIRE((call) == ROCPROFILER_STATUS_ERROR_##status)
#define SET(name, value) Parameter{ROCPROFILER_THREAD_TRACE_PARAMETER_##name, {value}}

__global__ void store(int* place) { *place = 7; }
__global__ void vgpu_sleep(uint64_t) {}

namespace {

using Parameter = rocprofiler_thread_trace_parameter_t;
using Object = rocprofiler_callback_tracing_code_object_load_data_t;

rocprofiler_agent_id_t cpu, gpu;
rocprofiler_context_id_t tracing, rival;
rocprofiler_thread_trace_decoder_id_t decoder;
auto& objects = *new std::vector<Object>;
thread_local uint64_t blocks;
std::atomic<int> delivered;

bool is(const char* mode) { return getenv("MODE") && std::string(getenv("MODE")) == mode; }

// Dispatches of 7 blocks are not traced.
rocprofiler_thread_trace_control_flags_t choose(rocprofiler_agent_id_t agent, rocprofiler_queue_id_t, rocprofiler_async_correlation_id_t,
                                                rocprofiler_kernel_id_t, rocprofiler_dispatch_id_t, void* data, rocprofiler_user_data_t* tag) {
    REQUIRE(agent.handle == gpu.handle && data == &gpu);
    tag->value = blocks;
    return blocks == 0 || blocks == 7 ? ROCPROFILER_THREAD_TRACE_CONTROL_NONE : ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP;
}

void receive(rocprofiler_agent_id_t agent, int64_t engine, void* bytes, size_t size, rocprofiler_user_data_t tag) {
    REQUIRE(agent.handle == gpu.handle);
    std::ofstream(std::to_string(tag.value) + "-" + std::to_string(engine) + ".att", std::ios::app).write(static_cast<char*>(bytes), size);
    delivered++;
}

void on_event(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH) {
        // Keeps the SDK's thread from every trace until both are there.
        while (record.operation == ROCPROFILER_KERNEL_DISPATCH_COMPLETE && delivered < 2) std::this_thread::yield();
    } else if (record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD && record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
        auto& object = objects.emplace_back(*static_cast<Object*>(record.payload));
        printf("object %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", object.code_object_id, object.load_base, object.load_size);
        if (is("decode"))
            SDK(rocprofiler_thread_trace_decoder_codeobj_load(decoder, object.code_object_id, object.load_delta, object.load_size,
                                                              reinterpret_cast<void*>(object.memory_base), object.memory_size));
    } else if (record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD && record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) {
        auto* kernel = static_cast<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t*>(record.payload);
        printf("%s %" PRIu64 "\n", kernel->kernel_name, kernel->kernel_address.value);
    }
}

rocprofiler_status_t for_dispatches(rocprofiler_context_id_t context, std::vector<Parameter> all, rocprofiler_agent_id_t agent = gpu) {
    return rocprofiler_configure_dispatch_thread_trace_service(context, agent, all.data(), all.size(), choose, receive, &gpu);
}

rocprofiler_status_t for_device(rocprofiler_context_id_t context, std::vector<Parameter> all) {
    return rocprofiler_configure_device_thread_trace_service(context, gpu, all.data(), all.size(), receive, {0});
}

void refusals() {
    for (auto wrong : {SET(TARGET_CU, 16), SET(SIMD_SELECT, 16), SET(SHADER_ENGINE_MASK, 0), SET(SHADER_ENGINE_MASK, 1ull << 32),
                       SET(BUFFER_SIZE, 4096), SET(BUFFER_SIZE, 3ull << 30), SET(PERFCOUNTERS_CTRL, 33), SET(LAST, 0)})
        FAILS(for_dispatches(tracing, {wrong}), INVALID_ARGUMENT);
    FAILS(for_dispatches(tracing, {SET(PERFCOUNTER, 1 << 30)}), COUNTER_NOT_FOUND);
    FAILS(for_dispatches(tracing, {}, cpu), AGENT_ARCH_NOT_SUPPORTED);
    FAILS(for_dispatches(tracing, {}, {12345}), AGENT_NOT_FOUND);
    FAILS(for_dispatches({12345}, {}), CONTEXT_NOT_FOUND);
    FAILS(for_device(tracing, {SET(SERIALIZE_ALL, 1)}), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_dispatch_thread_trace_service(tracing, gpu, nullptr, 0, nullptr, receive, nullptr), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_device_thread_trace_service(tracing, gpu, nullptr, 0, nullptr, {0}), INVALID_ARGUMENT);
}

int initialize(rocprofiler_client_finalize_t, void*) {
    auto find = [](rocprofiler_agent_version_t, const void** agents, size_t, void*) {
        cpu = static_cast<const rocprofiler_agent_v0_t*>(agents[0])->id;
        gpu = static_cast<const rocprofiler_agent_v0_t*>(agents[1])->id;
        return ROCPROFILER_STATUS_SUCCESS;
    };
    SDK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, find, sizeof(rocprofiler_agent_v0_t), nullptr));
    rocprofiler_context_id_t events{};
    for (auto* context : {&events, &tracing, &rival}) SDK(rocprofiler_create_context(context));
    SDK(rocprofiler_configure_callback_tracing_service(events, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, on_event, nullptr));
    if (is("stalled")) SDK(rocprofiler_configure_callback_tracing_service(events, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, nullptr, 0, on_event, nullptr));
    SDK(rocprofiler_start_context(events));
    if (is("decode")) {
        FAILS(rocprofiler_thread_trace_decoder_create(&decoder, "/nowhere"), NOT_AVAILABLE);
        SDK(rocprofiler_thread_trace_decoder_create(&decoder, getenv("DECODER")));
    }
    if (is("unavailable")) {
        FAILS(for_dispatches(tracing, {}), NOT_AVAILABLE);
        FAILS(for_device(tracing, {}), NOT_AVAILABLE);
        return 0;
    }

    refusals();
    std::vector<Parameter> wanted{SET(SHADER_ENGINE_MASK, strtoull(getenv("ENGINES"), nullptr, 0)), SET(BUFFER_SIZE, 256 << 10),
                                  SET(SERIALIZE_ALL, is("serial"))};
    SDK(is("device") ? for_device(tracing, wanted) : for_dispatches(tracing, wanted));
    FAILS(is("device") ? for_device(tracing, wanted) : for_dispatches(tracing, wanted), SERVICE_ALREADY_CONFIGURED);
    FAILS(is("device") ? for_dispatches(tracing, {}) : for_device(tracing, {}), CONTEXT_INVALID);
    SDK(for_dispatches(rival, {}));
    auto status = rocprofiler_start_context(tracing);
    REQUIRE(status == ROCPROFILER_STATUS_SUCCESS || (is("device") && status == ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED));
    FAILS(rocprofiler_start_context(rival), CONTEXT_CONFLICT);
    return 0;
}

void sleep(hipStream_t stream, uint64_t count, uint64_t nanoseconds = 20'000) {
    vgpu_sleep<<<blocks = count, 1, 0, stream>>>(nanoseconds);
    blocks = 0;
}

void decode() {
    auto print = [](rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void*) {
        printf("records %d %" PRIu64, int(type), count);
        if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) {
            auto& wave = *static_cast<rocprofiler_thread_trace_decoder_wave_t*>(records);
            auto first = wave.instructions_array[0].pc;
            printf(" %" PRIu64 " %d", objects.at(first.marker_id - 1).load_base + first.addr, wave.instructions_size > 2);
        }
        puts("");
    };
    std::ifstream file("1-0.att");
    std::string stream(std::istreambuf_iterator<char>(file), {});
    SDK(rocprofiler_trace_decode(decoder, print, stream.data(), stream.size(), nullptr));
    puts(rocprofiler_thread_trace_decoder_info_string(decoder, ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST));
    FAILS(rocprofiler_trace_decode(decoder, print, stream.data() + 1, 16, nullptr), AGENT_ARCH_NOT_SUPPORTED);
    for (auto& object : objects) SDK(rocprofiler_thread_trace_decoder_codeobj_unload(decoder, object.code_object_id));
    REQUIRE(rocprofiler_thread_trace_decoder_codeobj_unload(decoder, 1) == ROCPROFILER_STATUS_ERROR);
    FAILS(rocprofiler_trace_decode(decoder, print, stream.data(), stream.size(), nullptr), AGENT_ARCH_NOT_SUPPORTED);
    rocprofiler_thread_trace_decoder_destroy(decoder);
    FAILS(rocprofiler_trace_decode(decoder, print, stream.data(), stream.size(), nullptr), INVALID_ARGUMENT);
    REQUIRE(!rocprofiler_thread_trace_decoder_info_string(decoder, ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST));
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, nullptr, nullptr};
    return getenv("MODE") ? &result : nullptr;
}

// Each argument is a number of blocks to launch, on the next of two streams, or `store`, `wait`, `stop` or `start`.
int main(int count, char** arguments) {
    hipStream_t streams[2];
    for (auto& stream : streams) HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    for (int at = 1; at < count; at++) {
        std::string step = arguments[at];
        if (step == "store") store<<<blocks = 1, 1, 0, streams[0]>>>(nullptr);
        else if (step == "wait") HIP(hipDeviceSynchronize());
        else if (step == "stop") SDK(rocprofiler_stop_context(tracing));
        else if (step == "start") SDK(rocprofiler_start_context(tracing));
        else sleep(streams[at % 2], std::stoull(step));
    }
    if (is("decode")) decode();
}
