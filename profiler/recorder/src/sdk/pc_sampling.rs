//! The SDK's samples of program counters.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::slice;

use rocscope_abi::sdk::*;
use rocscope_format::PcSample;
use rocscope_sampling::{Choice, SampleRun};

use super::contexts::{Buffer, Context, Result, check};
use crate::recorder::guarded;

/// The SDK delivers after each fetch too, so this only bounds a batch.
const WATERMARK: usize = 256 << 10;

/// One delivery of a buffer's samples.
pub trait SampleListener: Sized {
    fn begin(buffer: Buffer) -> Option<Self>;
    /// `read` gives a sample with no agent yet, or `None` for one that the hardware marked as invalid.
    fn add<T>(&mut self, items: &[T], read: impl Fn(&T) -> Option<PcSample>);
    /// `lost` is the buffer's total so far.
    fn end(self, lost: u64);
}

/// Each GPU has a buffer of its own, since a sample doesn't name its GPU.
pub fn sample<L: SampleListener>(context: Context, agent: u64, choice: Choice) -> Result<Buffer> {
    // SAFETY: the callback looks at each record's kind.
    let buffer = unsafe { context.add_batching_buffer(Some(deliver::<L>), WATERMARK) }?;
    let method = rocprofiler_pc_sampling_method_t::from_raw(choice.method as u32);
    let unit = rocprofiler_pc_sampling_unit_t::from_raw(choice.unit as u32);
    // SAFETY: it takes no pointer.
    check(unsafe {
        rocprofiler_configure_pc_sampling_service(
            context.0,
            rocprofiler_agent_id_t { handle: agent },
            method.unwrap_or_default(),
            unit.unwrap_or_default(),
            choice.interval,
            buffer.0,
            0,
        )
    })?;
    Ok(buffer)
}

/// # Safety
/// The SDK calls it, for a buffer of samples.
#[inline(never)]
pub unsafe extern "C-unwind" fn deliver<L: SampleListener>(
    _: rocprofiler_context_id_t,
    buffer: rocprofiler_buffer_id_t,
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    _: *mut c_void,
    lost: u64,
) {
    const HOST_TRAP: u32 = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
    const STOCHASTIC: u32 = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
    // SAFETY: the SDK gives `count` headers, at least one, each with a record of its kind.
    receive(buffer, lost, |listener: &mut L| unsafe {
        listener.add(
            slice::from_raw_parts(headers, count),
            |&header| match (*header).kind {
                HOST_TRAP => Some(of_host_trap(&*(*header).payload.cast())),
                STOCHASTIC => Some(of_stochastic(&*(*header).payload.cast())),
                _ => None,
            },
        )
    });
}

/// # Safety
/// The SDK calls it, in place of [`deliver`].
pub unsafe extern "C-unwind" fn deliver_runs<L: SampleListener>(
    buffer: rocprofiler_buffer_id_t,
    runs: *const c_void,
    count: usize,
    lost: u64,
) {
    // SAFETY: the SDK gives `count` runs, at least one.
    let runs: &[SampleRun] = unsafe { slice::from_raw_parts(runs.cast(), count) };
    receive(buffer, lost, |listener: &mut L| {
        for &SampleRun { samples, context } in runs {
            // Each kind has a loop of its own, in which the records stay in registers.
            if context.is_stochastic {
                listener.add(
                    samples,
                    #[inline(always)]
                    |raw| {
                        raw.is_valid()
                            .then_some(of_stochastic(&raw.stochastic_record(&context)))
                    },
                );
            } else {
                listener.add(
                    samples,
                    #[inline(always)]
                    |raw| Some(of_host_trap(&raw.host_trap_record(&context))),
                );
            }
        }
    });
}

fn receive<L: SampleListener>(
    buffer: rocprofiler_buffer_id_t,
    lost: u64,
    add: impl FnOnce(&mut L),
) {
    guarded(|| {
        let mut listener = L::begin(Buffer(buffer))?;
        add(&mut listener);
        listener.end(lost);
        Some(())
    });
}

/// What the two kinds of record have in common.
macro_rules! common_fields {
    ($record:ident) => {
        PcSample {
            code_object: $record.pc.code_object_id,
            offset: $record.pc.code_object_offset,
            dispatch: $record.dispatch_id,
            call: $record.correlation_id.internal,
            idle_lanes: !$record.exec_mask,
            workgroup: [
                $record.workgroup_id.x,
                $record.workgroup_id.y,
                $record.workgroup_id.z,
            ],
            hardware: $record.hw_id.bits,
            time: $record.timestamp,
            ..PcSample::default()
        }
    };
}

#[inline(always)]
fn of_host_trap(it: &rocprofiler_pc_sampling_record_host_trap_v0_t) -> PcSample {
    PcSample {
        wave: it.bits & 0xff,
        ..common_fields!(it)
    }
}

#[inline(always)]
fn of_stochastic(it: &rocprofiler_pc_sampling_record_stochastic_v0_t) -> PcSample {
    PcSample {
        wave: it.wave_in_group.into(),
        is_stochastic: true,
        issued: it.bits & 1 != 0,
        instruction_type: u32::from(it.bits >> 1 & 0x1f),
        snapshot: it.snapshot.bits,
        waves: it.wave_count,
        ..common_fields!(it)
    }
}
