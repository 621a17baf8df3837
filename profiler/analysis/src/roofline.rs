//! How close each kernel comes to the GPU's limits of arithmetic and of memory, from its hardware counters.

use rocscope_model::Device;
use serde::Serialize;

use crate::{CountedKernel, Location};

const OCCUPANCY: &str = "OccupancyPercent";
/// In kibibytes, at the far side of L2.
const TRAFFIC: [&str; 2] = ["FETCH_SIZE", "WRITE_SIZE"];
const HITS: [&str; 2] = ["TCC_HIT_sum", "GL2C_HIT_sum"];
const MISSES: [&str; 2] = ["TCC_MISS_sum", "GL2C_MISS_sum"];
/// The widths of floating-point numbers, in the order of [`Peaks::flops_per_second`].
const WIDTHS: [u32; 4] = [8, 16, 32, 64];

/// What only some GPUs have, with its position in [`WIDTHS`]. Numbers of 4 and 6 bits count as 8.
const NEWER_MATRICES: [(&str, usize); 3] = [
    ("SQ_INSTS_VALU_MFMA_MOPS_F6F4", 0),
    ("SQ_INSTS_VALU_MFMA_MOPS_F8", 0),
    ("SQ_INSTS_VALU_MFMA_MOPS_XF32", 2),
];

/// Each counter of arithmetic, with its position in [`WIDTHS`] and the operations that one count stands for.
fn arithmetic() -> Vec<(String, usize, f64)> {
    let matrices = NEWER_MATRICES
        .into_iter()
        .chain([("SQ_INSTS_VALU_MFMA_MOPS_BF16", 1)]);
    let mut all: Vec<_> = matrices.map(|it| (it.0.into(), it.1, 512.0)).collect();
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

/// The kernels that ran on one kind of GPU.
#[derive(Clone, Debug, Serialize)]
pub struct Roofline {
    pub architecture: String,
    pub peaks: Option<Peaks>,
    /// All of them, the longest first.
    pub kernels: Vec<KernelRoofline>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Peaks {
    /// Of the fastest unit, for numbers of 8, 16, 32 and 64 bits.
    pub flops_per_second: [f64; 4],
    pub bytes_per_second: f64,
    /// The title of the page of ROCm's manual that gives them.
    pub source: &'static str,
}

impl Peaks {
    pub(crate) fn of(device: &Device) -> Option<Self> {
        let property = |name| device.properties.get(name);
        let (per_cycle, bytes_per_second, source) =
            match (device.name.as_str(), property("device_id")?) {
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
            flops_per_second: per_cycle.map(|it| f64::from(it) * cycles),
            bytes_per_second,
            source,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Memory,
    Compute,
}

impl Bound {
    pub fn label(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Compute => "compute",
        }
    }
}

/// A figure is `None` unless each of the kernel's counted dispatches has its counters.
#[derive(Clone, Debug, Serialize)]
pub struct KernelRoofline {
    pub name: String,
    pub count: u64,
    pub total_ns: u64,
    pub longest: Location,
    /// Like the other shares here it is 1 at most, on a real GPU.
    pub occupancy: Option<f64>,
    pub hit_rate: Option<f64>,
    pub bytes_per_second: Option<f64>,
    pub flops_per_second: Option<f64>,
    pub flops_per_byte: Option<f64>,
    /// Which of its traffic and its arithmetic would take longer at the peak, and that as a share of its time.
    pub bound: Option<Bound>,
    pub share_of_roof: Option<f64>,
}

impl KernelRoofline {
    /// `None` if it has the counters for no figure.
    pub(crate) fn of(kernel: &CountedKernel, peaks: Option<Peaks>) -> Option<Self> {
        let (cost, seconds) = (&kernel.cost, kernel.cost.time.sum.max(1) as f64 / 1e9);
        let whole = |name: &str| {
            let counter = kernel.counters.iter().find(|it| it.name == name);
            counter.filter(|it| it.dispatches == cost.time.count)
        };
        let sum = |name: &str| whole(name).map(|it| it.mean * it.dispatches as f64);
        let [hits, misses] = [HITS, MISSES].map(|names| names.into_iter().find_map(sum));
        let requests = hits.zip(misses).filter(|it| it.0 + it.1 > 0.0);
        let traffic = TRAFFIC.into_iter().map(|it| Some(1024.0 * sum(it)?));
        let bytes: Option<f64> = traffic.sum();
        let add = |mut by_width: [f64; 4], (name, position, each): (String, usize, f64)| {
            let is_optional = NEWER_MATRICES.iter().any(|it| it.0 == name);
            by_width[position] += each * sum(&name).or(is_optional.then_some(0.0))?;
            Some(by_width)
        };
        let by_width = arithmetic().into_iter().try_fold([0.0; 4], add);
        let flops = by_width.map(|it| it.iter().sum::<f64>());
        let roof = || {
            let (peaks, done) = (peaks?, by_width?.into_iter());
            let memory = bytes? / peaks.bytes_per_second;
            let compute: f64 = done.zip(peaks.flops_per_second).map(|it| it.0 / it.1).sum();
            match memory > compute {
                true => Some((Bound::Memory, memory / seconds)),
                false => (compute > 0.0).then_some((Bound::Compute, compute / seconds)),
            }
        };
        let (bound, share_of_roof) = roof().unzip();
        let figures = Self {
            name: cost.name.clone(),
            count: cost.time.count,
            total_ns: cost.time.sum,
            longest: cost.longest,
            occupancy: whole(OCCUPANCY).map(|it| it.mean / 100.0),
            hit_rate: requests.map(|(hits, misses)| hits / (hits + misses)),
            bytes_per_second: bytes.map(|it| it / seconds),
            flops_per_second: flops.map(|it| it / seconds),
            flops_per_byte: (flops.zip(bytes.filter(|&it| it > 0.0))).map(|it| it.0 / it.1),
            bound,
            share_of_roof,
        };
        let any = figures.occupancy.or(hits.and(misses)).or(bytes).or(flops);
        any.map(|_| figures)
    }
}
