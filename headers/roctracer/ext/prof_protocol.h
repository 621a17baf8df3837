// What the runtimes and roctracer's tools exchange: domains, phases and activity records.

#ifndef EXT_PROF_PROTOCOL_H_
#define EXT_PROF_PROTOCOL_H_

#include <stdint.h>
#include <stdlib.h>

/// A family of operations, which are numbered within it.
typedef enum {
    /// Calls to HSA.
    ACTIVITY_DOMAIN_HSA_API = 0,
    /// HSA's asynchronous copies.
    ACTIVITY_DOMAIN_HSA_OPS = 1,
    /// HIP's kernels, copies and barriers.
    ACTIVITY_DOMAIN_HIP_OPS = 2,
    ACTIVITY_DOMAIN_HCC_OPS = ACTIVITY_DOMAIN_HIP_OPS,
    ACTIVITY_DOMAIN_HIP_VDI = ACTIVITY_DOMAIN_HIP_OPS,
    /// Calls to HIP.
    ACTIVITY_DOMAIN_HIP_API = 3,
    /// Reserved: every function refuses it.
    ACTIVITY_DOMAIN_KFD_API = 4,
    /// Records of external correlation ids.
    ACTIVITY_DOMAIN_EXT_API = 5,
    /// Markers.
    ACTIVITY_DOMAIN_ROCTX = 6,
    /// HSA's allocations, blocking copies and code objects.
    ACTIVITY_DOMAIN_HSA_EVT = 7,
    ACTIVITY_DOMAIN_NUMBER
} activity_domain_t;

typedef enum { ACTIVITY_API_PHASE_ENTER = 0, ACTIVITY_API_PHASE_EXIT = 1 } activity_api_phase_t;

typedef uint32_t activity_kind_t;
typedef uint32_t activity_op_t;
/// Joins a call with the work that it caused. The first is 1, and 0 is no call.
typedef uint64_t activity_correlation_id_t;
/// Nanoseconds of CLOCK_BOOTTIME.
typedef uint64_t roctracer_timestamp_t;

/// Runs on the thread that does the operation `cid`. The domain decides the type of `data`.
typedef void (*activity_rtapi_callback_t)(uint32_t domain, uint32_t cid, const void *data, void *arg);

/// One finished operation.
typedef struct activity_record_s {
    uint32_t domain;
    /// In HIP_OPS, the kind of command.
    activity_kind_t kind;
    activity_op_t op;
    union {
        struct {
            activity_correlation_id_t correlation_id;
            roctracer_timestamp_t begin_ns;
            roctracer_timestamp_t end_ns;
        };
        /// Never used.
        struct {
            uint32_t se;
            uint64_t cycle;
            uint64_t pc;
        } pc_sample;
    };
    union {
        /// In HIP_OPS: the GPU's node in the topology, and HIP's number for the queue.
        struct {
            int device_id;
            uint64_t queue_id;
        };
        /// In HIP_API and HSA_API.
        struct {
            uint32_t process_id;
            uint32_t thread_id;
        };
        /// In EXT_API.
        struct {
            activity_correlation_id_t external_id;
        };
    };
    union {
        /// Of a copy.
        size_t bytes;
        /// Of a dispatch, mangled. It lasts as long as the record.
        const char *kernel_name;
        const char *mark_message;
    };
} activity_record_t;

// No function takes these any more.
typedef void (*activity_sync_callback_t)(uint32_t cid, activity_record_t *record, const void *data, void *arg);
typedef void (*activity_async_callback_t)(uint32_t op, void *record, void *arg);

#endif
