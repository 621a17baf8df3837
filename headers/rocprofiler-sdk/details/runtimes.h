// Finds out which runtimes' headers can be included. Without them, everything is still declared
// except the arguments of HIP and HSA calls. Define either macro as 0 or 1 to decide for yourself.

#pragma once

#ifndef ROCPROFILER_SDK_HAS_HSA
#if __has_include(<hsa/hsa_amd_tool.h>)
#define ROCPROFILER_SDK_HAS_HSA 1
#else
#define ROCPROFILER_SDK_HAS_HSA 0
#endif
#endif

// HIP's headers refuse to compile unless a platform has been chosen.
#ifndef ROCPROFILER_SDK_HAS_HIP
#if __has_include(<hip/hip_runtime.h>) && (defined(__HIP_PLATFORM_AMD__) || defined(__HIP__))
#define ROCPROFILER_SDK_HAS_HIP 1
#else
#define ROCPROFILER_SDK_HAS_HIP 0
#endif
#endif
