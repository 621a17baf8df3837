// For runtimes: offer your tables of function pointers, so that a profiler, if there is one, can put
// its own functions in them. Link with -lrocprofiler-register.

#pragma once

#include "details/types.h"
#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Offers `api_table_length` tables, which must last as long as the process. Any thread may call it.
///
/// `lib_name` is one of hsa, hip, hip_compiler, roctx, rccl, rocdecode, rocjpeg, rocattach, hipFile
/// and rocshmem. `import_func` comes from ROCPROFILER_REGISTER_IMPORT_FUNC, and `lib_version` from
/// ROCPROFILER_REGISTER_COMPUTE_VERSION_3. ROCP_REG_NO_TOOLS is the usual result, and is no fault.
rocprofiler_register_error_code_t rocprofiler_register_library_api_table(
    const char *lib_name,
    rocprofiler_register_import_func_t import_func,
    uint32_t lib_version,
    void **api_tables,
    uint64_t api_table_length,
    rocprofiler_register_library_indentifier_t *register_id) ROCPROFILER_REGISTER_ATTRIBUTE(nonnull(4, 6));

/// Describes a result. The string is static.
const char *rocprofiler_register_error_string(rocprofiler_register_error_code_t code);

/// Calls `callback` for each registration that was accepted, oldest first.
rocprofiler_register_error_code_t rocprofiler_register_iterate_registration_info(
    rocprofiler_register_registration_info_cb_t callback,
    void *data) ROCPROFILER_REGISTER_ATTRIBUTE(nonnull(1));

#ifdef __cplusplus
}
#define ROCPROFILER_REGISTER_C_LINKAGE extern "C"
#else
#define ROCPROFILER_REGISTER_C_LINKAGE
#endif

/// A version as one number.
#define ROCPROFILER_REGISTER_COMPUTE_VERSION_3(MAJOR, MINOR, PATCH) (10000 * (MAJOR) + 100 * (MINOR) + (PATCH))
#define ROCPROFILER_REGISTER_COMPUTE_VERSION_2(MAJOR, MINOR) ROCPROFILER_REGISTER_COMPUTE_VERSION_3(MAJOR, MINOR, 0)
#define ROCPROFILER_REGISTER_COMPUTE_VERSION_1(MAJOR) ROCPROFILER_REGISTER_COMPUTE_VERSION_3(MAJOR, 0, 0)

/// The name of a library's import function. NAME is its `lib_name` without quotes.
#define ROCPROFILER_REGISTER_IMPORT_FUNC(NAME) ROCPROFILER_REGISTER_PP_COMBINE(rocprofiler_register_import_, NAME)

/// Defines and exports the import function, by whose address secure mode recognises the library.
#define ROCPROFILER_REGISTER_DEFINE_IMPORT(NAME, VERSION)                                \
    ROCPROFILER_REGISTER_C_LINKAGE ROCPROFILER_REGISTER_ATTRIBUTE(visibility("default")) \
    uint32_t ROCPROFILER_REGISTER_IMPORT_FUNC(NAME)(void);                               \
    uint32_t ROCPROFILER_REGISTER_IMPORT_FUNC(NAME)(void) { return VERSION; }
