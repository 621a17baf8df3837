//! The machine's CPUs and GPUs, as the kernel driver describes them.

use core::ffi::{c_char, c_void};

use crate::sdk::*;

c_enum! {
    /// Which struct `rocprofiler_query_available_agents` hands out.
    pub enum rocprofiler_agent_version_t {
        ROCPROFILER_AGENT_INFO_VERSION_NONE = 0,
        ROCPROFILER_AGENT_INFO_VERSION_0 = 1,
        ROCPROFILER_AGENT_INFO_VERSION_LAST = 2,
    }
}

/// One cache of an agent.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_agent_cache_t {
    /// The first of the processors that share it.
    pub processor_id_low: u64,
    /// In kilobytes.
    pub size: u64,
    pub level: u32,
    pub cache_line_size: u32,
    pub cache_lines_per_tag: u32,
    /// Its associativity.
    pub association: u32,
    /// In nanoseconds.
    pub latency: u32,
    pub r#type: HsaCacheType,
}

/// A link from one agent to another.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_agent_io_link_t {
    pub r#type: HSA_IOLINKTYPE,
    pub version_major: u32,
    pub version_minor: u32,
    pub node_from: u32,
    pub node_to: u32,
    /// The relative cost of using it.
    pub weight: u32,
    /// In nanoseconds.
    pub min_latency: u32,
    pub max_latency: u32,
    /// In megabytes a second.
    pub min_bandwidth: u32,
    pub max_bandwidth: u32,
    pub recommended_transfer_size: u32,
    pub flags: HSA_LINKPROPERTY,
}

/// One bank of an agent's memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_agent_mem_bank_t {
    pub heap_type: HSA_HEAPTYPE,
    pub flags: HSA_MEMORYPROPERTY,
    /// Of the bus, in bits.
    pub width: u32,
    /// In megahertz.
    pub mem_clk_max: u32,
    pub size_in_bytes: u64,
}

/// Which runtimes may use an agent, given `ROCR_VISIBLE_DEVICES` and its relatives.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_agent_runtime_visiblity_t {
    /// ```c
    /// uint32_t hsa : 1;
    /// uint32_t hip : 1;
    /// uint32_t rccl : 1;
    /// uint32_t rocdecode : 1;
    /// uint32_t reserved : 28;
    /// ```
    pub bits: u32,
}

impl rocprofiler_agent_runtime_visiblity_t {
    pub const HSA: u32 = 1 << 0;
    pub const HIP: u32 = 1 << 1;
    pub const RCCL: u32 = 1 << 2;
    pub const ROCDECODE: u32 = 1 << 3;
}

/// A CPU or a GPU. Most fields carry the property of the same name in
/// `/sys/class/kfd/kfd/topology/nodes`. The arrays and strings last as long as the process.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_agent_v0_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub id: rocprofiler_agent_id_t,
    pub r#type: rocprofiler_agent_type_t,
    pub cpu_cores_count: u32,
    pub simd_count: u32,
    pub mem_banks_count: u32,
    pub caches_count: u32,
    pub io_links_count: u32,
    pub cpu_core_id_base: u32,
    pub simd_id_base: u32,
    pub max_waves_per_simd: u32,
    pub lds_size_in_kb: u32,
    pub gds_size_in_kb: u32,
    pub num_gws: u32,
    pub wave_front_size: u32,
    pub num_xcc: u32,
    pub cu_count: u32,
    pub array_count: u32,
    /// The number of shader engines.
    pub num_shader_banks: u32,
    pub simd_arrays_per_engine: u32,
    pub cu_per_simd_array: u32,
    pub simd_per_cu: u32,
    pub max_slots_scratch_cu: u32,
    /// 10000 * major + 100 * minor + stepping.
    pub gfx_target_version: u32,
    pub vendor_id: u16,
    pub device_id: u16,
    /// PCI bus, device and function.
    pub location_id: u32,
    /// PCI domain.
    pub domain: u32,
    pub drm_render_minor: u32,
    pub num_sdma_engines: u32,
    pub num_sdma_xgmi_engines: u32,
    pub num_sdma_queues_per_engine: u32,
    pub num_cp_queues: u32,
    /// The CPU's top clock, in megahertz.
    pub max_engine_clk_ccompute: u32,
    /// The GPU's top clock, in megahertz.
    pub max_engine_clk_fcompute: u32,
    pub sdma_fw_version: HSA_ENGINE_VERSION,
    pub fw_version: HSA_ENGINE_ID,
    pub capability: HSA_CAPABILITY,
    pub cu_per_engine: u32,
    pub max_waves_per_cu: u32,
    pub family_id: u32,
    pub workgroup_max_size: u32,
    pub grid_max_size: u32,
    pub local_mem_size: u64,
    pub hive_id: u64,
    /// The driver's id for a GPU; zero for a CPU.
    pub gpu_id: u64,
    pub workgroup_max_dim: rocprofiler_dim3_t,
    pub grid_max_dim: rocprofiler_dim3_t,
    pub mem_banks: *const rocprofiler_agent_mem_bank_t,
    pub caches: *const rocprofiler_agent_cache_t,
    pub io_links: *const rocprofiler_agent_io_link_t,
    /// For a GPU its architecture, such as `gfx90a`.
    pub name: *const c_char,
    pub vendor_name: *const c_char,
    pub product_name: *const c_char,
    pub model_name: *const c_char,
    /// The node's number in the driver's topology.
    pub node_id: u32,
    /// Its position among all agents.
    pub logical_node_id: i32,
    /// Its position among agents of its type.
    pub logical_node_type_id: i32,
    pub runtime_visibility: rocprofiler_agent_runtime_visiblity_t,
    pub uuid: rocprofiler_uuid_t,
}

/// The current agent struct.
pub type rocprofiler_agent_t = rocprofiler_agent_v0_t;

/// Receives all agents at once, as pointers to the struct that `version` names.
pub type rocprofiler_query_available_agents_cb_t = Option<
    unsafe extern "C-unwind" fn(
        version: rocprofiler_agent_version_t,
        agents: *mut *const c_void,
        num_agents: usize,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t,
>;

unsafe extern "C-unwind" {
    /// Calls `callback` once and returns its result. `agent_size` is the size of the agent struct
    /// that the caller was compiled with.
    pub fn rocprofiler_query_available_agents(
        version: rocprofiler_agent_version_t,
        callback: rocprofiler_query_available_agents_cb_t,
        agent_size: usize,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;
}
