//! Sets of counters that are collected together, and the records that they give.

use crate::catalogs::{self, Kind, KnownCounter};
use crate::probe::Probe;
use rocscope_abi::sdk::*;
use rocscope_gpu::Agent;
use rocscope_metrics::aqlprofile::{self, Select};
use rocscope_metrics::{Hardware, Program};
use rocscope_sdk_core::Result;
use rocscope_sync::Lock;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Far from other handles and from addresses, since tools pass in ids that they have not initialised.
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(0x5c03_0000_0000_0001);
static CONFIGS: Lock<BTreeMap<u64, Arc<Config>>> = Lock::new(BTreeMap::new());
static REGISTERED: Lock<Vec<(u64, aqlprofile::RegisteredGpu)>> = Lock::new(Vec::new());

pub(crate) struct Config {
    pub agent: rocprofiler_agent_id_t,
    pub gpu: aqlprofile::RegisteredGpu,
    pub kind: &'static Kind,
    pub program: Program,
    counters: Vec<KnownCounter>,
    record_ids: Vec<u64>,
    /// Where each of aqlprofile's samples goes in the program's memory.
    places: OnceLock<Vec<usize>>,
    pub spare_probes: Lock<Vec<Probe>>,
    pub has_counted: AtomicBool,
}

fn register(agent: &Agent, hardware: &Hardware) -> Result<aqlprofile::RegisteredGpu> {
    let mut registered = REGISTERED.lock();
    if let Some(&(_, gpu)) = registered.iter().find(|it| it.0 == agent.id.handle) {
        return Ok(gpu);
    }
    let gpu = aqlprofile::RegisteredGpu::register(hardware);
    let gpu = gpu.map_err(|_| ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED)?;
    registered.push((agent.id.handle, gpu));
    Ok(gpu)
}

/// The counters of `earlier` are added, if it is a live config.
pub fn create(
    agent_id: rocprofiler_agent_id_t,
    ids: &[rocprofiler_counter_id_t],
    earlier: rocprofiler_counter_config_id_t,
) -> Result<rocprofiler_counter_config_id_t> {
    let (agent, hardware) = catalogs::find_gpu(agent_id)?;
    let (kind, mut counters) = (Kind::of(&hardware)?, Vec::<KnownCounter>::new());
    let inherited = Config::find(earlier).map(|it| it.counters.clone());
    let asked = ids.iter().map(|&id| KnownCounter::find(id));
    for counter in asked.chain(inherited.into_iter().flatten().map(Ok)) {
        let counter = counter?;
        if !std::ptr::eq(counter.kind, kind) {
            return Err(ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT);
        }
        if counters.iter().all(|known| known.id != counter.id) {
            counters.push(counter);
        }
    }
    let events = counters.iter().flat_map(|it| &it.metric.events);
    if !kind.catalog.fits(&events.copied().collect()) {
        return Err(ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT);
    }
    let names = counters.iter().map(|it| it.metric.definition.name.as_str());
    let program = kind.catalog.compile(names, &hardware);
    let record_ids =
        |&it: &KnownCounter| (0..it.instances()).map(move |instance| it.record_id(instance));
    let config = Config {
        agent: agent_id,
        gpu: register(agent, &hardware)?,
        kind,
        program: program.map_err(|_| ROCPROFILER_STATUS_ERROR_AST_GENERATION_FAILED)?,
        record_ids: counters.iter().flat_map(record_ids).collect(),
        counters,
        places: OnceLock::new(),
        spare_probes: Lock::default(),
        has_counted: AtomicBool::new(false),
    };
    let handle = NEXT_HANDLE.fetch_add(1, Relaxed);
    CONFIGS.lock().insert(handle, Arc::new(config));
    Ok(rocprofiler_counter_config_id_t { handle })
}

/// Work in flight keeps its config.
pub fn destroy(id: rocprofiler_counter_config_id_t) {
    let removed = CONFIGS.lock().remove(&id.handle);
    drop(removed);
}

impl Config {
    pub fn find(id: rocprofiler_counter_config_id_t) -> Option<Arc<Self>> {
        CONFIGS.lock().get(&id.handle).cloned()
    }

    pub fn record_count(&self) -> usize {
        self.record_ids.len()
    }

    /// Constants alone need no packets.
    pub fn uses_hardware(&self) -> bool {
        !self.program.events.is_empty()
    }

    fn place(&self, select: Select, sample: u64) -> Option<usize> {
        let (_, values) = self.program.events.iter().find(|(event, _)| {
            (event.block, event.number, event.accumulation as u32)
                == (select.block, select.number, select.accumulation)
        })?;
        let block = self.kind.catalog.block(select.block)?;
        Some(values.range().start + self.gpu.instance(block, select, sample)?)
    }

    /// The program's memory, with the events as `probe` last read them.
    pub fn read(&self, probe: Option<&Probe>) -> Option<Vec<f64>> {
        let mut memory = self.program.new_memory();
        let Some(probe) = probe else {
            return Some(memory);
        };
        if self.places.get().is_none() {
            let mut samples = Vec::new();
            probe.visit(|select, sample, _| samples.push((select, sample)))?;
            let places = samples
                .into_iter()
                .map(|(select, id)| self.place(select, id));
            let _ = self.places.set(places.collect::<Option<_>>()?);
        }
        let mut places = self.places.get()?.iter();
        probe.visit(|_, _, value| {
            if let Some(sum) = places.next().and_then(|&place| memory.get_mut(place)) {
                *sum += value as f64;
            }
        })?;
        Some(memory)
    }

    /// The parts of the program's memory whose hardware counts only to 2³².
    pub fn narrow_events(&self) -> impl Iterator<Item = Range<usize>> {
        let is_narrow = |id| {
            self.kind
                .catalog
                .block(id)
                .is_some_and(|it| it.has_32_bit_values())
        };
        let events = self.program.events.iter();
        events
            .filter(move |(it, _)| is_narrow(it.block))
            .map(|(_, values)| values.range())
    }

    pub fn records(
        &self,
        memory: &mut [f64],
        dispatch_id: u64,
        user_data: rocprofiler_user_data_t,
    ) -> Vec<rocprofiler_counter_record_t> {
        self.program.run(memory);
        let values =
            (self.program.results.iter()).flat_map(|it| memory.get(it.range()).unwrap_or_default());
        let record = |(&id, &counter_value)| rocprofiler_counter_record_t {
            id,
            counter_value,
            dispatch_id,
            user_data,
            agent_id: self.agent,
        };
        let mut records = Vec::with_capacity(self.record_count());
        records.extend(self.record_ids.iter().zip(values).map(record));
        records
    }
}
