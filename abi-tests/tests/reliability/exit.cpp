// Ways for a program or a thread to end. Each scenario exits with status 42.
#include "sdk/scenario.h"

#include <stdexcept>

namespace {

struct MarksWhenDestroyed {
    ~MarksWhenDestroyed() { roctxMarkA("destructor"); }
};

sem_t tracing;

void* trace_for_ever(void*) {
    for (bool first = true;; first = false) {
        roctxRangePushA("busy");
        roctxRangePop();
        if (first) sem_post(&tracing);
    }
}

void start_tracing_threads() {
    for (int i = 0; i < 4; i++) start_thread(trace_for_ever, nullptr);
    for (int i = 0; i < 4; i++) await(&tracing);
}

void while_others_trace() {
    start_tracing_threads();
    exit(42);
}

void from_another_thread() {
    start_tracing_threads();
    join(start_thread([](void*) -> void* { exit(42); }, nullptr));
}

void* die_marking(void*) {
    thread_local MarksWhenDestroyed local UNUSED;
    roctxRangePushA("never popped");
    // Made after ours, so its destructor runs when our state for the thread has gone.
    pthread_key_t key;
    pthread_key_create(&key, [](void*) { roctxMarkA("key"); });
    pthread_setspecific(key, &key);
    return nullptr;
}

// Four markers come before the exit, one handler runs before finalisation, and two after it.
void with_markers_in_destructors() {
    static MarksWhenDestroyed early UNUSED;
    atexit([] { roctxMarkA("early handler"); });
    roctxMarkA("first");
    atexit([] { roctxMarkA("late handler"); });
    join(start_thread(die_marking, nullptr));
    exit(42);
}

void say_finalized() { puts("finalized"); }

void from_a_tracing_callback() {
    start_tool([] { trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, [](auto...) { exit(42); }); }, say_finalized);
    roctxMarkA("last");
}

void from_a_buffer_callback() {
    start_tool([] { buffer_markers(4096, [](auto...) { exit(42); }); }, say_finalized);
    mark_times(32);
    pause();
}

uint64_t latest_ancestor;

TRACING_CALLBACK(leave_as_told) {
    const char* message = static_cast<marker_payload*>(record.payload)->args.roctxMarkA.message;
    latest_ancestor = record.correlation_id.ancestor;
    bool entering = record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
    if (strcmp(message, entering ? "throw at enter" : "throw at exit") == 0) throw std::runtime_error(message);
    if (strcmp(message, "end the thread") == 0) pthread_exit(nullptr);
}

void after_unwinding_through_us() {
    start_tool([] { trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, leave_as_told); }, say_finalized);
    int caught = 0;
    for (void (*call)(const char*) : {+[](const char* text) { roctxMarkA(text); },
                                      +[](const char* text) { roctxRangePushA(text), roctxRangePop(); }})
        for (const char* message : {"throw at enter", "throw at exit"}) {
            try {
                call(message);
            } catch (const std::runtime_error&) {
                caught++;
            }
            roctxMarkA("afterwards");
            EQUAL(latest_ancestor, 0);
        }
    EQUAL(caught, 4);
    join(start_thread([](void*) -> void* { roctxMarkA("end the thread"), abort(); }, nullptr));
    exit(42);
}

void with_a_stuck_callback() {
    start_tool([] { trace_by_callback(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, [](auto...) { sem_post(&tracing), pause(); }); },
               say_finalized);
    start_thread(trace_for_ever, nullptr);
    await(&tracing);
    exit(42);
}

}  // namespace

SCENARIOS(SCENARIO(while_others_trace),
          SCENARIO(from_another_thread),
          SCENARIO(with_markers_in_destructors),
          SCENARIO(from_a_tracing_callback),
          SCENARIO(from_a_buffer_callback),
          SCENARIO(after_unwinding_through_us),
          SCENARIO(with_a_stuck_callback))
