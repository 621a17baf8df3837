// An OMPT tool that has nothing to do with the SDK.
#include <stdio.h>

void* ompt_start_tool(unsigned int version, const char* runtime) {
    (void)version, (void)runtime;
    puts("asked\tother");
    return NULL;
}
