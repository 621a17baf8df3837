// A library with an import function, or, with TOOL defined, one that looks like a tool.

#include <rocprofiler-register/rocprofiler-register.h>

ROCPROFILER_REGISTER_DEFINE_IMPORT(hip, ROCPROFILER_REGISTER_COMPUTE_VERSION_3(7, 1, 2))

#ifdef TOOL
void *rocprofiler_configure(void) { return NULL; }
#endif
