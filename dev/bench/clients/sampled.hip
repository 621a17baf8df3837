// sampled COUNT MICROSECONDS: runs one kernel for as long as COUNT samples take at that interval.
#include <hip/hip_runtime.h>

#include "measure.h"

static long interval;

__global__ void vgpu_sleep(uint64_t, float* data, int count) {
    for (int index = 1; index < count; index++) data[index] += data[index - 1];
}

// It sleeps, because waiting for the GPU takes processor time.
static void be_sampled(long count) {
    vgpu_sleep<<<1024, 256>>>(count * interval * 1000, nullptr, 0);
    usleep(count * interval);
    CHECK(hipDeviceSynchronize());
}

int main(int argc, char** argv) {
    CHECK(argc != 3);
    interval = atol(argv[2]);
    measure(be_sampled, atol(argv[1]));
}
