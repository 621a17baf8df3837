//! PC sampling: the timer that interrupts waves, and the trap handler that stores where they were.

mod instructions;
mod wave;

use std::sync::atomic::Ordering::AcqRel;

use rocscope_vgpu_log::{LostSamples, Record};

use super::aql::Started;
use super::backoff::SPIN_NS;
use super::packet::Dispatch;
use super::signal::Signal;
use super::{Context, Fault};
use crate::clock;
use crate::models::Model;
use wave::Waves;

const SAMPLE_BYTES: u64 = 64;
/// Offsets in the runtime's area for samples. The second half has its own three, a stride later.
const CAPACITY: u64 = 8;
const WRITTEN: u64 = 16;
const WATERMARK: u64 = 20;
const SIGNAL: u64 = 24;
const STRIDE: u64 = 16;
const SAMPLES: u64 = 64;
/// Hardware stores each sample at once. With a larger backlog, a fetch would wait for it to be made.
const BACKLOG: u64 = 16;

/// One GPU's sampling, as the driver has set it up.
pub struct Sampler {
    pub model: &'static Model,
    /// Where the trap handler finds the area of each method.
    pub handler_memory: u64,
    pub timer: Option<SampleTimer>,
}

#[derive(Clone, Copy)]
pub struct SampleTimer {
    pub is_stochastic: bool,
    /// It fires at every multiple of `period` from `since` on. Both are nanoseconds.
    pub period: u64,
    pub since: u64,
}

impl Sampler {
    pub fn new(model: &'static Model) -> Sampler {
        Sampler {
            model,
            handler_memory: 0,
            timer: None,
        }
    }
}

/// A running kernel, of which each tick of the timer finds one wave.
pub struct SampledKernel {
    dispatch: Dispatch,
    /// How the hardware names its packet: the doorbell and the slot.
    label: u64,
    /// Every earlier tick has been dealt with.
    done_until: u64,
    /// When more samples should be taken, while the timer runs.
    pub next_batch: Option<u64>,
    waves: Option<Waves>,
}

impl SampledKernel {
    pub fn new(dispatch: Dispatch, doorbell: u64, slot: u64) -> SampledKernel {
        SampledKernel {
            dispatch,
            label: doorbell << 32 | slot,
            done_until: 0,
            next_batch: None,
            waves: None,
        }
    }

    /// Takes the samples that were due before `time`.
    pub fn sample_until(
        &mut self,
        time: u64,
        started: Started,
        context: &mut Context,
    ) -> Result<(), Fault> {
        let (memory, sampler) = (context.memory, context.sampler);
        let Some(timer) = sampler.timer.filter(|_| sampler.handler_memory != 0) else {
            return Ok(());
        };
        self.next_batch = Some(clock::now() + (BACKLOG * timer.period).max(2 * SPIN_NS));
        let from = self.done_until.max(started.start).max(timer.since);
        let ticks = from.div_ceil(timer.period)..time.div_ceil(timer.period);
        self.done_until = time;
        let area = memory.load64(sampler.handler_memory + 8 * u64::from(timer.is_stochastic))?;
        if ticks.is_empty() || area == 0 {
            return Ok(());
        }
        let waves = match &self.waves {
            Some(waves) => waves,
            None => self.waves.insert(Waves::of(&self.dispatch, memory)?),
        };

        let (count, capacity) = (ticks.end - ticks.start, memory.load32(area + CAPACITY)?);
        let claimed = memory.atomic64(area)?.fetch_add(count, AcqRel);
        let (half, first) = (claimed >> 63, claimed & (u64::MAX >> 1));
        let (state, capacity) = (area + half * STRIDE, u64::from(capacity));
        for (place, tick) in (first..capacity).zip(ticks) {
            let sample = waves.find(tick, timer, started, context);
            let words = wave::encode(&sample, context.timestamp(sample.time), self.label);
            let address = area + SAMPLES + (half * capacity + place) * SAMPLE_BYTES;
            memory.write_words(address, words)?;
            context.log.record(|| Record::Sample(sample));
            let before = memory.atomic32(state + WRITTEN)?.fetch_add(1, AcqRel);
            if before == memory.load32(state + WATERMARK)?
                && let Some(signal) = Signal::from_handle(memory.load64(state + SIGNAL)?)
            {
                signal.add(-signal.value(memory)?, context)?;
            }
        }
        if let count @ 1.. = count.saturating_sub(capacity.saturating_sub(first)) {
            let gpu = context.gpu;
            let lost = || Record::LostSamples(LostSamples { gpu, count });
            context.log.record(lost);
        }
        Ok(())
    }
}
