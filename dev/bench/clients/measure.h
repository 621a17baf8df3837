// Times a piece of work, and reports what the tool saw of it.
#pragma once

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "report.h"
#include "tool.h"

// A line of /proc/self/status, in kB.
static inline long memory_kb(const char* field) {
    char line[256];
    long size = -1;
    FILE* status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0) size = atol(line + strlen(field));
    fclose(status);
    return size;
}

// For how long the threads have run, other than the one that plays the GPU.
static inline long host_ns(void) {
    long total = 0;
    glob_t threads;
    CHECK(glob("/proc/self/task/*", 0, NULL, &threads));
    for (size_t thread = 0; thread < threads.gl_pathc; thread++) {
        char lines[2][64] = {{0}, {0}}, path[96];
        for (int at = 0; at < 2; at++) {
            snprintf(path, sizeof path, "%s/%s", threads.gl_pathv[thread], at ? "schedstat" : "comm");
            FILE* file = fopen(path, "r");
            if (!file) continue;
            if (!fgets(lines[at], sizeof lines[at], file)) lines[at][0] = 0;
            fclose(file);
        }
        if (strcmp(lines[0], "rocscope-vgpu\n") != 0) total += atol(lines[1]);
    }
    globfree(&threads);
    return total;
}

static inline long seen(void) {
    return bench_tool_seen ? bench_tool_seen() : 0;
}

// Some libraries deliver records a while after the flush that should have brought them.
static inline long seen_in_the_end(void) {
    long before, after = seen();
    do {
        before = after;
        if (bench_tool_seen) usleep(10000);
    } while ((after = seen()) != before);
    return after;
}

// The instruction counts cover this function alone, and find it by name.
// The clock runs until the tool has `records`, or for a second more if some never come.
__attribute__((noinline)) static void measured_part(void (*work)(long), long count, long records) {
    work(count);
    for (long limit = now_ns() + 1000000000; seen() < records && now_ns() < limit;) usleep(100);
}

// Does `count` operations to time, after a tenth as many to warm up.
static inline void measure(void (*work)(long), long count) {
    if (bench_tool_prepare) bench_tool_prepare();
    work(count / 10);
    report("warm", now_ns());
    long seen_before = seen_in_the_end();
    long resident = memory_kb("VmRSS:");
    long records = seen_before + atol(getenv("BENCH_RECORDS") ?: "0");

    long on_host = host_ns(), start = now_ns();
    measured_part(work, count, records);
    report("elapsed", now_ns() - start);
    report("on_host", host_ns() - on_host);

    report("grown_kb", memory_kb("VmRSS:") - resident);
    report("peak_kb", memory_kb("VmHWM:"));
    long seen_after = seen_in_the_end();
    report("seen", seen_after - seen_before);
    if (bench_tool_start) {
        // Shows that even a tool that was to see nothing is connected.
        bench_tool_start();
        work(count / 10);
        report("seen_once_started", seen_in_the_end() - seen_after);
    }
    report("returned", now_ns());
}
