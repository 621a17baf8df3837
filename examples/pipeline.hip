// A small HIP program that marks its phases with ranges. Its GPU is idle while it reads each batch.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

constexpr unsigned count = 1 << 20;
constexpr unsigned block = 256;

__global__ void scale(float* values, float factor) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

__global__ void accumulate(float* sums, const float* values) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    sums[index] += values[index];
}

static void check(hipError_t status) {
    if (status != hipSuccess) {
        std::fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
        std::exit(EXIT_FAILURE);
    }
}

int main() {
    std::vector<float> host(count, 1);
    const size_t bytes = count * sizeof(float);
    float *values, *sums;

    // HIP starts up here, which takes far longer than all the rest.
    hipStream_t stream;
    check(hipStreamCreate(&stream));

    roctxRangePush("upload");
    for (float** buffer : {&values, &sums}) {
        check(hipMalloc(buffer, bytes));
        check(hipMemcpy(*buffer, host.data(), bytes, hipMemcpyHostToDevice));
    }
    roctxRangePop();

    for (int step = 0; step < 3; step++) {
        roctxRangePush("step");
        roctxRangePush("read batch");
        std::this_thread::sleep_for(std::chrono::milliseconds(40));
        roctxRangePop();
        scale<<<count / block, block, 0, stream>>>(values, 0.5f);
        accumulate<<<count / block, block, 0, stream>>>(sums, values);
        check(hipStreamSynchronize(stream));
        roctxRangePop();
    }

    roctxRangePush("download");
    check(hipMemcpy(host.data(), sums, bytes, hipMemcpyDeviceToHost));
    roctxRangePop();

    check(hipFree(values));
    check(hipFree(sums));
    check(hipStreamDestroy(stream));
}
