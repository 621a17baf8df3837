// counter COUNT: reads the processor's time counter, which every timestamp must do.
#include "measure.h"

static void work(long count) {
    while (count-- > 0) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" ::: "rax", "rdx");
#elif defined(__aarch64__)
        __asm__ volatile("mrs x0, cntvct_el0" ::: "x0");
#else
#error "no time counter is known for this processor"
#endif
    }
}

int main(int argc, char** argv) {
    CHECK(argc != 2);
    measure(work, atol(argv[1]));
}
