//! The SDK's hardware counters.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use rocscope_abi::sdk::*;

use super::contexts::{Context, Result, check};

pub type Config = rocprofiler_counter_config_id_t;
pub type Value = rocprofiler_counter_record_t;

/// What decides on dispatches, and gets their values.
pub trait Listener {
    fn choose(dispatch: u64, agent: u64) -> Option<Config>;
    fn receive(dispatch: u64, values: &[Value]);
}

/// A counter, whose texts live for ever.
#[derive(Clone, Copy)]
pub struct Info(rocprofiler_counter_info_v0_t);

fn text(text: *const c_char) -> &'static [u8] {
    // SAFETY: only the SDK's texts of counters and dimensions come here, which are never null or freed.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

impl Info {
    pub fn id(&self) -> u64 {
        self.0.id.handle
    }

    pub fn name(&self) -> &'static [u8] {
        text(self.0.name)
    }

    pub fn expression(&self) -> &'static [u8] {
        text(self.0.expression)
    }

    /// Whether the hardware counts it as it is.
    pub fn is_event(&self) -> bool {
        !text(self.0.block).is_empty()
    }

    pub fn record(&self, agent: u64) -> Vec<u8> {
        unsafe extern "C-unwind" fn describe(
            _: rocprofiler_counter_id_t,
            all: *const rocprofiler_counter_record_dimension_info_t,
            count: usize,
            out: *mut c_void,
        ) -> rocprofiler_status_t {
            // SAFETY: the SDK gives that many, and the vector from below.
            let (all, out) = unsafe {
                (
                    slice::from_raw_parts(all, count),
                    &mut *out.cast::<Vec<u8>>(),
                )
            };
            for dimension in all {
                out.extend(text(dimension.name));
                out.extend(format!("={} ", dimension.instance_size).bytes());
            }
            ROCPROFILER_STATUS_SUCCESS
        }

        let (info, mut dimensions) = (&self.0, Vec::<u8>::new());
        // SAFETY: the callback gets its vector.
        unsafe {
            rocprofiler_iterate_counter_dimensions(
                info.id,
                Some(describe),
                (&raw mut dimensions).cast(),
            )
        };
        rocscope_format::Encode::to_vec(&rocscope_format::Counter {
            id: info.id.handle,
            agent,
            name: self.name(),
            description: text(info.description),
            block: text(info.block),
            expression: self.expression(),
            is_constant: info.bits & 1 != 0,
            dimensions: dimensions.trim_ascii_end(),
        })
    }
}

pub fn append_definitions(yaml: &[u8]) -> Result<()> {
    let flag = ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION;
    // SAFETY: the text has that length.
    check(unsafe { rocprofiler_load_counter_definition(yaml.as_ptr().cast(), yaml.len(), flag) })
}

pub fn of_agent(handle: u64) -> Result<Vec<Info>> {
    unsafe extern "C-unwind" fn keep(
        _: rocprofiler_agent_id_t,
        ids: *mut rocprofiler_counter_id_t,
        count: usize,
        out: *mut c_void,
    ) -> rocprofiler_status_t {
        // SAFETY: the SDK gives that many ids, and the vector from below. The structure is version 0's.
        unsafe {
            for &id in slice::from_raw_parts(ids, count) {
                let mut info = rocprofiler_counter_info_v0_t::default();
                match rocprofiler_query_counter_info(
                    id,
                    ROCPROFILER_COUNTER_INFO_VERSION_0,
                    (&raw mut info).cast(),
                ) {
                    ROCPROFILER_STATUS_SUCCESS => (*out.cast::<Vec<Info>>()).push(Info(info)),
                    failure => return failure,
                }
            }
        }
        ROCPROFILER_STATUS_SUCCESS
    }

    let (agent, mut all) = (rocprofiler_agent_id_t { handle }, Vec::<Info>::new());
    // SAFETY: the callback gets its vector.
    check(unsafe {
        rocprofiler_iterate_agent_supported_counters(agent, Some(keep), (&raw mut all).cast())
    })?;
    Ok(all)
}

pub fn new_config(handle: u64, counters: &[Info]) -> Result<Config> {
    let mut ids: Vec<_> = counters.iter().map(|it| it.0.id).collect();
    let (agent, mut config) = (rocprofiler_agent_id_t { handle }, Config { handle: 0 });
    // SAFETY: the list has that length.
    check(unsafe {
        rocprofiler_create_counter_config(agent, ids.as_mut_ptr(), ids.len(), &raw mut config)
    })?;
    Ok(config)
}

pub fn destroy_config(config: Config) {
    // SAFETY: it takes any id.
    unsafe { rocprofiler_destroy_counter_config(config) };
}

pub fn counter_of(value: &Value) -> u64 {
    let mut id = rocprofiler_counter_id_t::default();
    // SAFETY: the id's place is valid.
    unsafe { rocprofiler_query_record_counter_id(value.id, &raw mut id) };
    id.handle
}

pub fn count_dispatches<L: Listener>() -> Result<Context> {
    type Data = rocprofiler_dispatch_counting_service_data_t;
    unsafe extern "C-unwind" fn choose<L: Listener>(
        Data {
            dispatch_info: it, ..
        }: Data,
        config: *mut Config,
        _: *mut rocprofiler_user_data_t,
        _: *mut c_void,
    ) {
        if let Some(chosen) = L::choose(it.dispatch_id, it.agent_id.handle) {
            // SAFETY: the SDK gives a place for it.
            unsafe { *config = chosen };
        }
    }
    unsafe extern "C-unwind" fn receive<L: Listener>(
        data: Data,
        values: *mut Value,
        count: usize,
        _: rocprofiler_user_data_t,
        _: *mut c_void,
    ) {
        // SAFETY: the SDK gives that many.
        L::receive(data.dispatch_info.dispatch_id, unsafe {
            slice::from_raw_parts(values, count)
        });
    }

    let (context, null) = (Context::new()?, ptr::null_mut());
    // SAFETY: neither callback reads its data.
    check(unsafe {
        rocprofiler_configure_callback_dispatch_counting_service(
            context.0,
            Some(choose::<L>),
            null,
            Some(receive::<L>),
            null,
        )
    })?;
    Ok(context)
}
