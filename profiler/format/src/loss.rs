//! Why events were not recorded.

use std::{fmt, io};

use crate::summary::Summary;

/// How many causes the file header can count.
pub const CAUSES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossCause {
    /// Storing the event failed with this `errno`.
    Storage(i32),
    /// A signal handler interrupted code that it would have had to wait for.
    SignalHandler,
    /// The process was forked while one of the recorder's locks may have been held.
    Fork,
    /// The kernel driver had no room for its events, or they were not read in time.
    Driver,
    /// A fault in the recorder itself.
    Internal,
    /// A cause of a later version.
    Unknown,
}

impl LossCause {
    const COUNTED: [Self; 4] = [
        Self::SignalHandler,
        Self::Fork,
        Self::Driver,
        Self::Internal,
    ];

    /// Where it is in [`Summary::lost_by_cause`]. What the total has beyond those was lost in storing.
    pub fn index(self) -> Option<usize> {
        Self::COUNTED.iter().position(|&cause| cause == self)
    }

    fn at(index: usize) -> Self {
        Self::COUNTED.get(index).copied().unwrap_or(Self::Unknown)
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
        write!(out, "{} events were lost", self.count)?;
        let cause = match self.cause {
            LossCause::Storage(0) | LossCause::Unknown => return Ok(()),
            LossCause::Storage(errno) => &io::Error::from_raw_os_error(errno).to_string(),
            LossCause::SignalHandler => {
                "they came from a signal handler that interrupted the recorder"
            }
            LossCause::Fork => "their process was forked in the middle of the recorder's work",
            LossCause::Driver => "the kernel driver made them faster than they were read",
            LossCause::Internal => "the recorder has a bug",
        };
        write!(out, ": {cause}")
    }
}

impl Summary {
    pub fn losses(self) -> impl Iterator<Item = Loss> {
        let counted = (self.lost_by_cause.into_iter().enumerate()).map(|(index, count)| Loss {
            count,
            cause: LossCause::at(index),
        });
        let in_storing = Loss {
            count: (counted.clone())
                .fold(self.lost_events, |rest, it| rest.saturating_sub(it.count)),
            cause: LossCause::Storage(self.loss_errno as i32),
        };
        ([in_storing].into_iter().chain(counted)).filter(|loss| loss.count > 0)
    }
}
