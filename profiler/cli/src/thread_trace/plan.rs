//! What the recorders are told of `--att`.

use anyhow::{Context, Result, bail, ensure};
use rocscope_metrics::aqlprofile::thread_trace::TraceSettings;
use rocscope_outputs::Format;
use rocscope_session::{ThreadTracePlan, Trigger};

use crate::options::{Settings, values};

const DEFAULT_BUFFER_BYTES: u64 = 96 << 20;
const DEFAULT_COUNTER_PERIOD: u64 = 8;
const ALL_ENGINES: u64 = u32::MAX as u64;
/// What rocprofv3's `--att-activity` samples, in the order that its viewer expects.
const ACTIVITY: [&str; 8] = [
    "SQ_BUSY_CU_CYCLES",
    "SQ_VALU_MFMA_BUSY_CYCLES",
    "SQ_ACTIVE_INST_VALU",
    "SQ_ACTIVE_INST_LDS",
    "SQ_ACTIVE_INST_VMEM",
    "SQ_ACTIVE_INST_FLAT",
    "SQ_ACTIVE_INST_SCA",
    "SQ_ACTIVE_INST_MISC",
];

pub fn plan(settings: &Settings, trigger: &Trigger) -> Result<Option<ThreadTracePlan>> {
    if !settings.advanced_thread_trace.is_on() {
        return Ok(None);
    }
    refuse_conflicts(settings)?;
    let (counters, counter_period) = counters(settings)?;
    let all_or_first = |is_all, all| if is_all { all } else { 1 };
    let bounds = |ranges: &values::Ranges| {
        ranges
            .0
            .iter()
            .map(|it| (*it.start(), *it.end()))
            .collect::<Vec<_>>()
    };
    let mut iterations: Vec<_> = settings
        .kernel_iteration_range
        .iter()
        .flat_map(bounds)
        .collect();
    if iterations.is_empty() {
        iterations.push((1, all_or_first(*trigger != Trigger::WholeRun, u64::MAX)));
    }
    let plan = ThreadTracePlan {
        gpus: settings.att_gpu_index.iter().flat_map(bounds).collect(),
        compute_unit: settings.att_target_cu.unwrap_or(1),
        simds: settings.att_simd_select.unwrap_or(TraceSettings::ALL_SIMDS),
        engines: (settings.att_shader_engine_mask)
            .unwrap_or(all_or_first(settings.writes(Format::Rgp), ALL_ENGINES)),
        buffer_bytes: (settings.att_buffer_size).map_or(DEFAULT_BUFFER_BYTES, |it| it.0),
        serializes_all: settings.att_serialize_all.is_on(),
        counters,
        counter_period,
        iterations,
        names: (settings.kernel_include_regex.as_ref())
            .map_or_else(Vec::new, |it| it.required_texts()),
    };
    ensure!(
        plan.simds <= TraceSettings::ALL_SIMDS,
        "--att-simd-select must be at most 0xF: a compute unit has four SIMDs"
    );
    ensure!(
        TraceSettings::BUFFER_BYTES.contains(&plan.buffer_bytes),
        "--att-buffer-size must be from {}K to {}G",
        TraceSettings::BUFFER_BYTES.start() >> 10,
        TraceSettings::BUFFER_BYTES.end() >> 30
    );
    Ok(Some(plan))
}

fn refuse_conflicts(settings: &Settings) -> Result<()> {
    let refusals = [
        (
            settings.attach.is_some(),
            "--attach; start the program with --paused, and use `rocscope ctl`",
        ),
        (
            settings.flight_recorder.is_some(),
            "--flight-recorder, whose ring is too small for it; use a capture window",
        ),
        (
            settings.stream().is_some(),
            "-d stdout or stderr; name a folder for its files",
        ),
        (
            settings.att_consecutive_kernels.is_some(),
            "--att-consecutive-kernels; --capture-kernel NAME --capture-dispatches N traces the same dispatches, one by one",
        ),
        (
            settings.att_no_detail.is_on(),
            "--att-no-detail; leave that out",
        ),
        (
            settings.att_no_intercept.is_on(),
            "--att-no-intercept; leave that out",
        ),
        (
            settings.att_resource_mode.is_some(),
            "--att-resource-mode; leave that out",
        ),
        (
            settings.att_perfcounter_target_only.is_on(),
            "--att-perfcounter-target-only; leave that out",
        ),
    ];
    match refusals.into_iter().find(|it| it.0) {
        Some((_, what)) => bail!("there is no thread trace with {what}"),
        None => Ok(()),
    }
}

/// Each counter's name with its mask of SIMDs.
type SampledCounters = Vec<(Vec<u8>, u64)>;

/// With their period.
fn counters(settings: &Settings) -> Result<(SampledCounters, u64)> {
    let words = (settings.att_perfcounters.iter()).flat_map(|it| it.split([' ', '\t', '\n', ',']));
    let mut words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
    let mut period = settings.att_perfcounter_ctrl;
    if let Some(activity) = settings.att_activity.filter(|&it| it != 0) {
        ensure!(
            words.is_empty() && period.is_none_or(|it| it == 0),
            "--att-activity contradicts --att-perfcounters and --att-perfcounter-ctrl: it chooses both itself"
        );
        (words, period) = (ACTIVITY.into(), Some(activity));
    }
    ensure!(
        !words.is_empty() || period.is_none_or(|it| it == 0),
        "--att-perfcounter-ctrl needs --att-perfcounters"
    );
    let period = period.unwrap_or(DEFAULT_COUNTER_PERIOD);
    if words.is_empty() || period == 0 {
        return Ok((Vec::new(), 0));
    }
    ensure!(
        !settings.counts(),
        "a thread trace's counters use the same hardware as --pmc and --roofline; give each a run of its own"
    );
    ensure!(
        period <= TraceSettings::MAX_COUNTER_PERIOD,
        "the period of a thread trace's counters must be at most {}",
        TraceSettings::MAX_COUNTER_PERIOD
    );
    ensure!(
        words.len() <= TraceSettings::MAX_COUNTERS,
        "--att-perfcounters takes at most {} counters",
        TraceSettings::MAX_COUNTERS
    );
    let counter = |word: &str| {
        let (name, simds) = word.split_once(':').unwrap_or((word, "0xf"));
        let simds = values::number(&simds.to_lowercase()).ok();
        let simds = simds.filter(|it| (1..=TraceSettings::ALL_SIMDS).contains(it));
        let simds = simds.with_context(|| {
            format!("--att-perfcounters {word}: a mask of SIMDs is from 0x1 to 0xF")
        })?;
        Ok((name.to_uppercase().into(), simds))
    };
    Ok((
        words.into_iter().map(counter).collect::<Result<_>>()?,
        period,
    ))
}
