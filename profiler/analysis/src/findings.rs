//! Turns the figures into what to tell the user first.

use crate::names::quoted;
use crate::units::{Bytes, Percent, Time, counted};
use crate::{
    Analysis, Finding, FindingKind, GpuTime, Habit, HabitKind, IdleCause, IdlePart, Imbalance,
    Location, MemoryUse, Ranks, RunningWork, total,
};

/// A smaller part of a GPU's time is no finding.
pub const MIN_SHARE: f64 = 0.05;
/// Memory grows if this much is kept, from this many points between kernels.
const MIN_GROWTH: u64 = 1 << 20;
const MIN_GROWTH_ROUNDS: u64 = 8;

pub fn conclude(analysis: &mut Analysis) {
    let mut findings = Vec::new();
    let slow_rank = analysis
        .ranks
        .as_ref()
        .and_then(|ranks| slow_rank(ranks, analysis));
    for gpu in &analysis.gpus {
        let mut own = of_gpu(gpu, &analysis.habits);
        // A rank that waits for the slow one is a victim, so that much of its time is explained.
        if let Some(slow) = &slow_rank {
            let is_victim = gpu.process != slow.location.process;
            own.retain(|it| {
                let is_wait = match it.kind {
                    FindingKind::ExposedCommunication => true,
                    FindingKind::Idle(cause) => cause == IdleCause::HostWork,
                    FindingKind::Hang
                    | FindingKind::SlowRank
                    | FindingKind::MemoryGrowth
                    | FindingKind::Habit(_) => false,
                };
                !(is_victim && is_wait && it.size_ns / 2 < slow.size_ns)
            });
        }
        findings.extend(own.into_iter().map(|finding| (finding, &gpu.label)));
    }
    findings.sort_by_key(|(it, _)| !it.size_ns);
    let mut findings = merge(findings, analysis.gpus.len());
    if let Some(slow) = slow_rank {
        // It says more than a finding of about its size on one GPU.
        let at = findings.partition_point(|it| it.size_ns / 2 > slow.size_ns);
        findings.insert(at, slow);
    }
    findings.splice(..0, hang(analysis));
    findings.extend(
        analysis
            .memory
            .iter()
            .filter_map(|it| growth(it, analysis))
            .take(1),
    );
    analysis.findings = findings;
    analysis.verdict = verdict(analysis);
}

/// Of the same finding on several GPUs the largest stays, and says where it is.
fn merge(findings: Vec<(Finding, &String)>, gpus: usize) -> Vec<Finding> {
    let mut merged: Vec<(Finding, &String, usize)> = Vec::new();
    for (finding, label) in findings {
        let is_same = |it: &Finding| {
            it.kind == finding.kind
                && (it.subject == finding.subject
                    || it.kind != FindingKind::Idle(IdleCause::HostWork))
        };
        match merged.iter_mut().find(|it| is_same(&it.0)) {
            Some(known) => known.2 += 1,
            None => merged.push((finding, label, 1)),
        }
    }
    let placed = |(mut finding, label, count): (Finding, &String, usize)| {
        finding.detail += &match count {
            _ if gpus == 1 => String::new(),
            1 => format!(" Seen on {label}."),
            _ => format!(" Seen on {count} GPUs, most on {label}."),
        };
        finding
    };
    merged.into_iter().map(placed).collect()
}

fn within(range: Option<&String>) -> String {
    range.map_or(String::new(), |range| format!(" in {}", quoted(range)))
}

/// A finding of `size_ns` in a time of `length`, with nothing said yet.
fn sized(kind: FindingKind, size_ns: u64, length: u64, location: Location) -> Finding {
    Finding {
        kind,
        title: String::new(),
        detail: String::new(),
        size_ns,
        share: Percent(size_ns, length).fraction(),
        subject: None,
        location,
    }
}

fn whole(gpu: &GpuTime) -> Location {
    Location {
        process: gpu.process,
        device: Some(gpu.device),
        thread: None,
        span: gpu.span,
    }
}

fn of_gpu(gpu: &GpuTime, habits: &[Habit]) -> Vec<Finding> {
    let is_own =
        |it: &&Habit| (it.location.process, it.location.device) == (gpu.process, Some(gpu.device));
    let mut findings: Vec<_> = habits
        .iter()
        .filter(is_own)
        .map(|it| habit(it, gpu))
        .collect();
    findings.retain(|it| it.share >= MIN_SHARE);
    let habits = findings.clone();
    for cause in &gpu.idle_causes {
        // A habit that accounts for most of a cause says more than the cause does.
        let explains = |it: &&Finding| matches!(it.kind, FindingKind::Habit(kind) if causes(kind).contains(&cause.cause));
        if total(habits.iter().filter(explains).map(|it| it.size_ns)) > cause.time.sum / 2
            && (cause.cause != IdleCause::HostWork || is_mostly_in_trains(gpu, &habits))
        {
            continue;
        }
        let mut parts: Vec<_> = gpu
            .idle_parts
            .iter()
            .filter(|it| it.cause == cause.cause)
            .collect();
        if cause.cause == IdleCause::HostWork {
            parts.sort_by_key(|it| &it.range);
            let by_range = parts.chunk_by(|a, b| a.range == b.range);
            findings.extend(
                by_range
                    .map(|parts| idle(parts[0], total(parts.iter().map(|it| it.total_ns)), gpu)),
            );
        } else {
            findings.extend(
                parts
                    .first()
                    .map(|largest| idle(largest, cause.time.sum, gpu)),
            );
        }
    }
    findings.push(Finding {
        title: "Communication is not hidden behind compute".into(),
        detail: format!(
            "Collectives ran for {}, and {} of that with no other kernel. Start them earlier on a stream of their own, or send less.",
            Time(gpu.communication_ns),
            Percent(gpu.exposed_communication_ns, gpu.communication_ns)
        ),
        ..sized(FindingKind::ExposedCommunication, gpu.exposed_communication_ns, gpu.total_ns(), whole(gpu))
    });
    findings.retain(|it| it.share >= MIN_SHARE);
    findings
}

fn causes(habit: HabitKind) -> &'static [IdleCause] {
    match habit {
        HabitKind::BlockingCopies | HabitKind::PageableCopies => &[IdleCause::Copy],
        HabitKind::AllocationInLoop | HabitKind::DeviceSynchronization => {
            &[IdleCause::BlockingCall]
        }
        HabitKind::TinyKernels => &[IdleCause::Launching, IdleCause::HostWork],
    }
}

/// Trains cost both launching and host work, so they explain the latter only if they cover most of both.
fn is_mostly_in_trains(gpu: &GpuTime, habits: &[Finding]) -> bool {
    let both = gpu
        .idle_causes
        .iter()
        .filter(|it| causes(HabitKind::TinyKernels).contains(&it.cause));
    let trains = habits
        .iter()
        .find(|it| it.kind == FindingKind::Habit(HabitKind::TinyKernels));
    let outside =
        total(both.map(|it| it.time.sum)).saturating_sub(trains.map_or(0, |it| it.size_ns));
    Percent(outside, gpu.total_ns()).fraction() < MIN_SHARE
}

/// `largest` is the largest part of the `size`.
fn idle(largest: &IdlePart, size: u64, gpu: &GpuTime) -> Finding {
    let (call, range) = (largest.call.as_ref(), largest.range.as_ref());
    let is_mostly_one_gap = || {
        let mut causes = gpu.idle_causes.iter();
        causes.any(|it| it.cause == largest.cause && it.time.max > size / 2)
    };
    let (title, advice) = match largest.cause {
        IdleCause::HostWork if range.is_none() => (
            "The GPU waits for host work outside any range".into(),
            "Mark the program's phases with ranges to see which it is.",
        ),
        IdleCause::HostWork => (
            format!("The GPU waits for host work{}", within(range)),
            "Make it shorter, or do it while the GPU has work queued.",
        ),
        IdleCause::Launching if call.is_some_and(|it| it.contains("Graph")) => (
            "The GPU waits for launches".into(),
            "Launch each graph while the one before it still runs.",
        ),
        IdleCause::Launching if is_mostly_one_gap() => (
            "The GPU waits for launches".into(),
            "Most of it is a single launch. A kernel's first may load its code: warm up before the part that matters.",
        ),
        IdleCause::Launching => (
            "The GPU waits for launches".into(),
            "Launch fewer and larger kernels, or replay them as a graph.",
        ),
        IdleCause::BlockingCall => (
            "The GPU is idle while the host is in blocking calls".into(),
            "Queue the next work before making such a call.",
        ),
        IdleCause::Copy => (
            "The GPU is idle while the host is in copy calls".into(),
            "Copy from pinned memory, asynchronously and in larger pieces.",
        ),
        IdleCause::StreamWait => (
            "Queued work waits for another stream".into(),
            "Record the event earlier, or give the GPU independent work meanwhile.",
        ),
        IdleCause::CodeLoading => (
            "The GPU waits while code objects load".into(),
            "Each is loaded at its first use: warm up before the part that matters.",
        ),
        IdleCause::Profiler => (
            "The GPU waits for the profiler".into(),
            "Trace less, or record to a faster disk.",
        ),
    };
    let is_by_range = largest.cause == IdleCause::HostWork;
    let place = within(call) + &within(range.filter(|_| !is_by_range));
    let evidence = match place.is_empty() {
        true => String::new(),
        false => format!("{} of it is{place}. ", Time(largest.total_ns)),
    };
    Finding {
        title,
        detail: evidence + advice,
        subject: if is_by_range { range } else { call.or(range) }.cloned(),
        ..sized(
            FindingKind::Idle(largest.cause),
            size,
            gpu.total_ns(),
            largest.location,
        )
    }
}

fn habit(habit: &Habit, gpu: &GpuTime) -> Finding {
    let (what, advice) = match habit.kind {
        HabitKind::BlockingCopies => (
            "blocking copies keep kernels from running",
            "Use asynchronous copies of pinned memory on another stream, or keep the data on the GPU.",
        ),
        HabitKind::PageableCopies => (
            "asynchronous copies block, as those of pageable memory do",
            "Pin the host's buffers, so that the copies overlap with kernels.",
        ),
        HabitKind::AllocationInLoop => (
            "allocations and frees come between kernels",
            "A free waits for the GPU. Allocate once, or from a stream's memory pool.",
        ),
        HabitKind::DeviceSynchronization => (
            "device synchronisations drain the GPU between kernels",
            "A stream keeps its kernels in order without them. Wait only where the host reads a result.",
        ),
        HabitKind::TinyKernels => (
            "tiny kernels are launched one by one",
            "Replay them as a graph, or fuse them.",
        ),
    };
    let place = habit
        .range
        .as_ref()
        .map(|range| format!("The worst case is in {}. ", quoted(range)));
    Finding {
        title: format!("{} {what}", habit.count),
        detail: place.unwrap_or_default() + advice,
        subject: habit.range.clone(),
        ..sized(
            FindingKind::Habit(habit.kind),
            habit.cost_ns,
            gpu.total_ns(),
            habit.location,
        )
    }
}

/// Of the rows of a rank that have most of its largest excess, the one with the least time: the innermost.
fn culprit(rows: &[Imbalance], rank: u32, is_on_host: bool) -> Option<&Imbalance> {
    let own = || {
        rows.iter()
            .filter(move |it| (it.rank, it.is_on_host) == (rank, is_on_host))
    };
    let largest = own().next()?.excess_ns();
    own()
        .filter(|it| it.excess_ns() >= largest / 5 * 4)
        .min_by_key(|it| it.total_ns)
}

fn slow_rank(ranks: &Ranks, analysis: &Analysis) -> Option<Finding> {
    let (rank, delay) = (ranks.slowest?, ranks.largest_delay());
    let gpu = analysis
        .gpus
        .iter()
        .find(|it| it.process == delay.process)?;
    let range =
        culprit(&ranks.ranges, rank, delay.is_on_host).filter(|it| it.excess_ns() > delay.size / 4);
    let kernel = culprit(&ranks.kernels, rank, false).filter(|_| !delay.is_on_host);
    let evidence = |it: &Imbalance| match it.ranks {
        1 => format!(
            "Only it runs {}, for {}. ",
            quoted(&it.name),
            Time(it.total_ns)
        ),
        _ => format!(
            "{} takes {} there, and {} in a typical rank. ",
            quoted(&it.name),
            Time(it.total_ns),
            Time(it.typical_ns)
        ),
    };
    let (what, named) = match delay.is_on_host {
        true => ("is late on the host", range),
        false => ("computes for longer than the others", range.or(kernel)),
    };
    let location = named.map_or(whole(gpu), |it| it.location);
    Some(Finding {
        title: format!("Rank {rank} {what}{}", within(named.map(|it| &it.name))),
        detail: range
            .into_iter()
            .chain(kernel)
            .map(evidence)
            .collect::<String>()
            + "The others wait for it wherever they meet.",
        subject: named.map(|it| it.name.clone()),
        ..sized(FindingKind::SlowRank, delay.size, gpu.total_ns(), location)
    })
}

fn hang(analysis: &Analysis) -> Option<Finding> {
    // Any recording that is cut off has running work. It is no hang while it is about as long as ever.
    let is_overdue = |it: &&RunningWork| {
        it.longest_finished_ns
            .is_none_or(|longest| it.location.span.duration() / 2 > longest)
    };
    let overdue: Vec<_> = analysis
        .unfinished
        .running
        .iter()
        .filter(is_overdue)
        .collect();
    // A collective that does not end is waiting for a rank whose own kernel does not.
    let own = overdue
        .iter()
        .find(|it| !crate::names::is_collective(&it.name));
    let work = own.or(overdue.first())?;
    let mut detail = format!(
        "It was running on {} when the recording stopped",
        work.place
    );
    if work.queued_count > 0 {
        detail += &format!(", with {} more queued behind it", work.queued_count);
    }
    detail += ".";
    if let Some(waiter) = work.waiters.first() {
        detail += &format!(
            " {} waited for it, in {}.",
            counted(work.waiter_count, "call"),
            quoted(&waiter.name)
        );
    }
    if overdue.len() > 1 {
        detail += &format!(" {} more had not ended either.", overdue.len() - 1);
    }
    let size = work.location.span.duration();
    let before = analysis
        .gpus
        .iter()
        .find(|it| (it.process, Some(it.device)) == (work.location.process, work.location.device));
    Some(Finding {
        title: format!("{} never ended", quoted(&work.name)),
        detail,
        subject: Some(work.name.clone()),
        ..sized(
            FindingKind::Hang,
            size,
            size.saturating_add(before.map_or(0, GpuTime::total_ns)),
            work.location,
        )
    })
}

fn growth(memory: &MemoryUse, analysis: &Analysis) -> Option<Finding> {
    let gpu = analysis
        .gpus
        .iter()
        .find(|it| (it.process, it.device) == (memory.process, memory.device))?;
    // A pool that has filled up early does not grow any more.
    let late = gpu.span.end_ns - gpu.span.duration() / 4;
    let mut kept = memory.never_freed.iter();
    let kept = kept.find(|it| {
        it.bytes >= MIN_GROWTH && it.rounds >= MIN_GROWTH_ROUNDS && it.location.span.end_ns >= late
    })?;
    Some(Finding {
        title: format!(
            "Memory grows by {}{}",
            Bytes(kept.bytes),
            within(kept.range.as_ref())
        ),
        detail: format!(
            "{} allocations between kernels on {} were never freed, and they go on until the end.",
            kept.count, memory.label
        ),
        subject: kept.range.clone(),
        ..sized(FindingKind::MemoryGrowth, 0, 0, kept.location)
    })
}

fn verdict(analysis: &Analysis) -> String {
    let first = analysis
        .findings
        .first()
        .filter(|it| it.kind != FindingKind::MemoryGrowth);
    if let Some(hang) = first.filter(|it| it.kind == FindingKind::Hang) {
        return format!(
            "The run did not finish: {}, and had run for {}.",
            hang.title,
            Time(hang.size_ns)
        );
    }
    let sum = |part: fn(&GpuTime) -> u64| total(analysis.gpus.iter().map(part));
    let (busy, all) = (sum(|it| it.busy_ns), sum(GpuTime::total_ns));
    let usage = match analysis.gpus.len() {
        0 => return "No GPU work was recorded.".into(),
        1 => format!(
            "The GPU was busy for {} of {}",
            Percent(busy, all),
            Time(all)
        ),
        count => format!(
            "{count} GPUs were busy for {} of {} on average",
            Percent(busy, all),
            Time(all / count as u64)
        ),
    };
    if let Some(first) = first {
        let limit = match first.kind {
            FindingKind::Idle(cause) => cause.label(),
            FindingKind::Habit(habit) => habit.label(),
            FindingKind::SlowRank => "one slow rank",
            FindingKind::ExposedCommunication | FindingKind::Hang | FindingKind::MemoryGrowth => {
                "communication"
            }
        };
        return format!(
            "{usage}. The run is limited by {limit}: up to {} ({:.0}%) could be won.",
            Time(first.size_ns),
            100.0 * first.share
        );
    }
    let work = total(analysis.kernels.iter().map(|it| it.time.sum));
    match analysis.kernels.first() {
        Some(top) if busy >= all / 2 => format!(
            "{usage}. The run is limited by its GPU work, {} of which is {}.{}",
            Percent(top.time.sum, work),
            quoted(&top.name),
            roof_of(&top.name, analysis).unwrap_or_default()
        ),
        _ => format!("{usage}. No single cause of the rest stands out."),
    }
}

fn roof_of(name: &str, analysis: &Analysis) -> Option<String> {
    let kernels = analysis.rooflines.iter().flat_map(|it| &it.kernels);
    let kernel = (kernels.filter(|it| it.name == name)).max_by_key(|it| it.total_ns)?;
    Some(format!(
        " That is bound by {}, at {:.0}% of the peak.",
        kernel.bound?.label(),
        100.0 * kernel.share_of_roof?
    ))
}
