// Includes rocJPEG's types, from the SDK's declarations or from rocJPEG.

#pragma once

/// Define this as 1 to use the installed library's own headers.
#ifndef ROCPROFILER_SDK_USE_SYSTEM_ROCJPEG
#define ROCPROFILER_SDK_USE_SYSTEM_ROCJPEG 0
#endif

#if ROCPROFILER_SDK_USE_SYSTEM_ROCJPEG > 0
#include <rocjpeg/rocjpeg.h>
#else
#include <rocprofiler-sdk/rocjpeg/details/rocjpeg.h>
#endif
