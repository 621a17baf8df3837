//! Turns settings into what the recorders are told. Contradictions are refused here, before the run.

use anyhow::{Context, Result, bail, ensure};
use rocscope_session::{Counted, Period, Plan, SlowRange, Subject, TraceKind, TraceKinds, Trigger};
use rocscope_sync::clock::boottime_ns;

use crate::options::{Settings, values};
use crate::say;

const SMALLEST_LIMIT: u64 = 16 << 10;

const DOMAINS: [(&str, TraceKind); 14] = [
    ("marker-trace", TraceKind::Markers),
    ("kernel-trace", TraceKind::Kernels),
    ("memory-copy-trace", TraceKind::Copies),
    ("memory-allocation-trace", TraceKind::Allocations),
    ("scratch-memory-trace", TraceKind::Scratch),
    ("hip-runtime-trace", TraceKind::HipRuntime),
    ("hip-compiler-trace", TraceKind::HipCompiler),
    ("hsa-core-trace", TraceKind::HsaCore),
    ("hsa-amd-trace", TraceKind::HsaAmd),
    ("hsa-image-trace", TraceKind::HsaImage),
    ("hsa-finalizer-trace", TraceKind::HsaFinalizer),
    ("rccl-trace", TraceKind::Rccl),
    ("rocdecode-trace", TraceKind::RocDecode),
    ("rocjpeg-trace", TraceKind::RocJpeg),
];

/// In an order in which one pass resolves them all. An explicit `false` beats an implication.
#[rustfmt::skip]
const IMPLICATIONS: [(&str, &[&str]); 6] = [
    ("sys-trace", &["runtime-trace", "hip-trace", "hsa-trace"]),
    ("runtime-trace", &["hip-runtime-trace", "marker-trace", "rccl-trace", "rocdecode-trace", "rocjpeg-trace", "kernel-trace",
        "memory-copy-trace", "memory-allocation-trace", "scratch-memory-trace"]),
    ("hip-trace", &["hip-runtime-trace", "hip-compiler-trace"]),
    ("hsa-trace", &["hsa-core-trace", "hsa-amd-trace", "hsa-image-trace", "hsa-finalizer-trace"]),
    ("kokkos-trace", &["marker-trace", "kernel-rename"]),
    ("selected-regions-ref-count", &["selected-regions"]),
];

const NEED_KERNELS: [&str; 3] = ["capture-after", "capture-kernel", "capture-dispatches"];

/// Switches on what other options imply, and the defaults of a plain run.
pub fn resolve(settings: &mut Settings) {
    for (option, implied) in IMPLICATIONS {
        if settings.is_on(option) {
            implied.iter().for_each(|name| settings.imply(name, [true]));
        }
    }
    if domains(settings) == TraceKinds::NONE {
        if !settings.has("summary") {
            // Nobody asked for it, so it stays out of the program's own output.
            settings.imply("summary-output-file", ["stderr"]);
        }
        let hip = (!settings.is_off("hip-trace")).then_some("hip-runtime-trace");
        for name in [
            "kernel-trace",
            "memory-copy-trace",
            "marker-trace",
            "summary",
        ]
        .into_iter()
        .chain(hip)
        {
            settings.imply(name, [true]);
        }
    }
    if needs_kernels(settings).is_some() {
        settings.imply("kernel-trace", [true]);
    }
}

fn needs_kernels(settings: &Settings) -> Option<&'static str> {
    let switches = ["serialize-kernels", "save-code-objects"];
    NEED_KERNELS
        .into_iter()
        .find(|name| settings.has(name))
        .or(switches.into_iter().find(|name| settings.is_on(name)))
}

fn domains(settings: &Settings) -> TraceKinds {
    DOMAINS
        .iter()
        .filter(|(name, _)| settings.is_on(name))
        .fold(TraceKinds::NONE, |all, &(_, domain)| all.with(domain))
}

pub fn plan(settings: &Settings) -> Result<Plan> {
    let domains = domains(settings);
    ensure!(
        domains != TraceKinds::NONE,
        "everything that could be traced is switched off"
    );
    if let Some(name) = needs_kernels(settings).filter(|_| !domains.has(TraceKind::Kernels)) {
        bail!("--{name} needs --kernel-trace, which is switched off");
    }
    let limit = |name| {
        let bytes = settings.number(name);
        ensure!(
            bytes.is_none_or(|bytes| bytes >= SMALLEST_LIMIT),
            "--{name} must be at least {}K",
            SMALLEST_LIMIT >> 10
        );
        Ok(bytes)
    };
    let (ring_bytes, window_bytes) = (limit("flight-recorder")?, limit("capture-size")?);
    ensure!(
        ring_bytes.and(window_bytes).is_none(),
        "--capture-size contradicts --flight-recorder, which never fills up"
    );
    ensure!(
        ring_bytes.is_some() || !settings.has("dump-on-range"),
        "--dump-on-range needs --flight-recorder"
    );
    Ok(Plan {
        start: boottime_ns(),
        domains,
        trigger: trigger(settings)?,
        window_bytes,
        ring_bytes,
        slow_range: settings
            .text("dump-on-range")
            .map(slow_range)
            .transpose()
            .context("--dump-on-range")?,
        label_kernels: settings.is_on("kernel-rename"),
        save_code_objects: settings.is_on("save-code-objects"),
        save_environment: settings.is_on("save-environment"),
        serialize_kernels: settings.is_on("serialize-kernels"),
        rank_variables: match (
            settings.text("mpi-world-rank-variable"),
            settings.text("mpi-world-size-variable"),
        ) {
            (Some(rank), size) => Some((rank.into(), size.unwrap_or_default().into())),
            (None, Some(_)) => bail!("--mpi-world-size-variable needs --mpi-world-rank-variable"),
            (None, None) => None,
        },
        ..Plan::default()
    })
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
    if settings.is_on("selected-regions") {
        if !periods.is_empty() {
            say!("--selected-regions overrides --collection-period");
        }
        triggers.push((
            "selected-regions",
            Trigger::SelectedRegions {
                nested: settings.is_on("selected-regions-ref-count"),
            },
        ));
    } else if !periods.is_empty() {
        triggers.push(("collection-period", Trigger::Periods(periods)));
    }
    triggers.extend(
        settings
            .is_on("paused")
            .then_some(("paused", Trigger::Commands)),
    );
    triggers.extend(
        settings
            .has("attach")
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
        matches!(trigger, Trigger::Counted(_)) || !settings.has("capture-repeat"),
        "--capture-repeat needs --capture-range, --capture-kernel or --capture-dispatches"
    );
    ensure!(
        settings.has("capture-range")
            || settings.has("capture-kernel")
            || !settings.has("capture-occurrences"),
        "--capture-occurrences needs --capture-range or --capture-kernel"
    );
    Ok(trigger)
}

fn subjects(settings: &Settings) -> Result<Vec<(&'static str, Subject)>> {
    let mut subjects = Vec::new();
    let named = [
        ("capture-kernel", Subject::Kernel as fn(_) -> _),
        ("capture-range", Subject::Range),
    ];
    for (name, subject) in named {
        let Some(text) = settings.text(name) else {
            continue;
        };
        ensure!(!text.trim_matches(':').is_empty(), "--{name} needs a name");
        subjects.push((name, subject(text.into())));
    }
    if settings.has("capture-after") {
        subjects.push(("capture-after", Subject::AnyDispatch));
    } else if subjects.is_empty() && settings.has("capture-dispatches") {
        subjects.push(("capture-dispatches", Subject::AnyDispatch));
    }
    Ok(subjects)
}

fn counted(settings: &Settings, subject: Subject) -> Result<Counted> {
    let dispatches = settings.number("capture-dispatches");
    ensure!(
        dispatches != Some(0),
        "--capture-dispatches 0 would capture nothing"
    );
    let occurrences = settings.text("capture-occurrences").unwrap_or("1");
    let (first, last) = values::range(occurrences)
        .context("--capture-occurrences")?
        .into_inner();
    ensure!(first > 0, "--capture-occurrences counts from 1");
    let (first, last) = match subject {
        Subject::AnyDispatch => (
            settings
                .number("capture-after")
                .unwrap_or(0)
                .saturating_add(1),
            u64::MAX,
        ),
        Subject::Kernel(_) if dispatches.is_some() && first == last => (first, u64::MAX),
        _ => (first, last),
    };
    let windows = endless_if_zero(settings.number("capture-repeat").unwrap_or(1));
    let ends = last != u64::MAX || dispatches.is_some() || settings.has("capture-size");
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

fn periods(settings: &Settings) -> Result<Vec<Period>> {
    let (texts, unit) = match settings.list("collection-period") {
        [] => (settings.list("collection-period-ns"), "nsec"),
        texts => (
            texts,
            settings.text("collection-period-unit").unwrap_or("sec"),
        ),
    };
    let unit = values::time_unit(unit).context("--collection-period-unit")?;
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
        .map(|text| period(text).with_context(|| format!("--collection-period {text}")));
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
