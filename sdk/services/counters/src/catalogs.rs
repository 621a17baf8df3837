//! The counters of this machine's GPUs, with their ids. Nothing is read until a tool asks.

use rocscope_abi::sdk::*;
use rocscope_gpu::Agent;
use rocscope_metrics::{Catalog, Definitions, Dimension, Formula, Hardware, Metric, aqlprofile};
use rocscope_sdk_core::{Result, tool};
use rocscope_sync::{Lock, Registry, warn, warn_once};
use std::ffi::{CStr, CString, c_char};
use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;

/// A record's id has its counter's above the positions.
const COUNTER_SHIFT: u32 = 48;

/// `None` until they are first loaded or used.
static DEFINITIONS: Lock<Option<Definitions>> = Lock::new(None);
/// GPUs of one architecture may differ in size, and then have different ids.
static KINDS: Registry<Kind, 32> = Registry::new();

/// The counters of the GPUs that are alike.
pub(crate) struct Kind {
    pub catalog: Catalog,
    ids: Range<u64>,
    infos: Vec<OnceLock<Info>>,
}

struct Info(rocprofiler_counter_info_v1_t);

// SAFETY: it points to data that is never changed or freed.
unsafe impl Send for Info {}
// SAFETY: as above.
unsafe impl Sync for Info {}

fn refuse(cause: String) -> rocprofiler_status_t {
    warn!("{cause}");
    ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT
}

pub fn load_definitions(yaml: &[u8], appends: bool) -> Result {
    const ORIGIN: &str = "the tool's counter definitions";
    let yaml = str::from_utf8(yaml).map_err(|error| refuse(format!("{ORIGIN}: {error}")))?;
    // Some tools count the final NUL.
    let (yaml, mut current) = (yaml.trim_end_matches('\0'), DEFINITIONS.lock());
    if KINDS.get(0).is_some() {
        return Err(ROCPROFILER_STATUS_ERROR);
    }
    let loaded = match appends {
        true => (current
            .clone()
            .map_or_else(Definitions::from_environment, Ok))
        .and_then(|earlier| earlier.with(yaml, ORIGIN)),
        false => Definitions::only(yaml, ORIGIN),
    };
    *current = Some(loaded.map_err(refuse)?);
    Ok(())
}

pub fn find_gpu(id: rocprofiler_agent_id_t) -> Result<(&'static Agent, Hardware)> {
    let agent = (rocscope_gpu::agents().iter())
        .find(|agent| agent.id.handle == id.handle)
        .ok_or(ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND)?;
    if agent.r#type != ROCPROFILER_AGENT_TYPE_GPU {
        return Err(ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED);
    }
    // SAFETY: every agent has a name.
    let name = unsafe { CStr::from_ptr(agent.name) }.to_string_lossy();
    Ok((agent, Hardware::of(agent, name.into())))
}

impl Kind {
    pub fn of(hardware: &Hardware) -> Result<&'static Self> {
        let geometry = hardware.geometry();
        let known = || KINDS.iter().find(|kind| kind.catalog.geometry == geometry);
        let unavailable = |cause| {
            warn_once!("{cause}");
            ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE
        };
        if let Some(kind) = known() {
            return Ok(kind);
        }
        aqlprofile::open().map_err(unavailable)?;
        let mut current = DEFINITIONS.lock();
        if let Some(kind) = known() {
            return Ok(kind);
        }
        let definitions = current
            .take()
            .map_or_else(Definitions::from_environment, Ok);
        let definitions = current.insert(definitions.map_err(unavailable)?);
        let catalog = Catalog::load(definitions, hardware).map_err(unavailable)?;
        let catalog = catalog.ok_or(ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED)?;
        if let Some((_, sentence)) = catalog.unusable.iter().find(|it| it.0.place.is_some()) {
            warn!("a counter is left out: {sentence}");
        }
        let first = KINDS.iter().last().map_or(1, |kind| kind.ids.end);
        let ids = first..first + catalog.metrics.len() as u64;
        let infos = ids.clone().map(|_| OnceLock::new()).collect();
        let kind = (ids.end <= u16::MAX.into()).then(|| {
            KINDS.add(|_| Self {
                catalog,
                ids,
                infos,
            })
        });
        drop(current);
        // The last dispatches are read at exit, when aqlprofile's statics must still be there.
        tool::finalize_before_later_destructors();
        kind.flatten()
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }
}

#[derive(Clone, Copy)]
pub struct KnownCounter {
    pub(crate) id: u64,
    pub(crate) kind: &'static Kind,
    pub(crate) metric: &'static Metric,
    info: &'static OnceLock<Info>,
}

pub fn counters_of(agent: rocprofiler_agent_id_t) -> Result<Vec<rocprofiler_counter_id_t>> {
    let ids = Kind::of(&find_gpu(agent)?.1)?.ids.clone();
    Ok(ids
        .map(|handle| rocprofiler_counter_id_t { handle })
        .collect())
}

pub fn counter_of_record(record: u64) -> rocprofiler_counter_id_t {
    rocprofiler_counter_id_t {
        handle: record >> COUNTER_SHIFT,
    }
}

pub fn position_of_record(record: u64, dimension: u64) -> Result<usize> {
    let known = Dimension::ALL
        .into_iter()
        .find(|&it| it as u64 == dimension);
    let shift = known.ok_or(ROCPROFILER_STATUS_ERROR_DIM_NOT_FOUND)?.shift();
    Ok((record >> shift) as usize % (1 << Dimension::BITS))
}

fn keep_text(text: &str) -> *const c_char {
    CString::new(text).unwrap_or_default().into_raw()
}

/// A count, and a list of pointers to the items.
fn keep_list<T>(items: impl Iterator<Item = T>) -> (u64, *mut *const T) {
    let items = items.collect::<Vec<_>>().leak().iter();
    let pointers = items.map(ptr::from_ref).collect::<Vec<_>>().leak();
    (pointers.len() as u64, pointers.as_mut_ptr())
}

impl KnownCounter {
    pub fn find(id: rocprofiler_counter_id_t) -> Result<Self> {
        let of_kind = |kind: &'static Kind| {
            let index = id.handle.checked_sub(kind.ids.start)? as usize;
            Some(Self {
                id: id.handle,
                kind,
                metric: kind.catalog.metrics.get(index)?,
                info: kind.infos.get(index)?,
            })
        };
        (KINDS.iter().find_map(of_kind)).ok_or(ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND)
    }

    pub fn definition(self) -> &'static rocscope_metrics::Definition {
        &self.metric.definition
    }

    pub fn instances(self) -> usize {
        self.metric.shape.instances()
    }

    pub(crate) fn record_id(self, instance: usize) -> u64 {
        let positions = self.metric.shape.positions(instance);
        positions.fold(self.id << COUNTER_SHIFT, |id, (it, at)| {
            id | (at as u64) << it.shift()
        })
    }

    pub fn dimensions(self) -> impl Iterator<Item = rocprofiler_counter_record_dimension_info_t> {
        self.metric.shape.dimensions().map(|(dimension, size)| {
            rocprofiler_counter_record_dimension_info_t {
                name: dimension.c_name().as_ptr(),
                instance_size: size,
                id: dimension as u64,
            }
        })
    }

    /// What it points to lives for ever.
    pub fn info(self) -> rocprofiler_counter_info_v1_t {
        self.info.get_or_init(|| Info(self.describe())).0
    }

    fn describe(self) -> rocprofiler_counter_info_v1_t {
        const CONSTANT: u8 = 1;
        const DERIVED: u8 = 2;
        let definition = &self.metric.definition;
        let (block, expression, bits) = match &definition.formula {
            Formula::Property => ("", "", CONSTANT),
            Formula::Event { block, .. } => (block.as_str(), "", 0),
            Formula::Derived { text, .. } => ("", text.as_str(), DERIVED),
        };
        let instance = |instance| {
            let position =
                |(dimension, index): (Dimension, _)| rocprofiler_counter_dimension_info_t {
                    size: size_of::<rocprofiler_counter_dimension_info_t>() as u64,
                    dimension_name: dimension.c_name().as_ptr(),
                    index,
                };
            let (dimensions_count, dimensions) =
                keep_list(self.metric.shape.positions(instance).map(position));
            rocprofiler_counter_record_dimension_instance_info_t {
                size: size_of::<rocprofiler_counter_record_dimension_instance_info_t>() as u64,
                instance_id: self.record_id(instance),
                counter_id: self.id,
                dimensions_count,
                dimensions,
            }
        };
        let (dimensions_count, dimensions) = keep_list(self.dimensions());
        let (dimensions_instances_count, dimensions_instances) =
            keep_list((0..self.instances()).map(instance));
        rocprofiler_counter_info_v1_t {
            size: size_of::<rocprofiler_counter_info_v1_t>() as u64,
            id: rocprofiler_counter_id_t { handle: self.id },
            name: keep_text(&definition.name),
            description: keep_text(&definition.description),
            block: keep_text(block),
            expression: keep_text(expression),
            bits,
            dimensions_count,
            dimensions,
            dimensions_instances_count,
            dimensions_instances,
        }
    }
}
