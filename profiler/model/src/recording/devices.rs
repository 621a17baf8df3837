//! Devices, from the bytes of the SDK's structs.

use std::mem::offset_of;

use rocscope_abi::sdk::*;
use rocscope_format::Agent;

use super::owned;
use crate::{Device, Properties};

/// A field's name, offset and size.
type Layout = [(&'static str, usize, usize)];

macro_rules! layout {
    ($struct:ty: $($field:ident)*) => {
        &[$((stringify!($field), offset_of!($struct, $field), size_of_field(|it: &$struct| &it.$field))),*]
    };
}

const fn size_of_field<S, T>(_: fn(&S) -> &T) -> usize {
    size_of::<T>()
}

const AGENT: &Layout = layout! { rocprofiler_agent_v0_t:
    size cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base
    simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc
    cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu
    max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain drm_render_minor
    num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
    max_engine_clk_ccompute max_engine_clk_fcompute sdma_fw_version fw_version capability
    cu_per_engine max_waves_per_cu family_id workgroup_max_size grid_max_size local_mem_size hive_id
    gpu_id runtime_visibility
};
const LIMITS: &Layout = {
    let workgroup = offset_of!(rocprofiler_agent_v0_t, workgroup_max_dim);
    let grid = offset_of!(rocprofiler_agent_v0_t, grid_max_dim);
    &[
        ("workgroup_max_dim_x", workgroup, 4),
        ("workgroup_max_dim_y", workgroup + 4, 4),
        ("workgroup_max_dim_z", workgroup + 8, 4),
        ("grid_max_dim_x", grid, 4),
        ("grid_max_dim_y", grid + 4, 4),
        ("grid_max_dim_z", grid + 8, 4),
    ]
};
const MEMORY: &Layout = layout! { rocprofiler_agent_mem_bank_t:
    heap_type flags width mem_clk_max size_in_bytes
};
const CACHE: &Layout = layout! { rocprofiler_agent_cache_t:
    processor_id_low size level cache_line_size cache_lines_per_tag association latency r#type
};
const LINK: &Layout = layout! { rocprofiler_agent_io_link_t:
    r#type version_major version_minor node_from node_to weight min_latency max_latency min_bandwidth
    max_bandwidth recommended_transfer_size flags
};

fn number(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let bytes = bytes.get(offset..offset + size)?.iter().rev();
    Some(bytes.fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn properties(bytes: &[u8], layouts: &[&Layout]) -> Properties {
    let read = |&(name, offset, size): &(&'static str, _, _)| {
        Some((
            name.trim_start_matches("r#").into(),
            number(bytes, offset, size)?,
        ))
    };
    Properties(layouts.iter().copied().flatten().filter_map(read).collect())
}

fn array<T>(bytes: &[u8], layout: &Layout) -> Vec<Properties> {
    bytes
        .chunks_exact(size_of::<T>())
        .map(|item| properties(item, &[layout]))
        .collect()
}

pub fn device(agent: &Agent) -> Device {
    let bytes = agent.properties;
    let word = |offset| number(bytes, offset, 4).unwrap_or(0);
    let uuid = bytes.get(offset_of!(rocprofiler_agent_v0_t, uuid)..);
    Device {
        id: agent.id,
        is_gpu: word(offset_of!(rocprofiler_agent_v0_t, r#type))
            == ROCPROFILER_AGENT_TYPE_GPU as u64,
        vendor: owned(agent.vendor_name),
        name: owned(agent.name),
        product: owned(agent.product_name),
        model: owned(agent.model_name),
        node: word(offset_of!(rocprofiler_agent_v0_t, node_id)),
        visible_index: word(offset_of!(rocprofiler_agent_v0_t, logical_node_id)),
        type_index: word(offset_of!(rocprofiler_agent_v0_t, logical_node_type_id)),
        uuid: uuid.and_then(<[u8]>::first_chunk).copied(),
        properties: properties(bytes, &[AGENT, LIMITS]),
        memories: array::<rocprofiler_agent_mem_bank_t>(agent.memory_banks, MEMORY),
        caches: array::<rocprofiler_agent_cache_t>(agent.caches, CACHE),
        links: array::<rocprofiler_agent_io_link_t>(agent.links, LINK),
    }
}
