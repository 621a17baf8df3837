#include "gpu/tracer.hpp"

#include <cstdarg>
#include <cstring>

#include "gpu/queue_services.hpp"

void say(const char* format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    REQUIRE(length > 0 && size_t(length) < sizeof line);
    line[length++] = '\n';
    REQUIRE(write(STDOUT_FILENO, line, length) == length);
}

int run_mode(int argc, char** argv, std::initializer_list<Mode> modes) {
    for (const Mode& mode : modes) {
        if (argc > 1 && strcmp(mode.name, argv[1]) == 0) {
            mode.run();
            return 0;
        }
    }
    fprintf(stderr, "unknown mode\n");
    return 2;
}

namespace {

std::string text(const std::string& value) { return value; }
std::string text(uint64_t value) { return std::to_string(value); }
std::string text(rocprofiler_dim3_t size) { return text(size.x) + "," + text(size.y) + "," + text(size.z); }

class Line {
  public:
    Line(const Tracer& tracer, const char* kind) : prints(tracer.prints), line(kind) {
        (*this)("tool", tracer.name)("pid", getpid());
    }
    ~Line() {
        if (prints) say("%s", line.c_str());
    }
    template <typename Value>
    Line& operator()(const char* name, const Value& value) {
        if (prints) line += std::string("\t") + name + "=" + text(value);
        return *this;
    }
    Line& dispatch(const rocprofiler_kernel_dispatch_info_t& info) {
        REQUIRE(info.size == 72);
        return (*this)("dispatch", info.dispatch_id)("agent", info.agent_id.handle)("queue", info.queue_id.handle)(
            "kernel", info.kernel_id)("grid", info.grid_size)("workgroup", info.workgroup_size)(
            "shared", info.group_segment_size);
    }
    template <typename Copy>
    Line& copy(const Copy& copy) {
        return (*this)("from", copy.src_agent_id.handle)("to", copy.dst_agent_id.handle)("bytes", copy.bytes)(
            "source", copy.src_address.value)("destination", copy.dst_address.value);
    }
    template <typename Allocation>
    Line& allocation(const Allocation& it) {
        return (*this)("agent", it.agent_id.handle)("address", it.address.value)("bytes", it.allocation_size);
    }
    template <typename Timed>
    Line& times(const Timed& timed) {
        REQUIRE(timed.size == sizeof timed);
        return (*this)("start", timed.start_timestamp)("end", timed.end_timestamp);
    }
    template <typename Record>
    Line& origin(const Record& record) {
        return (*this)("operation", record.operation)("call", record.correlation_id.internal)(
            "external", record.correlation_id.external.value)("thread", record.thread_id);
    }
    Line& callback(const rocprofiler_callback_tracing_record_t& record, rocprofiler_user_data_t* user) {
        // The first callback of each thing leaves a number that the later ones show.
        static std::atomic<uint64_t> next_number{1};
        if (user->value == 0) user->value = next_number++;
        return origin(record)("phase", record.phase)("user", user->value)("on", prints ? gettid() : 0);
    }

  private:
    bool prints;
    std::string line;
};

template <typename Payload>
const Payload& as(const void* payload) {
    return *static_cast<const Payload*>(payload);
}

void code_object_callback(Tracer& tracer, const rocprofiler_callback_tracing_record_t& record,
                          rocprofiler_user_data_t* user) {
    if (record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
        auto& it = as<rocprofiler_callback_tracing_code_object_load_data_t>(record.payload);
        Line(tracer, "object").callback(record, user)("object", it.code_object_id)("agent", it.agent_id.handle)(
            "uri", it.uri)("base", it.load_base)("bytes", it.load_size);
    } else if (record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) {
        auto& it = as<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t>(record.payload);
        Line(tracer, "symbol").callback(record, user)("object", it.code_object_id)("kernel", it.kernel_id)(
            "name", it.kernel_name)("address", it.kernel_address.value)("arguments", it.kernarg_segment_size)(
            "registers", it.arch_vgpr_count);
    } else {
        auto& it = as<rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t>(record.payload);
        Line(tracer, "host_symbol")("kernel", it.kernel_id)("name", it.device_function)(
            "function", it.host_function.value);
    }
}

void on_callback(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user, void* data) {
    Tracer& tracer = *static_cast<Tracer*>(data);
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT) {
        code_object_callback(tracer, record, user);
    } else if (record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH) {
        auto& it = as<rocprofiler_callback_tracing_kernel_dispatch_data_t>(record.payload);
        Line(tracer, "dispatch_callback").callback(record, user).times(it).dispatch(it.dispatch_info);
        if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER && tracer.enqueued == 0) {
            Line(tracer, "queue")("interception", services().interception(it.dispatch_info.queue_id.handle));
        }
        tracer.enqueued += record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
        tracer.completed += record.operation == ROCPROFILER_KERNEL_DISPATCH_COMPLETE;
    } else if (record.kind == ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY) {
        auto& it = as<rocprofiler_callback_tracing_memory_copy_data_t>(record.payload);
        Line(tracer, "copy_callback").callback(record, user).times(it).copy(it);
    } else {
        auto& it = as<rocprofiler_callback_tracing_memory_allocation_data_t>(record.payload);
        Line(tracer, "allocation_callback").callback(record, user).times(it).allocation(it);
    }
    if (tracer.on_callback) tracer.on_callback(record);
}

void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers,
                size_t count, void* data, uint64_t dropped) {
    Tracer& tracer = *static_cast<Tracer*>(data);
    tracer.dropped = dropped;
    for (size_t i = 0; i < count; i++) {
        if (headers[i]->kind == ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH) {
            auto& it = as<rocprofiler_buffer_tracing_kernel_dispatch_record_t>(headers[i]->payload);
            Line(tracer, "dispatch").origin(it).times(it).dispatch(it.dispatch_info);
            tracer.dispatch_records++;
        } else if (headers[i]->kind == ROCPROFILER_BUFFER_TRACING_MEMORY_COPY) {
            auto& it = as<rocprofiler_buffer_tracing_memory_copy_record_t>(headers[i]->payload);
            Line(tracer, "copy").origin(it).times(it).copy(it);
            tracer.copy_records++;
        } else if (headers[i]->kind == ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API) {
            auto& it = as<rocprofiler_buffer_tracing_hip_api_record_t>(headers[i]->payload);
            const char* name;
            SDK(rocprofiler_query_buffer_tracing_kind_operation_name(it.kind, it.operation, &name, nullptr));
            Line(tracer, "hip_call").origin(it)("name", name);
        } else {
            auto& it = as<rocprofiler_buffer_tracing_memory_allocation_record_t>(headers[i]->payload);
            Line(tracer, "allocation").origin(it).times(it).allocation(it);
        }
    }
}

rocprofiler_status_t on_agents(rocprofiler_agent_version_t, const void** agents, size_t count, void* tracer) {
    for (size_t i = 0; i < count; i++) {
        auto& it = as<rocprofiler_agent_v0_t>(agents[i]);
        Line(as<Tracer>(tracer), "agent")("agent", it.id.handle)("node", it.node_id)("type", it.type)(
            "ordinal", it.logical_node_type_id)("name", it.name)("vendor", it.vendor_name)(
            "product", it.product_name)("family", it.family_id)("units", it.cu_count)(
            "memory", it.mem_banks_count ? it.mem_banks[0].size_in_bytes : 0)("hsa", it.runtime_visibility.hsa)(
            "hip", it.runtime_visibility.hip);
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    Tracer& tracer = *static_cast<Tracer*>(data);
    tracer.finalize = finalize;
    SDK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents, 312, data));

    auto by_callback = [&](rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind) {
        SDK(rocprofiler_configure_callback_tracing_service(context, kind, nullptr, 0, on_callback, data));
    };
    rocprofiler_context_id_t symbols{};
    SDK(rocprofiler_create_context(&symbols));
    by_callback(symbols, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT);
    SDK(rocprofiler_start_context(symbols));

    SDK(rocprofiler_create_context(&tracer.context));
    SDK(rocprofiler_create_buffer(tracer.context, 1 << 20, 1 << 19, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records,
                                  data, &tracer.buffer));
    for (auto kind : {ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, ROCPROFILER_BUFFER_TRACING_MEMORY_COPY,
                      ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION}) {
        SDK(rocprofiler_configure_buffer_tracing_service(tracer.context, kind, nullptr, 0, tracer.buffer));
    }
    for (auto kind : {ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY,
                      ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION}) {
        if (tracer.calls_back) by_callback(tracer.context, kind);
    }
    if (tracer.traces_hip_calls) {
        SDK(rocprofiler_configure_buffer_tracing_service(tracer.context, ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
                                                         nullptr, 0, tracer.buffer));
    }
    if (tracer.starts) tracer.start();
    return 0;
}

void finalize(void* data) {
    Tracer& tracer = *static_cast<Tracer*>(data);
    tracer.prints = true;
    Line(tracer, "finalized")("dispatches", tracer.dispatch_records)("dropped", tracer.dropped);
    if (tracer.exits_when_finalized) _exit(0);
}

Tracer* tracers[2];

template <int number>
rocprofiler_tool_configure_result_t* configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t* id) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize, tracers[number]};
    memcpy(static_cast<void*>(&tracers[number]->id), id, sizeof *id);
    return &result;
}

}  // namespace

Tracer& Tracer::add() {
    bool is_second = tracers[0] != nullptr;
    tracers[is_second] = this;
    SDK(rocprofiler_force_configure(is_second ? configure<1> : configure<0>));
    return *this;
}

extern "C" void add_tracer() { new_tracer().add(); }
