// The ROCTX domain, which has the markers of libroctx64 and of librocprofiler-sdk-roctx.

#ifndef ROCTRACER_ROCTX_H_
#define ROCTRACER_ROCTX_H_

#include "roctx.h"

typedef enum roctx_api_id_t {
    ROCTX_API_ID_roctxMarkA = 0,
    ROCTX_API_ID_roctxRangePushA = 1,
    ROCTX_API_ID_roctxRangePop = 2,
    ROCTX_API_ID_roctxRangeStartA = 3,
    ROCTX_API_ID_roctxRangeStop = 4,
    ROCTX_API_ID_NUMBER,
} roctx_api_id_t;

/// What a callback gets, once for each marker. A pop and a stop have no message.
typedef struct roctx_api_data_s {
    union {
        struct {
            const char *message;
            roctx_range_id_t id;
        };
        struct {
            const char *message;
        } roctxMarkA, roctxRangePushA, roctxRangePop;
        struct {
            const char *message;
            roctx_range_id_t id;
        } roctxRangeStartA, roctxRangeStop;
    } args;
} roctx_api_data_t;

#endif
