// The versions of the installed HSA runtime's tables and, in C++, the tables themselves.

#pragma once

#include <rocprofiler-sdk/details/runtimes.h>
#include <rocprofiler-sdk/ext_version.h>

#if ROCPROFILER_SDK_HAS_HSA
#include <hsa/hsa_api_trace_version.h>

// Unless this macro is defined, hsa_api_trace.h includes its neighbours by a path that exists only
// in HSA's source tree.
#ifdef __cplusplus
#pragma push_macro("AMD_INTERNAL_BUILD")
#undef AMD_INTERNAL_BUILD
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>
#pragma pop_macro("AMD_INTERNAL_BUILD")
#endif
#endif
