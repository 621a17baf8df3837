/* Opens its arguments in order, then makes three markers through the first. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW | RTLD_LOCAL)) return fprintf(stderr, "%s\n", dlerror()), 1;
    void (*mark)(const char*) = dlsym(dlopen(argv[1], RTLD_NOW), "roctxMarkA");
    for (int i = 0; i < 3; i++) mark("mark");
    return 0;
}
