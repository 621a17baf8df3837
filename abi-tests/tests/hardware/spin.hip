// Keeps every GPU busy with two kernels by turns. The test knows the numbers of their lines.
#include <hip/hip_runtime.h>

// A real GPU takes about as many cycles as the virtual one takes nanoseconds.
#define SPIN(cycles) for (auto end = __builtin_readcyclecounter() + cycles; __builtin_readcyclecounter() < end;)

extern "C" __global__ void vgpu_sleep_first(uint64_t cycles) { SPIN(cycles) asm volatile("s_nop 1"); }
extern "C" __global__ void vgpu_sleep_second(uint64_t cycles) { SPIN(cycles) asm volatile("s_nop 2"); }

int main() {
    int count = 0;
    if (hipGetDeviceCount(&count) != hipSuccess) return 1;
    for (int gpu = 0; gpu < count; gpu++) {
        if (hipSetDevice(gpu) != hipSuccess) return 1;
        for (int round = 0; round < 2; round++) {
            vgpu_sleep_first<<<1024, 64>>>(50'000'000);
            vgpu_sleep_second<<<1024, 64>>>(50'000'000);
        }
        if (hipDeviceSynchronize() != hipSuccess) return 1;
    }
}
