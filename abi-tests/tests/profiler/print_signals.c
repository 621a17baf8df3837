/* Prints the number of each signal that it gets, until SIGHUP. With an argument, it first leaves its process group. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments) {
    (void) arguments;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (count > 1) setpgid(0, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int number; sigwait(&all, &number) == 0 && number != SIGHUP;) printf("%d\n", number);
    return 0;
}
