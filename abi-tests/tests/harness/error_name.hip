// Calls the runtime in a way that needs no GPU. The kernel shows that device code compiles.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void number(int* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = gridDim.x;
}

int main() {
    std::printf("%s\n", hipGetErrorName(hipErrorInvalidValue));
}
