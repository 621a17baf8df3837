//! What was measured at one moment.

use crate::Kernel;

#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub time: u64,
    pub device: u64,
    pub reading: Reading<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Reading<'a> {
    /// The instances of one counter follow each other.
    Counters(&'a [CounterValue]),
    ProgramCounter(&'a ProgramCounter<'a>),
}

/// A quantity that is measured for a dispatch, or sampled on a device.
#[derive(Clone, Debug, Default)]
pub struct Counter {
    pub name: String,
    pub description: String,
    /// The devices that have it.
    pub devices: Vec<u64>,
    /// The part of the hardware that counts it.
    pub block: Option<String>,
    /// How it is computed from other counters.
    pub expression: Option<String>,
    /// It is a property of the device, and never changes.
    pub is_constant: bool,
    /// It divides by something that is counted, so that a sum of its values means nothing. A
    /// [`Trace`](crate::Trace) finds that out from the expressions.
    pub is_ratio: bool,
    /// The name and size of each. The counter has an instance for every combination, and the first
    /// dimension varies fastest.
    pub dimensions: Vec<(String, u32)>,
}

/// The value of one instance of a counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CounterValue {
    /// A key of [`Tables::counters`](crate::Tables::counters).
    pub counter: u64,
    pub value: f64,
}

impl CounterValue {
    /// Each counter's sum over its instances.
    pub fn sums(values: &[Self]) -> impl Iterator<Item = Self> {
        let counters = values.chunk_by(|first, second| first.counter == second.counter);
        counters.map(|instances| Self {
            counter: instances[0].counter,
            value: instances.iter().map(|it| it.value).sum(),
        })
    }
}

/// Where one wave was.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProgramCounter<'a> {
    pub code_object: u64,
    pub offset: u64,
    /// The instruction there as text, and its source line as `file:line`.
    pub instruction: Option<&'a str>,
    pub source_line: Option<&'a str>,
    pub dispatch: u64,
    /// That of the dispatch.
    pub kernel: Option<&'a Kernel>,
    pub correlation: u64,
    /// A bit for each lane that was active.
    pub lanes: u64,
    pub workgroup: [u32; 3],
    /// The wave's number in its workgroup.
    pub wave: u32,
    /// The units that ran it, by the vendor's names.
    pub hardware: BitFields<'a>,
    /// Only samples that the hardware takes by itself have this.
    pub issue: Option<Issue<'a>>,
}

/// Whether a wave issued its instruction in the sampled cycle, and if not, why.
#[derive(Clone, Copy, Debug, Default)]
pub struct Issue<'a> {
    pub issued: bool,
    pub instruction_type: &'a str,
    pub stall_reason: &'a str,
    /// How many waves its compute unit had.
    pub waves: u32,
    /// The state of the pipelines, by the vendor's names.
    pub pipelines: BitFields<'a>,
}

/// Named numbers that are packed into one word.
#[derive(Clone, Copy, Debug, Default)]
pub struct BitFields<'a> {
    pub word: u64,
    /// Each one's name, lowest bit and number of bits.
    pub layout: &'a [(&'a str, u32, u32)],
}

impl<'a> BitFields<'a> {
    pub fn iter(self) -> impl Iterator<Item = (&'a str, u64)> + Clone {
        let value = move |&(name, first, bits): &(&'a str, u32, u32)| {
            (name, self.word >> first & !(u64::MAX << bits))
        };
        self.layout.iter().map(value)
    }
}

/// How often a device's program counters were sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplingInterval {
    pub device: u64,
    pub length: u64,
    /// In the singular, such as `cycle`.
    pub unit: &'static str,
}

/// What is at a sampled address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub text: Option<String>,
    /// As `file:line`.
    pub source_line: Option<String>,
}
