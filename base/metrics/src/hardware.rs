//! What is known of a GPU before HSA starts.

use std::collections::BTreeMap;

use rocscope_abi::sdk::rocprofiler_agent_v0_t;

use crate::{Dimension, InstanceShape};

/// A part of the GPU that has counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// aqlprofile's number for it.
    pub id: u32,
    /// How many copies must each be told to count.
    pub selects: u32,
    /// How many events it counts at once.
    pub slots: usize,
    pub shape: InstanceShape,
}

impl Block {
    pub fn has_32_bit_values(&self) -> bool {
        self.shape.size(Dimension::WorkgroupProcessor) > 0
    }
}

/// All that decides which counters a GPU has, and their dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub architecture: String,
    pub chiplets: u32,
    /// Of the whole GPU.
    pub engines: u32,
    pub compute_units: u32,
    pub arrays_per_engine: u32,
}

impl Geometry {
    /// aqlprofile takes any number, and the register then drops its high bits.
    pub(crate) fn highest_event(&self, block: &str) -> u32 {
        match block {
            "GRBM" => 0x3f,
            "TA" | "TD" if self.architecture.starts_with("gfx9") => 0xff,
            "SQ" if !self.architecture.starts_with("gfx125") => 0x1ff,
            _ => 0x3ff,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hardware {
    pub architecture: String,
    /// Expressions use these as constants.
    pub properties: BTreeMap<String, u64>,
}

macro_rules! properties {
    ($($name:ident)*) => {
        pub(crate) const PROPERTIES: &[&str] = &[$(stringify!($name)),*];

        impl Hardware {
            pub fn of(agent: &rocprofiler_agent_v0_t, architecture: String) -> Self {
                let properties = [$((stringify!($name).into(), agent.$name.into())),*];
                Self { architecture, properties: properties.into() }
            }
        }
    };
}

properties! {
    cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base simd_id_base
    max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size array_count simd_arrays_per_engine
    cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain
    drm_render_minor hive_id num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
    max_engine_clk_ccompute max_engine_clk_fcompute num_xcc cu_count num_shader_banks max_waves_per_cu
}

impl Hardware {
    pub fn property(&self, name: &str) -> u64 {
        self.properties.get(name).copied().unwrap_or(0)
    }

    pub fn geometry(&self) -> Geometry {
        Geometry {
            architecture: self.architecture.clone(),
            chiplets: self.property("num_xcc") as u32,
            engines: self.property("num_shader_banks") as u32,
            compute_units: self.property("cu_count") as u32,
            arrays_per_engine: self.property("simd_arrays_per_engine") as u32,
        }
    }
}
