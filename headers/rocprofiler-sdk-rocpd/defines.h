// Attributes that the other rocpd headers use.

#pragma once

#include <stdint.h>

#define ROCPROFILER_SDK_ROCPD_VERSION_0_0

#ifndef ROCPD_ATTRIBUTE
#define ROCPD_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#endif
#define ROCPD_PUBLIC_API ROCPD_ATTRIBUTE(visibility("default"))
#define ROCPD_HIDDEN_API ROCPD_ATTRIBUTE(visibility("hidden"))
#define ROCPD_NONNULL(...) ROCPD_ATTRIBUTE(nonnull(__VA_ARGS__))
#define ROCPD_EXPORT ROCPD_PUBLIC_API
#define ROCPD_IMPORT
#ifndef ROCPD_API
#define ROCPD_API ROCPD_IMPORT
#endif
#define ROCPD_EXPERIMENTAL

#ifdef __cplusplus
#define ROCPD_EXTERN_C_INIT extern "C" {
#define ROCPD_EXTERN_C_FINI }
#else
#define ROCPD_EXTERN_C_INIT
#define ROCPD_EXTERN_C_FINI
#endif
