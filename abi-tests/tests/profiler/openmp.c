/* Two threads share a loop of four rounds, each of which takes a lock. */

#include <rocprofiler-sdk-roctx/roctx.h>

int main(void) {
    int sum = 0;
    roctxMarkA("loop");
#pragma omp parallel for num_threads(2)
    for (int round = 0; round < 4; ++round) {
#pragma omp critical
        sum += round;
    }
    return sum != 6;
}
