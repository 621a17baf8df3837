//! The entry points for OpenMP runtimes.

use crate::edge::*;

exports! {
    fn ompt_start_tool() -> *mut c_void {
        std::ptr::null_mut()
    }

    fn rocprofiler_ompt_start_tool() -> *mut c_void {
        std::ptr::null_mut()
    }

    fn rocprofiler_ompt_is_initialized() -> Status {
        ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED
    }

    fn rocprofiler_ompt_is_finalized() -> Status {
        ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED
    }
}
