//! CPUs and GPUs.

use std::mem::offset_of;

use rocscope_abi::sdk::*;
use rocscope_format as format;

use crate::AgentIndex;
use crate::support::text::owned;

/// Pairs each named field of `rocprofiler_agent_v0_t` with its place.
macro_rules! properties {
    ($($field:ident)*) => {
        &[$((stringify!($field), offset_of!(rocprofiler_agent_v0_t, $field), size_of_field(|agent| &agent.$field))),*]
    };
}

const fn size_of_field<T>(_: fn(&rocprofiler_agent_v0_t) -> &T) -> usize {
    size_of::<T>()
}

const PROPERTIES: &[(&str, usize, usize)] = properties! {
    size cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base
    simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc
    cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu
    max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain drm_render_minor
    num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
    max_engine_clk_ccompute max_engine_clk_fcompute sdma_fw_version fw_version capability
    cu_per_engine max_waves_per_cu family_id workgroup_max_size grid_max_size local_mem_size hive_id
    gpu_id node_id logical_node_id logical_node_type_id runtime_visibility
};

pub struct Agent {
    pub id: u64,
    pub name: String,
    pub vendor_name: String,
    pub product_name: String,
    pub model_name: String,
    /// Such as `Agent 1` or `GPU 0`, as the options ask.
    pub label: String,
    bytes: Vec<u8>,
}

impl Agent {
    pub(super) fn new(record: &format::Agent, index: AgentIndex) -> Self {
        let mut agent = Self {
            id: record.id,
            name: owned(record.name),
            vendor_name: owned(record.vendor_name),
            product_name: owned(record.product_name),
            model_name: owned(record.model_name),
            label: String::new(),
            bytes: record.properties.to_vec(),
        };
        agent.bytes.resize(size_of::<rocprofiler_agent_v0_t>(), 0);
        agent.label = match index {
            AgentIndex::Absolute => format!("Agent {}", agent.node()),
            AgentIndex::Relative => format!("Agent {}", agent.property("logical_node_id")),
            AgentIndex::TypeRelative => format!("{} {}", agent.type_name(), agent.type_index()),
        };
        agent
    }

    fn read(&self, offset: usize, size: usize) -> u64 {
        let bytes = self.bytes[offset..offset + size].iter().rev();
        bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// The fields that are single numbers, by their names in C.
    pub fn properties(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let read = |&(name, offset, size)| (name, self.read(offset, size));
        PROPERTIES.iter().map(read)
    }

    /// One of [`Self::properties`], whatever the case of `name`.
    pub fn property(&self, name: &str) -> u64 {
        let found = self.properties().find(|it| it.0.eq_ignore_ascii_case(name));
        found.expect("the name is one of PROPERTIES").1
    }

    pub fn node(&self) -> u64 {
        self.read(offset_of!(rocprofiler_agent_v0_t, node_id), 4)
    }

    /// Its number among the agents of its type.
    pub fn type_index(&self) -> u64 {
        self.read(offset_of!(rocprofiler_agent_v0_t, logical_node_type_id), 4)
    }

    pub fn type_number(&self) -> u32 {
        self.read(offset_of!(rocprofiler_agent_v0_t, r#type), 4) as u32
    }

    pub fn is_gpu(&self) -> bool {
        self.type_number() == ROCPROFILER_AGENT_TYPE_GPU as u32
    }

    pub fn type_name(&self) -> &'static str {
        if self.is_gpu() { "GPU" } else { "CPU" }
    }

    /// The largest workgroup and the largest grid.
    pub fn max_dimensions(&self) -> [[u32; 3]; 2] {
        [
            offset_of!(rocprofiler_agent_v0_t, workgroup_max_dim),
            offset_of!(rocprofiler_agent_v0_t, grid_max_dim),
        ]
        .map(|offset| [0, 4, 8].map(|axis| self.read(offset + axis, 4) as u32))
    }

    pub fn uuid(&self) -> &[u8] {
        &self.bytes[offset_of!(rocprofiler_agent_v0_t, uuid)..][..size_of::<rocprofiler_uuid_t>()]
    }
}
