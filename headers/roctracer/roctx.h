// Markers: names for moments and stretches of a program, which profilers show beside its GPU work.
// Link with -lroctx64. Any thread may call these. A string is read only during the call.

#ifndef ROCTX_H_
#define ROCTX_H_ 1

#include <stdint.h>

// rocprofiler-sdk-roctx defines most of these too, and a program may include both.
#ifndef ROCTX_CALL
#define ROCTX_CALL
#endif
#ifndef ROCTX_EXPORT_DECORATOR
#define ROCTX_EXPORT_DECORATOR __attribute__((visibility("default")))
#endif
#ifndef ROCTX_IMPORT_DECORATOR
#define ROCTX_IMPORT_DECORATOR
#endif
#ifndef ROCTX_EXPORT
#define ROCTX_EXPORT ROCTX_EXPORT_DECORATOR ROCTX_CALL
#define ROCTX_IMPORT ROCTX_IMPORT_DECORATOR ROCTX_CALL
#endif
#ifndef ROCTX_API
#define ROCTX_API ROCTX_IMPORT
#endif
#ifndef ROCTX_VERSION_MAJOR
#define ROCTX_VERSION_MAJOR 4
#define ROCTX_VERSION_MINOR 1
#endif
#define ROCTX_VERSION_4_1

#ifdef __cplusplus
extern "C" {
#endif

/// Names a range made by roctxRangeStartA. The first is 1.
typedef uint64_t roctx_range_id_t;

/// The version of the interface that the loaded library offers.
ROCTX_API uint32_t roctx_version_major(void);
ROCTX_API uint32_t roctx_version_minor(void);

/// Marks a moment.
ROCTX_API void roctxMarkA(const char *message);

/// Opens a range on this thread. Returns how many it lies in, so 0 for an outermost one.
ROCTX_API int roctxRangePushA(const char *message);

/// Closes this thread's innermost range. Returns what its push did, or -1 if none was open.
ROCTX_API int roctxRangePop(void);

/// Opens a range that may overlap others, and that any thread may close.
ROCTX_API roctx_range_id_t roctxRangeStartA(const char *message);

/// Closes a range that roctxRangeStartA opened.
ROCTX_API void roctxRangeStop(roctx_range_id_t id);

#ifdef __cplusplus
}
#endif

#define roctxMark(message) roctxMarkA(message)
#define roctxRangePush(message) roctxRangePushA(message)
#define roctxRangeStart(message) roctxRangeStartA(message)

#endif
