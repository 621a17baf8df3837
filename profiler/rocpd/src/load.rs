//! `rocpd_sql_load_schema`.

use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, mem, slice};

use rocscope_abi::rocpd::*;
use rocscope_rocpd_schema::{self as schema, Part};

const PARTS: [(rocpd_sql_schema_kind_t, Part); 6] = [
    (ROCPD_SQL_SCHEMA_ROCPD_TABLES, schema::TABLES),
    (ROCPD_SQL_SCHEMA_ROCPD_INDEXES, schema::INDEXES),
    (ROCPD_SQL_SCHEMA_ROCPD_VIEWS, schema::VIEWS),
    (ROCPD_SQL_SCHEMA_ROCPD_DATA_VIEWS, schema::DATA_VIEWS),
    (ROCPD_SQL_SCHEMA_ROCPD_SUMMARY_VIEWS, schema::SUMMARY_VIEWS),
    (ROCPD_SQL_SCHEMA_ROCPD_MARKER_VIEWS, schema::MARKER_VIEWS),
];

const MAX_VERSION_NUMBER: usize = 99;

/// The part's file in the first folder that has one, or else the built-in template.
fn find<'a>(
    part: Part,
    search_paths: impl Iterator<Item = &'a CStr>,
) -> Option<(PathBuf, Cow<'static, str>)> {
    let file = search_paths
        .flat_map(|folders| folders.to_bytes().split(|&byte| byte == b':'))
        .filter(|folder| !folder.is_empty())
        .map(|folder| Path::new(OsStr::from_bytes(folder)).join(part.file_name))
        .find(|file| file.exists());
    match file {
        Some(file) => fs::read_to_string(&file).ok().map(|sql| (file, sql.into())),
        None => Some((part.file_name.into(), part.template.into())),
    }
}

/// # Safety
/// `text` is NULL or a C string that outlives the result.
unsafe fn optional<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// `variables` and `hints` are NULL or valid, `hints` for `hint_count` entries, and each string in
/// them is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rocpd_sql_load_schema(
    engine: u32,
    kind: u32,
    options: u32,
    variables: *const rocpd_sql_schema_jinja_variables_t,
    callback: rocpd_sql_load_schema_cb_t,
    hints: *const *const c_char,
    hint_count: u64,
    user_data: *mut c_void,
) -> rocpd_status_t {
    if engine != ROCPD_SQL_ENGINE_SQLITE3 as u32 {
        return ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE;
    }
    let Some(&(_, part)) = PARTS.iter().find(|(known, _)| *known as u32 == kind) else {
        return ROCPD_STATUS_ERROR_SQL_INVALID_SCHEMA_KIND;
    };
    // Later releases take a version before the variables, which puts its last number here.
    let Some(callback) = callback.filter(|&callback| callback as usize > MAX_VERSION_NUMBER) else {
        return ROCPD_STATUS_ERROR_INVALID_ARGUMENT;
    };
    // SAFETY: the caller promises that the pointer is NULL or valid.
    let [uuid, guid] = match unsafe { variables.as_ref() } {
        None => [None, None],
        Some(values) if values.size == 0 => return ROCPD_STATUS_ERROR_INVALID_ARGUMENT,
        Some(values) => [values.uuid, values.guid]
            // SAFETY: each is NULL or a C string.
            .map(|text| unsafe { optional(text) }.map(CStr::to_string_lossy)),
    };
    let hints = match hints.is_null() {
        true => &[],
        // SAFETY: the array has `hint_count` entries.
        false => unsafe { slice::from_raw_parts(hints, hint_count as usize) },
    };
    // SAFETY: each is NULL or a C string.
    let hints: Vec<_> = hints
        .iter()
        .filter_map(|&hint| unsafe { optional(hint) })
        .collect();
    let loaded = rocscope_sync::contain(|| {
        let from_environment = rocscope_sync::env::var(c"ROCPD_SCHEMA_PATH");
        let (path, template) = find(part, hints.into_iter().chain(from_environment.as_deref()))
            .ok_or(ROCPD_STATUS_ERROR_SQL_SCHEMA_PERMISSION_DENIED)?;
        let mut sql = schema::render(&template, uuid.as_deref(), guid.as_deref());
        if options & ROCPD_SQL_OPTIONS_SQLITE3_PRAGMA_FOREIGN_KEYS as u32 != 0 {
            sql.insert_str(0, "PRAGMA foreign_keys = ON;\n\n");
        }
        let path = CString::new(path.into_os_string().into_vec()).ok();
        path.zip(CString::new(sql).ok())
            .ok_or(ROCPD_STATUS_ERROR_SQL_ERROR)
    });
    let (path, sql) = match loaded.unwrap_or(Err(ROCPD_STATUS_ERROR)) {
        Ok(texts) => texts,
        Err(status) => return status,
    };
    // SAFETY: both strings outlive the call, and the rest is the caller's own.
    unsafe {
        callback(
            engine,
            kind,
            options,
            variables,
            path.as_ptr(),
            sql.as_ptr(),
            user_data,
        )
    };
    if options & ROCPD_SQL_OPTIONS_PERSIST_STRINGS as u32 != 0 {
        mem::forget((path, sql));
    }
    ROCPD_STATUS_SUCCESS
}
