// GPU work for Python clients to call through ctypes.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

// The virtual GPU runs these for as many nanoseconds as their argument says.
extern "C" __global__ void vgpu_sleep_gemm(uint64_t) {}
extern "C" __global__ void vgpu_sleep_softmax(uint64_t) {}

static void check(hipError_t error)
{
    if (error != hipSuccess) {
        std::fprintf(stderr, "%s\n", hipGetErrorName(error));
        std::exit(1);
    }
}

static hipStream_t side_stream()
{
    static hipStream_t stream;
    if (!stream)
        check(hipStreamCreate(&stream));
    return stream;
}

extern "C" void gemm(int nanoseconds)
{
    vgpu_sleep_gemm<<<4, 64>>>(nanoseconds);
    check(hipGetLastError());
}

extern "C" void softmax(int nanoseconds)
{
    vgpu_sleep_softmax<<<2, 32, 0, side_stream()>>>(nanoseconds);
    check(hipGetLastError());
}

extern "C" void synchronize()
{
    check(hipDeviceSynchronize());
}
