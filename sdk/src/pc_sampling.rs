//! Sampling program counters.

use crate::contexts::configurable;
use crate::edge::*;
use rocscope_gpu::Agent;
use rocscope_sampling::{CONSENT_VARIABLE, Choice};
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sync::{contain, env};

/// AMD's answer without the user's consent. Some tools always ask, and sample if they may.
fn check_consent() -> Result {
    (env::flag(CONSENT_VARIABLE) == Some(true))
        .then_some(())
        .ok_or(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED)
}

fn find_agent(id: rocprofiler_agent_id_t) -> Result<&'static Agent> {
    let mut agents = rocscope_gpu::agents().iter().copied();
    let found = agents.find(|agent| agent.id.handle == id.handle);
    found.ok_or(ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND)
}

exports! {
    fn rocprofiler_configure_pc_sampling_service(
        context: rocprofiler_context_id_t,
        agent: rocprofiler_agent_id_t,
        method: u32,
        unit: u32,
        interval: u64,
        buffer: rocprofiler_buffer_id_t,
        _flags: c_int,
    ) -> Status {
        locking(|| {
            check_consent()?;
            rocscope_sdk_core::tool::being_configured()?;
            let (agent, context, buffer) = (find_agent(agent)?, configurable(context)?, Buffer::find(buffer)?);
            let choice = required(Choice::from_raw(method, unit, interval))?;
            rocscope_pc_sampling::configure(context, agent, choice, buffer)
        })
    }

    fn rocprofiler_query_pc_sampling_agent_configurations(
        agent: rocprofiler_agent_id_t,
        callback: rocprofiler_available_pc_sampling_configurations_cb_t,
        data: *mut c_void,
    ) -> Status {
        let query = || {
            check_consent()?;
            let (agent, callback) = (find_agent(agent)?, required(callback)?);
            Ok((callback, rocscope_pc_sampling::configurations(agent)?))
        };
        match contain(query).unwrap_or(Err(ROCPROFILER_STATUS_ERROR)) {
            // SAFETY: the tool gave us this function and its data.
            Ok((callback, found)) => unsafe { callback(found.as_ptr(), found.len(), data) },
            Err(status) => status,
        }
    }
}
