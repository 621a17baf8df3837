// Makes the process's first marker in a fork handler that is older than the library, and fails if
// the library then waits for anything.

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
    REQUIRE(number != SYS_nanosleep && !(number == SYS_futex && (word[1] & FUTEX_CMD_MASK) == FUTEX_WAIT));
    return real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

static void handler(void) { mark("forking"), dprintf(1, "marked\n"); }

// Takes the library, and the handler's place: "prepare", "parent" or "child".
int main(int count, char **arguments) {
    REQUIRE(count == 3);
    real_syscall = dlsym(RTLD_NEXT, "syscall");
#define IF_CHOSEN(place) (is(arguments[2], place) ? handler : NULL)
    pthread_atfork(IF_CHOSEN("prepare"), IF_CHOSEN("parent"), IF_CHOSEN("child"));
    mark = dlsym(open_library(arguments[1], 0), "roctxMarkA");
    pid_t child = fork();
    if (child == 0) _exit(0);
    require_clean_exit(child);
}
