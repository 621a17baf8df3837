//! The entry points for OpenMP runtimes.

use crate::edge::*;
use rocscope_sdk_core::tool;
use rocscope_sync::contain;
use std::ffi::c_uint;

exports! {
    fn ompt_start_tool(version: c_uint, runtime: *const c_char) -> *mut ompt_start_tool_result_t {
        contain(tool::discover);
        // SAFETY: the argument is the runtime's.
        unsafe { rocscope_ompt::start_tool_if_traced(version, runtime) }
    }

    fn rocprofiler_ompt_start_tool(version: c_uint, _runtime: *const c_char) -> *mut ompt_start_tool_result_t {
        contain(tool::discover);
        rocscope_ompt::start_tool(version)
    }

    fn rocprofiler_ompt_is_initialized(place: Out<c_int>) -> Status {
        status(|| give(place, rocscope_ompt::initialization_status()))
    }

    fn rocprofiler_ompt_is_finalized(place: Out<c_int>) -> Status {
        status(|| give(place, rocscope_ompt::finalization_status()))
    }
}
