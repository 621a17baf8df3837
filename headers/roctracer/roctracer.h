// AMD's older tracing interface: callbacks as operations happen, and activity records after them.
// Link with -lroctracer64. Any thread may call these functions, also from inside a callback.

#ifndef ROCTRACER_H_
#define ROCTRACER_H_

#include <stddef.h>
#include <stdint.h>

#include "ext/prof_protocol.h"

#ifndef ROCTRACER_CALL
#define ROCTRACER_CALL
#endif
#ifndef ROCTRACER_EXPORT_DECORATOR
#define ROCTRACER_EXPORT_DECORATOR __attribute__((visibility("default")))
#endif
#ifndef ROCTRACER_IMPORT_DECORATOR
#define ROCTRACER_IMPORT_DECORATOR
#endif
#define ROCTRACER_EXPORT ROCTRACER_EXPORT_DECORATOR ROCTRACER_CALL
#define ROCTRACER_IMPORT ROCTRACER_IMPORT_DECORATOR ROCTRACER_CALL
#define ROCTRACER_API ROCTRACER_IMPORT

#define ROCTRACER_VERSION_4_1
#define ROCTRACER_VERSION_MAJOR 4
#define ROCTRACER_VERSION_MINOR 1

#ifdef __cplusplus
extern "C" {
#endif

/// After any failure, roctracer_error_string says more.
typedef enum {
    ROCTRACER_STATUS_SUCCESS = 0,
    ROCTRACER_STATUS_ERROR = -1,
    ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID = -2,
    /// An unknown operation, name or pool, or a NULL pointer.
    ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT = -3,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED = -4,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED = -5,
    ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION = -6,
    ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID = -7,
    ROCTRACER_STATUS_ERROR_NOT_IMPLEMENTED = -8,

    // Names that older tools use.
    ROCTRACER_STATUS_UNINIT = 2,
    ROCTRACER_STATUS_BREAK = 3,
    ROCTRACER_STATUS_BAD_DOMAIN = ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID,
    ROCTRACER_STATUS_BAD_PARAMETER = ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCTRACER_STATUS_HIP_API_ERR = 6,
    ROCTRACER_STATUS_HIP_OPS_ERR = 7,
    ROCTRACER_STATUS_HCC_OPS_ERR = ROCTRACER_STATUS_HIP_OPS_ERR,
    ROCTRACER_STATUS_HSA_ERR = 7,
    ROCTRACER_STATUS_ROCTX_ERR = 8,
} roctracer_status_t;

typedef activity_domain_t roctracer_domain_t;
typedef activity_rtapi_callback_t roctracer_rtapi_callback_t;
typedef activity_record_t roctracer_record_t;

/// Collects activity records for one callback.
typedef void roctracer_pool_t;

/// Puts `size` new bytes in `*ptr`, or frees `*ptr` if `size` is 0.
typedef void (*roctracer_allocator_t)(char **ptr, size_t size, void *arg);

/// Receives records on a thread of the library's, one call at a time. Each thread's are in order.
typedef void (*roctracer_buffer_callback_t)(const char *begin, const char *end, void *arg);

typedef struct {
    /// Ignored.
    uint32_t mode;
    /// The most that one call of the callback gets, in bytes. The pool allocates twice this.
    size_t buffer_size;
    /// NULL for malloc and free.
    roctracer_allocator_t alloc_fun;
    void *alloc_arg;
    roctracer_buffer_callback_t buffer_callback_fun;
    void *buffer_callback_arg;
} roctracer_properties_t;

/// The version of the interface that the loaded library offers.
ROCTRACER_API uint32_t roctracer_version_major(void);
ROCTRACER_API uint32_t roctracer_version_minor(void);

/// Describes this thread's last failure, in a string from malloc.
ROCTRACER_API const char *roctracer_error_string(void);

/// The name of an operation, or in HIP_OPS of a record's `kind`. It is static; NULL on failure.
ROCTRACER_API const char *roctracer_op_string(uint32_t domain, uint32_t op, uint32_t kind);

/// The operation of HIP_API or HSA_API that has this name. `kind` may be NULL, and is set to 0.
ROCTRACER_API roctracer_status_t roctracer_op_code(uint32_t domain, const char *str, uint32_t *op, uint32_t *kind);

/// Only EXT_API has properties: a roctracer_ext_properties_t.
ROCTRACER_API roctracer_status_t roctracer_set_properties(roctracer_domain_t domain, void *properties);

/// The clock of the records. It works before HSA starts.
ROCTRACER_API roctracer_status_t roctracer_get_timestamp(roctracer_timestamp_t *timestamp);

// An operation has one callback at a time. One that another thread has begun may outlast its disabling.

ROCTRACER_API roctracer_status_t roctracer_enable_op_callback(
    activity_domain_t domain, uint32_t op, activity_rtapi_callback_t callback, void *arg);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_callback(
    activity_domain_t domain, activity_rtapi_callback_t callback, void *arg);
ROCTRACER_API roctracer_status_t roctracer_disable_op_callback(activity_domain_t domain, uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_disable_domain_callback(activity_domain_t domain);

// Below, a NULL pool stands for the default one, as does a function without the suffix _expl.

ROCTRACER_API roctracer_status_t roctracer_open_pool_expl(
    const roctracer_properties_t *properties, roctracer_pool_t **pool);
ROCTRACER_API roctracer_status_t roctracer_open_pool(const roctracer_properties_t *properties);

/// Disables the pool's operations, delivers its records and frees it.
ROCTRACER_API roctracer_status_t roctracer_close_pool_expl(roctracer_pool_t *pool);
ROCTRACER_API roctracer_status_t roctracer_close_pool(void);

/// Returns the default pool, or NULL. Then makes `pool` the default, unless it is NULL.
ROCTRACER_API roctracer_pool_t *roctracer_default_pool_expl(roctracer_pool_t *pool);
ROCTRACER_API roctracer_pool_t *roctracer_default_pool(void);

// An operation's records go to one pool at a time.

ROCTRACER_API roctracer_status_t roctracer_enable_op_activity_expl(
    activity_domain_t domain, uint32_t op, roctracer_pool_t *pool);
ROCTRACER_API roctracer_status_t roctracer_enable_op_activity(activity_domain_t domain, uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_activity_expl(
    activity_domain_t domain, roctracer_pool_t *pool);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_activity(activity_domain_t domain);
ROCTRACER_API roctracer_status_t roctracer_disable_op_activity(activity_domain_t domain, uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_disable_domain_activity(activity_domain_t domain);

/// Returns when the callback has had every record so far, those of all synchronised GPU work
/// included. Inside a pool's callback it only asks for them.
ROCTRACER_API roctracer_status_t roctracer_flush_activity_expl(roctracer_pool_t *pool);
ROCTRACER_API roctracer_status_t roctracer_flush_activity(void);

/// Steps through the records that a pool's callback gets.
ROCTRACER_API roctracer_status_t roctracer_next_record(
    const activity_record_t *record, const activity_record_t **next);

#ifdef __cplusplus
}
#endif

#endif
