// The HIP domains. HIP's own hip_prof_str.h has the operations and the data of HIP_API.

#ifndef ROCTRACER_HIP_H_
#define ROCTRACER_HIP_H_

#include "roctracer.h"

// Each of these relies on the ones before it.
#include <hip/hip_runtime.h>
#include <hip/hip_deprecated.h>
#include "hip_ostream_ops.h"
#include <hip/amd_detail/hip_prof_str.h>

/// The operations of HIP_OPS.
typedef enum {
    HIP_OP_ID_DISPATCH = 0,
    HIP_OP_ID_COPY = 1,
    HIP_OP_ID_BARRIER = 2,
    HIP_OP_ID_NUMBER = 3
} hip_op_id_t;

#endif
