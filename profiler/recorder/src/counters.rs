//! Has the recorded dispatches counted, and keeps their values until they are written with them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rocscope_abi::sdk::ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED as NO_DEFINITIONS;
use rocscope_format::{Tagged, put_counter};
use rocscope_recorder_core::description::Description;
use rocscope_session::{CounterPlan, Session};
use rocscope_sync::Lock;

use crate::sdk::contexts::{Context, Result};
use crate::sdk::counters::{self, Config, Info, Listener, Value};
use crate::sdk::names;
use crate::{availability, recorder};

static CONTEXT: OnceLock<Result<Context>> = OnceLock::new();
/// What the present session counts. A process that is attached to has one session after another.
static COUNTING: Lock<Option<Arc<Counting>>> = Lock::new(None);
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
/// Those of the first session that counted, after which the SDK takes no others.
static DEFINITIONS: OnceLock<Vec<u8>> = OnceLock::new();
/// By dispatch, from the SDK's callback for its counters to the one for its end, which comes next.
static RECEIVED: Lock<BTreeMap<u64, Vec<u8>>> = Lock::new(BTreeMap::new());

thread_local! {
    static LAST_RECORDED: Cell<u64> = const { Cell::new(0) };
}

struct Counting {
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
            let described = with_operands(&chosen, &available);
            descriptions.extend(described.iter().map(|counter| counter.record(agent)));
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

/// Adds the derived and constant counters that their expressions name. A reader needs those to tell
/// whether a counter's values may be summed.
fn with_operands(chosen: &[Info], available: &[Info]) -> Vec<Info> {
    let (mut all, mut next) = (chosen.to_vec(), 0);
    while let Some(&counter) = all.get(next) {
        next += 1;
        let words = (counter.expression()).split(|it| !it.is_ascii_alphanumeric() && *it != b'_');
        for word in words {
            let is_named = |it: &&Info| it.name() == word;
            if !all.iter().any(|it| is_named(&it)) {
                all.extend(available.iter().find(is_named).filter(|it| !it.is_event()));
            }
        }
    }
    all
}

impl Counting {
    fn new(plan: &CounterPlan) -> Result<Self> {
        CONTEXT.get().copied().transpose()?;
        if DEFINITIONS.set(plan.definitions.clone()).is_ok() && !plan.definitions.is_empty() {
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
        })
    }
}

impl Listener for Counting {
    fn choose(dispatch: u64, agent: u64) -> Option<Config> {
        (LAST_RECORDED.get() == dispatch).then_some(())?;
        let counting = COUNTING.lock().clone()?;
        let gpu = counting.gpus.iter().find(|gpu| gpu.agent == agent)?;
        let turn = (gpu.dispatches.fetch_add(1, Relaxed) / counting.interval) as usize;
        *gpu.configs.get(turn.checked_rem(gpu.configs.len())?)?
    }

    fn receive(dispatch: u64, values: &[Value]) {
        recorder::guarded(|| {
            if !IS_COUNTING.load(Relaxed) {
                return;
            }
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
pub fn subscribe() {
    CONTEXT.get_or_init(counters::count_dispatches::<Counting>);
}

/// Sets up what a session counts, if anything.
pub fn prepare(session: &Session) {
    release();
    let Some(plan) = &session.plan.counters else {
        return;
    };
    let refuse = |cause: &str| {
        let problem = format!("hardware counters cannot be collected: {cause}");
        availability::report(&session.folder, &problem);
    };
    if !plan.definitions.is_empty() && DEFINITIONS.get().is_some_and(|it| *it != plan.definitions) {
        return refuse(
            "the process keeps the definitions with which it first counted, and -E has others",
        );
    }
    match Counting::new(plan) {
        Ok(counting) => {
            *COUNTING.lock() = Some(Arc::new(counting));
            IS_COUNTING.store(true, Relaxed);
        }
        Err(status) => refuse(&format!("the SDK answers {status:?}")),
    }
}

/// Gives back what the latest session took.
pub fn release() {
    IS_COUNTING.store(false, Relaxed);
    let Some(counting) = COUNTING.lock().take() else {
        return;
    };
    let configs = counting.gpus.iter().flat_map(|gpu| &gpu.configs).flatten();
    configs.for_each(|&config| counters::destroy_config(config));
    RECEIVED.lock().clear();
}

/// Follows the tracing of kernels.
pub fn switch(on: bool) {
    if let Some(Ok(context)) = CONTEXT.get() {
        context.switch(on && IS_COUNTING.load(Relaxed));
    }
}

pub fn describe(description: &mut Description) {
    let counting = COUNTING.lock().clone();
    let gpus = counting.iter().flat_map(|counting| &counting.gpus);
    let records = gpus.flat_map(|gpu| &gpu.descriptions);
    (records.filter_map(|record| Tagged::of(record))).for_each(|record| description.add(&record));
}

/// The dispatch that this thread is launching will be recorded, and so is worth counting.
#[inline]
pub fn note_recorded(dispatch: u64) {
    if IS_COUNTING.load(Relaxed) {
        LAST_RECORDED.set(dispatch);
    }
}

#[inline]
pub fn is_counting() -> bool {
    IS_COUNTING.load(Relaxed)
}

pub fn take_values(dispatch: u64) -> Option<Vec<u8>> {
    is_counting().then_some(())?;
    RECEIVED.lock().remove(&dispatch)
}
