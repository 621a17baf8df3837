//! The SDK's samples of program counters.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::slice;

use rocscope_abi::sdk::*;
use rocscope_format::PcSample;
use rocscope_sampling::Choice;

use super::contexts::{Buffer, Context, Result, check};

/// The SDK delivers after each fetch too, so this only bounds a batch.
const WATERMARK: usize = 256 << 10;

pub trait SampleListener {
    /// `lost` is the buffer's total so far.
    fn receive(buffer: Buffer, samples: Delivered, lost: u64);
}

/// Each header has a sample of its kind.
pub struct Delivered<'a>(&'a [*mut rocprofiler_record_header_t]);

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
    // SAFETY: the SDK gives `count` headers, at least one, each with a record of its kind.
    let samples = Delivered(unsafe { slice::from_raw_parts(headers, count) });
    L::receive(Buffer(buffer), samples, lost);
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

impl Delivered<'_> {
    /// Shows `visit` each sample, with no agent yet. Returns how many the hardware marked as invalid.
    ///
    /// Each kind has a copy of `visit`, in which the fields that it lacks are constants.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(PcSample)) -> u64 {
        const HOST_TRAP: u32 = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
        const STOCHASTIC: u32 = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
        let mut invalid = 0;
        for &header in self.0 {
            // SAFETY: see the type's comment.
            let header = unsafe { &*header };
            match header.kind {
                HOST_TRAP => {
                    // SAFETY: as above.
                    let it: &rocprofiler_pc_sampling_record_host_trap_v0_t =
                        unsafe { &*header.payload.cast() };
                    visit(PcSample {
                        wave: it.bits & 0xff,
                        ..common_fields!(it)
                    });
                }
                STOCHASTIC => {
                    // SAFETY: as above.
                    let it: &rocprofiler_pc_sampling_record_stochastic_v0_t =
                        unsafe { &*header.payload.cast() };
                    visit(PcSample {
                        wave: it.wave_in_group.into(),
                        is_stochastic: true,
                        issued: it.bits & 1 != 0,
                        instruction_type: u32::from(it.bits >> 1 & 0x1f),
                        snapshot: it.snapshot.bits,
                        waves: it.wave_count,
                        ..common_fields!(it)
                    });
                }
                _ => invalid += 1,
            }
        }
        invalid
    }
}
