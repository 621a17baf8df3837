//! Buffers, which collect records and hand them over in batches.

use core::ffi::c_void;

use crate::sdk::*;

/// Receives a batch of records on a callback thread. `drop_count` is the total that the buffer has
/// dropped so far.
pub type rocprofiler_buffer_tracing_cb_t = Option<
    unsafe extern "C-unwind" fn(
        context: rocprofiler_context_id_t,
        buffer_id: rocprofiler_buffer_id_t,
        headers: *mut *mut rocprofiler_record_header_t,
        num_headers: usize,
        data: *mut c_void,
        drop_count: u64,
    ),
>;

unsafe extern "C-unwind" {
    /// Creates a buffer of `size` bytes, whose records go to `callback` whenever it holds
    /// `watermark` bytes. Call it from the tool's `initialize` function.
    pub fn rocprofiler_create_buffer(
        context: rocprofiler_context_id_t,
        size: usize,
        watermark: usize,
        policy: rocprofiler_buffer_policy_t,
        callback: rocprofiler_buffer_tracing_cb_t,
        callback_data: *mut c_void,
        buffer_id: *mut rocprofiler_buffer_id_t,
    ) -> rocprofiler_status_t;

    /// Destroys a buffer.
    pub fn rocprofiler_destroy_buffer(buffer_id: rocprofiler_buffer_id_t) -> rocprofiler_status_t;

    /// Delivers the records that the buffer holds, and returns when its callback has.
    pub fn rocprofiler_flush_buffer(buffer_id: rocprofiler_buffer_id_t) -> rocprofiler_status_t;
}
