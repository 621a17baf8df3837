//! How close each kernel comes to the GPU's limits of arithmetic and of memory, from its hardware counters.

use std::collections::BTreeMap;
use std::io;

use rocscope_model::{CounterValue, Detail, Device, State, Trace};

use crate::names::short_name;
use crate::terminal::layout::Screen;
use crate::units::Time;

const OCCUPANCY: &str = "OccupancyPercent";
/// In kibibytes, at the far side of L2.
const TRAFFIC: [&str; 2] = ["FETCH_SIZE", "WRITE_SIZE"];
const HITS: [&str; 2] = ["TCC_HIT_sum", "GL2C_HIT_sum"];
const MISSES: [&str; 2] = ["TCC_MISS_sum", "GL2C_MISS_sum"];
/// The widths of floating-point numbers, in the order of [`Peaks::flops`].
const WIDTHS: [u32; 4] = [8, 16, 32, 64];

/// Each counter of arithmetic, with its position in [`WIDTHS`] and the operations that one count stands for.
fn arithmetic() -> Vec<(String, usize, f64)> {
    let mut all = vec![
        ("SQ_INSTS_VALU_MFMA_MOPS_F8".into(), 0, 512.0),
        ("SQ_INSTS_VALU_MFMA_MOPS_BF16".into(), 1, 512.0),
    ];
    for (position, width) in WIDTHS.into_iter().enumerate().skip(1) {
        let kinds = [
            ("ADD", 64.0),
            ("MUL", 64.0),
            ("TRANS", 64.0),
            ("FMA", 128.0),
            ("MFMA_MOPS", 512.0),
        ];
        all.extend(
            kinds.map(|(kind, each)| (format!("SQ_INSTS_VALU_{kind}_F{width}"), position, each)),
        );
    }
    all
}

/// The counters to collect, of which a GPU has only some.
pub fn counters() -> Vec<String> {
    let plain = [&[OCCUPANCY][..], &TRAFFIC, &HITS, &MISSES].concat();
    let plain = plain.into_iter().map(String::from);
    plain
        .chain(arithmetic().into_iter().map(|it| it.0))
        .collect()
}

/// Per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peaks {
    /// Of the fastest unit, for numbers of 8, 16, 32 and 64 bits.
    pub flops: [f64; 4],
    pub bytes: f64,
    pub source: &'static str,
}

impl Peaks {
    fn of(device: &Device) -> Option<Self> {
        let property = |name| device.properties.get(name);
        let (per_cycle, bytes, source) = match (device.name.as_str(), property("device_id")?) {
            ("gfx90a", _) => (
                [1024, 1024, 256, 256],
                1.6e12,
                "AMD Instinct MI250 microarchitecture",
            ),
            // The MI300X. Other products of this architecture have other memory.
            ("gfx942", 0x74a1) => (
                [4096, 2048, 256, 256],
                5.3e12,
                "AMD Instinct MI300 series microarchitecture",
            ),
            _ => return None,
        };
        let cycles =
            property("cu_count")? as f64 * property("max_engine_clk_fcompute")? as f64 * 1e6;
        (cycles > 0.0).then(|| Self {
            flops: per_cycle.map(|it| f64::from(it) * cycles),
            bytes,
            source,
        })
    }
}

/// The dispatches of one kernel on one kind of GPU. A figure is `None` unless each of them has its counters.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelRoofline {
    pub name: String,
    pub architecture: String,
    pub peaks: Option<Peaks>,
    pub count: u64,
    pub total_ns: u64,
    /// In percent, weighted by time.
    pub occupancy: Option<f64>,
    pub bytes: Option<f64>,
    pub hit_rate: Option<f64>,
    /// For each width of [`Peaks::flops`].
    pub flops: Option<[f64; 4]>,
}

impl KernelRoofline {
    /// The seconds that its memory traffic and its arithmetic would each take at their peaks.
    pub fn least_seconds(&self) -> Option<(f64, f64)> {
        let peaks = self.peaks?;
        let compute = self
            .flops?
            .into_iter()
            .zip(peaks.flops)
            .map(|(done, peak)| done / peak);
        Some((self.bytes? / peaks.bytes, compute.sum()))
    }
}

#[derive(Default)]
struct Totals {
    peaks: Option<Peaks>,
    count: u64,
    nanoseconds: u64,
    /// How many dispatches have each counter, and its sum.
    counters: BTreeMap<String, (u64, f64)>,
}

impl Totals {
    fn sum(&self, name: &str) -> Option<f64> {
        self.counters
            .get(name)
            .filter(|it| it.0 == self.count)
            .map(|it| it.1)
    }

    fn flops(&self) -> Option<[f64; 4]> {
        let mut flops = [0.0; 4];
        for (name, position, each) in arithmetic() {
            // Only some GPUs have numbers of 8 bits.
            flops[position] += each * self.sum(&name).or((position == 0).then_some(0.0))?;
        }
        Some(flops)
    }

    fn finish(&self, (name, architecture): (String, String)) -> KernelRoofline {
        let either = |names: [&str; 2]| names.into_iter().find_map(|it| self.sum(it));
        let requests = either(HITS)
            .zip(either(MISSES))
            .filter(|(hits, misses)| hits + misses > 0.0);
        KernelRoofline {
            name,
            architecture,
            peaks: self.peaks,
            count: self.count,
            total_ns: self.nanoseconds,
            occupancy: self
                .sum(OCCUPANCY)
                .map(|it| it / self.nanoseconds.max(1) as f64),
            bytes: TRAFFIC
                .into_iter()
                .map(|it| Some(1024.0 * self.sum(it)?))
                .sum(),
            hit_rate: requests.map(|(hits, misses)| hits / (hits + misses)),
            flops: self.flops(),
        }
    }
}

/// The longest come first. It is empty, and reads no events, if the trace has none of the [`counters`].
pub fn measure(trace: &Trace) -> io::Result<Vec<KernelRoofline>> {
    let (wanted, mut kernels) = (counters(), BTreeMap::<_, Totals>::new());
    for process in trace.processes() {
        let tables = &process.tables;
        if !tables.counters.values().any(|it| wanted.contains(&it.name)) {
            continue;
        }
        process.activities(|activity| {
            if let Detail::Kernel(work, dispatch) = activity.detail
                && let Some(device) = tables.device(work.place.device)
                && activity.state == State::Finished
                && !dispatch.counters.is_empty()
            {
                let totals = kernels
                    .entry((activity.name.to_owned(), device.name.clone()))
                    .or_default();
                let duration = activity.end.saturating_sub(activity.start);
                totals.peaks = Peaks::of(device);
                totals.count += 1;
                totals.nanoseconds = totals.nanoseconds.saturating_add(duration);
                for CounterValue { counter, value } in CounterValue::sums(dispatch.counters) {
                    let name = tables.counter_name(counter);
                    let weight = if name == OCCUPANCY {
                        duration as f64
                    } else {
                        1.0
                    };
                    let (count, sum) = totals.counters.entry(name.into()).or_default();
                    (*count, *sum) = (*count + 1, *sum + weight * value);
                }
            }
            Ok(())
        })?;
    }
    let mut rows: Vec<_> = kernels
        .into_iter()
        .map(|(key, totals)| totals.finish(key))
        .collect();
    rows.sort_by_key(|it| !it.total_ns);
    Ok(rows)
}

/// A table of at most `limit` kernels, and the peaks that it assumes.
pub fn text(kernels: &[KernelRoofline], limit: usize) -> String {
    let shown = |value: Option<f64>| match value {
        None => "-".into(),
        Some(value) if value.abs() < 1e6 => format!("{value:.1}"),
        Some(value) => format!("{value:.1e}"),
    };
    let row = |it: &KernelRoofline| {
        let per_nanosecond = |amount: f64| amount / it.total_ns.max(1) as f64;
        let bound = it
            .least_seconds()
            .filter(|(memory, compute)| memory + compute > 0.0);
        [
            short_name(&it.name).into(),
            Time(it.total_ns).to_string(),
            shown(it.occupancy),
            shown(it.hit_rate.map(|rate| 100.0 * rate)),
            shown(it.bytes.map(per_nanosecond)),
            shown(it.flops.map(|all| per_nanosecond(all.iter().sum()))),
            bound
                .map_or("-", |(memory, compute)| {
                    if memory > compute {
                        "memory"
                    } else {
                        "compute"
                    }
                })
                .into(),
            shown(bound.map(|(memory, compute)| 100.0 * per_nanosecond(1e9 * memory.max(compute)))),
        ]
    };
    let mut screen = Screen::default();
    let headings = [
        "Roofline<",
        "time",
        "occupancy %",
        "L2 hits %",
        "GB/s",
        "GFLOP/s",
        "bound",
        "% of roof",
    ];
    screen.table(headings, kernels.iter().map(row), limit);
    let gpus: BTreeMap<_, _> = kernels
        .iter()
        .map(|it| (&it.architecture, it.peaks))
        .collect();
    for (architecture, peaks) in gpus {
        let sentence = match peaks {
            None => format!("No published peaks are known for this {architecture}."),
            Some(Peaks {
                flops: [_, half, _, double],
                bytes,
                source,
            }) => format!(
                "{architecture} peaks at {:.0} GB/s, and at {:.0} GFLOP/s in 16 bits or {:.0} in 32 and 64, by ROCm's \"{source}\".",
                bytes / 1e9,
                half / 1e9,
                double / 1e9
            ),
        };
        screen.paragraph("", &sentence);
    }
    screen.0
}
