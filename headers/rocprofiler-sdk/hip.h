// HIP calls as tools see them.

#pragma once

#include <rocprofiler-sdk/details/runtimes.h>
#include <rocprofiler-sdk/hip/api_id.h>
#include <rocprofiler-sdk/hip/table_id.h>

#if ROCPROFILER_SDK_HAS_HIP
#include <rocprofiler-sdk/hip/api_args.h>
#endif
