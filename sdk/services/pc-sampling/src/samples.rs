//! Turns fetched samples into a buffer's records.

use crate::code::CodeFinder;
use crate::control::{Attachment, Target};
use crate::dispatches::{DispatchFinder, DispatchIds, RingSlot};
use rocscope_abi::sdk::*;
use rocscope_sampling::{RawSample, SampleContext};
use rocscope_sdk_core::buffer::BufferWriter;
use std::mem;
use std::sync::atomic::Ordering::Relaxed;

/// Beyond this many, samples that wait for their dispatch to be known get the likeliest.
const MAX_UNDECIDED: usize = 1 << 16;

/// A sample of which all is known but its dispatch.
#[derive(Clone, Copy)]
pub struct Located {
    raw: RawSample,
    pc: rocprofiler_pc_t,
    time: u64,
    pub place: RingSlot,
    /// In nanoseconds, without the correction that the GPU's times get.
    measured: u64,
}

#[inline(always)]
pub fn locate(
    target: Target,
    gpu: Attachment,
    fetched: &[[u64; 8]],
) -> impl ExactSizeIterator<Item = Located> {
    let offset = gpu.hsa.clock_offset(gpu.agent);
    let offset = offset.map_or(0, |it| it.load(Relaxed));
    let (tick, mut code) = (gpu.hsa.runtime.nanoseconds_per_tick, CodeFinder::default());
    fetched.iter().map(
        #[inline(always)]
        move |&words| {
            // SAFETY: a sample is 64 bytes of plain numbers.
            let raw = unsafe { mem::transmute::<[u64; 8], RawSample>(words) };
            let (measured, (doorbell, slot)) = (raw.ticks.wrapping_mul(tick), raw.packet());
            Located {
                raw,
                pc: code.find(raw.address(target.layout, target.is_stochastic)),
                time: measured.wrapping_add_signed(offset),
                place: RingSlot {
                    agent: target.agent,
                    doorbell,
                    slot,
                },
                measured,
            }
        },
    )
}

/// Writes the samples whose dispatch is known, and adds the others to `undecided`.
#[inline(never)]
pub fn deliver(
    target: Target,
    samples: impl ExactSizeIterator<Item = Located>,
    undecided: &mut Vec<Located>,
    is_last: bool,
) {
    let category = ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING;
    target.buffer.write(
        category,
        samples.len(),
        #[inline(always)]
        |writer| {
            let mut dispatches = DispatchFinder::default();
            for sample in samples {
                let ids = match dispatches.find(sample.place, sample.measured) {
                    Ok(&ids) => ids,
                    Err(guess) if is_last || undecided.len() >= MAX_UNDECIDED => guess,
                    Err(_) => {
                        undecided.push(sample);
                        continue;
                    }
                };
                write(writer, target, sample, ids);
            }
        },
    );
}

#[inline(always)]
fn write(writer: &mut BufferWriter, target: Target, sample: Located, ids: DispatchIds) {
    let context = SampleContext {
        pc: sample.pc,
        time: sample.time,
        dispatch_id: ids.dispatch,
        correlation_id: ids.correlation,
    };
    let (raw, layout) = (sample.raw, target.layout);
    if !target.is_stochastic {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
        writer.write(kind, raw.host_trap_record(layout, &context));
    } else if raw.is_valid() {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
        writer.write(kind, raw.stochastic_record(layout, &context));
    } else {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE as u32;
        let size = size_of::<rocprofiler_pc_sampling_record_invalid_t>() as u64;
        writer.write(kind, rocprofiler_pc_sampling_record_invalid_t { size });
    }
}
