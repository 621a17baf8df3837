// Makes the process's first marker in a fork handler that is older than the library, and fails if
// the library then waits for anything, unless there is a tool to start. Then forks again.

#define _GNU_SOURCE
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "support.h"

static long (*real_syscall)(long, ...);
static void (*mark)(const char *);

long syscall(long number, ...) {
    long word[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) word[i] = va_arg(list, long);
    va_end(list);
    int waits = number == SYS_nanosleep || (number == SYS_futex && (word[1] & FUTEX_CMD_MASK) == FUTEX_WAIT);
    REQUIRE(!waits || getenv("ROCP_TOOL_LIBRARIES"));
    return real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

static int forks;

static void handler(void) {
    if (forks == 0) mark("forking"), dprintf(1, "marked\n");
}

// Takes the library, and the handler's place: "prepare", "parent" or "child".
int main(int count, char **arguments) {
    REQUIRE(count == 3);
    real_syscall = dlsym(RTLD_NEXT, "syscall");
#define IF_CHOSEN(place) (is(arguments[2], place) ? handler : NULL)
    pthread_atfork(IF_CHOSEN("prepare"), IF_CHOSEN("parent"), IF_CHOSEN("child"));
    mark = dlsym(open_library(arguments[1], 0), "roctxMarkA");
    for (; forks < 2; forks++) {
        pid_t child = fork();
        if (child == 0) mark(forks ? "second child" : "first child"), _exit(0);
        require_clean_exit(child);
    }
}
