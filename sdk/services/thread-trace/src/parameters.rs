//! A tool's list of parameters.

use rocscope_abi::sdk::*;
use rocscope_counters::catalogs::KnownCounter;
use rocscope_metrics::aqlprofile::thread_trace::TraceSettings;
use rocscope_sdk_core::Result;

const INVALID: rocprofiler_status_t = ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;

/// `rocprofiler_thread_trace_parameter_t`, whose type C may give any value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TraceParameter {
    kind: u32,
    value: u64,
    simd_mask: u8,
}

const _: () =
    assert!(size_of::<TraceParameter>() == size_of::<rocprofiler_thread_trace_parameter_t>());

/// The settings, and whether untraced dispatches are serialised too.
pub fn read(parameters: &[TraceParameter]) -> Result<(TraceSettings, bool)> {
    let mut serializes_all = false;
    let mut settings = TraceSettings {
        compute_unit: 1,
        simds: TraceSettings::ALL_SIMDS,
        engines: 1,
        buffer_bytes: 128 << 20,
        counters: Vec::new(),
        counter_period: 0,
    };
    for &TraceParameter {
        kind,
        value,
        simd_mask,
    } in parameters
    {
        match rocprofiler_thread_trace_parameter_type_t::from_raw(kind).ok_or(INVALID)? {
            ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU => settings.compute_unit = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK => settings.engines = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE => settings.buffer_bytes = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT => settings.simds = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL => settings.counter_period = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER => {
                let counter = KnownCounter::find(rocprofiler_counter_id_t { handle: value })?;
                let event = counter.definition().sq_event().ok_or(INVALID)?;
                settings.counters.push((event, u32::from(simd_mask & 0xf)));
            }
            ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL => serializes_all = value != 0,
            ROCPROFILER_THREAD_TRACE_PARAMETER_LAST => return Err(INVALID),
        }
    }
    let is_valid = settings.compute_unit <= TraceSettings::MAX_COMPUTE_UNIT
        && settings.simds <= TraceSettings::ALL_SIMDS
        && TraceSettings::BUFFER_BYTES.contains(&settings.buffer_bytes)
        && settings.counters.len() <= TraceSettings::MAX_COUNTERS
        && settings.counter_period <= TraceSettings::MAX_COUNTER_PERIOD;
    is_valid
        .then_some((settings, serializes_all))
        .ok_or(INVALID)
}
