//! A short spelling for a PC sample that directly follows another of the same dispatch and code object.

use std::hint::cold_path;

use crate::records::PcSample;
use crate::wire::{self, Body, Encode, Field, MAX_INTEGER, SHORT_FRAME};

pub(crate) const TAG: u8 = 126;

/// Room for a sample in either spelling.
const ROOM: usize = wire::max_record_len(17 * MAX_INTEGER);

/// Takes `items` while there is room after the `used` bytes of `payload`, and adds the samples that `read`
/// finds in them. Returns how many bytes are then used.
#[inline(always)]
pub fn write_samples<T>(
    payload: &mut [u8],
    mut used: usize,
    items: &mut &[T],
    mut read: impl FnMut(&T) -> Option<PcSample>,
) -> usize {
    let mut previous: Option<PcSample> = None;
    while let Some(out) = payload
        .get_mut(used..)
        .and_then(|it| it.first_chunk_mut::<ROOM>())
        && let Some(item) = items.split_off_first()
    {
        let Some(sample) = read(item) else { continue };
        let shared = |it: &PcSample| {
            (
                it.agent,
                it.code_object,
                it.dispatch,
                it.call,
                it.is_stochastic,
            )
        };
        used += match previous.replace(sample) {
            Some(previous) if shared(&previous) == shared(&sample) => {
                put(out, &sample, sample.time ^ previous.time)
            }
            _ => {
                cold_path();
                sample.encode(out)
            }
        };
    }
    used
}

#[inline(always)]
fn put(out: &mut [u8; ROOM], it: &PcSample, time_change: u64) -> usize {
    let mut at = wire::put_likely_in(3, out, SHORT_FRAME, it.offset);
    at = wire::put_likely_in(3, out, at, time_change);
    at = wire::put_likely_in(7, out, at, it.hardware);
    at = it.wave.put(out, at);
    at = it.idle_lanes.put(out, at);
    at = it.workgroup.put(out, at);
    if it.is_stochastic {
        at = it.issued.put(out, at);
        at = it.instruction_type.put(out, at);
        at = it.snapshot.put(out, at);
        at = it.waves.put(out, at);
    }
    out[0] = TAG;
    wire::put_body_len(out, SHORT_FRAME, at);
    at
}

/// Makes the sample before a step into the step's own. `None` if it is malformed.
pub(crate) fn follow(it: &mut PcSample, mut body: Body) -> Option<()> {
    it.offset = body.field()?;
    it.time ^= body.field::<u64>()?;
    (it.hardware, it.wave, it.idle_lanes, it.workgroup) =
        (body.field()?, body.field()?, body.field()?, body.field()?);
    if it.is_stochastic {
        (it.issued, it.instruction_type, it.snapshot, it.waves) =
            (body.field()?, body.field()?, body.field()?, body.field()?);
    }
    body.finish()
}
