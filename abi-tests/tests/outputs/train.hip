// A few steps of training: a batch is copied on one stream while the layers run on another.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include <cstdlib>

#define HIP(call) \
    if ((call) != hipSuccess) abort()

namespace nn {
template <typename Element, unsigned Tile>
__global__ void gemm(Element*) {}
__global__ void attention(float*) {}
__global__ void layer_norm(float*) {}
__global__ void adam(float*) {}
}  // namespace nn

struct Range {
    explicit Range(const char* name) { roctxRangePushA(name); }
    ~Range() { roctxRangePop(); }
};

int main(int, char** argv) {
    constexpr size_t bytes = 1 << 20;
    float *host, *device;
    hipStream_t compute, transfer;
    hipEvent_t loaded;
    HIP(hipHostMalloc(&host, bytes));
    HIP(hipMalloc(&device, bytes));
    HIP(hipStreamCreate(&compute));
    HIP(hipStreamCreate(&transfer));
    HIP(hipEventCreate(&loaded));
    auto launch = [&](void (*kernel)(float*)) { kernel<<<64, 256, 0, compute>>>(device); };
    auto layers = [&](const char* pass, void (*gemm)(float*)) {
        Range range(pass);
        for (int layer = 0; layer < 2; layer++) {
            Range block("block");
            launch(nn::layer_norm);
            launch(nn::attention);
            launch(gemm);
        }
    };

    for (int step = atoi(argv[1]); step > 0; step--) {
        Range range("step");
        {
            Range load("load batch");
            HIP(hipMemcpyAsync(device, host, bytes, hipMemcpyHostToDevice, transfer));
            HIP(hipEventRecord(loaded, transfer));
            HIP(hipStreamWaitEvent(compute, loaded, 0));
        }
        layers("forward", nn::gemm<float, 64>);
        layers("backward", nn::gemm<float, 128>);
        {
            Range update("optimizer");
            launch(nn::adam);
            HIP(hipMemsetAsync(device, 0, bytes, compute));
        }
        HIP(hipStreamSynchronize(compute));
    }
    HIP(hipEventDestroy(loaded));
    HIP(hipStreamDestroy(compute));
    HIP(hipStreamDestroy(transfer));
}
