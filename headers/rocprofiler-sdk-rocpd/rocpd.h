// librocprofiler-sdk-rocpd, for tools that write rocpd databases.

#pragma once

#include "sql.h"
#include "types.h"
#include "version.h"

ROCPD_EXTERN_C_INIT

/// Stores the version of the loaded library, through each pointer that isn't NULL.
rocpd_status_t rocpd_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch) ROCPD_API;

rocpd_status_t rocpd_get_version_triplet(rocpd_version_triplet_t *info) ROCPD_API ROCPD_NONNULL(1);

/// The enumerator's name, or NULL for an unknown status.
const char *rocpd_get_status_name(rocpd_status_t status) ROCPD_API;

/// What the status means, or NULL for an unknown one.
const char *rocpd_get_status_string(rocpd_status_t status) ROCPD_API;

ROCPD_EXTERN_C_FINI
