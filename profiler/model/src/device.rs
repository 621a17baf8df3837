//! CPUs and GPUs.

use std::borrow::Cow;

use crate::DeviceNumbering;

#[derive(Clone, Debug, Default)]
pub struct Device {
    /// Not 0.
    pub id: u64,
    pub is_gpu: bool,
    /// Such as `AMD` or `NVIDIA`.
    pub vendor: String,
    /// For a GPU its architecture, such as `gfx942`.
    pub name: String,
    pub product: String,
    pub model: String,
    /// Its number among the host's devices, among those that the process could see, and among those
    /// of the latter that are of its type.
    pub node: u64,
    pub visible_index: u64,
    pub type_index: u64,
    pub uuid: Option<[u8; 16]>,
    pub properties: Properties,
    pub memories: Vec<Properties>,
    pub caches: Vec<Properties>,
    /// Its connections to other devices.
    pub links: Vec<Properties>,
}

/// Numbers by their names. What AMD's driver has a name for has that name, such as `cu_count`.
#[derive(Clone, Debug, Default)]
pub struct Properties(pub Vec<(Cow<'static, str>, u64)>);

impl Properties {
    /// The case of `name` does not matter.
    pub fn get(&self, name: &str) -> Option<u64> {
        let found = self.0.iter().find(|it| it.0.eq_ignore_ascii_case(name));
        found.map(|it| it.1)
    }
}

impl Device {
    pub fn type_name(&self) -> &'static str {
        if self.is_gpu { "GPU" } else { "CPU" }
    }

    /// The two parts of a label such as `Agent 1` or `GPU 0`.
    pub fn numbered(&self, numbering: DeviceNumbering) -> (&'static str, u64) {
        match numbering {
            DeviceNumbering::Absolute => ("Agent", self.node),
            DeviceNumbering::Relative => ("Agent", self.visible_index),
            DeviceNumbering::TypeRelative => (self.type_name(), self.type_index),
        }
    }
}
