// A library that brings HIP with it.

#include <hip/hip_runtime.h>

extern "C" __global__ void opened_late() {}

extern "C" int launch_and_wait() {
    opened_late<<<1, 1>>>();
    return hipDeviceSynchronize();
}
