//! Why events were not recorded.

use std::{fmt, io};

use rocscope_abi::hsa::GpuLoss;

use crate::summary::Summary;

/// How many causes the file header can count.
pub const CAUSES: usize = 24;
/// The SDK's causes have the places from here on.
const FIRST_GPU_CAUSE: usize = 8;
const _: () = assert!(FIRST_GPU_CAUSE + GpuLoss::ALL.len() <= CAUSES);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossCause {
    /// Storing the event failed with this `errno`.
    Storage(i32),
    /// A signal handler interrupted code that it would have had to wait for.
    SignalHandler,
    /// The process was forked while one of the recorder's locks may have been held.
    Fork,
    /// The kernel driver had no room for its events, or they could not be read.
    Driver,
    /// A fault in the recorder itself.
    Internal,
    /// CUPTI had no room for its records.
    Cupti,
    /// The program ended before CUPTI knew the times.
    Unfinished,
    /// A GPU took samples of program counters faster than they were fetched.
    Samples,
    /// The hardware marked these samples as unusable.
    InvalidSamples,
    /// The SDK could not trace some of a GPU's work.
    Gpu(GpuLoss),
    /// A cause of a later version.
    Unknown,
}

impl LossCause {
    const COUNTED: [Self; 8] = [
        Self::SignalHandler,
        Self::Fork,
        Self::Driver,
        Self::Internal,
        Self::Cupti,
        Self::Unfinished,
        Self::Samples,
        Self::InvalidSamples,
    ];

    /// Where it is in [`Summary::lost_by_cause`]. What the total has beyond those was lost in storing.
    pub fn index(self) -> Option<usize> {
        (0..CAUSES).rfind(|&index| Self::at(index) == self)
    }

    fn at(index: usize) -> Self {
        let cause = match index.checked_sub(FIRST_GPU_CAUSE) {
            Some(index) => GpuLoss::ALL.get(index).copied().map(Self::Gpu),
            None => Self::COUNTED.get(index).copied(),
        };
        cause.unwrap_or(Self::Unknown)
    }

    /// False where nothing is missing that could have been recorded. Those are not in [`Summary::lost_events`].
    pub fn is_loss(self) -> bool {
        self != Self::InvalidSamples && !matches!(self, Self::Gpu(cause) if !cause.is_loss())
    }
}

/// The events that were lost for one cause. It prints as a line for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    pub count: u64,
    pub cause: LossCause,
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count;
        let cause = match self.cause {
            LossCause::Gpu(cause) => return write!(out, "{}: {count}", cause.description()),
            LossCause::InvalidSamples => {
                return write!(
                    out,
                    "{count} samples are left out, as the GPU marked them invalid"
                );
            }
            LossCause::Samples => "the GPU sampled too fast; raise --pc-sampling-interval",
            LossCause::Storage(0) | LossCause::Unknown => {
                return write!(out, "{count} events were lost");
            }
            LossCause::Storage(errno) => &io::Error::from_raw_os_error(errno).to_string(),
            LossCause::SignalHandler => {
                "they came from a signal handler that interrupted the recorder"
            }
            LossCause::Fork => "their process was forked in the middle of the recorder's work",
            LossCause::Driver => "the kernel driver dropped them, or they could not be read",
            LossCause::Cupti => "CUPTI dropped them",
            LossCause::Unfinished => "they had not finished when the program ended",
            LossCause::Internal => "the recorder has a bug",
        };
        write!(out, "{count} events were lost: {cause}")
    }
}

impl Summary {
    pub fn losses(self) -> impl Iterator<Item = Loss> {
        let counted = self.counted().filter(|loss| loss.cause.is_loss());
        let in_storing = Loss {
            count: (counted.clone())
                .fold(self.lost_events, |rest, it| rest.saturating_sub(it.count)),
            cause: LossCause::Storage(self.loss_errno as i32),
        };
        (Some(in_storing).filter(|loss| loss.count > 0).into_iter()).chain(counted)
    }

    /// What the user should hear of, though nothing is missing.
    pub fn corrections(self) -> impl Iterator<Item = Loss> {
        self.counted().filter(|loss| !loss.cause.is_loss())
    }

    fn counted(self) -> impl Iterator<Item = Loss> + Clone {
        let counts = self.lost_by_cause.into_iter().enumerate();
        (counts.filter(|&(_, count)| count > 0)).map(|(index, count)| Loss {
            count,
            cause: LossCause::at(index),
        })
    }
}
