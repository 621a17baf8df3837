//! Describes CUDA's devices as agents, each before its first use.

use std::mem::offset_of;

use rocscope_abi::sdk::*;
use rocscope_format::Agent;
use rocscope_recorder_core::output::Output;

use super::record::RawRecord;
use crate::layout::*;

/// The host is node 0 and the GPUs follow. An agent's id is its node plus 1.
pub const HOST: u64 = 1;

struct Properties([u8; size_of::<rocprofiler_agent_v0_t>()]);

macro_rules! set {
    ($properties:ident, $($field:ident = $bytes:expr),*) => {
        $($properties.set(offset_of!(rocprofiler_agent_v0_t, $field), &$bytes);)*
    };
}

impl Properties {
    fn new(kind: rocprofiler_agent_type_t, node: u32, index: u32) -> Self {
        let mut it = Self([0; _]);
        set!(
            it,
            size = size_of::<Self>().to_le_bytes(),
            r#type = (kind as u32).to_le_bytes(),
            node_id = node.to_le_bytes(),
            logical_node_id = node.to_le_bytes(),
            logical_node_type_id = index.to_le_bytes()
        );
        it
    }

    fn set(&mut self, offset: usize, bytes: &[u8]) {
        if let Some(field) = self.0.get_mut(offset..offset + bytes.len()) {
            field.copy_from_slice(bytes);
        }
    }
}

/// The devices that have been described.
pub struct Devices(Vec<u32>);

impl Devices {
    pub fn new(output: &Output) -> Self {
        output.describe(&Agent {
            id: HOST,
            properties: &Properties::new(ROCPROFILER_AGENT_TYPE_CPU, 0, 0).0,
            name: b"CPU",
            vendor_name: b"CPU",
            product_name: b"CPU",
            ..Agent::default()
        });
        Self(Vec::new())
    }

    #[inline]
    pub fn agent(&mut self, device: u32, output: &Output) -> u64 {
        if !self.0.contains(&device) {
            self.describe(device, None, output);
        }
        agent_id(device)
    }

    pub fn add(&mut self, record: RawRecord, output: &Output) {
        let device = record.u32(DEVICE_ID);
        if record.bytes(DEVICE_IS_VISIBLE) != [0] && !self.0.contains(&device) {
            self.describe(device, Some(record), output);
        }
    }

    #[cold]
    fn describe(&mut self, device: u32, record: Option<RawRecord>, output: &Output) {
        self.0.push(device);
        let mut it = Properties::new(ROCPROFILER_AGENT_TYPE_GPU, device.saturating_add(1), device);
        let mut name = "GPU".to_owned();
        if let Some(record) = record {
            name = format!(
                "sm_{}{}",
                record.u32(DEVICE_MAJOR),
                record.u32(DEVICE_MINOR)
            );
            set!(
                it,
                cu_count = record.bytes::<4>(DEVICE_PROCESSORS),
                wave_front_size = record.bytes::<4>(DEVICE_WARP),
                max_waves_per_cu = record.bytes::<4>(DEVICE_WARPS),
                local_mem_size = record.bytes::<8>(DEVICE_MEMORY),
                uuid = record.bytes::<16>(DEVICE_UUID)
            );
        }
        output.describe(&Agent {
            id: agent_id(device),
            properties: &it.0,
            name: name.as_bytes(),
            vendor_name: b"NVIDIA",
            product_name: record.map_or(b"NVIDIA GPU".as_slice(), RawRecord::name),
            ..Agent::default()
        });
    }
}

fn agent_id(device: u32) -> u64 {
    HOST + 1 + u64::from(device)
}
