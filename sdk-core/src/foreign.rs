//! Every call into a tool's code.
//!
//! A tool vouches for its functions when it hands them over, which is the one unsafe step. From then
//! on the rest of the crate calls them through safe methods.

#![expect(unsafe_code, reason = "this is the edge towards tools")]

use rocscope_abi::sdk::*;
use std::ffi::{CStr, c_int, c_void};

/// A pointer that is only ever handed back to its owner.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Data(pub *mut c_void);

// SAFETY: we never read through it, and the ABI lets any thread hand it back.
unsafe impl Send for Data {}
// SAFETY: as above.
unsafe impl Sync for Data {}

/// A tool's function, which may be null, and the data that goes with it.
#[derive(Clone, Copy)]
pub struct Foreign<F> {
    function: F,
    data: Data,
}

impl<F> Foreign<Option<F>> {
    /// # Safety
    /// `function` may be called with `data`, as the ABI describes, until its tool is finalised.
    pub unsafe fn new(function: Option<F>, data: *mut c_void) -> Self {
        Self {
            function,
            data: Data(data),
        }
    }

    /// # Safety
    /// `symbol` is a function of this type, in a library that stays loaded.
    pub(crate) unsafe fn from_symbol(symbol: std::ptr::NonNull<c_void>) -> Self {
        const { assert!(size_of::<Option<F>>() == size_of::<*mut c_void>()) };
        // SAFETY: the caller's promise.
        unsafe { Self::new(std::mem::transmute_copy(&symbol), std::ptr::null_mut()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.function.is_none()
    }
}

pub type Configure = Foreign<rocprofiler_configure_func_t>;
pub type ConfigureAttach = Foreign<rocprofiler_configure_attach_func_t>;
pub type Initialize = Foreign<rocprofiler_tool_initialize_t>;
pub type Finalize = Foreign<rocprofiler_tool_finalize_t>;
pub type TracingCallback = Foreign<rocprofiler_callback_tracing_cb_t>;
pub type BufferCallback = Foreign<rocprofiler_buffer_tracing_cb_t>;
pub type IdRequest = Foreign<rocprofiler_external_correlation_id_request_cb_t>;
pub type ThreadNotice = Foreign<rocprofiler_internal_thread_library_cb_t>;
pub type TableNotice = Foreign<rocprofiler_intercept_library_cb_t>;

impl Configure {
    pub(crate) fn address(&self) -> usize {
        self.function.map_or(0, |function| function as usize)
    }

    /// `None` if the tool declines to run.
    pub(crate) fn call(
        &self,
        version: (u32, &'static CStr),
        priority: u32,
        handle: u32,
    ) -> Option<(Initialize, Finalize)> {
        let id = client_id(handle)?;
        // SAFETY: the promise made to `new`, which covers the functions that the tool returns.
        unsafe {
            let result = self.function?(version.0, version.1.as_ptr(), priority, id).as_ref()?;
            Some((
                Foreign::new(result.initialize, result.tool_data),
                Foreign::new(result.finalize, result.tool_data),
            ))
        }
    }
}

/// Tools keep this pointer and read through it for as long as they like.
fn client_id(handle: u32) -> Option<*mut rocprofiler_client_id_t> {
    let id = rocprofiler_client_id_t {
        size: size_of::<rocprofiler_client_id_t>(),
        name: std::ptr::null(),
        handle,
    };
    Some(Box::into_raw(rocscope_sync::memory::try_box(id)?))
}

impl ConfigureAttach {
    /// `None` if the tool can't be attached.
    pub(crate) fn call(
        &self,
        version: (u32, &'static CStr),
        priority: u32,
        handle: u32,
    ) -> Option<Attachment> {
        let id = client_id(handle)?;
        // SAFETY: the promise made to `new`, which covers the functions that the tool returns.
        unsafe {
            let result = self.function?(version.0, version.1.as_ptr(), priority, id).as_ref()?;
            Some(Attachment {
                attach: Foreign::new(result.tool_attach, result.tool_data),
                detach: Foreign::new(result.tool_detach, result.tool_data),
            })
        }
    }
}

pub struct Attachment {
    attach: Foreign<rocprofiler_tool_attach_t>,
    detach: Finalize,
}

impl Attachment {
    pub(crate) fn attach(
        &self,
        detach: extern "C-unwind" fn(rocprofiler_client_id_t),
        contexts: &mut [rocprofiler_context_id_t],
    ) -> c_int {
        let (first, count) = (contexts.as_mut_ptr(), contexts.len() as u64);
        // SAFETY: the promise made to `new`.
        self.attach.function.map_or(0, |function| unsafe {
            function(Some(detach), first, count, self.attach.data.0)
        })
    }

    pub(crate) fn detach(&self) {
        self.detach.call();
    }
}

impl Initialize {
    pub(crate) fn call(&self, finalize: extern "C-unwind" fn(rocprofiler_client_id_t)) -> c_int {
        // SAFETY: the promise made to `new`.
        self.function.map_or(0, |function| unsafe {
            function(Some(finalize), self.data.0)
        })
    }
}

impl Finalize {
    pub(crate) fn call(&self) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `new`.
            unsafe { function(self.data.0) }
        }
    }
}

impl TracingCallback {
    pub(crate) fn address(&self) -> usize {
        self.function.map_or(0, |function| function as usize)
    }

    #[inline(always)]
    pub(crate) fn call(
        &self,
        record: rocprofiler_callback_tracing_record_t,
        user_data: &mut rocprofiler_user_data_t,
    ) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `new`.
            unsafe { pass_record(function, record, user_data, self.data.0) }
        }
    }
}

type TracingFunction = unsafe extern "C-unwind" fn(
    rocprofiler_callback_tracing_record_t,
    *mut rocprofiler_user_data_t,
    *mut c_void,
);

// What `pass_record` relies on: eight words in this order, too large for registers.
const _: () = {
    use std::mem::offset_of;
    type Record = rocprofiler_callback_tracing_record_t;
    assert!(size_of::<Record>() == 64 && align_of::<Record>() == 8);
    assert!(offset_of!(Record, context_id) == 0 && offset_of!(Record, thread_id) == 8);
    assert!(offset_of!(Record, correlation_id.internal) == 16);
    assert!(offset_of!(Record, correlation_id.external) == 24);
    assert!(offset_of!(Record, correlation_id.ancestor) == 32);
    assert!(offset_of!(Record, kind) == 40 && offset_of!(Record, operation) == 44);
    assert!(offset_of!(Record, phase) == 48 && offset_of!(Record, payload) == 56);
};

/// Calls `function`. On x86-64 the record goes on the stack, where integers go once the six argument
/// registers are taken. Passing it as integers stores each field once; otherwise the compiler builds
/// it and copies it with wide loads, which stall, at a third of a callback's whole cost.
///
/// # Safety
/// `function` may be called with these arguments.
#[inline(always)]
unsafe fn pass_record(
    function: TracingFunction,
    record: rocprofiler_callback_tracing_record_t,
    user_data: *mut rocprofiler_user_data_t,
    data: *mut c_void,
) {
    #[cfg(target_arch = "x86_64")]
    #[rustfmt::skip]
    // SAFETY: the System V ABI puts the same bytes in the same places for both signatures.
    unsafe {
        type Unused = std::mem::MaybeUninit<u64>;
        type Spread = unsafe extern "C-unwind" fn(
            *mut rocprofiler_user_data_t, *mut c_void, Unused, Unused, Unused, Unused,
            u64, u64, u64, u64, u64, u64, u64, *mut c_void,
        );
        let (unused, ids) = (Unused::uninit(), record.correlation_id);
        std::mem::transmute::<TracingFunction, Spread>(function)(
            user_data, data, unused, unused, unused, unused,
            record.context_id.handle, record.thread_id, ids.internal, ids.external.get(), ids.ancestor,
            record.kind as u64 | (record.operation as u32 as u64) << 32, record.phase as u64, record.payload,
        );
    };
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller's promise.
    unsafe {
        function(record, user_data, data)
    };
}

impl BufferCallback {
    pub(crate) fn is(&self, function: rocprofiler_buffer_tracing_cb_t) -> bool {
        (self.function.zip(function)).is_some_and(|(own, other)| std::ptr::fn_addr_eq(own, other))
    }

    pub(crate) fn call(
        &self,
        context: rocprofiler_context_id_t,
        buffer: rocprofiler_buffer_id_t,
        headers: &mut [*mut rocprofiler_record_header_t],
        dropped: u64,
    ) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `new`.
            unsafe {
                function(
                    context,
                    buffer,
                    headers.as_mut_ptr(),
                    headers.len(),
                    self.data.0,
                    dropped,
                )
            }
        }
    }
}

impl IdRequest {
    /// `None` if the tool leaves the id to its pushed ones.
    pub(crate) fn call(
        &self,
        thread_id: u64,
        context: rocprofiler_context_id_t,
        kind: rocprofiler_external_correlation_id_request_kind_t,
        operation: crate::Operation,
        internal_id: u64,
    ) -> Option<u64> {
        let mut id = rocprofiler_user_data_t::new(0);
        // SAFETY: the promise made to `new`.
        let declined = unsafe {
            self.function?(
                thread_id,
                context,
                kind,
                operation,
                internal_id,
                &raw mut id,
                self.data.0,
            )
        };
        (declined == 0).then(|| id.get())
    }
}

impl ThreadNotice {
    pub(crate) fn call(&self) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `new`.
            unsafe { function(ROCPROFILER_LIBRARY, self.data.0) }
        }
    }
}

impl TableNotice {
    pub(crate) fn call(
        &self,
        kind: rocprofiler_intercept_table_t,
        version: u64,
        instance: u64,
        mut table: Data,
    ) {
        if let Some(function) = self.function {
            // SAFETY: the promise made to `new`.
            unsafe { function(kind, version, instance, &raw mut table.0, 1, self.data.0) }
        }
    }
}
