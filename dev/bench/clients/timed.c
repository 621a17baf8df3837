// timed PROGRAM [ARGUMENT...]: reports when a program started and ended, and its largest process.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report.h"
#include "tool.h"

int main(int argc, char** argv) {
    CHECK(argc < 2);
    // In LD_PRELOAD itself, these would have been loaded into this process too.
    if (getenv("BENCH_PRELOAD")) setenv("LD_PRELOAD", getenv("BENCH_PRELOAD"), 1);

    report("started", now_ns());
    if (fork() == 0) CHECK(execvp(argv[1], argv + 1));
    int status;
    struct rusage usage;
    CHECK(wait3(&status, 0, &usage) < 0);
    report("ended", now_ns());
    report("largest_kb", usage.ru_maxrss);
    CHECK(status);
}
