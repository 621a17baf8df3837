//! What the SDK knows of kinds, operations and agents.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::{ptr, slice};

use rocscope_abi::sdk::*;
use rocscope_format::Agent;
use rocscope_sampling::SamplingGpu;

use crate::sys::c_text;

pub fn of_kind(kind: rocprofiler_buffer_tracing_kind_t) -> &'static [u8] {
    let mut name = ptr::null();
    // SAFETY: the name's place is valid, its length's is optional, and the SDK's names are static.
    unsafe {
        rocprofiler_query_buffer_tracing_kind_name(kind, &raw mut name, ptr::null_mut());
        c_text(name)
    }
}

/// The names of operations 0, 1 and so on, each followed by a zero byte.
pub fn of_operations(kind: rocprofiler_buffer_tracing_kind_t) -> Vec<u8> {
    let name_of = |operation| {
        let mut name = ptr::null();
        // SAFETY: as in `of_kind`.
        unsafe {
            let status = rocprofiler_query_buffer_tracing_kind_operation_name(
                kind,
                operation,
                &raw mut name,
                ptr::null_mut(),
            );
            (status == ROCPROFILER_STATUS_SUCCESS).then(|| c_text(name))
        }
    };
    // Some kinds have no operation 0.
    let names = [name_of(0).unwrap_or_default()]
        .into_iter()
        .chain((1..).map_while(name_of));
    names
        .flat_map(|name| name.iter().copied().chain([0]))
        .collect()
}

type AgentVisitor<'a> = &'a mut dyn FnMut(&rocprofiler_agent_v0_t);

fn visit_each(mut visit: AgentVisitor) {
    unsafe extern "C-unwind" fn visit_all(
        _: rocprofiler_agent_version_t,
        agents: *mut *const c_void,
        count: usize,
        visit: *mut c_void,
    ) -> rocprofiler_status_t {
        for index in 0..count {
            // SAFETY: the SDK gives `count` agents of the size asked for, and `visit` is the caller's.
            unsafe { (*visit.cast::<AgentVisitor>())(&*agents.add(index).read().cast()) };
        }
        ROCPROFILER_STATUS_SUCCESS
    }

    let (version, size) = (
        ROCPROFILER_AGENT_INFO_VERSION_0,
        size_of::<rocprofiler_agent_v0_t>(),
    );
    // SAFETY: the callback takes a visitor as its data.
    unsafe {
        rocprofiler_query_available_agents(version, Some(visit_all), size, (&raw mut visit).cast())
    };
}

/// # Safety
/// `items` is NULL, or points to `count` items that outlive the result.
unsafe fn bytes_of<'a, T>(items: *const T, count: u32) -> &'a [u8] {
    if items.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(items.cast(), count as usize * size_of::<T>()) }
}

/// `visit` takes an agent, and whether it is a GPU.
pub fn for_each_agent(visit: &mut dyn FnMut(Agent, bool)) {
    visit_each(&mut |agent| {
        // SAFETY: the SDK's agents have valid texts and lists.
        let record = unsafe {
            Agent {
                id: agent.id.handle,
                properties: bytes_of(agent, 1),
                name: c_text(agent.name),
                vendor_name: c_text(agent.vendor_name),
                product_name: c_text(agent.product_name),
                model_name: c_text(agent.model_name),
                memory_banks: bytes_of(agent.mem_banks, agent.mem_banks_count),
                caches: bytes_of(agent.caches, agent.caches_count),
                links: bytes_of(agent.io_links, agent.io_links_count),
            }
        };
        visit(record, agent.r#type == ROCPROFILER_AGENT_TYPE_GPU);
    });
}

/// The GPUs that `ROCR_VISIBLE_DEVICES` doesn't hide, with their ids.
pub fn gpus_of_hsa() -> Vec<(u64, SamplingGpu)> {
    let mut gpus = Vec::new();
    visit_each(&mut |agent| {
        let visibility = agent.runtime_visibility.bits & rocprofiler_agent_runtime_visiblity_t::HSA;
        if agent.r#type == ROCPROFILER_AGENT_TYPE_GPU && visibility != 0 {
            gpus.push((agent.id.handle, SamplingGpu::of(agent)));
        }
    });
    gpus
}
