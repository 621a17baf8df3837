//! Contexts and buffers.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use rocscope_abi::sdk::*;

pub type Callback = unsafe extern "C-unwind" fn(
    rocprofiler_callback_tracing_record_t,
    *mut rocprofiler_user_data_t,
    *mut c_void,
);
pub type Result<T> = std::result::Result<T, rocprofiler_status_t>;

const BUFFER_BYTES: usize = 1 << 20;

pub(super) fn check(status: rocprofiler_status_t) -> Result<()> {
    (status == ROCPROFILER_STATUS_SUCCESS)
        .then_some(())
        .ok_or(status)
}

#[derive(Clone, Copy, PartialEq)]
pub struct Context(pub(super) rocprofiler_context_id_t);

impl Context {
    pub fn new() -> Result<Self> {
        let mut id = ROCPROFILER_CONTEXT_NONE;
        // SAFETY: the id's place is valid.
        check(unsafe { rocprofiler_create_context(&raw mut id) }).map(|()| Self(id))
    }

    /// Has `callback` called with `data` for these operations, or for all if there are none.
    ///
    /// # Safety
    /// `callback` takes the payloads of `kind`.
    pub unsafe fn call_back(
        self,
        kind: rocprofiler_callback_tracing_kind_t,
        operations: &[i32],
        callback: Callback,
        data: usize,
    ) -> Result<()> {
        let (list, count, data) = (
            operations.as_ptr(),
            operations.len(),
            ptr::without_provenance_mut(data),
        );
        // SAFETY: the caller's promise.
        check(unsafe {
            rocprofiler_configure_callback_tracing_service(
                self.0,
                kind,
                list,
                count,
                Some(callback),
                data,
            )
        })
    }

    /// A buffer that delivers each record at once, since a kill loses what is still in it.
    ///
    /// # Safety
    /// `callback` takes records of any kind.
    pub unsafe fn add_buffer(self, callback: rocprofiler_buffer_tracing_cb_t) -> Result<Buffer> {
        // SAFETY: the caller's promise.
        unsafe { self.add_batching_buffer(callback, 1) }
    }

    /// # Safety
    /// `callback` takes records of any kind.
    pub unsafe fn add_batching_buffer(
        self,
        callback: rocprofiler_buffer_tracing_cb_t,
        watermark: usize,
    ) -> Result<Buffer> {
        let (mut id, policy) = (
            rocprofiler_buffer_id_t::default(),
            ROCPROFILER_BUFFER_POLICY_LOSSLESS,
        );
        // SAFETY: the caller's promise, and the id's place is valid.
        check(unsafe {
            rocprofiler_create_buffer(
                self.0,
                BUFFER_BYTES,
                watermark,
                policy,
                callback,
                ptr::null_mut(),
                &raw mut id,
            )
        })?;
        Ok(Buffer(id))
    }

    pub fn fill(
        self,
        buffer: Buffer,
        kind: rocprofiler_buffer_tracing_kind_t,
        operations: &[i32],
    ) -> Result<()> {
        let (list, count) = (operations.as_ptr(), operations.len());
        // SAFETY: the list has that length.
        check(unsafe {
            rocprofiler_configure_buffer_tracing_service(self.0, kind, list, count, buffer.0)
        })
    }

    /// Switching a context to the state that it has does no harm.
    pub fn switch(self, on: bool) {
        let switch = if on {
            rocprofiler_start_context
        } else {
            rocprofiler_stop_context
        };
        // SAFETY: neither takes a pointer.
        unsafe { switch(self.0) };
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Buffer(pub(super) rocprofiler_buffer_id_t);

impl Buffer {
    pub fn flush(self) {
        // SAFETY: it takes no pointer.
        unsafe { rocprofiler_flush_buffer(self.0) };
    }
}
