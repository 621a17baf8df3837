//! Buffers, and the threads that deliver them.

use crate::edge::*;
use rocscope_sdk_core::buffer::{Buffer, CallbackThread};
use rocscope_sdk_core::{internal_thread, tool};

exports! {
    fn rocprofiler_create_buffer(
        context: rocprofiler_context_id_t,
        size: usize,
        watermark: usize,
        policy: u32,
        callback: rocprofiler_buffer_tracing_cb_t,
        data: *mut c_void,
        id: Out<'_, rocprofiler_buffer_id_t>,
    ) -> Status {
        // SAFETY: the tool vouches for its function.
        let callback = unsafe { Foreign::new(callback, data) };
        locking(|| {
            tool::being_configured()?;
            required(id)?.write(Buffer::create(context, size, watermark, policy, callback)?.id());
            Ok(())
        })
    }

    fn rocprofiler_flush_buffer(id: rocprofiler_buffer_id_t) -> Status {
        locking(|| Buffer::find(id)?.flush())
    }

    fn rocprofiler_destroy_buffer(id: rocprofiler_buffer_id_t) -> Status {
        locking(|| Buffer::find(id)?.destroy())
    }

    fn rocprofiler_create_callback_thread(id: Out<'_, rocprofiler_callback_thread_t>) -> Status {
        locking(|| {
            required(id)?.write(CallbackThread::create()?.id());
            Ok(())
        })
    }

    fn rocprofiler_assign_callback_thread(buffer: rocprofiler_buffer_id_t, thread: rocprofiler_callback_thread_t) -> Status {
        status(|| {
            tool::not_yet_initialized()?;
            let thread = CallbackThread::find(thread)?;
            Buffer::find(buffer).map(|buffer| buffer.assign(thread))
        })
    }

    fn rocprofiler_at_internal_thread_create(
        before: rocprofiler_internal_thread_library_cb_t,
        after: rocprofiler_internal_thread_library_cb_t,
        libraries: c_int,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the tool vouches for its functions.
        let (before, after) = unsafe { (Foreign::new(before, data), Foreign::new(after, data)) };
        locking(|| internal_thread::watch(libraries, before, after))
    }
}
