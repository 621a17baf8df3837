//! What a sample finds. The instruction and the wave are ones that exist; the rest is made up.

use rocscope_vgpu_log::{IssueState, PcSample};

use super::SampleTimer;
use super::instructions::{self, Class};
use crate::gpu::aql::Started;
use crate::gpu::packet::Dispatch;
use crate::gpu::{Context, Fault, Memory};

const LANES: u64 = 64;
/// A wave is this many times more likely to be found at a wait.
const WAIT_WEIGHT: usize = 8;
/// The hardware marks one stochastic sample in this many as invalid.
const INVALID_EVERY: u64 = 64;

const NO_INSTRUCTION: u32 = 13;
const OTHER_WAIT: u32 = 7;

/// The waves of one dispatch.
pub struct Waves {
    /// An address is here as often as it is likely.
    instructions: Vec<(u64, Class)>,
    groups: [u32; 3],
    group_size: u64,
}

/// Numbers that depend only on a seed (SplitMix64).
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * limit) >> 32) as u32
    }
}

impl Waves {
    pub fn of(dispatch: &Dispatch, memory: &Memory) -> Result<Waves, Fault> {
        let entry = dispatch.entry(memory)?;
        memory.load32(entry)?;
        let weighted = |(offset, class)| {
            let weight = if class == Class::Wait { WAIT_WEIGHT } else { 1 };
            std::iter::repeat_n((entry + offset, class), weight)
        };
        let code = instructions::walk(|offset| memory.load32(entry + offset).ok());
        let sizes = dispatch.workgroup.map(|size| size.max(1));
        Ok(Waves {
            instructions: code.into_iter().flat_map(weighted).collect(),
            groups: [0, 1, 2].map(|axis| dispatch.grid[axis].div_ceil(sizes[axis])),
            group_size: sizes.map(u64::from).iter().product::<u64>().min(1024),
        })
    }

    pub fn find(
        &self,
        tick: u64,
        timer: SampleTimer,
        started: Started,
        context: &Context,
    ) -> PcSample {
        let (mut random, model) = (Random(tick ^ started.queue << 48), context.sampler.model);
        let (pc, class) = self.instructions[random.below(self.instructions.len() as u64) as usize];
        let wave = random.below(self.group_size.div_ceil(LANES));
        let lanes = (self.group_size - u64::from(wave) * LANES).min(LANES);
        PcSample {
            gpu: context.gpu,
            queue: started.queue,
            index: started.index,
            time: tick * timer.period,
            pc,
            lanes: u64::MAX >> (LANES - lanes),
            workgroup: self.groups.map(|count| random.below(count.into())),
            wave,
            chiplet: random.below(model.chiplets),
            engine: random.below(model.shader_arrays / model.chiplets),
            unit: random.below(model.units_per_array),
            simd: random.below(model.simds_per_unit()),
            slot: random.below(8),
            issue: timer.is_stochastic.then(|| issue_state(class, &mut random)),
        }
    }
}

fn issue_state(class: Class, random: &mut Random) -> IssueState {
    // The hardware's numbers for the type, and for why such an instruction stalls.
    let (kind, stall) = match class {
        Class::Vector => (0, 1),
        Class::Matrix => (1, 1),
        Class::Scalar => (2, 5),
        Class::Buffer => (3, 6),
        Class::SharedMemory => (4, 6),
        Class::Flat => (5, 6),
        Class::Barrier => (8, 4),
        Class::Branch(_) => (10, 0),
        Class::Wait => (NO_INSTRUCTION, 2),
        Class::End | Class::Other => (12, 3),
    };
    let issued = class != Class::Wait && random.below(2) == 0;
    IssueState {
        valid: random.below(INVALID_EVERY) != 0,
        issued,
        kind: if issued { kind } else { NO_INSTRUCTION },
        stall: if issued { OTHER_WAIT } else { stall },
        arbiter: random.below(1 << 16),
        waves: 1 + random.below(32),
    }
}

/// The sample as the trap handler stores it.
pub fn encode(it: &PcSample, ticks: u64, label: u64) -> [u64; 8] {
    let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    let hardware = it.slot | it.simd << 4 | it.unit << 8 | it.engine << 13;
    let (snapshot, waves) = it.issue.map_or((0, 0), |it| {
        let flags = u32::from(it.valid) | u32::from(it.issued) << 1;
        let fields = it.kind << 3 | it.stall << 7 | it.arbiter << 10;
        (flags | fields, it.waves)
    });
    let [x, y, z] = it.workgroup;
    [
        it.pc,
        it.lanes,
        pair(x, y),
        pair(z, it.wave | it.chiplet << 8),
        pair(hardware, snapshot),
        pair(waves, 0),
        ticks,
        label,
    ]
}
