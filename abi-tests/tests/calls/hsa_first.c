// Starts HSA, and only then loads the tool that its argument names, and the SDK with it.
#include <dlfcn.h>
#include <hsa/hsa.h>

#include "../vgpu/require.h"

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && hsa_init() == HSA_STATUS_SUCCESS);
    void *tool = dlopen(argv[1], RTLD_NOW);
    REQUIRE(tool);
    ((void (*)(void))dlsym(tool, "tool_configure_now"))();
}
