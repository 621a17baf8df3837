//! Has the recorded dispatches counted, and keeps their values until they are written with them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rocscope_abi::sdk::ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED as NO_DEFINITIONS;
use rocscope_format::{Tagged, put_counter};
use rocscope_recorder_core::description::Description;
use rocscope_session::{CounterPlan, Session};
use rocscope_sync::Lock;

use crate::sdk::contexts::{Context, Result};
use crate::sdk::counters::{self, Config, Info, Listener, Value};
use crate::sdk::names;
use crate::{availability, recorder};

static COUNTING: OnceLock<Counting> = OnceLock::new();
/// By dispatch, from the SDK's callback for its counters to the one for its end, which comes next.
static RECEIVED: Lock<BTreeMap<u64, Vec<u8>>> = Lock::new(BTreeMap::new());

thread_local! {
    static LAST_RECORDED: Cell<u64> = const { Cell::new(0) };
}

struct Counting {
    context: Context,
    interval: u64,
    gpus: Vec<Gpu>,
}

struct Gpu {
    agent: u64,
    /// For each group, unless this GPU has none of its counters.
    configs: Vec<Option<Config>>,
    descriptions: Vec<Vec<u8>>,
    dispatches: AtomicU64,
}

impl Gpu {
    /// `index` is its number among the GPUs.
    fn new(agent: u64, index: usize, plan: &CounterPlan) -> Result<Self> {
        let available = counters::of_agent(agent).or_else(|status| match status {
            NO_DEFINITIONS => Ok(Vec::new()),
            _ => Err(status),
        })?;
        let (mut configs, mut descriptions) = (Vec::new(), Vec::new());
        let suffix = format!(":device={index}");
        for group in &plan.groups {
            let is_named = |counter: &Info| {
                let mut suffixes = group
                    .iter()
                    .filter_map(|it| it.strip_prefix(counter.name()));
                suffixes.any(|it| it.is_empty() || it == suffix.as_bytes())
            };
            let chosen: Vec<_> = available.iter().copied().filter(is_named).collect();
            descriptions.extend(chosen.iter().map(|counter| counter.record(agent)));
            configs.push(
                (!chosen.is_empty())
                    .then(|| counters::new_config(agent, &chosen))
                    .transpose()?,
            );
        }
        Ok(Self {
            agent,
            configs,
            descriptions,
            dispatches: AtomicU64::new(0),
        })
    }
}

impl Counting {
    fn new(plan: &CounterPlan) -> Result<Self> {
        if !plan.definitions.is_empty() {
            counters::append_definitions(&plan.definitions)?;
        }
        let mut agents = Vec::new();
        names::for_each_agent(&mut |agent, is_gpu| agents.extend(is_gpu.then_some(agent.id)));
        let gpus = agents.into_iter().enumerate();
        Ok(Self {
            gpus: gpus
                .map(|(index, agent)| Gpu::new(agent, index, plan))
                .collect::<Result<_>>()?,
            interval: plan.interval.max(1),
            context: counters::count_dispatches::<Self>()?,
        })
    }
}

impl Listener for Counting {
    fn choose(dispatch: u64, agent: u64) -> Option<Config> {
        let counting = COUNTING.get().filter(|_| LAST_RECORDED.get() == dispatch)?;
        let gpu = counting.gpus.iter().find(|gpu| gpu.agent == agent)?;
        let turn = (gpu.dispatches.fetch_add(1, Relaxed) / counting.interval) as usize;
        *gpu.configs.get(turn.checked_rem(gpu.configs.len())?)?
    }

    fn receive(dispatch: u64, values: &[Value]) {
        recorder::guarded(|| {
            let mut bytes = Vec::new();
            for same in values.chunk_by(|a, b| counters::counter_of(a) == counters::counter_of(b)) {
                let id = same.first().map_or(0, counters::counter_of);
                put_counter(&mut bytes, id, same.iter().map(|it| it.counter_value));
            }
            RECEIVED.lock().insert(dispatch, bytes);
        });
    }
}

/// Call it before subscribing to dispatches, since the SDK calls back in that order.
pub fn prepare(session: &Session) {
    match session.plan.counters.as_ref().map(Counting::new) {
        Some(Ok(counting)) => _ = COUNTING.set(counting),
        Some(Err(status)) => availability::report(
            &session.folder,
            &format!("hardware counters cannot be collected: the SDK answers {status:?}"),
        ),
        None => {}
    }
}

pub fn context() -> Option<Context> {
    COUNTING.get().map(|counting| counting.context)
}

pub fn describe(description: &mut Description) {
    let gpus = COUNTING
        .get()
        .into_iter()
        .flat_map(|counting| &counting.gpus);
    let records = gpus.flat_map(|gpu| &gpu.descriptions);
    (records.filter_map(|record| Tagged::of(record))).for_each(|record| description.add(&record));
}

/// The dispatch that this thread is launching will be recorded, and so is worth counting.
#[inline]
pub fn note_recorded(dispatch: u64) {
    if COUNTING.get().is_some() {
        LAST_RECORDED.set(dispatch);
    }
}

#[inline]
pub fn take_values(dispatch: u64) -> Option<Vec<u8>> {
    COUNTING.get()?;
    RECEIVED.lock().remove(&dispatch)
}
