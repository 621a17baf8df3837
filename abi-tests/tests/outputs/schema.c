// Prints the whole rocpd schema, and checks the library's other answers on the way.

#include <rocprofiler-sdk-rocpd/rocpd.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void keep(rocpd_sql_engine_t engine, rocpd_sql_schema_kind_t kind, rocpd_sql_options_t options,
                 const rocpd_sql_schema_jinja_variables_t *variables, const char *path,
                 const char *content, void *kept)
{
    (void)variables;
    assert(engine == ROCPD_SQL_ENGINE_SQLITE3 && kind < ROCPD_SQL_SCHEMA_LAST);
    assert(options & ROCPD_SQL_OPTIONS_PERSIST_STRINGS);
    assert(strstr(path, ".sql"));
    *(const char **)kept = content;
}

static const char *sql;

static rocpd_status_t load(rocpd_sql_schema_kind_t kind, rocpd_sql_options_t options,
                           const rocpd_sql_schema_jinja_variables_t *variables, const char *hint)
{
    return rocpd_sql_load_schema(ROCPD_SQL_ENGINE_SQLITE3, kind,
                                 options | ROCPD_SQL_OPTIONS_PERSIST_STRINGS, variables, keep,
                                 hint ? &hint : NULL, hint ? 1 : 0, &sql);
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    rocpd_sql_schema_jinja_variables_t variables = {sizeof variables, "ab-cd", "it's"};
    for (int kind = ROCPD_SQL_SCHEMA_ROCPD_TABLES; kind < ROCPD_SQL_SCHEMA_LAST; kind++) {
        assert(load(kind, 0, &variables, "/nowhere") == ROCPD_STATUS_SUCCESS);
        puts(sql);
    }

    assert(load(ROCPD_SQL_SCHEMA_ROCPD_VIEWS, ROCPD_SQL_OPTIONS_SQLITE3_PRAGMA_FOREIGN_KEYS, NULL, NULL) == 0);
    assert(strstr(sql, "PRAGMA foreign_keys = ON;") == sql && strstr(sql, "{{uuid}}"));
    variables.guid = "read";
    assert(load(ROCPD_SQL_SCHEMA_ROCPD_MARKER_VIEWS, 0, &variables, argv[1]) == 0);
    assert(strcmp(sql, "-- read from the hint\n") == 0);

    assert(load(ROCPD_SQL_SCHEMA_ROCPD_DATA_VIEWS, 0, NULL, argv[1]) ==
           ROCPD_STATUS_ERROR_SQL_SCHEMA_PERMISSION_DENIED);
    assert(load(ROCPD_SQL_SCHEMA_LAST, 0, NULL, NULL) == ROCPD_STATUS_ERROR_SQL_INVALID_SCHEMA_KIND);
    assert(rocpd_sql_load_schema(ROCPD_SQL_ENGINE_NONE, ROCPD_SQL_SCHEMA_ROCPD_TABLES, 0, NULL, keep,
                                 NULL, 0, NULL) == ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE);
    variables.size = 0;
    assert(load(ROCPD_SQL_SCHEMA_ROCPD_TABLES, 0, &variables, NULL) == ROCPD_STATUS_ERROR_INVALID_ARGUMENT);

    rocpd_sql_schema_versions_list_t list;
    assert(rocpd_sql_list_schema_versions(ROCPD_SQL_ENGINE_SQLITE3, NULL, 0, &list) == 0 && list.count == 1);
    assert(list.versions[0].major == 3 && list.versions[0].minor == 0 && list.versions[0].patch == 0);
    rocpd_sql_free_schema_versions_list(&list);
    assert(!list.versions && !list.count);
    assert(rocpd_sql_list_schema_versions(ROCPD_SQL_ENGINE_NONE, NULL, 0, &list) == ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE);
    rocpd_sql_free_schema_versions_list(&list);
    assert(rocpd_sql_list_schema_versions(ROCPD_SQL_ENGINE_SQLITE3, NULL, 0, NULL) == ROCPD_STATUS_ERROR_INVALID_ARGUMENT);

    // A caller that was built for the later signature gets an error, and no crash.
    typedef rocpd_status_t later_t(int, int, int, rocpd_version_triplet_t, void *, void *, void *, uint64_t, void *);
    later_t *volatile later = (later_t *)(void (*)(void))rocpd_sql_load_schema;
    assert(later(ROCPD_SQL_ENGINE_SQLITE3, ROCPD_SQL_SCHEMA_ROCPD_TABLES, 0, (rocpd_version_triplet_t){3, 0, 2}, NULL,
                 &list, NULL, 0, NULL) == ROCPD_STATUS_ERROR_INVALID_ARGUMENT);

    rocpd_version_triplet_t version;
    uint32_t minor = 99;
    assert(rocpd_get_version_triplet(&version) == 0 && rocpd_get_version(NULL, &minor, NULL) == 0);
    assert(10000 * version.major + 100 * minor + version.patch == ROCPD_VERSION);
    assert(strcmp(rocpd_get_status_name(ROCPD_STATUS_ERROR_SQL_ERROR), "ROCPD_STATUS_ERROR_SQL_ERROR") == 0);
    assert(rocpd_get_status_string(ROCPD_STATUS_LAST - 1) && !rocpd_get_status_string(ROCPD_STATUS_LAST));
}
