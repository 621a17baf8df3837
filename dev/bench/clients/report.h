// Programs give their results to the driver as lines of "bench NAME NUMBER".
#pragma once

#include <stdio.h>
#include <time.h>

static inline void report(const char* name, double value) {
    printf("bench %s %.3f\n", name, value);
    fflush(stdout);
}

static inline long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}
