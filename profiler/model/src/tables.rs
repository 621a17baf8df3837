//! What a process's events refer to.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    CodeObject, Counter, CounterValue, Device, HostFunction, Instruction, Kernel, SamplingInterval,
    Stack, ThreadTrace,
};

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
    /// By dispatch.
    pub thread_traces: BTreeMap<u64, ThreadTrace>,
    /// One for each device whose program counters were sampled.
    pub sampling: Vec<SamplingInterval>,
    /// By code object and offset.
    pub instructions: FxHashMap<(u64, u64), Instruction>,
}

impl Tables {
    #[inline]
    pub fn device(&self, id: u64) -> Option<&Device> {
        self.devices.iter().find(|device| device.id == id)
    }

    /// One figure for each counter: the sum of its instances, or for a ratio their mean.
    pub fn counter_totals(&self, values: &[CounterValue]) -> impl Iterator<Item = CounterValue> {
        let instances = values.chunk_by(|first, second| first.counter == second.counter);
        CounterValue::sums(values)
            .zip(instances)
            .map(|(mut total, instances)| {
                if instances.len() > 1
                    && self
                        .counters
                        .get(&total.counter)
                        .is_some_and(|it| it.is_ratio)
                {
                    total.value /= instances.len() as f64;
                }
                total
            })
    }

    pub fn counter_name(&self, id: u64) -> &str {
        self.counters.get(&id).map_or("unknown", |it| &it.name)
    }
}
