//! How a queue gets scratch memory from the runtime, and gives it back.

use super::descriptor::Descriptor;
use super::{Context, Fault};

/// Values of the queue's inactive signal.
const TOO_LITTLE: i64 = 1;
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
    /// Whether a dispatch that needs this much for each lane may start. If not, more is requested
    /// as soon as the queue is `idle`.
    pub fn admit(
        &mut self,
        bytes: u32,
        queue: Descriptor,
        idle: bool,
        context: &Context,
    ) -> Result<bool, Fault> {
        if bytes == 0 {
            return Ok(true);
        }
        let enough = bytes <= queue.scratch_bytes_per_lane(context.memory)?;
        if enough && queue.uses_scratch_once(context.memory)? {
            *self = Scratch::Borrowed;
        } else if !enough && idle {
            queue
                .inactive_signal(context.memory)?
                .add(TOO_LITTLE, context)?;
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
