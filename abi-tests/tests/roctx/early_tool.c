// Makes a tool configure itself from its constructor, once the program allows it.

#include <rocprofiler-sdk/registration.h>

#include "support.h"

static void configure_now(void) { REQUIRE(rocprofiler_force_configure(rocprofiler_configure) == 0); }

__attribute__((constructor)) static void load(void) {
    void (*while_tool_loads)(void (*)(void)) = dlsym(RTLD_DEFAULT, "while_tool_loads");
    while_tool_loads(configure_now);
}
