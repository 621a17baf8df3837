// Starting and stopping, and the program's own correlation ids.

#ifndef ROCTRACER_EXT_H_
#define ROCTRACER_EXT_H_

#include "roctracer.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The operations of EXT_API. No marks are ever recorded.
typedef enum { ACTIVITY_EXT_OP_MARK = 0, ACTIVITY_EXT_OP_EXTERN_ID = 1 } activity_ext_op_t;

typedef void (*roctracer_start_cb_t)(void);
typedef void (*roctracer_stop_cb_t)(void);

/// Functions, or NULL, to call whenever tracing really starts or stops.
typedef struct {
    roctracer_start_cb_t start_cb;
    roctracer_stop_cb_t stop_cb;
} roctracer_ext_properties_t;

/// Undoes roctracer_stop. A process begins started.
ROCTRACER_API void roctracer_start(void);

/// Suspends every domain but ROCTX, and leaves what is enabled as it is.
ROCTRACER_API void roctracer_stop(void);

/// While this is the thread's newest id, a record of it precedes each record of the thread's calls.
ROCTRACER_API roctracer_status_t roctracer_activity_push_external_correlation_id(activity_correlation_id_t id);

/// Removes the thread's newest id. `last_id` may be NULL.
ROCTRACER_API roctracer_status_t roctracer_activity_pop_external_correlation_id(activity_correlation_id_t *last_id);

#ifdef __cplusplus
}
#endif

#endif
