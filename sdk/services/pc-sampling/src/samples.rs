//! Finds what fetched samples belong to, and gives them to a buffer.

use crate::code::CodeFinder;
use crate::control::{Attachment, Target};
use crate::dispatches::{DispatchFinder, DispatchIds, RingSlot};
use rocscope_abi::bridge::Sink;
use rocscope_abi::sdk::*;
use rocscope_sampling::{RawSample, SampleContext, SampleRun};
use rocscope_sdk_core::buffer::BufferWriter;
use rocscope_sync::queue::Consumer;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

/// Beyond this many, samples that wait for their dispatch to be known get the likeliest.
const MAX_UNDECIDED: usize = 1 << 16;

/// A sample that waits for its dispatch to be known. Its code may be gone by then.
pub struct Undecided {
    raw: RawSample,
    context: SampleContext,
    pub place: RingSlot,
}

/// One GPU's samples in one pass.
pub struct Sorting<'a> {
    target: Target,
    is_last: bool,
    dispatches: DispatchFinder,
    runs: Vec<SampleRun<'a>>,
    undecided: Vec<Undecided>,
}

impl<'a> Sorting<'a> {
    /// Only for samples that have been fetched by now.
    pub fn new(target: Target, is_last: bool) -> Self {
        Self {
            target,
            is_last,
            dispatches: DispatchFinder::default(),
            runs: Vec::new(),
            undecided: Vec::new(),
        }
    }

    pub fn add_undecided(&mut self, earlier: &'a [Undecided]) {
        for Undecided { raw, context, .. } in earlier {
            self.add_run(slice::from_ref(raw), *context, |_| true);
        }
    }

    pub fn add_fetched(&mut self, gpu: Attachment, fetched: &'a [[u64; 8]]) {
        let offset = gpu.hsa.clock_offset(gpu.agent);
        let of_gpu = SampleContext {
            layout: self.target.layout,
            is_stochastic: self.target.is_stochastic,
            nanoseconds_per_tick: gpu.hsa.runtime.nanoseconds_per_tick,
            clock_offset: offset.map_or(0, |it| it.load(Relaxed)),
            ..SampleContext::default()
        };
        let (mut rest, mut finder): (&[RawSample], _) =
            (bytemuck::cast_slice(fetched), CodeFinder::default());
        while let Some(first) = rest.first() {
            let code = finder.find(first.address(&of_gpu));
            let context = SampleContext {
                code_object_id: code.id,
                code_base: code.base,
                ..of_gpu
            };
            let count = self.add_run(rest, context, |it| code.has(it.address(&of_gpu)));
            rest = rest.get(count..).unwrap_or_default();
        }
    }

    /// Takes the first sample, and those after it that share its dispatch and `is_in_code`. Returns how many.
    #[inline(always)]
    fn add_run(
        &mut self,
        samples: &'a [RawSample],
        mut context: SampleContext,
        is_in_code: impl Fn(&RawSample) -> bool,
    ) -> usize {
        let Some((first, later)) = samples.split_first() else {
            return 0;
        };
        let (agent, (doorbell, slot)) = (self.target.agent, first.packet());
        let place = RingSlot {
            agent,
            doorbell,
            slot,
        };
        let (ids, times) = match self.dispatches.find(place, first.measured(&context)) {
            Ok(tenure) => (tenure.ids, tenure.times.clone()),
            Err(guess) if self.is_last || self.undecided.len() >= MAX_UNDECIDED => (guess, 0..0),
            Err(_) => {
                self.undecided.push(Undecided {
                    raw: *first,
                    context,
                    place,
                });
                return 1;
            }
        };
        let belongs = |it: &&RawSample| {
            it.packet() == (doorbell, slot)
                && times.contains(&it.measured(&context))
                && is_in_code(it)
        };
        let count = 1 + later.iter().take_while(belongs).count();
        DispatchIds {
            dispatch: context.dispatch_id,
            correlation: context.correlation_id,
        } = ids;
        let samples = samples.get(..count).unwrap_or_default();
        self.runs.push(SampleRun { samples, context });
        count
    }

    /// Delivers the samples whose dispatch is known, and returns the others.
    pub fn deliver(self) -> Vec<Undecided> {
        let (buffer, runs) = (self.target.buffer, &self.runs[..]);
        let count = runs.iter().map(|it| it.samples.len()).sum();
        if count > 0 {
            buffer.write(ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING, count, |writer| {
                // SAFETY: these are runs, which outlast the call.
                let give = |sink: &Sink, lost| unsafe {
                    (sink.samples)(buffer.id(), runs.as_ptr().cast(), runs.len(), lost)
                };
                if !writer.give_to_sink(count, give) {
                    runs.iter().for_each(|run| write(writer, run));
                    // Whatever the watermark, so that a tool loses little if its process is killed.
                    buffer.request_drain();
                }
            });
        }
        self.undecided
    }
}

fn write(writer: &BufferWriter, SampleRun { samples, context }: &SampleRun) {
    for raw in *samples {
        if !context.is_stochastic {
            let kind = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
            writer.write(kind, raw.host_trap_record(context));
        } else if raw.is_valid() {
            let kind = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
            writer.write(kind, raw.stochastic_record(context));
        } else {
            let kind = ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE as u32;
            let size = size_of::<rocprofiler_pc_sampling_record_invalid_t>() as u64;
            writer.write(kind, rocprofiler_pc_sampling_record_invalid_t { size });
        }
    }
}
