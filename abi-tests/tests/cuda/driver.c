// driver [LIBRARY]: loads LIBRARY, and then the tool as CUDA's driver would.
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    assert(argc == 1 || dlopen(argv[1], RTLD_LAZY));
    int (*initialize)(void) = dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    assert(initialize() == 1);
    puts("ran on");
}
