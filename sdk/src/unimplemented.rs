//! Thread trace. Tools must be able to link, and to learn that
//! these services aren't built.

use crate::edge::*;

/// No argument is read, so none is declared. For the same reason these can't go to another SDK.
macro_rules! not_implemented {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED
        }
    )*};
}

not_implemented! {
    rocprofiler_configure_device_thread_trace_service
    rocprofiler_configure_dispatch_thread_trace_service
    rocprofiler_thread_trace_decoder_codeobj_load
    rocprofiler_thread_trace_decoder_codeobj_unload
    rocprofiler_thread_trace_decoder_create
    rocprofiler_trace_decode
}

/// No decoder can have been created.
#[unsafe(no_mangle)]
extern "C" fn rocprofiler_thread_trace_decoder_destroy() {}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_thread_trace_decoder_info_string() -> *const c_char {
    std::ptr::null()
}
