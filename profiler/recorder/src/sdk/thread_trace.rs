//! The SDK's thread trace.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::{ptr, slice};

use rocscope_abi::bridge::{
    THREAD_TRACE_WATCH, TraceOutcome, WatchThreadTraces, rocscope_bridge_find,
};
use rocscope_abi::sdk::*;
use rocscope_session::ThreadTracePlan;

use super::contexts::{Context, Result, check};
use super::counters;

/// What decides on dispatches, and gets their streams.
pub trait TraceListener {
    fn choose(dispatch: u64) -> bool;

    /// Comes before a dispatch's streams, on their thread.
    extern "C" fn hear(outcome: TraceOutcome);

    fn receive(dispatch: u64, agent: u64, engine: u32, stream: &[u8]);
}

fn parameters(
    plan: &ThreadTracePlan,
    agent: u64,
) -> Result<Vec<rocprofiler_thread_trace_parameter_t>> {
    let mut all = vec![
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU,
            plan.compute_unit,
            0,
        ),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT,
            plan.simds,
            0,
        ),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK,
            plan.engines,
            0,
        ),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE,
            plan.buffer_bytes,
            0,
        ),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL,
            plan.serializes_all.into(),
            0,
        ),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL,
            plan.counter_period,
            0,
        ),
    ];
    if !plan.counters.is_empty() {
        let available = counters::of_agent(agent)?;
        for (name, simds) in &plan.counters {
            let counter = available.iter().find(|it| it.name() == name);
            let id = counter
                .ok_or(ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND)?
                .id();
            all.push((ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER, id, *simds));
        }
    }
    let parameter = |(r#type, value, bits)| rocprofiler_thread_trace_parameter_t {
        r#type,
        value,
        bits,
    };
    Ok(all.into_iter().map(parameter).collect())
}

pub fn trace_dispatches<L: TraceListener>(
    plan: &ThreadTracePlan,
    agents: &[u64],
) -> Result<Context> {
    unsafe extern "C-unwind" fn choose<L: TraceListener>(
        _: rocprofiler_agent_id_t,
        _: rocprofiler_queue_id_t,
        _: rocprofiler_async_correlation_id_t,
        _: u64,
        dispatch: u64,
        _: *mut c_void,
        for_streams: *mut rocprofiler_user_data_t,
    ) -> rocprofiler_thread_trace_control_flags_t {
        // SAFETY: the SDK gives a place for it.
        unsafe { *for_streams = rocprofiler_user_data_t::new(dispatch) };
        match L::choose(dispatch) {
            true => ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP,
            false => ROCPROFILER_THREAD_TRACE_CONTROL_NONE,
        }
    }
    unsafe extern "C-unwind" fn receive<L: TraceListener>(
        agent: rocprofiler_agent_id_t,
        engine: i64,
        bytes: *mut c_void,
        size: usize,
        dispatch: rocprofiler_user_data_t,
    ) {
        // SAFETY: the SDK gives that many.
        let stream = unsafe { slice::from_raw_parts(bytes.cast(), size) };
        L::receive(dispatch.get(), agent.handle, engine as u32, stream);
    }

    let context = Context::new()?;
    for &handle in agents {
        let mut parameters = parameters(plan, handle)?;
        // SAFETY: the list has that length, and neither callback reads its data.
        check(unsafe {
            rocprofiler_configure_dispatch_thread_trace_service(
                context.0,
                rocprofiler_agent_id_t { handle },
                parameters.as_mut_ptr(),
                parameters.len(),
                Some(choose::<L>),
                Some(receive::<L>),
                ptr::null_mut(),
            )
        })?;
    }
    // SAFETY: the bridge gives NULL or the static of that name.
    let watch = unsafe {
        rocscope_bridge_find(THREAD_TRACE_WATCH.as_ptr())
            .cast::<WatchThreadTraces>()
            .as_ref()
    };
    watch.inspect(|watch| watch(L::hear));
    Ok(context)
}
