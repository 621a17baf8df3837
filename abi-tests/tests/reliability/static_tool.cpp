// A tool whose state is a static object, as most C++ tools' is. It aborts if it is called after that
// object's destructor or its own finalisation, or if it is never finalised.
#include "sdk/scenario.h"

#include <atomic>

namespace {

std::atomic<bool> finalized, destroyed;

struct State {
    std::atomic<uint64_t> entered{0}, recorded{0};
    ~State() {
        REQUIRE(finalized || tools->id == nullptr);
        destroyed = true;
    }
} state;

TRACING_CALLBACK(count_call) {
    REQUIRE(!finalized);
    state.entered += record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
    sched_yield();
    REQUIRE(!finalized);
}

BUFFER_CALLBACK(count_records) {
    REQUIRE(!finalized);
    state.recorded += count;
}

void set_up() {
    trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, count_call);
    buffer_markers(4096, count_records);
}

void finish() {
    REQUIRE(!destroyed && !finalized.exchange(true));
    printf("%" PRIu64 " entered, %" PRIu64 " recorded\n", state.entered.load(), state.recorded.load());
}

}  // namespace

#ifdef FORCE
// Runs before the loader has arranged for libraries' destructors.
static const tool* const forced UNUSED = start_tool(set_up, finish);
#else
extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version, const char* text,
                                                                      uint32_t priority, rocprofiler_client_id_t* id) {
    tools->set_up = set_up;
    tools->finish = finish;
    return configure_0(version, text, priority, id);
}
#endif
