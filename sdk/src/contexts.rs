//! Contexts, and the services that tools attach to them.

use crate::edge::*;
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::Context;
use rocscope_sdk_core::tool;

/// A context that may be given services now.
pub fn configurable(id: rocprofiler_context_id_t) -> Result<&'static Context> {
    tool::being_configured()?;
    Context::find(id)
}

fn ask(id: rocprofiler_context_id_t, answer: Out<c_int>, question: fn(&Context) -> bool) -> Status {
    status(|| {
        let context = Context::find(id);
        give(answer, context.is_ok_and(question).into())?;
        context.map(drop)
    })
}

exports! {
    fn rocprofiler_create_context(id: Option<&mut rocprofiler_context_id_t>) -> Status {
        locking(|| {
            let id = required(id)?;
            if id.handle != 0 {
                return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO);
            }
            *id = Context::create()?.id();
            Ok(())
        })
    }

    fn rocprofiler_start_context(id: rocprofiler_context_id_t) -> Status {
        locking(|| Context::find(id)?.start())
    }

    fn rocprofiler_stop_context(id: rocprofiler_context_id_t) -> Status {
        locking(|| Context::find(id)?.stop())
    }

    fn rocprofiler_context_is_active(id: rocprofiler_context_id_t, answer: Out<'_, c_int>) -> Status {
        ask(id, answer, Context::is_started)
    }

    fn rocprofiler_context_is_valid(id: rocprofiler_context_id_t, answer: Out<'_, c_int>) -> Status {
        ask(id, answer, |_| true)
    }

    fn rocprofiler_configure_callback_tracing_service(
        id: rocprofiler_context_id_t,
        kind: u32,
        operations: *const Operation,
        count: usize,
        callback: rocprofiler_callback_tracing_cb_t,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the tool vouches for its list and its function.
        let (operations, callback) = unsafe { (list(operations, count), Foreign::new(callback, data)) };
        locking(|| configurable(id)?.trace_by_callback(kind, operations?, callback))
    }

    fn rocprofiler_configure_buffer_tracing_service(
        id: rocprofiler_context_id_t,
        kind: u32,
        operations: *const Operation,
        count: usize,
        buffer: rocprofiler_buffer_id_t,
    ) -> Status {
        // SAFETY: the tool vouches for its list.
        let operations = unsafe { list(operations, count) };
        locking(|| configurable(id)?.trace_by_buffer(kind, operations?, Buffer::find(buffer)?))
    }

    fn rocprofiler_configure_external_correlation_id_request_service(
        id: rocprofiler_context_id_t,
        kinds: *const u32,
        count: usize,
        callback: rocprofiler_external_correlation_id_request_cb_t,
        data: *mut c_void,
    ) -> Status {
        // No list means every kind, whatever the count.
        let count = if kinds.is_null() { 0 } else { count };
        // SAFETY: the tool vouches for its list and its function.
        let (kinds, callback) = unsafe { (list(kinds, count), Foreign::new(callback, data)) };
        locking(|| Context::find(id)?.request_external_ids(kinds?, callback))
    }

    fn rocprofiler_push_external_correlation_id(id: rocprofiler_context_id_t, thread_id: u64, external_id: rocprofiler_user_data_t) -> Status {
        locking(|| Context::find(id)?.push_external_id(thread_id, external_id.get()))
    }

    fn rocprofiler_pop_external_correlation_id(id: rocprofiler_context_id_t, thread_id: u64, external_id: Out<'_, rocprofiler_user_data_t>) -> Status {
        locking(|| {
            offer(external_id, rocprofiler_user_data_t::new(Context::find(id)?.pop_external_id(thread_id)?));
            Ok(())
        })
    }
}
