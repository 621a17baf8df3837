// A kernel before a mark, one after it and one inside a range, with every other sort of marker.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

extern "C" __global__ void work() {}

int main() {
    roctx_thread_id_t thread;
    roctxGetThreadId(&thread);
    work<<<1, 1>>>();
    roctxMarkA("phase");
    work<<<1, 1>>>();
    roctxRangePushA("range");
    work<<<1, 1>>>();
    roctxRangePop();
    hipError_t result = hipDeviceSynchronize();
    roctxProfilerPause(thread);
    roctxProfilerResume(thread);
    return result;
}
