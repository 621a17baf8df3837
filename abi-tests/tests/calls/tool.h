// What a program can ask of the tool that it links.
#pragma once

#include <stdint.h>

#include "../vgpu/require.h"

#ifdef __cplusplus
extern "C" {
#endif

// For a tool whose subscriptions include `late`.
void tool_configure_now(void);
void tool_start(void);
void tool_stop(void);
void tool_push(uint64_t external_id);
void tool_pop(void);
// Called at the start of each callback, if set.
extern void (*tool_hook)(const char *operation, int phase);

// Puts a line of the program's own among the tool's.
void note(const char *name, const void *value);

#ifdef __cplusplus
}
#endif
