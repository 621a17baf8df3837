// The version of the rocpd interface that these headers declare. It is not rocscope's own version.

#pragma once

#define ROCPD_IS_ROCPROFILER_SDK 1

#define ROCPD_VERSION_MAJOR 1
#define ROCPD_VERSION_MINOR 0
#define ROCPD_VERSION_PATCH 0
#define ROCPD_VERSION_STRING "1.0.0"
#define ROCPD_SOVERSION 10000
#define ROCPD_VERSION (10000 * ROCPD_VERSION_MAJOR + 100 * ROCPD_VERSION_MINOR + ROCPD_VERSION_PATCH)

// Every build installs the same headers, so whatever would describe one build is empty.
#define ROCPD_GIT_DESCRIBE ""
#define ROCPD_GIT_REVISION ""
#define ROCPD_LIBRARY_ARCH "x86_64-linux-gnu"
#define ROCPD_SYSTEM_NAME "Linux"
#define ROCPD_SYSTEM_PROCESSOR "x86_64"
#define ROCPD_SYSTEM_VERSION ""
#define ROCPD_COMPILER_ID "rustc"
#define ROCPD_COMPILER_VERSION ""
