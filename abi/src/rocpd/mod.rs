//! `librocprofiler-sdk-rocpd`.

mod sql;
mod types;

pub use sql::{rocpd_sql_engine_t::*, rocpd_sql_options_t::*, rocpd_sql_schema_kind_t::*, *};
pub use types::{rocpd_status_t::*, *};

pub const ROCPD_VERSION_MAJOR: u32 = 1;
pub const ROCPD_VERSION_MINOR: u32 = 0;
pub const ROCPD_VERSION_PATCH: u32 = 0;
