//! What a process's events refer to.

use std::collections::BTreeMap;

use crate::{CodeObject, Counter, Device, HostFunction, Kernel, Stack};

/// The maps are by id. A damaged source may use an id that is missing here.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// Names and values, if they were recorded. A [`Trace`](crate::Trace) masks the secrets in them.
    pub environment: Vec<(String, String)>,
    pub thread_names: BTreeMap<u32, String>,
    /// In order of node.
    pub devices: Vec<Device>,
    pub code_objects: BTreeMap<u64, CodeObject>,
    pub kernels: BTreeMap<u64, Kernel>,
    pub host_functions: BTreeMap<u64, HostFunction>,
    pub counters: BTreeMap<u64, Counter>,
    pub stacks: BTreeMap<u64, Stack>,
}

impl Tables {
    #[inline]
    pub fn device(&self, id: u64) -> Option<&Device> {
        self.devices.iter().find(|device| device.id == id)
    }

    pub fn counter_name(&self, id: u64) -> &str {
        self.counters.get(&id).map_or("unknown", |it| &it.name)
    }
}
