// A rocprofiler-sdk tool that prints a program's ranges and kernels when it ends.
//
//   c++ -shared -fPIC timeline.cpp $(pkg-config --cflags --libs rocprofiler-sdk) -o libtimeline.so
//   LD_PRELOAD=./libtimeline.so ./program
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <cxxabi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

struct Span {
    const char* kind;
    std::string name;
    rocprofiler_timestamp_t start, end;
};

// Never destroyed: the SDK may finalise the tool after its static objects are gone.
struct State {
    rocprofiler_context_id_t context{};
    rocprofiler_buffer_id_t buffer{};
    std::mutex mutex;
    std::map<rocprofiler_kernel_id_t, std::string> kernel_names;
    std::map<rocprofiler_thread_id_t, std::vector<Span>> open_ranges;
    std::vector<Span> spans;
}& state = *new State;

std::string demangle(std::string symbol) {
    symbol = symbol.substr(0, symbol.rfind(".kd"));
    if (char* readable = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)) {
        symbol = readable;
        std::free(readable);
    }
    return symbol;
}

// Runs inside roctxRangePush and roctxRangePop, on the program's thread.
void on_marker(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    if (record.phase != ROCPROFILER_CALLBACK_PHASE_ENTER) return;
    rocprofiler_timestamp_t now;
    rocprofiler_get_timestamp(&now);

    std::lock_guard lock(state.mutex);
    auto& open = state.open_ranges[record.thread_id];
    if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA) {
        auto* call = static_cast<rocprofiler_callback_tracing_marker_api_data_t*>(record.payload);
        const char* message = call->args.roctxRangePushA.message;
        open.push_back({"range", message ? message : "", now, now});
    } else if (record.operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop && !open.empty()) {
        open.back().end = now;
        state.spans.push_back(open.back());
        open.pop_back();
    }
}

// Dispatch records name their kernel by an id, which this callback explains.
void on_code_object(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    using Symbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
    if (record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER &&
        record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD) {
        auto* symbol = static_cast<Symbol*>(record.payload);
        std::lock_guard lock(state.mutex);
        state.kernel_names[symbol->kernel_id] = demangle(symbol->kernel_name);
    }
}

// Runs on a thread of the SDK, when the buffer is full enough or is flushed.
void on_dispatches(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                   rocprofiler_record_header_t** headers, size_t count, void*, uint64_t) {
    using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;
    std::lock_guard lock(state.mutex);
    for (size_t index = 0; index < count; index++) {
        auto* dispatch = static_cast<Dispatch*>(headers[index]->payload);
        state.spans.push_back({"kernel", state.kernel_names[dispatch->dispatch_info.kernel_id],
                               dispatch->start_timestamp, dispatch->end_timestamp});
    }
}

bool failed(rocprofiler_status_t status) {
    if (status == ROCPROFILER_STATUS_SUCCESS) return false;
    std::fprintf(stderr, "timeline: %s\n", rocprofiler_get_status_string(status));
    return true;
}

int initialize(rocprofiler_client_finalize_t, void*) {
    constexpr size_t size = 64 * 1024;
    return failed(rocprofiler_create_context(&state.context)) ||
           failed(rocprofiler_configure_callback_tracing_service(
               state.context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, nullptr, 0, on_marker,
               nullptr)) ||
           failed(rocprofiler_configure_callback_tracing_service(
               state.context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, on_code_object,
               nullptr)) ||
           failed(rocprofiler_create_buffer(state.context, size, size / 2,
                                            ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_dispatches,
                                            nullptr, &state.buffer)) ||
           failed(rocprofiler_configure_buffer_tracing_service(
               state.context, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, nullptr, 0,
               state.buffer)) ||
           failed(rocprofiler_start_context(state.context));
}

void finalize(void*) {
    rocprofiler_flush_buffer(state.buffer);
    std::lock_guard lock(state.mutex);
    auto& spans = state.spans;
    std::sort(spans.begin(), spans.end(), [](auto& a, auto& b) { return a.start < b.start; });
    std::printf("%12s %14s  %-6s  %s\n", "start (ms)", "duration (us)", "kind", "name");
    for (const Span& span : spans) {
        std::printf("%12.3f %14.3f  %-6s  %s\n", (span.start - spans[0].start) / 1e6,
                    (span.end - span.start) / 1e3, span.kind, span.name.c_str());
    }
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t, const char*, uint32_t, rocprofiler_client_id_t* client) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize, nullptr};
    client->name = "timeline";
    return &result;
}
