//! How a queue gets scratch memory from the runtime, and gives it back.

use super::descriptor::Descriptor;
use super::packet::Dispatch;
use super::{Context, Fault};

/// Values of the queue's inactive signal.
const TOO_LITTLE: i64 = 1;
const FOR_WAVES_OF_32: i64 = 0x400;
const TAKE_BACK: i64 = 512;

#[derive(Clone, Copy)]
pub enum Scratch {
    Settled,
    Requested,
    /// The runtime has lent a large area for one dispatch.
    Borrowed,
    Returned,
}

impl Scratch {
    /// Whether a dispatch may start. If not, more is requested
    /// as soon as the queue is `idle`.
    pub fn admit(
        &mut self,
        dispatch: &Dispatch,
        queue: Descriptor,
        idle: bool,
        context: &Context,
    ) -> Result<bool, Fault> {
        if dispatch.private_bytes == 0 {
            return Ok(true);
        }
        // The descriptor gives the size for waves of 64, and a wave of 32 has twice that for a lane.
        let (bytes, request) = match dispatch.lanes_per_wave(context.memory)? {
            32 => (
                dispatch.private_bytes.div_ceil(2),
                TOO_LITTLE | FOR_WAVES_OF_32,
            ),
            _ => (dispatch.private_bytes, TOO_LITTLE),
        };
        let enough = bytes <= queue.scratch_bytes_per_lane(context.memory)?;
        if enough && queue.uses_scratch_once(context.memory)? {
            *self = Scratch::Borrowed;
        } else if !enough && idle {
            queue
                .inactive_signal(context.memory)?
                .add(request, context)?;
            *self = Scratch::Requested;
        }
        Ok(enough)
    }

    /// Carries on an exchange with the runtime. Returns whether the queue may go on.
    pub fn settle(
        &mut self,
        queue: Descriptor,
        idle: bool,
        context: &Context,
    ) -> Result<bool, Fault> {
        let answered = || {
            Ok(queue
                .inactive_signal(context.memory)?
                .value(context.memory)?
                == 0)
        };
        match self {
            Scratch::Requested if answered()? => *self = Scratch::Settled,
            Scratch::Borrowed if idle => {
                queue
                    .inactive_signal(context.memory)?
                    .add(TAKE_BACK, context)?;
                *self = Scratch::Returned;
            }
            Scratch::Returned if answered()? && !queue.uses_scratch_once(context.memory)? => {
                *self = Scratch::Settled
            }
            _ => {}
        }
        Ok(matches!(self, Scratch::Settled))
    }
}
