//! Hardware counters.

use crate::contexts::configurable;
use crate::edge::*;
use rocscope_counters::catalogs::{self, KnownCounter};
use rocscope_counters::config;
use rocscope_counters::device::{self, CountedAgent, Sampled};
use rocscope_counters::dispatch::{self, CounterSink};
use rocscope_sdk_core::Data;
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::Context;

const NO_FLAGS: u32 = ROCPROFILER_COUNTER_FLAG_NONE as u32;
const ASYNC: u32 = ROCPROFILER_COUNTER_FLAG_ASYNC as u32;
const APPEND: u32 = ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION as u32;

/// These functions have their own answer for an unknown context.
fn counting_context(id: rocprofiler_context_id_t) -> Result<&'static Context> {
    configurable(id).map_err(|status| match status {
        ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND => ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID,
        other => other,
    })
}

/// # Safety
/// `info` points to the structure of that version.
unsafe fn describe(counter: KnownCounter, version: u32, info: *mut c_void) -> Result {
    required(std::ptr::NonNull::new(info))?;
    let whole = counter.info();
    let first = rocprofiler_counter_info_v0_t {
        id: whole.id,
        name: whole.name,
        description: whole.description,
        block: whole.block,
        expression: whole.expression,
        bits: whole.bits,
    };
    // SAFETY: the caller's promise.
    unsafe {
        match rocprofiler_counter_info_version_id_t::from_raw(version) {
            Some(ROCPROFILER_COUNTER_INFO_VERSION_0) => std::ptr::write(info.cast(), first),
            Some(ROCPROFILER_COUNTER_INFO_VERSION_1) => std::ptr::write(info.cast(), whole),
            _ => return Err(ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI),
        }
    }
    Ok(())
}

exports! {
    fn rocprofiler_load_counter_definition(yaml: *const c_char, size: usize, flags: u32) -> Status {
        // SAFETY: the tool vouches for its text.
        let yaml = unsafe { list(yaml.cast::<u8>(), size) };
        locking(|| match flags {
            NO_FLAGS | APPEND => catalogs::load_definitions(yaml?, flags == APPEND),
            _ => Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
        })
    }

    fn rocprofiler_iterate_agent_supported_counters(
        agent: rocprofiler_agent_id_t,
        callback: rocprofiler_available_counters_cb_t,
        data: *mut c_void,
    ) -> Status {
        let mut ids = Vec::new();
        match (locking(|| catalogs::counters_of(agent).map(|found| ids = found)), callback) {
            // SAFETY: the tool gave us this function and its data.
            (ROCPROFILER_STATUS_SUCCESS, Some(callback)) => unsafe { callback(agent, ids.as_mut_ptr(), ids.len(), data) },
            (ROCPROFILER_STATUS_SUCCESS, None) => ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT,
            (failure, _) => failure,
        }
    }

    fn rocprofiler_query_counter_info(id: rocprofiler_counter_id_t, version: u32, info: *mut c_void) -> Status {
        // SAFETY: the tool vouches for its structure.
        status(|| unsafe { describe(KnownCounter::find(id)?, version, info) })
    }

    fn rocprofiler_iterate_counter_dimensions(
        id: rocprofiler_counter_id_t,
        callback: rocprofiler_available_dimensions_cb_t,
        data: *mut c_void,
    ) -> Status {
        status_of(KnownCounter::find(id).and_then(|counter| {
            let dimensions: Vec<_> = counter.dimensions().collect();
            // SAFETY: the tool gave us this function and its data.
            unsafe { required(callback)?(id, dimensions.as_ptr(), dimensions.len(), data) };
            Ok(())
        }))
    }

    fn rocprofiler_query_counter_instance_count(
        _agent: rocprofiler_agent_id_t,
        id: rocprofiler_counter_id_t,
        count: Out<'_, usize>,
    ) -> Status {
        status(|| give(count, KnownCounter::find(id)?.instances()))
    }

    fn rocprofiler_query_record_counter_id(record: u64, id: Out<'_, rocprofiler_counter_id_t>) -> Status {
        status_of(give(id, catalogs::counter_of_record(record)))
    }

    fn rocprofiler_query_record_dimension_position(record: u64, dimension: u64, position: Out<'_, usize>) -> Status {
        status_of(catalogs::position_of_record(record, dimension).and_then(|found| give(position, found)))
    }

    fn rocprofiler_create_counter_config(
        agent: rocprofiler_agent_id_t,
        counters: *const rocprofiler_counter_id_t,
        count: usize,
        id: Option<&mut rocprofiler_counter_config_id_t>,
    ) -> Status {
        // SAFETY: the tool vouches for its list.
        let counters = unsafe { list(counters, count) };
        locking(|| {
            let id = required(id)?;
            *id = config::create(agent, counters?, *id)?;
            Ok(())
        })
    }

    fn rocprofiler_destroy_counter_config(id: rocprofiler_counter_config_id_t) -> Status {
        locking(|| {
            config::destroy(id);
            Ok(())
        })
    }

    fn rocprofiler_configure_callback_dispatch_counting_service(
        context: rocprofiler_context_id_t,
        choose: rocprofiler_dispatch_counting_service_cb_t,
        choose_data: *mut c_void,
        receive: rocprofiler_dispatch_counting_record_cb_t,
        receive_data: *mut c_void,
    ) -> Status {
        locking(|| {
            let context = counting_context(context)?;
            required(choose.zip(receive))?;
            // SAFETY: the tool vouches for its functions.
            unsafe { dispatch::configure(context, (choose, Data(choose_data)), CounterSink::Callback(receive, Data(receive_data))) }
        })
    }

    fn rocprofiler_configure_buffer_dispatch_counting_service(
        context: rocprofiler_context_id_t,
        buffer: rocprofiler_buffer_id_t,
        choose: rocprofiler_dispatch_counting_service_cb_t,
        data: *mut c_void,
    ) -> Status {
        locking(|| {
            let (context, buffer) = (counting_context(context)?, Buffer::find(buffer)?);
            required(choose)?;
            // SAFETY: the tool vouches for its function.
            unsafe { dispatch::configure(context, (choose, Data(data)), CounterSink::Buffer(buffer)) }
        })
    }

    fn rocprofiler_configure_device_counting_service(
        context: rocprofiler_context_id_t,
        buffer: rocprofiler_buffer_id_t,
        agent: rocprofiler_agent_id_t,
        choose: rocprofiler_device_counting_service_cb_t,
        data: *mut c_void,
    ) -> Status {
        locking(|| {
            let context = counting_context(context)?;
            let buffer = (buffer.handle != 0).then(|| Buffer::find(buffer)).transpose()?;
            required(choose)?;
            // SAFETY: the tool vouches for its function.
            unsafe { device::configure(context, CountedAgent { agent, buffer, choose: (choose, Data(data)) }) }
        })
    }

    fn rocprofiler_sample_device_counting_service(
        context: rocprofiler_context_id_t,
        user_data: rocprofiler_user_data_t,
        flags: u32,
        out: *mut rocprofiler_counter_record_t,
        count: Option<&mut usize>,
    ) -> Status {
        locking(|| {
            let room = match (flags, out.is_null()) {
                (NO_FLAGS | ASYNC, true) => usize::MAX,
                (NO_FLAGS, false) => *required(count.as_deref())?,
                _ => return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
            };
            match (device::sample(Context::find(context)?, user_data, room)?, count.filter(|_| !out.is_null())) {
                (Sampled::TooMany(needed), Some(count)) => {
                    *count = needed;
                    return Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
                }
                (Sampled::Records(records), Some(count)) => {
                    *count = records.len();
                    // SAFETY: the tool has room for them.
                    unsafe { std::ptr::copy_nonoverlapping(records.as_ptr(), out, records.len()) };
                }
                (_, None) => {}
            }
            Ok(())
        })
    }
}
