// What an output plugin of AMD's roctracer tool defines. The library itself loads no plugins.

#ifndef ROCTRACER_PLUGIN_H_
#define ROCTRACER_PLUGIN_H_

#include "roctracer.h"

#ifdef __cplusplus
extern "C" {
#endif

// Those with a result return 0 on success.

ROCTRACER_EXPORT int roctracer_plugin_initialize(uint32_t roctracer_major_version, uint32_t roctracer_minor_version);
ROCTRACER_EXPORT void roctracer_plugin_finalize(void);

/// Writes one call. The record's domain decides the type of `callback_data`.
ROCTRACER_EXPORT int roctracer_plugin_write_callback_record(const roctracer_record_t *record, const void *callback_data);

/// Writes the records from `begin` up to `end`.
ROCTRACER_EXPORT int roctracer_plugin_write_activity_records(const roctracer_record_t *begin, const roctracer_record_t *end);

#ifdef __cplusplus
}
#endif

#endif
