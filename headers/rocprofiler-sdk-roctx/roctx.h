// Markers: names for moments and stretches of a program, which profilers show beside its GPU work.
// Link with -lrocprofiler-sdk-roctx. Any thread may call these. A string is read only during the call.

#pragma once

#include "defines.h"
#include "types.h"
#include "version.h"

ROCTX_EXTERN_C_INIT

/// Marks a moment.
void roctxMarkA(const char *message) ROCTX_API ROCTX_NONNULL(1);

/// Opens a range on this thread. Returns how many it lies in, so 0 for an outermost one.
int roctxRangePushA(const char *message) ROCTX_API ROCTX_NONNULL(1);

/// Closes this thread's innermost range. Returns what its push did, or -1 if none was open.
int roctxRangePop(void) ROCTX_API;

/// Opens a range that may overlap others, and that any thread may close.
roctx_range_id_t roctxRangeStartA(const char *message) ROCTX_API ROCTX_NONNULL(1);

/// Closes a range that roctxRangeStartA opened.
void roctxRangeStop(roctx_range_id_t id) ROCTX_API;

// The rest return 0 on success.

/// Asks tools to stop collecting on one thread, or on all if `tid` is 0. A tool may ignore it.
int roctxProfilerPause(roctx_thread_id_t tid) ROCTX_API;

/// Undoes roctxProfilerPause.
int roctxProfilerResume(roctx_thread_id_t tid) ROCTX_API;

/// Names the calling thread for tools. The kernel's name for it stays as it is.
int roctxNameOsThread(const char *name) ROCTX_API ROCTX_NONNULL(1);

/// Names an HSA agent for tools.
int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent) ROCTX_API ROCTX_NONNULL(1, 2);

/// Names a HIP device for tools.
int roctxNameHipDevice(const char *name, int device_id) ROCTX_API ROCTX_NONNULL(1);

/// Names a HIP stream for tools.
int roctxNameHipStream(const char *name, const struct ihipStream_t *stream) ROCTX_API ROCTX_NONNULL(1);

/// Gives the calling thread's id, as roctxProfilerPause takes it.
int roctxGetThreadId(roctx_thread_id_t *tid) ROCTX_API ROCTX_NONNULL(1);

ROCTX_EXTERN_C_FINI

#ifndef roctxMark
#define roctxMark(message) roctxMarkA(message)
#endif
#ifndef roctxRangePush
#define roctxRangePush(message) roctxRangePushA(message)
#endif
#ifndef roctxRangeStart
#define roctxRangeStart(message) roctxRangeStartA(message)
#endif
