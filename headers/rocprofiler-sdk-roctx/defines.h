// Attributes and forward declarations that the other roctx headers use.

#pragma once

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

#define ROCPROFILER_SDK_ROCTX_VERSION_0_0

#ifndef ROCTX_ATTRIBUTE
#define ROCTX_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#endif
#ifndef ROCTX_PUBLIC_API
#define ROCTX_PUBLIC_API ROCTX_ATTRIBUTE(visibility("default"))
#endif
#ifndef ROCTX_HIDDEN_API
#define ROCTX_HIDDEN_API ROCTX_ATTRIBUTE(visibility("hidden"))
#endif
#define ROCTX_NONNULL(...) ROCTX_ATTRIBUTE(nonnull(__VA_ARGS__))

// roctracer/roctx.h defines these too, and a program may include both.
#ifndef ROCTX_EXPORT_DECORATOR
#define ROCTX_EXPORT_DECORATOR ROCTX_PUBLIC_API
#endif
#ifndef ROCTX_IMPORT_DECORATOR
#define ROCTX_IMPORT_DECORATOR
#endif
#ifndef ROCTX_EXPORT
#define ROCTX_EXPORT ROCTX_EXPORT_DECORATOR
#define ROCTX_IMPORT ROCTX_IMPORT_DECORATOR
#endif
#ifndef ROCTX_API
#define ROCTX_API ROCTX_IMPORT
#endif

#ifdef __cplusplus
#define ROCTX_EXTERN_C_INIT extern "C" {
#define ROCTX_EXTERN_C_FINI }
#else
#define ROCTX_EXTERN_C_INIT
#define ROCTX_EXTERN_C_FINI
#endif

// HSA's hsa_agent_t and what HIP's hipStream_t points to. Markers need neither runtime's headers.
struct hsa_agent_s;
struct ihipStream_t;
