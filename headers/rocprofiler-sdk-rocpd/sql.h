// The SQL that creates a rocpd database.

#pragma once

#include "details/sql_types.h"
#include "types.h"

ROCPD_EXTERN_C_INIT

/// Calls `callback` once with a part of the schema, and with `variables` filled in unless it is NULL.
///
/// The part is built in. A file of its name replaces it, if there is one in the folders of
/// `schema_path_hints` or of the variable ROCPD_SCHEMA_PATH. Colons separate folders in both.
rocpd_status_t rocpd_sql_load_schema(rocpd_sql_engine_t engine,
                                     rocpd_sql_schema_kind_t kind,
                                     rocpd_sql_options_t options,
                                     const rocpd_sql_schema_jinja_variables_t *variables,
                                     rocpd_sql_load_schema_cb_t callback,
                                     const char **schema_path_hints,
                                     uint64_t num_schema_path_hints,
                                     void *user_data) ROCPD_API ROCPD_NONNULL(5);

/// Lists the versions of the schema, of which there is one: 3.0.0. The hints are not used.
rocpd_status_t rocpd_sql_list_schema_versions(rocpd_sql_engine_t engine,
                                              const char **schema_path_hints,
                                              uint64_t num_schema_path_hints,
                                              rocpd_sql_schema_versions_list_t *out_list) ROCPD_API;

/// Frees the versions of a list, and leaves it empty. The list may be NULL or empty.
void rocpd_sql_free_schema_versions_list(rocpd_sql_schema_versions_list_t *list) ROCPD_API;

ROCPD_EXTERN_C_FINI
