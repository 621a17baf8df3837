//! A recording's samples of program counters.

use std::cell::RefCell;
use std::ffi::CStr;
use std::io;
use std::sync::LazyLock;

use rocscope_abi::sdk::*;
use rocscope_format::{self as format, PcSample, Record, Recording};

use super::stack_index::{Key, StackIndex};
use super::{EVENT_SECTIONS, known, owned};
use crate::{
    BitFields, Instruction, Issue, ProgramCounter, Reading, Sample, SamplingInterval, Sink, Tables,
};

/// The names are those in rocprofv3's JSON, where one ends in a space.
const HARDWARE: &[(&str, u32, u32)] = &[
    ("chiplet", 0, 6),
    ("wave_id", 6, 7),
    ("simd_id", 13, 2),
    ("pipe_id", 15, 4),
    ("cu_or_wgp_id", 19, 4),
    ("shader_array_id", 23, 1),
    ("shader_engine_id", 24, 5),
    ("workgroup_id ", 29, 7),
    ("vm_id", 36, 6),
    ("queue_id", 42, 4),
    ("microengine_id", 46, 2),
];

const PIPELINES: &[(&str, u32, u32)] = &[
    ("dual_issue_valu", 27, 1),
    ("arb_state_issue_valu", 5, 1),
    ("arb_state_issue_matrix", 6, 1),
    ("arb_state_issue_lds", 7, 1),
    ("arb_state_issue_lds_direct", 8, 1),
    ("arb_state_issue_scalar", 9, 1),
    ("arb_state_issue_vmem_tex", 10, 1),
    ("arb_state_issue_flat", 11, 1),
    ("arb_state_issue_exp", 12, 1),
    ("arb_state_issue_misc", 13, 1),
    ("arb_state_issue_brmsg", 14, 1),
    ("arb_state_stall_valu", 16, 1),
    ("arb_state_stall_matrix", 17, 1),
    ("arb_state_stall_lds", 18, 1),
    ("arb_state_stall_lds_direct", 19, 1),
    ("arb_state_stall_scalar", 20, 1),
    ("arb_state_stall_vmem_tex", 21, 1),
    ("arb_state_stall_flat", 22, 1),
    ("arb_state_stall_exp", 23, 1),
    ("arb_state_stall_misc", 24, 1),
    ("arb_state_stall_brmsg", 25, 1),
];

const STALL_REASON_BITS: u32 = 0xf;

/// An enumeration's names, by their numbers.
struct Names(Vec<&'static str>);

impl Names {
    fn of<T: Copy>(all: &[T], name: fn(T) -> &'static CStr) -> Self {
        let names = all.iter().filter_map(|&it| name(it).to_str().ok());
        Self(names.filter(|it| !it.ends_with("_LAST")).collect())
    }

    fn get(&self, number: u32) -> &'static str {
        self.0.get(number as usize).unwrap_or(&"unknown")
    }
}

static TYPES: LazyLock<Names> = LazyLock::new(|| {
    Names::of(rocprofiler_pc_sampling_instruction_type_t::ALL, |it| {
        it.name()
    })
});
static STALL_REASONS: LazyLock<Names> = LazyLock::new(|| {
    let all = rocprofiler_pc_sampling_instruction_not_issued_reason_t::ALL;
    Names::of(all, |it| it.name())
});

pub fn interval(it: &format::Sampling) -> SamplingInterval {
    SamplingInterval {
        device: it.agent,
        length: it.interval,
        unit: match rocprofiler_pc_sampling_unit_t::from_raw(it.unit) {
            Some(ROCPROFILER_PC_SAMPLING_UNIT_TIME) => "microsecond",
            Some(ROCPROFILER_PC_SAMPLING_UNIT_CYCLES) => "cycle",
            Some(ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS) => "instruction",
            _ => "unit",
        },
    }
}

pub fn instruction(it: &format::Instruction) -> Instruction {
    Instruction {
        text: known(owned(it.text)),
        source_line: known(owned(it.file)).map(|file| format!("{file}:{}", it.line)),
    }
}

pub struct SampleReader {
    /// The kernel of each dispatch, which may come before or after its samples.
    kernels: RefCell<StackIndex>,
}

impl SampleReader {
    pub fn new(recording: &Recording, tables: &Tables) -> io::Result<Self> {
        let (mut kernels, mut result) = (StackIndex::default(), Ok(()));
        for section in EVENT_SECTIONS
            .into_iter()
            .filter(|_| !tables.sampling.is_empty())
        {
            recording.for_each(section, |record| {
                if let (Record::Dispatch(it), Ok(())) = (record, &result) {
                    result = kernels.insert(Key::Dispatch(it.id), it.kernel as u32);
                }
            })?;
        }
        let kernels = RefCell::new(kernels);
        result.map(|()| Self { kernels })
    }

    pub fn translate(&self, it: &PcSample, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
        let kernel = self.kernels.borrow_mut().get(Key::Dispatch(it.dispatch))?;
        let instruction = tables.instructions.get(&(it.code_object, it.offset));
        let issue = it.is_stochastic.then(|| Issue {
            issued: it.issued,
            instruction_type: TYPES.get(it.instruction_type),
            stall_reason: STALL_REASONS.get(it.snapshot & STALL_REASON_BITS),
            waves: it.waves,
            pipelines: BitFields {
                word: it.snapshot.into(),
                layout: PIPELINES,
            },
        });
        let reading = ProgramCounter {
            code_object: it.code_object,
            offset: it.offset,
            instruction: instruction.and_then(|it| it.text.as_deref()),
            source_line: instruction.and_then(|it| it.source_line.as_deref()),
            dispatch: it.dispatch,
            kernel: tables.kernels.get(&kernel.into()),
            correlation: it.call,
            lanes: !it.idle_lanes,
            workgroup: it.workgroup,
            wave: it.wave,
            hardware: BitFields {
                word: it.hardware,
                layout: HARDWARE,
            },
            issue,
        };
        sink.sample(Sample {
            time: it.time,
            device: it.agent,
            reading: Reading::ProgramCounter(&reading),
        })
    }
}
