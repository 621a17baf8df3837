//! Counters sampled at a fixed rate by the streaming performance monitor.

use crate::sdk::*;

/// One sample of all chosen counters.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_spm_record_t {
    pub counters: *mut rocprofiler_counter_record_t,
    pub counters_count: u64,
}

unsafe extern "C-unwind" {
    /// Declared for source compatibility: no library exports it.
    pub fn rocprofiler_configure_spm_service(
        context_id: rocprofiler_context_id_t,
        buffer_id: rocprofiler_buffer_id_t,
        counter_config: rocprofiler_counter_config_id_t,
        interval: u64,
    ) -> rocprofiler_status_t;
}
