/* Opens the libraries that it is given, uses them, and prints what is then mapped. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vgpu/require.h"

/* Only root can have the kernel start it again under secure execution. For other users it sets the
   kernel's flag itself, and the one that glibc derives from that. */
static void become_privileged(char** rest, char** environment) {
    if (setregid(getegid() + 1, -1) == 0) REQUIRE(execv("/proc/self/exe", rest) == 0);
    while (*environment++) {}
    for (ElfW(auxv_t)* entry = (ElfW(auxv_t)*) environment; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_SECURE) entry->a_un.a_val = 1;
    int* flag = dlvsym(RTLD_DEFAULT, "__libc_enable_secure", "GLIBC_PRIVATE");
    REQUIRE(flag && mprotect((void*) ((long) flag & -getpagesize()), 1, PROT_READ | PROT_WRITE) == 0);
    *flag = 1;
}

static int print_object(struct dl_phdr_info* object, size_t size, void* data) {
    (void) size, (void) data;
    return puts(object->dlpi_name) < 0;
}

int main(int count, char** arguments, char** environment) {
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "privileged") == 0) {
            become_privileged(arguments + i, environment);
            continue;
        }
        void* library = dlopen(arguments[i], RTLD_NOW);
        REQUIRE(library);
        void (*mark)(const char*) = dlsym(library, "roctxMarkA");
        int (*open_gpu)(unsigned, const char*) = dlsym(library, "rocscope_vgpu_raise_event");
        if (mark) mark("mark");
        if (open_gpu) REQUIRE(open_gpu(0, "e 1 -1 1") == 0);
    }
    printf("secure %lu\n", getauxval(AT_SECURE));
    return dl_iterate_phdr(print_object, NULL);
}
