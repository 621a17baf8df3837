#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/tool.hpp"
#include "vgpu/hsa_setup.hpp"

// Returns how many listeners the virtual GPU had for it.
static int raise_event(unsigned gpu, const std::string& line) {
    static auto raise = reinterpret_cast<int (*)(unsigned, const char*)>(dlsym(RTLD_DEFAULT, "rocscope_vgpu_raise_event"));
    return raise(gpu, line.c_str());
}

static void trace_all_events() {
    for (int kind = ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE; kind <= ROCPROFILER_BUFFER_TRACING_KFD_QUEUE; kind++)
        traced[static_cast<rocprofiler_buffer_tracing_kind_t>(kind)];
    start_tool();
}

// Raises each line of the input on the second GPU, and leaves the flush to the exit.
static void events() {
    trace_all_events();
    char line[512];
    while (fgets(line, sizeof line, stdin)) REQUIRE(raise_event(1, line) == 1);
}

static void pairs_only() {
    traced[ROCPROFILER_BUFFER_TRACING_KFD_QUEUE] = {ROCPROFILER_KFD_QUEUE_EVICT_TTM};
    start_tool();
    REQUIRE(raise_event(0, "7 1 -7 @1(9c41) R") == 0);
    for (const char* line : {"9 1 -7 9c41 0", "a 2 -7 9c41", "9 3 -7 9c41 2", "a 4 -7 9c41"}) REQUIRE(raise_event(0, line) == 1);
}

static void rounds() {
    trace_all_events();
    for (int round = 0; round < 200; round++) {
        SDK(rocprofiler_start_context(context));
        REQUIRE(raise_event(round % 2, "e " + std::to_string(round) + " -7 1") == 1);
        SDK(rocprofiler_stop_context(context));
        REQUIRE(raise_event(0, "e 999 -7 1") == 0);
        SDK(rocprofiler_flush_buffer(buffer));
        say("flushed");
    }
}

static void family() {
    trace_all_events();
    REQUIRE(raise_event(0, "e 1 -7 1") == 1);
    if (pid_t child = fork()) {
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        REQUIRE(raise_event(0, "e 3 -7 1") == 1);
    } else {
        start_hsa();
        REQUIRE(raise_event(0, "e 2 -8 1") == 1);
    }
}

// The tool comes after the queue. The third dispatch needs too much to keep.
static void scratch() {
    const auto agents = start_hsa();
    hsa_queue_t* queue = new_queue(agents.back());
    traced[ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY];
    start_tool();
    auto dispatch = blank_dispatch(agents.front());
    for (uint32_t bytes : {64, 32, 8192, 128}) {
        dispatch.private_segment_size = bytes;
        submit(queue, dispatch);
    }
    drain(queue);
    HSA(hsa_queue_destroy(queue));
}

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> modes = {
        {"events", events}, {"pairs-only", pairs_only}, {"rounds", rounds},
        {"family", family}, {"scratch", scratch},       {"start", trace_all_events},
    };
    REQUIRE(count == 2);
    modes.at(arguments[1])();
}
