//! The threads on which buffers are delivered.

use core::ffi::{c_int, c_void};

use crate::sdk::*;

/// Told that `library` is creating a thread.
pub type rocprofiler_internal_thread_library_cb_t =
    Option<unsafe extern "C-unwind" fn(library: rocprofiler_runtime_library_t, data: *mut c_void)>;

/// Names a thread that runs buffer callbacks. Zero is the default one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct rocprofiler_callback_thread_t {
    pub handle: u64,
}

unsafe extern "C-unwind" {
    /// Has `precreate` and `postcreate` called around each thread creation by the libraries in
    /// `libs`, a mask of `rocprofiler_runtime_library_t`. Either may be NULL.
    pub fn rocprofiler_at_internal_thread_create(
        precreate: rocprofiler_internal_thread_library_cb_t,
        postcreate: rocprofiler_internal_thread_library_cb_t,
        libs: c_int,
        data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Creates a thread for buffer callbacks. Call it from the tool's `initialize` function.
    pub fn rocprofiler_create_callback_thread(
        cb_thread_id: *mut rocprofiler_callback_thread_t,
    ) -> rocprofiler_status_t;

    /// Has the buffer's callback run on the given thread.
    pub fn rocprofiler_assign_callback_thread(
        buffer_id: rocprofiler_buffer_id_t,
        cb_thread_id: rocprofiler_callback_thread_t,
    ) -> rocprofiler_status_t;
}
