//! Turns fetched samples into a buffer's records.

use crate::code::CodeFinder;
use crate::control::{Attachment, Target};
use crate::dispatches::{DispatchFinder, RingSlot};
use rocscope_abi::sdk::*;
use rocscope_sampling::{RawSample, SampleContext};
use rocscope_sdk_core::buffer::BufferWriter;
use std::sync::atomic::Ordering::Relaxed;

/// Beyond this many, samples that wait for their dispatch to be known get the likeliest.
const MAX_UNDECIDED: usize = 1 << 16;

/// All that the host knows of a sample but its dispatch.
#[derive(Clone, Copy)]
pub struct Location {
    pc: rocprofiler_pc_t,
    time: u64,
    /// In nanoseconds, without the correction that the GPU's times get.
    measured: u64,
}

/// A sample that waits for its dispatch to be known.
pub struct Undecided {
    pub raw: RawSample,
    pub location: Location,
    pub place: RingSlot,
}

#[inline(always)]
pub fn locate(
    target: Target,
    gpu: Attachment,
    fetched: &[[u64; 8]],
) -> impl ExactSizeIterator<Item = (&RawSample, Location)> {
    let offset = gpu.hsa.clock_offset(gpu.agent);
    let offset = offset.map_or(0, |it| it.load(Relaxed));
    let (tick, mut code) = (gpu.hsa.runtime.nanoseconds_per_tick, CodeFinder::default());
    fetched.iter().map(
        #[inline(always)]
        move |words| {
            let raw: &RawSample = bytemuck::cast_ref(words);
            let measured = raw.ticks.wrapping_mul(tick);
            let location = Location {
                pc: code.find(raw.address(target.layout, target.is_stochastic)),
                time: measured.wrapping_add_signed(offset),
                measured,
            };
            (raw, location)
        },
    )
}

/// Writes the samples whose dispatch is known, and adds the others to `undecided`.
#[inline(never)]
pub fn deliver<'a>(
    target: Target,
    samples: impl ExactSizeIterator<Item = (&'a RawSample, Location)>,
    undecided: &mut Vec<Undecided>,
    is_last: bool,
) {
    let category = ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING;
    target.buffer.write(
        category,
        samples.len(),
        #[inline(always)]
        |writer| {
            let mut dispatches = DispatchFinder::default();
            for (raw, location) in samples {
                let (agent, (doorbell, slot)) = (target.agent, raw.packet());
                let place = RingSlot {
                    agent,
                    doorbell,
                    slot,
                };
                let ids = match dispatches.find(place, location.measured) {
                    Ok(&ids) => ids,
                    Err(guess) if is_last || undecided.len() >= MAX_UNDECIDED => guess,
                    Err(_) => {
                        undecided.push(Undecided {
                            raw: *raw,
                            location,
                            place,
                        });
                        continue;
                    }
                };
                let context = SampleContext {
                    pc: location.pc,
                    time: location.time,
                    dispatch_id: ids.dispatch,
                    correlation_id: ids.correlation,
                };
                write(writer, target, raw, &context);
            }
        },
    );
}

#[inline(always)]
fn write(writer: &mut BufferWriter, target: Target, raw: &RawSample, context: &SampleContext) {
    let layout = target.layout;
    if !target.is_stochastic {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
        writer.write(kind, raw.host_trap_record(layout, context));
    } else if raw.is_valid() {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
        writer.write(kind, raw.stochastic_record(layout, context));
    } else {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE as u32;
        let size = size_of::<rocprofiler_pc_sampling_record_invalid_t>() as u64;
        writer.write(kind, rocprofiler_pc_sampling_record_invalid_t { size });
    }
}
