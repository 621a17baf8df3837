//! Where in each kernel the samples of program counters fell, and why the waves stalled there.

use std::collections::BTreeMap;
use std::io;

use rocscope_model::{Event, Process, ProgramCounter, Reading, Trace};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::units::counted;
use crate::{Analysis, MAX_ROWS, keep_largest};

/// The runtime's own kernels, and those that were launched before the recording began.
const UNKNOWN_KERNEL: &str = "(unknown kernel)";

/// By the end of the vendor's name.
const STALL_LABELS: [(&str, &str); 9] = [
    ("_NO_INSTRUCTION_AVAILABLE", "instruction fetch"),
    ("_ALU_DEPENDENCY", "ALU dependency"),
    ("_WAITCNT", "memory wait"),
    ("_INTERNAL_INSTRUCTION", "internal instruction"),
    ("_BARRIER_WAIT", "barrier"),
    ("_ARBITER_NOT_WIN", "not selected"),
    ("_ARBITER_WIN_EX_STALL", "pipeline full"),
    ("_OTHER_WAIT", "other wait"),
    ("_SLEEP_WAIT", "sleep"),
];

#[derive(Clone, Debug, Default, Serialize)]
pub struct PcSamples {
    pub samples: u64,
    /// Such as `1000 microseconds`. There is one, unless runs were merged.
    pub intervals: Vec<String>,
    /// The most sampled first, as in all lists here.
    pub kernels: Vec<SampledKernel>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SampledKernel {
    pub name: String,
    #[serde(flatten)]
    pub tally: SampleTally,
    /// Empty for code without debug information.
    pub lines: Vec<HotLine>,
    pub instructions: Vec<HotInstruction>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HotLine {
    /// As `file:line`.
    pub source_line: String,
    #[serde(flatten)]
    pub tally: SampleTally,
}

#[derive(Clone, Debug, Serialize)]
pub struct HotInstruction {
    /// In its code object.
    pub offset: u64,
    pub text: Option<String>,
    pub source_line: Option<String>,
    #[serde(flatten)]
    pub tally: SampleTally,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct SampleTally {
    pub samples: u64,
    /// The sum over the samples.
    pub active_lanes: u64,
    /// Those in which the wave issued nothing. Only stochastic samples say.
    pub stalls: Vec<Stall>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stall {
    pub reason: &'static str,
    pub samples: u64,
}

impl SampleTally {
    fn add_sample(&mut self, sample: &ProgramCounter) {
        self.samples += 1;
        self.active_lanes += u64::from(sample.lanes.count_ones());
        if let Some(issue) = sample.issue.filter(|it| !it.issued) {
            let label = STALL_LABELS
                .iter()
                .find(|it| issue.stall_reason.ends_with(it.0));
            self.add_stall(label.map_or("unknown", |it| it.1), 1);
        }
    }

    fn add_stall(&mut self, reason: &'static str, samples: u64) {
        match self.stalls.iter_mut().find(|it| it.reason == reason) {
            Some(stall) => stall.samples += samples,
            None => self.stalls.push(Stall { reason, samples }),
        }
    }

    fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.active_lanes += other.active_lanes;
        (other.stalls.iter()).for_each(|it| self.add_stall(it.reason, it.samples));
        self.stalls.sort_by_key(|it| (!it.samples, it.reason));
    }
}

/// An instruction's offset, text and line. GPUs and processes that have the same code share it.
type Spot = (u64, Option<String>, Option<String>);

pub fn add(trace: &Trace, analysis: &mut Analysis) -> io::Result<()> {
    let (mut all, mut by_kernel) = (PcSamples::default(), BTreeMap::new());
    for process in trace.processes() {
        for it in &process.tables.sampling {
            let interval = counted(it.length, it.unit);
            if !all.intervals.contains(&interval) {
                all.intervals.push(interval);
            }
        }
        if !process.tables.sampling.is_empty() {
            gather(&process, &mut by_kernel)?;
        }
    }
    all.kernels = by_kernel.into_iter().map(summarise).collect();
    all.samples = all.kernels.iter().map(|it| it.tally.samples).sum();
    keep_largest(&mut all.kernels, MAX_ROWS, |it| it.tally.samples);
    if all.samples == 0 {
        let note = "No program counter was sampled: let the kernels run longer, or lower `--pc-sampling-interval`.";
        analysis.notes.push(note.into());
    } else if all.kernels.iter().all(|it| it.lines.is_empty()) {
        let note =
            "The sampled kernels have no source lines: compile them with `-gline-tables-only`.";
        analysis.notes.push(note.into());
    }
    analysis.pc_samples = Some(all);
    Ok(())
}

fn gather(
    process: &Process,
    by_kernel: &mut BTreeMap<String, BTreeMap<Spot, SampleTally>>,
) -> io::Result<()> {
    let mut by_address = FxHashMap::<_, (Spot, SampleTally)>::default();
    process.events(|event| {
        if let Event::Sample(sample) = event
            && let Reading::ProgramCounter(it) = sample.reading
        {
            let key = (it.kernel.map(|kernel| kernel.id), it.code_object, it.offset);
            let (_, tally) = by_address.entry(key).or_insert_with(|| {
                let [text, line] = [it.instruction, it.source_line].map(|it| it.map(String::from));
                ((it.offset, text, line), SampleTally::default())
            });
            tally.add_sample(it);
        }
        Ok(())
    })?;
    for ((kernel, ..), (spot, tally)) in by_address {
        let kernel = kernel.and_then(|id| process.tables.kernels.get(&id));
        let name = kernel.map_or(UNKNOWN_KERNEL, |it| it.name(process.view));
        let spots = by_kernel.entry(name.into()).or_default();
        spots.entry(spot).or_default().add(&tally);
    }
    Ok(())
}

fn summarise((name, spots): (String, BTreeMap<Spot, SampleTally>)) -> SampledKernel {
    let (mut whole, mut by_line) = (SampleTally::default(), BTreeMap::<_, SampleTally>::new());
    let mut instructions = Vec::new();
    for ((offset, text, source_line), tally) in spots {
        whole.add(&tally);
        if let Some(line) = &source_line {
            by_line.entry(line.clone()).or_default().add(&tally);
        }
        instructions.push(HotInstruction {
            offset,
            text,
            source_line,
            tally,
        });
    }
    let line = |(source_line, tally)| HotLine { source_line, tally };
    let mut lines: Vec<_> = by_line.into_iter().map(line).collect();
    keep_largest(&mut lines, MAX_ROWS, |it| it.tally.samples);
    keep_largest(&mut instructions, MAX_ROWS, |it| it.tally.samples);
    SampledKernel {
        name,
        tally: whole,
        lines,
        instructions,
    }
}
