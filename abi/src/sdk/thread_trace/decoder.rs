//! Turning a raw thread trace into waves and instructions.

use core::ffi::{c_char, c_void};

use crate::sdk::*;

/// Names a decoder.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_thread_trace_decoder_id_t {
    pub handle: u64,
}

/// Receives `trace_size` decoded records of one type.
pub type rocprofiler_thread_trace_decoder_callback_t = Option<
    unsafe extern "C-unwind" fn(
        record_type_id: rocprofiler_thread_trace_decoder_record_type_t,
        trace_events: *mut c_void,
        trace_size: u64,
        userdata: *mut c_void,
    ),
>;

unsafe extern "C-unwind" {
    /// Creates a decoder from the decoding library in the folder `path`.
    pub fn rocprofiler_thread_trace_decoder_create(
        handle: *mut rocprofiler_thread_trace_decoder_id_t,
        path: *const c_char,
    ) -> rocprofiler_status_t;

    /// Destroys a decoder.
    pub fn rocprofiler_thread_trace_decoder_destroy(handle: rocprofiler_thread_trace_decoder_id_t);

    /// Tells the decoder of a loaded code object, whose ELF image is `data`.
    pub fn rocprofiler_thread_trace_decoder_codeobj_load(
        handle: rocprofiler_thread_trace_decoder_id_t,
        load_id: u64,
        load_addr: u64,
        load_size: u64,
        data: *const c_void,
        size: u64,
    ) -> rocprofiler_status_t;

    /// Has the decoder forget a code object.
    pub fn rocprofiler_thread_trace_decoder_codeobj_unload(
        handle: rocprofiler_thread_trace_decoder_id_t,
        load_id: u64,
    ) -> rocprofiler_status_t;

    /// Decodes one shader engine's raw trace.
    pub fn rocprofiler_trace_decode(
        handle: rocprofiler_thread_trace_decoder_id_t,
        callback: rocprofiler_thread_trace_decoder_callback_t,
        data: *mut c_void,
        size: u64,
        userdata: *mut c_void,
    ) -> rocprofiler_status_t;

    /// A sentence that explains a decoder's notice.
    pub fn rocprofiler_thread_trace_decoder_info_string(
        handle: rocprofiler_thread_trace_decoder_id_t,
        info: rocprofiler_thread_trace_decoder_info_t,
    ) -> *const c_char;
}
