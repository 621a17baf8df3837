//! Thread trace, and its decoder.

use crate::contexts::configurable;
use crate::edge::*;
use rocscope_sdk_core::Data;
use rocscope_thread_trace::decoders::{RecordCallback, ToolDecoder};
use rocscope_thread_trace::{TraceParameter, TraceRequest, device, dispatch};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

type DecoderId = rocprofiler_thread_trace_decoder_id_t;

exports! {
    fn rocprofiler_configure_dispatch_thread_trace_service(
        context: rocprofiler_context_id_t,
        agent: rocprofiler_agent_id_t,
        parameters: *const TraceParameter,
        count: usize,
        choose: rocprofiler_thread_trace_dispatch_callback_t,
        receive: rocprofiler_thread_trace_shader_data_callback_t,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the tool vouches for its list and its functions.
        locking(|| unsafe {
            let (context, parameters) = (configurable(context)?, list(parameters, count)?);
            dispatch::configure(TraceRequest { context, agent, parameters, receive }, (choose, Data(data)))
        })
    }

    fn rocprofiler_configure_device_thread_trace_service(
        context: rocprofiler_context_id_t,
        agent: rocprofiler_agent_id_t,
        parameters: *const TraceParameter,
        count: usize,
        receive: rocprofiler_thread_trace_shader_data_callback_t,
        data: rocprofiler_user_data_t,
    ) -> Status {
        // SAFETY: the tool vouches for its list and its function.
        locking(|| unsafe {
            let (context, parameters) = (configurable(context)?, list(parameters, count)?);
            device::configure(TraceRequest { context, agent, parameters, receive }, data)
        })
    }

    fn rocprofiler_thread_trace_decoder_create(id: Out<'_, DecoderId>, folder: *const c_char) -> Status {
        // SAFETY: the tool gives NULL or a C string.
        let folder = (!folder.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(folder) }.to_bytes()));
        locking(|| {
            let (id, folder) = (required(id)?, folder.ok_or(ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE)?);
            give(Some(id), ToolDecoder::create(folder.as_ref())?)
        })
    }

    fn rocprofiler_thread_trace_decoder_destroy(id: DecoderId) {
        locking(|| {
            ToolDecoder::destroy(id);
            Ok(())
        });
    }

    fn rocprofiler_thread_trace_decoder_codeobj_load(
        id: DecoderId,
        object: u64,
        address: u64,
        loaded_size: u64,
        image: *const u8,
        size: u64,
    ) -> Status {
        // SAFETY: the tool vouches for its image.
        let image = unsafe { list(image, size as usize) };
        locking(|| ToolDecoder::find(id)?.load(object, address..address.saturating_add(loaded_size), image?))
    }

    fn rocprofiler_thread_trace_decoder_codeobj_unload(id: DecoderId, object: u64) -> Status {
        locking(|| ToolDecoder::find(id)?.unload(object))
    }

    fn rocprofiler_trace_decode(
        id: DecoderId,
        callback: Option<RecordCallback>,
        stream: *const u8,
        size: u64,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the tool vouches for its stream, its function and its data.
        let decode = || unsafe { ToolDecoder::find(id)?.decode(list(stream, size as usize)?, required(callback)?, data) };
        status_of(decode())
    }

    fn rocprofiler_thread_trace_decoder_info_string(id: DecoderId, notice: u32) -> *const c_char {
        let text = ToolDecoder::find(id).ok().and_then(|decoder| decoder.notice(notice));
        text.map_or(std::ptr::null(), CStr::as_ptr)
    }
}
