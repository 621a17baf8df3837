//! The types of sql.h.

use core::ffi::{c_char, c_void};

use super::rocpd_version_triplet_t;

/// A dialect of SQL.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum rocpd_sql_engine_t {
    ROCPD_SQL_ENGINE_NONE = 0,
    ROCPD_SQL_ENGINE_SQLITE3 = 1,
    ROCPD_SQL_ENGINE_LAST = 2,
}

/// A part of the schema. Each kind of view builds on the kinds before it.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum rocpd_sql_schema_kind_t {
    ROCPD_SQL_SCHEMA_NONE = 0,
    ROCPD_SQL_SCHEMA_ROCPD_TABLES = 1,
    ROCPD_SQL_SCHEMA_ROCPD_INDEXES = 2,
    ROCPD_SQL_SCHEMA_ROCPD_VIEWS = 3,
    ROCPD_SQL_SCHEMA_ROCPD_DATA_VIEWS = 4,
    ROCPD_SQL_SCHEMA_ROCPD_SUMMARY_VIEWS = 5,
    ROCPD_SQL_SCHEMA_ROCPD_MARKER_VIEWS = 6,
    ROCPD_SQL_SCHEMA_LAST = 7,
}

/// Flags, which may be combined.
#[repr(C)]
#[allow(clippy::enum_clike_unportable_variant)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum rocpd_sql_options_t {
    ROCPD_SQL_OPTIONS_NONE = 0,
    /// The callback's strings are never freed.
    ROCPD_SQL_OPTIONS_PERSIST_STRINGS = 1,
    /// The SQL begins by switching on SQLite's checks of foreign keys.
    ROCPD_SQL_OPTIONS_SQLITE3_PRAGMA_FOREIGN_KEYS = 2,
    ROCPD_SQL_OPTIONS_LAST = 0xFFFF_FFFF,
}

/// Values for the variables in the schema. NULL leaves a variable in place.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct rocpd_sql_schema_jinja_variables_t {
    /// `sizeof` this struct.
    pub size: u64,
    /// Ends each table's name, after an underscore and with underscores for its hyphens.
    pub uuid: *const c_char,
    /// The default of each table's `guid` column.
    pub guid: *const c_char,
}

/// The versions of the schema that the library has.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct rocpd_sql_schema_versions_list_t {
    pub versions: *mut rocpd_version_triplet_t,
    pub count: u64,
}

/// Receives the SQL, with the arguments that asked for it. The path is that of the file it was read
/// from, or the bare name of a built-in part.
///
/// ```c
/// typedef void (*rocpd_sql_load_schema_cb_t)(rocpd_sql_engine_t engine,
///                                            rocpd_sql_schema_kind_t kind,
///                                            rocpd_sql_options_t options,
///                                            const rocpd_sql_schema_jinja_variables_t *variables,
///                                            const char *schema_path,
///                                            const char *schema_content,
///                                            void *user_data);
/// ```
pub type rocpd_sql_load_schema_cb_t = Option<
    unsafe extern "C-unwind" fn(
        engine: u32,
        kind: u32,
        options: u32,
        variables: *const rocpd_sql_schema_jinja_variables_t,
        schema_path: *const c_char,
        schema_content: *const c_char,
        user_data: *mut c_void,
    ),
>;
