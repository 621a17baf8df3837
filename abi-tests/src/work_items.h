// What threadIdx, blockIdx, blockDim and gridDim call. ROCm's device libraries define these, but
// as bitcode that only the matching compiler reads, so clients are compiled without them.
#pragma once

#include <stddef.h>

#define WORK_ITEM_FUNCTION extern "C" inline __attribute__((device, always_inline, const)) size_t
#define IN_DIMENSION(builtin, dimension) \
    ((dimension) == 0 ? builtin##_x() : (dimension) == 1 ? builtin##_y() : builtin##_z())

WORK_ITEM_FUNCTION __ockl_get_local_id(unsigned dimension) {
    return IN_DIMENSION(__builtin_amdgcn_workitem_id, dimension);
}

WORK_ITEM_FUNCTION __ockl_get_group_id(unsigned dimension) {
    return IN_DIMENSION(__builtin_amdgcn_workgroup_id, dimension);
}

WORK_ITEM_FUNCTION __ockl_get_local_size(unsigned dimension) {
    return IN_DIMENSION(__builtin_amdgcn_workgroup_size, dimension);
}

WORK_ITEM_FUNCTION __ockl_get_num_groups(unsigned dimension) {
    size_t group = __ockl_get_local_size(dimension);
    return (IN_DIMENSION(__builtin_amdgcn_grid_size, dimension) + group - 1) / group;
}

#undef IN_DIMENSION
#undef WORK_ITEM_FUNCTION
