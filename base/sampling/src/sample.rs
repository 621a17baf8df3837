//! A sample as ROCr's trap handler stores it, and as tools get it.

use rocscope_abi::sdk::*;

use crate::SamplingGpu;

/// Where a field of one word goes in another: its lowest bit, its width, and its new lowest bit.
type Move = (u32, u32, u32);

/// The wave, the SIMD, the pipe, the compute unit, the array, the engine, the workgroup's slot, the
/// address space, the queue and the microengine.
#[rustfmt::skip]
const GFX9_PLACE: [Move; 10] = [
    (0, 4, 6), (4, 2, 13), (6, 2, 15), (8, 4, 19), (12, 1, 23), (13, 3, 24), (16, 4, 29), (20, 4, 36), (24, 3, 42), (30, 2, 46),
];
#[rustfmt::skip]
const GFX12_PLACE: [Move; 10] = [
    (0, 5, 6), (14, 2, 13), (20, 2, 15), (10, 4, 19), (16, 1, 23), (18, 2, 24), (23, 5, 29), (28, 4, 36), (5, 4, 42), (17, 1, 46),
];
/// The pipelines of one of the arbiter's bytes: VALU, matrix, LDS, scalar, texture, flat, export, misc.
#[rustfmt::skip]
const PIPELINES: [Move; 8] = [
    (7, 1, 0), (6, 1, 1), (3, 1, 2), (5, 1, 4), (4, 1, 5), (2, 1, 6), (1, 1, 7), (0, 1, 8),
];

/// By gfx9's numbers.
const INSTRUCTION_TYPES: [rocprofiler_pc_sampling_instruction_type_t; 14] = [
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_MATRIX,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_SCALAR,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_TEX,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LDS,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_FLAT,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_EXPORT,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_MESSAGE,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BARRIER,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BRANCH_NOT_TAKEN,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BRANCH_TAKEN,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_JUMP,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_OTHER,
    ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_NO_INST,
];

#[inline(always)]
fn bits(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ((1 << width) - 1)
}

#[inline(always)]
fn rearranged<const N: usize>(word: u32, moves: [Move; N]) -> u64 {
    let moved = |&(from, width, to): &Move| u64::from(bits(word, from, width)) << to;
    moves.iter().map(moved).sum()
}

/// What differs between the GPUs' samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum SampleLayout {
    #[default]
    Gfx9,
    /// As gfx9's, but a stochastic sample may point into the second half of a pair of instructions.
    Gfx950,
    Gfx12,
}

impl SampleLayout {
    pub fn of(gpu: SamplingGpu) -> Self {
        match gpu.target {
            90500..90600 => Self::Gfx950,
            120000.. => Self::Gfx12,
            _ => Self::Gfx9,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::AnyBitPattern)]
pub struct RawSample {
    pc: u64,
    lanes: u64,
    workgroup: [u32; 3],
    wave_and_chiplet: u32,
    place: u32,
    /// Only a stochastic sample has these.
    snapshot: [u32; 3],
    /// In ticks of the system's clock, once ROCr has passed it on.
    ticks: u64,
    packet: u64,
}

/// Neighbouring samples of one dispatch and code object. The SDK gives the recorder these, and the two
/// are built together.
#[repr(C)]
pub struct SampleRun<'a> {
    pub samples: &'a [RawSample],
    pub context: SampleContext,
}

/// What the host knows about some samples.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleContext {
    pub layout: SampleLayout,
    pub is_stochastic: bool,
    pub nanoseconds_per_tick: u64,
    /// The correction that the GPU's times get.
    pub clock_offset: i64,
    pub code_object_id: u64,
    pub code_base: u64,
    pub dispatch_id: u64,
    pub correlation_id: rocprofiler_async_correlation_id_t,
}

impl RawSample {
    /// For a stochastic one.
    #[inline]
    pub fn is_valid(&self) -> bool {
        const VALID: u32 = 1;
        const ERROR: u32 = 1 << 26;
        self.snapshot[0] & (VALID | ERROR) == VALID
    }

    #[inline]
    pub fn address(&self, context: &SampleContext) -> u64 {
        let is_late = context.is_stochastic
            && context.layout == SampleLayout::Gfx950
            && self.snapshot[1] >> 31 != 0;
        self.pc.wrapping_sub(if is_late { 8 } else { 0 })
    }

    /// In nanoseconds, without the correction.
    #[inline]
    pub fn measured(&self, context: &SampleContext) -> u64 {
        self.ticks.wrapping_mul(context.nanoseconds_per_tick)
    }

    #[inline(always)]
    fn time(&self, context: &SampleContext) -> u64 {
        self.measured(context)
            .wrapping_add_signed(context.clock_offset)
    }

    #[inline(always)]
    fn pc(&self, context: &SampleContext) -> rocprofiler_pc_t {
        rocprofiler_pc_t {
            code_object_id: context.code_object_id,
            code_object_offset: self.address(context).wrapping_sub(context.code_base),
        }
    }

    /// The doorbell of the dispatch's queue, and the slot of its packet.
    #[inline]
    pub fn packet(&self) -> (u32, u32) {
        let (doorbell, slot) = ((self.packet >> 32) as u32, self.packet as u32);
        (bits(doorbell, 0, 10), bits(slot, 0, 25))
    }

    #[inline(always)]
    fn hardware(&self, layout: SampleLayout) -> rocprofiler_pc_sampling_hw_id_v0_t {
        let place = match layout {
            SampleLayout::Gfx9 | SampleLayout::Gfx950 => rearranged(self.place, GFX9_PLACE),
            SampleLayout::Gfx12 => rearranged(self.place, GFX12_PLACE),
        };
        let chiplet = u64::from(bits(self.wave_and_chiplet, 8, 6));
        rocprofiler_pc_sampling_hw_id_v0_t {
            bits: place | chiplet,
        }
    }

    #[inline(always)]
    fn workgroup_id(&self) -> rocprofiler_dim3_t {
        let [x, y, z] = self.workgroup;
        rocprofiler_dim3_t { x, y, z }
    }

    #[inline(always)]
    pub fn host_trap_record(
        &self,
        context: &SampleContext,
    ) -> rocprofiler_pc_sampling_record_host_trap_v0_t {
        rocprofiler_pc_sampling_record_host_trap_v0_t {
            size: size_of::<rocprofiler_pc_sampling_record_host_trap_v0_t>() as u64,
            hw_id: self.hardware(context.layout),
            pc: self.pc(context),
            exec_mask: self.lanes,
            timestamp: self.time(context),
            dispatch_id: context.dispatch_id,
            correlation_id: context.correlation_id,
            workgroup_id: self.workgroup_id(),
            bits: bits(self.wave_and_chiplet, 0, 6),
        }
    }

    #[inline(always)]
    pub fn stochastic_record(
        &self,
        context: &SampleContext,
    ) -> rocprofiler_pc_sampling_record_stochastic_v0_t {
        let [state, waves, _] = self.snapshot;
        let kind = INSTRUCTION_TYPES.get(bits(state, 3, 4) as usize);
        // The public reasons are in the hardware's order, after one for none.
        let stall = bits(state, 7, 3) + 1;
        let [issuing, stalling] =
            [10, 18].map(|first| rearranged(state >> first, PIPELINES) as u32);
        rocprofiler_pc_sampling_record_stochastic_v0_t {
            size: size_of::<rocprofiler_pc_sampling_record_stochastic_v0_t>() as u64,
            wave_in_group: bits(self.wave_and_chiplet, 0, 6) as u8,
            bits: bits(state, 1, 1) as u8 | kind.map_or(0, |&it| it as u8) << 1,
            hw_id: self.hardware(context.layout),
            pc: self.pc(context),
            exec_mask: self.lanes,
            workgroup_id: self.workgroup_id(),
            wave_count: bits(waves, 0, 6),
            timestamp: self.time(context),
            dispatch_id: context.dispatch_id,
            correlation_id: context.correlation_id,
            snapshot: rocprofiler_pc_sampling_snapshot_v0_t {
                bits: stall | issuing << 5 | stalling << 16 | bits(state, 2, 1) << 27,
            },
            ..Default::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stochastic_sample_of_gfx950_is_moved_back() {
        let sample = RawSample {
            pc: 0x1008,
            snapshot: [1, 1 << 31, 0],
            ..RawSample::default()
        };
        let address = |layout, is_stochastic| {
            sample.address(&SampleContext {
                layout,
                is_stochastic,
                ..SampleContext::default()
            })
        };
        assert_eq!(address(SampleLayout::Gfx950, true), 0x1000);
        assert_eq!(address(SampleLayout::Gfx950, false), 0x1008);
        assert_eq!(address(SampleLayout::Gfx9, true), 0x1008);
    }

    #[test]
    fn the_error_bit_makes_a_sample_invalid() {
        let is_valid = |state| {
            let snapshot = [state, 0, 0];
            RawSample {
                snapshot,
                ..RawSample::default()
            }
            .is_valid()
        };
        assert_eq!([0, 1, 1 | 1 << 26].map(is_valid), [false, true, false]);
    }

    #[test]
    fn no_two_fields_of_a_place_overlap() {
        for moves in [GFX9_PLACE, GFX12_PLACE] {
            let widths: u32 = moves.iter().map(|it| it.1).sum();
            let each = (0..32).map(|bit| rearranged(1 << bit, moves));
            assert!(each.clone().all(|it| it.count_ones() <= 1));
            assert_eq!(each.fold(0, |all, it| all | it).count_ones(), widths);
        }
    }
}
