// switches COUNT pause|context: switches tracing off and on COUNT times, with HIP up and running.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include "measure.h"

__global__ void nothing() {}

static void pause_and_resume(long count) {
    for (; count > 0; count--) {
        CHECK(roctxProfilerPause(0));
        CHECK(roctxProfilerResume(0));
    }
}

static void stop_and_start(long count) {
    for (; count > 0; count--) bench_tool_restart();
}

static void launch() {
    int device;
    CHECK(hipGetDevice(&device));
    nothing<<<1, 64>>>();
    CHECK(hipDeviceSynchronize());
}

int main(int argc, char** argv) {
    CHECK(argc != 3);
    CHECK(hipInit(0));
    launch();
    measure(strcmp(argv[2], "pause") == 0 ? pause_and_resume : stop_and_start, atol(argv[1]));

    // Shows that tracing is on again.
    long before = seen();
    launch();
    report("seen_afterwards", seen_in_the_end() - before);
}
