//! Has the GPUs sampled while a window's work runs, and records the samples of recorded dispatches.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rocscope_format::{LossCause, PcSample};
use rocscope_lean::objects;
use rocscope_recorder_core::description::Description;
use rocscope_sampling::{Choice, Method, RuntimeSupport};
use rocscope_session::{COMGR_LINK, SamplingPlan, Session};
use rocscope_sync::Lock;

use crate::availability;
use crate::recorder::{self, ThreadRecorder};
use crate::sdk::contexts::{Buffer, Context};
use crate::sdk::names;
use crate::sdk::pc_sampling::{self, SampleListener};

/// Only the latest runs of recorded dispatches can still have samples to come.
const MAX_RUNS: usize = 1 << 16;

static SAMPLING: OnceLock<Sampling> = OnceLock::new();
static RECORDED: Lock<IdRuns> = Lock::new(IdRuns(BTreeMap::new()));
static HAS_LINKED_COMGR: AtomicBool = AtomicBool::new(false);

struct Sampling {
    context: Context,
    choice: Choice,
    gpus: Vec<GpuSamples>,
}

struct GpuSamples {
    agent: u64,
    buffer: Buffer,
    lost: AtomicU64,
}

/// A set of mostly consecutive ids: the end of each run, by its start.
struct IdRuns(BTreeMap<u64, u64>);

impl IdRuns {
    fn insert(&mut self, id: u64) {
        let end = self.0.remove(&(id + 1)).unwrap_or(id + 1);
        match self.0.range_mut(..id).next_back().filter(|it| *it.1 == id) {
            Some((_, before)) => *before = end,
            None => _ = self.0.insert(id, end),
        }
        if self.0.len() > MAX_RUNS {
            self.0.pop_first();
        }
    }

    fn run_with(&self, id: u64) -> Option<Range<u64>> {
        let (&start, &end) = self.0.range(..=id).next_back()?;
        (id < end).then_some(start..end)
    }
}

fn report(session: &Session, cause: impl std::fmt::Display) {
    let text = format!("program counters cannot be sampled: {cause}");
    availability::report(&session.folder, &text);
}

pub fn prepare(session: &Session) -> Option<()> {
    let SamplingPlan {
        method,
        unit,
        interval,
    } = session.plan.pc_sampling?;
    let choice = Choice::from_raw(method.into(), unit.into(), interval)?;
    // `report_unavailable` says so.
    RuntimeSupport::loaded().check(choice.method).ok()?;
    let refused = |status: &_| report(session, format_args!("the SDK answers {status:?}"));
    let (context, mut gpus) = (Context::new().inspect_err(refused).ok()?, Vec::new());
    for (agent, gpu) in names::gpus_of_hsa() {
        match gpu.check(choice) {
            // `rocscope` has told the user before the run.
            Err(refusal) if refusal.is_of_the_model() => {}
            Err(refusal) => report(session, refusal),
            Ok(()) => {
                let buffer = pc_sampling::sample::<SampleRecorder>(context, agent, choice);
                let lost = AtomicU64::new(0);
                let sampled = |buffer| GpuSamples {
                    agent,
                    buffer,
                    lost,
                };
                gpus.extend(buffer.inspect_err(refused).map(sampled));
            }
        }
    }
    SAMPLING
        .set(Sampling {
            context,
            choice,
            gpus,
        })
        .ok()
}

/// A program may load its ROCr late.
pub fn report_unavailable(session: &Session) {
    let method = (session.plan.pc_sampling).and_then(|it| Method::from_raw(it.method.into()));
    if let Some(Err(refusal)) = method.map(|it| RuntimeSupport::loaded().check(it)) {
        report(session, refusal);
    }
}

pub fn describe(description: &mut Description) {
    let Some(Sampling { choice, gpus, .. }) = SAMPLING.get() else {
        return;
    };
    for gpu in gpus {
        description.add(&rocscope_format::Sampling {
            agent: gpu.agent,
            method: choice.method as u32,
            unit: choice.unit as u32,
            interval: choice.interval,
        });
    }
}

pub fn is_prepared() -> bool {
    SAMPLING.get().is_some()
}

/// Once it is off, the recording has all samples.
pub fn switch(on: bool) {
    if let Some(sampling) = SAMPLING.get() {
        sampling.context.switch(on);
        (sampling.gpus.iter().filter(|_| !on)).for_each(|gpu| gpu.buffer.flush());
    }
}

#[inline]
pub fn note_recorded(dispatch: u64) {
    if is_prepared() {
        RECORDED.lock().insert(dispatch);
    }
}

#[cold]
fn recorded_run_with(dispatch: u64) -> Option<Range<u64>> {
    RECORDED.lock().run_with(dispatch)
}

pub fn forked() {
    let gpus = SAMPLING.get().into_iter().flat_map(|it| &it.gpus);
    gpus.for_each(|gpu| gpu.lost.store(0, Relaxed));
}

/// Shows `rocscope` the disassembler that knows this program's GPUs, which a Python package may bundle.
fn link_comgr(session: &Session) -> Option<()> {
    let path = objects::find(|object| {
        let is_comgr = object.name().starts_with(b"libamd_comgr");
        is_comgr.then(|| PathBuf::from(OsStr::from_bytes(object.path())))
    });
    let link = session.folder.join(COMGR_LINK);
    std::os::unix::fs::symlink(path?.canonicalize().ok()?, link).ok()
}

pub struct SampleRecorder {
    recorder: ThreadRecorder,
    gpu: &'static GpuSamples,
    /// Dispatches that are known to be recorded.
    recorded: Range<u64>,
    invalid: u64,
}

impl SampleListener for SampleRecorder {
    fn begin(buffer: Buffer) -> Option<Self> {
        let gpu = SAMPLING.get()?.gpus.iter().find(|it| it.buffer == buffer)?;
        let recorder = ThreadRecorder::current()?;
        if !HAS_LINKED_COMGR.swap(true, Relaxed) {
            link_comgr(recorder.output().session);
        }
        Some(Self {
            recorder,
            gpu,
            recorded: 0..0,
            invalid: 0,
        })
    }

    #[inline(always)]
    fn add<T>(&mut self, items: &[T], read: impl Fn(&T) -> Option<PcSample>) {
        let (recorder, agent) = (self.recorder, self.gpu.agent);
        recorder.write_samples(
            items,
            #[inline(always)]
            |item| {
                let Some(sample) = read(item) else {
                    self.invalid += 1;
                    return None;
                };
                self.is_recorded(&sample)
                    .then_some(PcSample { agent, ..sample })
            },
        );
    }

    fn end(self, lost: u64) {
        let lost = lost.saturating_sub(self.gpu.lost.swap(lost, Relaxed));
        recorder::count_lost(lost, LossCause::Samples);
        recorder::count_lost(self.invalid, LossCause::InvalidSamples);
    }
}

impl SampleRecorder {
    #[inline(always)]
    fn is_recorded(&mut self, sample: &PcSample) -> bool {
        match sample.dispatch {
            0 => self.recorder.capture().met_window_since(sample.time),
            id if self.recorded.contains(&id) => true,
            id => recorded_run_with(id).map(|it| self.recorded = it).is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_in_any_order_join_into_runs() {
        let mut runs = IdRuns(BTreeMap::new());
        [5, 3, 9, 4, 6].into_iter().for_each(|id| runs.insert(id));
        let found = [2, 3, 6, 7, 9].map(|id| runs.run_with(id));
        assert_eq!(found, [None, Some(3..7), Some(3..7), None, Some(9..10)]);
    }
}
