/* Attaches the tool in its second argument through register, as a debugger would make it do. */
#include <dlfcn.h>
#include <rocprofiler-register/rocprofiler-register.h>

#include "scenario.h"

int rocprofiler_register_attach(const char* environment, const char* tool), rocprofiler_register_detach(void);

static void twice(void) {
    mark_times(1);
    OK(rocprofiler_register_attach("\2\0\0\0FIRST\0a b\0SECOND\0", arguments[0]));
    OK(rocprofiler_register_attach(NULL, arguments[0]));
    mark_times(10);
    OK(rocprofiler_register_detach());
    OK(rocprofiler_register_detach());
    mark_times(100);
    OK(rocprofiler_register_attach(NULL, arguments[0]));
    mark_times(1000);
    ((void (*)(void)) dlsym(dlopen(arguments[0], RTLD_LAZY), "detach_itself"))();
    mark_times(10000);
}

static void in_vain(void) {
    mark_times(1);
    EQUAL(rocprofiler_register_attach(NULL, NULL), ROCP_REG_INVALID_ARGUMENT);
    EQUAL(rocprofiler_register_attach(NULL, arguments[0]), ROCP_REG_ROCPROFILER_ERROR);
    mark_times(10);
}

SCENARIOS(SCENARIO(twice), SCENARIO(in_vain))
