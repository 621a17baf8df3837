// Includes rocDecode's types, from the SDK's declarations or from rocDecode.

#pragma once

/// Define this as 1 to use the installed library's own headers.
#ifndef ROCPROFILER_SDK_USE_SYSTEM_ROCDECODE
#define ROCPROFILER_SDK_USE_SYSTEM_ROCDECODE 0
#endif

#if ROCPROFILER_SDK_USE_SYSTEM_ROCDECODE > 0
#include <rocdecode/roc_bitstream_reader.h>
#include <rocdecode/rocdecode.h>
#include <rocdecode/rocparser.h>
#else
#include <rocprofiler-sdk/rocdecode/details/rocdecode.h>
#include <rocprofiler-sdk/rocdecode/details/rocparser.h>
#endif
