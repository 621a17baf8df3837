// An ordinary SDK tool that prints all that it hears of the GPU, one line of name=value for each thing.
#pragma once

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <unistd.h>

#include <atomic>
#include <cinttypes>
#include <functional>
#include <string>

#include "vgpu/require.h"

#define SDK(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)

// Prints a line with one system call, so that threads and forked children don't mix or repeat theirs.
[[gnu::format(printf, 1, 2)]] void say(const char* format, ...);

struct Tracer {
    std::string name = "first";
    bool prints = true;
    bool starts = true;
    bool calls_back = true;
    bool traces_hip_calls = false;
    bool exits_when_finalized = false;
    // Runs in every tracing callback.
    std::function<void(const rocprofiler_callback_tracing_record_t&)> on_callback;

    std::atomic<uint64_t> enqueued{0}, completed{0}, dispatch_records{0}, copy_records{0}, dropped{0};
    // Code objects have a context of their own, which is never stopped.
    rocprofiler_context_id_t context{};
    rocprofiler_buffer_id_t buffer{};
    rocprofiler_client_id_t id{};
    rocprofiler_client_finalize_t finalize = nullptr;

    // A program may add two.
    Tracer& add();
    void start() { SDK(rocprofiler_start_context(context)); }
    void stop() { SDK(rocprofiler_stop_context(context)); }
    void flush() { SDK(rocprofiler_flush_buffer(buffer)); }
};

// Tools are called until the process ends, so this is never deleted.
inline Tracer& new_tracer() { return *new Tracer; }

// Runs the mode that the first argument names.
struct Mode {
    const char* name;
    void (*run)();
};
int run_mode(int argc, char** argv, std::initializer_list<Mode> modes);
