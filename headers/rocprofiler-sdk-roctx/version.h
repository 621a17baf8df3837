// The version of the roctx interface that these headers declare. It is not rocscope's own version.

#pragma once

/// Tells this interface from that of roctracer/roctx.h.
#define ROCTX_IS_ROCPROFILER_SDK 1

#ifndef ROCTX_VERSION_MAJOR
#define ROCTX_VERSION_MAJOR 1
#define ROCTX_VERSION_MINOR 0
#endif
#define ROCTX_VERSION_PATCH 0
#define ROCTX_VERSION_STRING "1.0.0"
#define ROCTX_SOVERSION 10000
#define ROCTX_VERSION (10000 * ROCTX_VERSION_MAJOR + 100 * ROCTX_VERSION_MINOR + ROCTX_VERSION_PATCH)

// The tables of api_trace.h. A step adds entries; a major version changes them.
#define ROCTX_API_TABLE_VERSION_MAJOR 0
#define ROCTX_API_TABLE_VERSION_STEP 0
#define ROCTX_CORE_API_TABLE_VERSION_MAJOR 0
#define ROCTX_CORE_API_TABLE_VERSION_STEP 0
#define ROCTX_CONTROL_API_TABLE_VERSION_MAJOR 0
#define ROCTX_CONTROL_API_TABLE_VERSION_STEP 0
#define ROCTX_RESOURCE_API_TABLE_VERSION_MAJOR 0
#define ROCTX_RESOURCE_API_TABLE_VERSION_STEP 0

// Every build installs the same headers, so whatever would describe one build is empty.
#define ROCTX_GIT_DESCRIBE ""
#define ROCTX_GIT_REVISION ""
#define ROCTX_LIBRARY_ARCH "x86_64-linux-gnu"
#define ROCTX_SYSTEM_NAME "Linux"
#define ROCTX_SYSTEM_PROCESSOR "x86_64"
#define ROCTX_SYSTEM_VERSION ""
#define ROCTX_COMPILER_ID "rustc"
#define ROCTX_COMPILER_VERSION ""
