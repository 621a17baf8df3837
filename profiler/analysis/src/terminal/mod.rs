//! An analysis as text of at most 100 columns.

mod counters;
mod hot_spots;
pub(crate) mod layout;

use rocscope_model::clip;

use crate::names::{quoted, short_name};
use crate::units::{Bytes, Percent, Time, counted};
use crate::{Analysis, Cost, GpuTime, IdlePart, Imbalance, MAX_ROWS, RankTime, total};
use layout::Screen;

/// About one screen: the top findings, and the costliest kernels, ranges and calls.
pub fn summary(analysis: &Analysis) -> String {
    let mut screen = Screen::default();
    findings(&mut screen, analysis, 3);
    unfinished(&mut screen, analysis, 3);
    costs(&mut screen, "GPU work<", &analysis.kernels, 6);
    ranges(&mut screen, analysis, 5);
    costs(&mut screen, "Host calls<", &analysis.calls, 4);
    hot_spots::show(&mut screen, analysis, 3, 4);
    screen.0
}

/// Everything, with at most `rows` rows in each table.
pub fn full(analysis: &Analysis, rows: usize) -> String {
    let mut screen = Screen::default();
    findings(&mut screen, analysis, rows);
    unfinished(&mut screen, analysis, rows);
    gpus(&mut screen, analysis, rows);
    ranks(&mut screen, analysis, rows);
    costs(&mut screen, "GPU work<", &analysis.kernels, rows);
    counters::rooflines(&mut screen, analysis, rows);
    counters::counters(&mut screen, analysis, rows);
    ranges(&mut screen, analysis, rows);
    kernels_in_ranges(&mut screen, analysis, rows);
    costs(&mut screen, "Host calls<", &analysis.calls, rows);
    hot_spots::show(&mut screen, analysis, rows, rows);
    habits(&mut screen, analysis, rows);
    memory(&mut screen, analysis, rows);
    screen.0
}

/// Only the rooflines.
pub fn rooflines(analysis: &Analysis) -> String {
    let mut screen = Screen::default();
    counters::rooflines(&mut screen, analysis, MAX_ROWS);
    screen.0
}

fn time(nanoseconds: u64) -> String {
    Time(nanoseconds).to_string()
}

/// As `--from` and `--to` take it, and exact enough to find a gap by.
fn moment(analysis: &Analysis, time: u64) -> String {
    format!(
        "{:.6}s",
        time.saturating_sub(analysis.origin_ns) as f64 / 1e9
    )
}

fn findings(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    analysis
        .verdict
        .split_inclusive(". ")
        .for_each(|sentence| screen.paragraph("", sentence.trim_end()));
    analysis
        .notes
        .iter()
        .for_each(|note| screen.paragraph("", note));
    if !analysis.findings.is_empty() {
        screen.gap();
    }
    for (finding, number) in analysis.findings.iter().take(limit).zip(1..) {
        let size = match finding.size_ns {
            0 => String::new(),
            size => format!(": {} ({:.0}%)", Time(size), 100.0 * finding.share),
        };
        screen.paragraph(&format!("{number:2}. "), &(finding.title.clone() + &size));
        screen.paragraph("    ", &finding.detail);
    }
}

fn unfinished(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let (unfinished, mut rows) = (&analysis.unfinished, Vec::new());
    for work in &unfinished.running {
        rows.push([
            short_name(&work.name).into(),
            "running".into(),
            time(work.location.span.duration()),
            work.place.clone(),
        ]);
        if let Some(first) = work.queued.first() {
            let others = if work.queued.len() > 1 {
                " and others"
            } else {
                ""
            };
            let names = format!("  {}{others}", short_name(&first.name));
            rows.push([
                names,
                format!("{} queued", work.queued_count),
                String::new(),
                "behind it".into(),
            ]);
        }
        if let Some(first) = work.waiters.first() {
            let state = format!("{} waiting", work.waiter_count);
            rows.push([
                format!("  {}", first.name),
                state,
                time(first.location.span.duration()),
                first.place.clone(),
            ]);
        }
    }
    let on_host = unfinished.on_host.iter();
    rows.extend(on_host.map(|it| {
        [
            it.name.clone(),
            it.kind.into(),
            time(it.location.span.duration()),
            it.place.clone(),
        ]
    }));
    screen.table(
        ["Begun and not ended<", "State<", "For", "Where<"],
        rows,
        2 * limit,
    );
}

fn doing(part: &IdlePart) -> String {
    let names = [&part.call, &part.range].into_iter().flatten();
    let places: String = names.map(|name| format!(" in {}", quoted(name))).collect();
    format!("{}{places}", part.cause.label())
}

fn gpus(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let row = |it: &GpuTime| {
        let share = |part| Percent(part, it.total_ns()).to_string();
        let parts = [
            it.compute_ns,
            it.exposed_communication_ns,
            it.exposed_copy_ns,
            it.idle_ns,
        ];
        let [compute, communication, copies, idle] = parts.map(share);
        [
            it.label.clone(),
            time(it.total_ns()),
            compute,
            communication,
            copies,
            idle,
        ]
    };
    let headings = [
        "GPUs<",
        "Time",
        "Compute",
        "Only collectives",
        "Only copies",
        "Idle",
    ];
    screen.table(headings, analysis.gpus.iter().map(row), limit);
    let Some(gpu) = analysis.gpus.iter().max_by_key(|it| it.idle_ns) else {
        return;
    };
    let mut rows = Vec::new();
    for cause in &gpu.idle_causes {
        let row = |name, part| [name, time(part), Percent(part, gpu.idle_ns).to_string()];
        rows.push(row(cause.cause.label().to_owned(), cause.time.sum));
        let parts = gpu.idle_parts.iter().take(limit);
        let named =
            parts.filter(|it| it.cause == cause.cause && (it.call.is_some() || it.range.is_some()));
        rows.extend(
            named.map(|it| row(doing(it).replacen(cause.cause.label(), " ", 1), it.total_ns)),
        );
    }
    let title = crate::names::printable(&format!("Why {} was idle<", gpu.label));
    screen.table([&title, "Time", "Of idle"], rows, usize::MAX);
    let mut gaps: Vec<_> = analysis
        .gpus
        .iter()
        .flat_map(|gpu| gpu.longest_gaps.iter().map(move |gap| (gpu, gap)))
        .collect();
    crate::keep_largest(&mut gaps, limit.div_ceil(2), |it| it.1.idle_ns);
    let is_alone = analysis.gpus.len() == 1;
    let rows = gaps.into_iter().map(|(gpu, gap)| {
        let place = if is_alone {
            short_name(&gap.before)
        } else {
            gpu.label.as_str().into()
        };
        let mostly = gap.parts.first().map(doing).unwrap_or_default();
        [
            mostly,
            time(gap.idle_ns),
            moment(analysis, gap.location.span.start_ns),
            clip(&place, 28).into(),
        ]
    });
    let place = if is_alone { "Before<" } else { "On<" };
    screen.table(
        ["Longest gaps, by main cause<", "Idle", "At", place],
        rows,
        usize::MAX,
    );
}

fn ranks(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let Some(ranks) = &analysis.ranks else { return };
    let mut all: Vec<_> = ranks
        .ranks
        .iter()
        .filter(|it| it.compute_ns + it.communication_ns > 0)
        .collect();
    all.sort_by_key(|it| (Some(it.rank) != ranks.slowest, !it.compute_ns));
    let row = |it: &RankTime| {
        let note = if Some(it.rank) == ranks.slowest {
            " (slow)"
        } else {
            ""
        };
        let times = [
            it.compute_ns,
            it.communication_ns,
            it.exposed_communication_ns,
            it.idle_ns,
        ];
        let [compute, communication, exposed, idle] = times.map(time);
        [
            format!("rank {}{note}", it.rank),
            compute,
            communication,
            exposed,
            idle,
        ]
    };
    screen.table(
        ["Ranks<", "Compute", "Collectives", "Not hidden", "Idle"],
        all.into_iter().map(row),
        limit,
    );
    for (title, rows) in [
        ("Uneven ranges<", &ranks.ranges),
        ("Uneven kernels<", &ranks.kernels),
    ] {
        let row = |it: &Imbalance| {
            let side = if it.is_on_host { "host" } else { "GPU" };
            [
                short_name(&it.name).into(),
                side.into(),
                it.rank.to_string(),
                time(it.total_ns),
                time(it.typical_ns),
                it.ranks.to_string(),
            ]
        };
        let headings = [title, "On", "Slowest rank", "There", "Typical", "Ranks"];
        screen.table(headings, rows.iter().map(row), limit.div_ceil(2));
    }
}

fn costs(screen: &mut Screen, title: &str, costs: &[Cost], limit: usize) {
    let all = total(costs.iter().map(|it| it.time.sum));
    let row = |Cost { name, time: it, .. }: &Cost| {
        [
            short_name(name).into(),
            it.count.to_string(),
            time(it.sum),
            Percent(it.sum, all).to_string(),
            time(it.mean() as u64),
            time(it.max),
        ]
    };
    screen.table(
        [title, "Count", "Total", "Share", "Mean", "Longest"],
        costs.iter().map(row),
        limit,
    );
}

fn ranges(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let rows = analysis.ranges.iter().map(|it| {
        let spread = match it.time.count {
            1 => String::new(),
            _ => Percent(it.time.deviation() as u64, it.time.mean() as u64).to_string(),
        };
        let times = [
            it.time.sum,
            it.self_ns,
            it.time.mean() as u64,
            it.time.max,
            it.gpu.sum,
        ];
        let [total, own, mean, longest, gpu] = times.map(time);
        [
            it.name.clone(),
            it.time.count.to_string(),
            total,
            own,
            mean,
            spread,
            longest,
            gpu,
        ]
    });
    screen.table(
        [
            "Ranges<", "Count", "Total", "Self", "Mean", "Spread", "Longest", "GPU work",
        ],
        rows,
        limit,
    );
}

fn kernels_in_ranges(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let mut ranges: Vec<_> = analysis.ranges.iter().filter(|it| it.gpu.sum > 0).collect();
    crate::keep_largest(&mut ranges, limit.div_ceil(2), |it| it.gpu.sum);
    let mut rows = Vec::new();
    for range in ranges {
        for (index, it) in range.kernels.iter().take(limit.div_ceil(4)).enumerate() {
            let name = if index == 0 {
                range.name.clone()
            } else {
                String::new()
            };
            let share = Percent(it.total_ns.min(range.gpu.sum), range.gpu.sum).to_string();
            rows.push([
                name,
                short_name(&it.name).into(),
                it.count.to_string(),
                time(it.total_ns),
                share,
            ]);
        }
    }
    screen.table(
        ["GPU work by range<", "<", "Count", "Total", "Share"],
        rows,
        usize::MAX,
    );
}

fn habits(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let rows = analysis.habits.iter().map(|it| {
        let process = &analysis.processes[it.location.process];
        let rank = process.rank.map(|rank| format!("rank {rank}"));
        let place: Vec<_> = rank.into_iter().chain(it.range.clone()).collect();
        [
            it.kind.label().into(),
            it.count.to_string(),
            time(it.cost_ns),
            place.join(", "),
        ]
    });
    screen.table(["Habits<", "Count", "Cost", "Worst in<"], rows, limit);
}

fn memory(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let rows = analysis.memory.iter().map(|it| {
        let (peak, kept) = (
            Bytes(it.peak_bytes).to_string(),
            Bytes(it.never_freed_bytes).to_string(),
        );
        [
            it.label.clone(),
            peak,
            moment(analysis, it.peak.span.start_ns),
            it.peak_range.clone().unwrap_or_default(),
            kept,
        ]
    });
    screen.table(["Memory<", "Peak", "At", "In<", "Never freed"], rows, limit);
    let mut kept: Vec<_> = analysis
        .memory
        .iter()
        .flat_map(|gpu| gpu.never_freed.iter().map(move |it| (gpu, it)))
        .collect();
    crate::keep_largest(&mut kept, usize::MAX, |it| it.1.bytes);
    let rows = kept.into_iter().map(|(gpu, it)| {
        let range = it.range.clone().unwrap_or("(outside ranges)".into());
        [
            range,
            Bytes(it.bytes).to_string(),
            counted(it.count, "block"),
            gpu.label.clone(),
        ]
    });
    screen.table(
        ["Never freed, by range<", "Size", "", "<"],
        rows,
        limit.div_ceil(2),
    );
}
