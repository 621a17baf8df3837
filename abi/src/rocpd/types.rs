//! Status codes and versions.

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum rocpd_status_t {
    ROCPD_STATUS_SUCCESS = 0,
    ROCPD_STATUS_ERROR = 1,
    ROCPD_STATUS_ERROR_INVALID_ARGUMENT = 2,
    ROCPD_STATUS_ERROR_SQL_ERROR = 3,
    ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE = 4,
    ROCPD_STATUS_ERROR_SQL_INVALID_SCHEMA_KIND = 5,
    ROCPD_STATUS_ERROR_SQL_SCHEMA_NOT_FOUND = 6,
    ROCPD_STATUS_ERROR_SQL_SCHEMA_PERMISSION_DENIED = 7,
    ROCPD_STATUS_LAST = 8,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct rocpd_version_triplet_t {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}
