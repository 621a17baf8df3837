//! Turns settings into what the recorders are told. Contradictions are refused here, before the run.

use anyhow::{Context, Result, bail, ensure};
use rocscope_sampling::CONSENT_VARIABLE;
use rocscope_session::{
    Counted, CounterPlan, Period, Plan, SamplingPlan, SlowRange, Subject, TraceKind, TraceKinds,
    Trigger,
};
use rocscope_sync::clock::boottime_ns;

use crate::options::values::{self, Name, Size};
use crate::options::{PeriodUnit, Settings, Switch};
use crate::say;

const SMALLEST_LIMIT: u64 = 16 << 10;

/// Switches on what other options imply, and the defaults of a plain run.
pub fn resolve(settings: &mut Settings) {
    // Unlike `--runtime-trace`, this asks for the driver's events by name.
    if settings.kfd_trace == Switch::On {
        let parts = [
            &mut settings.kfd_page_migration_trace,
            &mut settings.kfd_page_mapping_trace,
            &mut settings.kfd_queue_trace,
            &mut settings.kfd_dropped_events_trace,
        ];
        for part in parts.into_iter().filter(|part| **part == Switch::Unset) {
            *part = Switch::On;
        }
    }
    settings.apply_implications();
    if settings.domains(Switch::is_on) == TraceKinds::NONE {
        // These two are about rocprofv3's tables.
        if settings.summary_output_file.is_some() || settings.summary_units.is_some() {
            settings.summary.imply();
        } else if settings.summary == Switch::Unset {
            settings.overview.imply();
        }
        if settings.hip_trace != Switch::Off {
            settings.hip_runtime_trace.imply();
        }
        settings.kernel_trace.imply();
        settings.memory_copy_trace.imply();
        settings.marker_trace.imply();
        settings.memory_allocation_trace.imply();
        settings.apply_implications();
    }
    if settings.pytorch.is_on() {
        settings.marker_trace.imply();
    }
    if settings.samples() {
        // The default format has no place for samples.
        settings.overview.imply();
    }
    if needs_kernels(settings).is_some() {
        settings.kernel_trace.imply();
    }
    if settings.selected_regions.is_on()
        && !(settings.collection_period.is_empty() && settings.collection_period_ns.is_empty())
    {
        say!("--selected-regions overrides --collection-period");
    }
}

/// An option that makes no sense without dispatches.
fn needs_kernels(settings: &Settings) -> Option<&'static str> {
    let options = [
        ("pmc", settings.counts()),
        ("capture-after", settings.capture_after.is_some()),
        ("pc-sampling", settings.samples()),
        ("capture-kernel", settings.capture_kernel.is_some()),
        ("att", settings.advanced_thread_trace.is_on()),
        ("capture-dispatches", settings.capture_dispatches.is_some()),
        ("serialize-kernels", settings.serialize_kernels.is_on()),
        ("save-code-objects", settings.save_code_objects.is_on()),
    ];
    options
        .into_iter()
        .find_map(|(name, is_given)| is_given.then_some(name))
}

pub fn plan(settings: &Settings) -> Result<Plan> {
    let domains = settings.domains(Switch::is_on);
    ensure!(
        domains != TraceKinds::NONE
            || ![
                settings.stats,
                settings.summary,
                settings.summary_per_domain
            ]
            .contains(&Switch::On),
        "there can be no statistics: everything that could be traced is switched off"
    );
    if let Some(name) = needs_kernels(settings).filter(|_| !domains.has(TraceKind::Kernels)) {
        bail!("--{name} needs --kernel-trace, which is switched off");
    }
    ensure!(
        !settings.pytorch.is_on() || settings.attach.is_none(),
        "--pytorch cannot reach a program that is already running"
    );
    ensure!(
        cfg!(target_arch = "x86_64") || !settings.call_stacks.is_on(),
        "--call-stacks works only on x86-64"
    );
    let limit = |name, size: Option<Size>| {
        let bytes = size.map(|size| size.0);
        ensure!(
            bytes.is_none_or(|bytes| bytes >= SMALLEST_LIMIT),
            "--{name} must be at least {}K",
            SMALLEST_LIMIT >> 10
        );
        Ok(bytes)
    };
    let (ring_bytes, window_bytes) = (
        limit("flight-recorder", settings.flight_recorder)?,
        limit("capture-size", settings.capture_size)?,
    );
    ensure!(
        ring_bytes.and(window_bytes).is_none(),
        "--capture-size contradicts --flight-recorder, which never fills up"
    );
    ensure!(
        ring_bytes.is_some() || settings.dump_on_range.is_none(),
        "--dump-on-range needs --flight-recorder"
    );
    let ranks = settings.profile_mpi_ranks.iter().flat_map(|ranks| &ranks.0);
    let trigger = trigger(settings)?;
    Ok(Plan {
        start: boottime_ns(),
        run: 0,
        domains: match settings.call_stacks.is_on() && domains != TraceKinds::NONE {
            true => domains.with(TraceKind::CallStacks),
            false => domains,
        },
        required: settings.domains(|switch| switch == Switch::On),
        openmp_operations: settings.openmp_operations().unwrap_or_default(),
        ranks: ranks.map(|range| range.clone().into_inner()).collect(),
        thread_trace: crate::thread_trace::plan(settings, &trigger)?,
        trigger,
        excluded_ranges: settings
            .capture_exclude
            .iter()
            .map(|it| it.0.clone().into())
            .collect(),
        shares_windows: settings.capture_all_processes.is_on(),
        window_bytes,
        ring_bytes,
        slow_range: settings
            .dump_on_range
            .as_ref()
            .map(|it| slow_range(&it.0))
            .transpose()
            .context("--dump-on-range")?,
        counters: counters(settings)?,
        pc_sampling: sampling(settings)?,
        label_kernels: settings.kernel_rename.is_on(),
        save_code_objects: settings.save_code_objects.is_on(),
        save_environment: settings.save_environment.is_on(),
        serialize_kernels: settings.serialize_kernels.is_on(),
        rank_variables: match (
            settings.mpi_world_rank_variable.as_deref(),
            settings.mpi_world_size_variable.as_deref(),
        ) {
            (Some(rank), size) => Some((rank.into(), size.unwrap_or_default().into())),
            (None, Some(_)) => bail!("--mpi-world-size-variable needs --mpi-world-rank-variable"),
            (None, None) => None,
        },
    })
}

fn counters(settings: &Settings) -> Result<Option<CounterPlan>> {
    if !settings.counts() {
        ensure!(
            !settings.counter_collection.is_on(),
            "ROCPROF_COUNTER_COLLECTION is on, but no hardware counters are named"
        );
        return Ok(None);
    }
    ensure!(
        !settings.roofline.is_on() || settings.pmc_groups.is_empty(),
        "--roofline contradicts pmc_groups"
    );
    ensure!(
        settings.pmc.is_empty() || settings.pmc_groups.is_empty(),
        "--pmc contradicts pmc_groups"
    );
    ensure!(
        settings.flight_recorder.is_none(),
        "hardware counters make kernels run one at a time, which a flight recorder must not; \
         count a part of the run with --paused or --attach"
    );
    ensure!(
        settings.pmc_group_interval != Some(0),
        "pmc_group_interval must be at least 1"
    );
    let groups = settings.pmc.iter().chain(&settings.pmc_groups);
    Ok(Some(CounterPlan {
        groups: groups
            .map(|group| group.0.iter().map(|it| it.to_string().into()).collect())
            .collect(),
        interval: settings.pmc_group_interval.unwrap_or(1),
        definitions: settings.extra_definitions()?.unwrap_or_default().1.into(),
    }))
}

/// `None` too while the GPUs have yet to be asked for what the user left open.
fn sampling(settings: &Settings) -> Result<Option<SamplingPlan>> {
    if !settings.samples() {
        return Ok(None);
    }
    ensure!(
        settings.pc_sampling.is_on()
            || settings.pc_sampling_beta_enabled.is_on()
            || rocscope_sync::env::flag(CONSENT_VARIABLE) == Some(true),
        "AMD warns that sampling program counters can hang a GPU; add --pc-sampling to accept that"
    );
    let rivals = [
        (settings.counts(), "hardware counters"),
        (settings.advanced_thread_trace.is_on(), "--att"),
    ];
    if let Some((_, rival)) = rivals.into_iter().find(|it| it.0) {
        bail!(
            "sampling program counters together with {rival} can hang the GPU; give each a run of its own"
        );
    }
    ensure!(
        settings.attach.is_none(),
        "program counters cannot be sampled with --attach; start the program with --paused, and use `rocscope ctl`"
    );
    let (method, unit) = (settings.pc_sampling_method, settings.pc_sampling_unit);
    let Some(interval) = settings.pc_sampling_interval else {
        return Ok(None);
    };
    ensure!(interval > 0, "--pc-sampling-interval must be at least 1");
    ensure!(
        method.is_some() || unit.is_some(),
        "--pc-sampling-interval needs --pc-sampling-unit: time, in microseconds, or cycles"
    );
    Ok(method.zip(unit).map(|(method, unit)| SamplingPlan {
        method: method as u8,
        unit: unit as u8,
        interval,
    }))
}

fn slow_range(value: &str) -> Result<SlowRange> {
    let parts = value.rsplit_once(':').filter(|(text, _)| !text.is_empty());
    let (text, limit) = parts.context("expected a range's text and a time, such as step:30s")?;
    Ok(SlowRange {
        text: text.into(),
        limit: values::time(limit)?,
    })
}

fn trigger(settings: &Settings) -> Result<Trigger> {
    let mut triggers = Vec::new();
    let periods = periods(settings)?;
    if settings.selected_regions.is_on() {
        triggers.push((
            "selected-regions",
            Trigger::SelectedRegions {
                nested: settings.selected_regions_ref_count.is_on(),
            },
        ));
    } else if !periods.is_empty() {
        triggers.push(("collection-period", Trigger::Periods(periods)));
    }
    triggers.extend(
        settings
            .paused
            .is_on()
            .then_some(("paused", Trigger::Commands)),
    );
    triggers.extend(
        settings
            .attach
            .is_some()
            .then_some(("attach", Trigger::Commands)),
    );
    for (name, subject) in subjects(settings)? {
        triggers.push((name, Trigger::Counted(counted(settings, subject)?)));
    }
    if let [(one, _), (other, _), ..] = triggers[..] {
        bail!("--{one} contradicts --{other}: only one trigger can open windows");
    }
    let trigger = triggers
        .pop()
        .map(|(_, trigger)| trigger)
        .unwrap_or_default();
    ensure!(
        matches!(trigger, Trigger::Counted(_)) || settings.capture_repeat.is_none(),
        "--capture-repeat needs --capture-range, --capture-kernel or --capture-dispatches"
    );
    ensure!(
        settings.capture_range.is_some()
            || settings.capture_kernel.is_some()
            || settings.capture_occurrences.is_none(),
        "--capture-occurrences needs --capture-range or --capture-kernel"
    );
    ensure!(
        matches!(
            trigger,
            Trigger::Counted(_) | Trigger::SelectedRegions { .. }
        ) || !settings.capture_all_processes.is_on(),
        "--capture-all-processes needs --capture-range, --capture-kernel, --capture-dispatches or --selected-regions"
    );
    Ok(trigger)
}

fn subjects(settings: &Settings) -> Result<Vec<(&'static str, Subject)>> {
    let mut subjects = Vec::new();
    let named = [
        (
            "capture-kernel",
            &settings.capture_kernel,
            Subject::Kernel as fn(_) -> _,
        ),
        ("capture-range", &settings.capture_range, Subject::Range),
    ];
    for (name, text, subject) in named {
        let Some(text) = text.as_ref().map(|it| it.0.as_str()) else {
            continue;
        };
        ensure!(!text.trim_matches(':').is_empty(), "--{name} needs a name");
        subjects.push((name, subject(text.into())));
    }
    if settings.capture_after.is_some() {
        subjects.push(("capture-after", Subject::AnyDispatch));
    } else if subjects.is_empty() && settings.capture_dispatches.is_some() {
        subjects.push(("capture-dispatches", Subject::AnyDispatch));
    }
    Ok(subjects)
}

fn counted(settings: &Settings, subject: Subject) -> Result<Counted> {
    let dispatches = settings.capture_dispatches;
    ensure!(
        dispatches != Some(0),
        "--capture-dispatches 0 would capture nothing"
    );
    let occurrences = settings
        .capture_occurrences
        .as_ref()
        .map_or("1", |it| &it.0);
    let (first, last) = values::range(occurrences)
        .context("--capture-occurrences")?
        .into_inner();
    ensure!(first > 0, "--capture-occurrences counts from 1");
    let (first, last) = match subject {
        Subject::AnyDispatch => (
            settings.capture_after.unwrap_or(0).saturating_add(1),
            u64::MAX,
        ),
        Subject::Kernel(_) if dispatches.is_some() && first == last => (first, u64::MAX),
        _ => (first, last),
    };
    let windows = endless_if_zero(settings.capture_repeat.unwrap_or(1));
    let ends = last != u64::MAX || dispatches.is_some() || settings.capture_size.is_some();
    ensure!(
        ends || windows == 1,
        "--capture-repeat needs a window that ends: add --capture-dispatches"
    );
    Ok(Counted {
        subject,
        first,
        last,
        dispatches: dispatches.unwrap_or(u64::MAX),
        windows,
    })
}

fn endless_if_zero(count: u64) -> u64 {
    if count == 0 { u64::MAX } else { count }
}

pub fn periods(settings: &Settings) -> Result<Vec<Period>> {
    let (texts, PeriodUnit(unit)) = match &settings.collection_period[..] {
        [] => (&settings.collection_period_ns[..], PeriodUnit(1)),
        texts => (
            texts,
            settings
                .collection_period_unit
                .unwrap_or(PeriodUnit::SECOND),
        ),
    };
    let period = |text: &str| {
        let [delay, length, repeats] = text.split(':').collect::<Vec<_>>()[..] else {
            bail!("expected DELAY:LENGTH:REPEAT")
        };
        let (delay, length) = (values::scaled(delay, unit)?, values::scaled(length, unit)?);
        ensure!(length > 0, "a length of 0 would record nothing");
        Ok(Period {
            delay,
            length,
            repeats: endless_if_zero(values::number(repeats)?),
        })
    };
    let periods = texts
        .iter()
        .map(|Name(text)| period(text).with_context(|| format!("--collection-period {text}")));
    let periods = periods.collect::<Result<Vec<_>>>()?;
    ensure!(
        periods
            .iter()
            .rev()
            .skip(1)
            .all(|period| period.repeats != u64::MAX),
        "--collection-period: nothing can follow a period that repeats for ever"
    );
    Ok(periods)
}

/// What did not happen, if no window ever opened.
pub fn never_fired(trigger: &Trigger) -> Option<String> {
    let text = String::from_utf8_lossy;
    Some(match trigger {
        Trigger::WholeRun => return None,
        Trigger::SelectedRegions { .. } => "the program never called roctxProfilerResume".into(),
        Trigger::Periods(_) => "the program traced nothing during a collection period".into(),
        Trigger::Commands => "`rocscope ctl PID start` never reached the program".into(),
        Trigger::Counted(Counted { subject, first, .. }) => match subject {
            Subject::AnyDispatch => format!("no process reached dispatch {first}"),
            Subject::Kernel(name) => format!(
                "no process reached dispatch {first} of a kernel named `{}`",
                text(name)
            ),
            Subject::Range(name) => format!(
                "no process reached occurrence {first} of the range `{}`",
                text(name)
            ),
        },
    })
}
