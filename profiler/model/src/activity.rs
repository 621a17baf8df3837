//! An interval in which something happened.

use crate::{Detail, Projection, Transfer, Work};

/// Something that a thread, a GPU or the driver did. It borrows from its source, and lasts for one visit.
#[derive(Clone, Copy)]
pub struct Activity<'a> {
    pub name: &'a str,
    pub start: u64,
    /// Never before `start`.
    pub end: u64,
    /// The thread that it ran on, or that asked the GPU for it.
    pub thread: u32,
    /// A call's or range's own id. What a call caused has the call's.
    pub correlation: u64,
    pub state: State,
    /// The key of its call stack in [`Tables::stacks`](crate::Tables::stacks).
    pub stack: u64,
    // Next to `correlation`, the two would be copied as one, which stalls on a record that was just decoded.
    /// The id of the innermost thread range around it, or around its launch.
    pub range: u64,
    pub detail: Detail<'a>,
}

/// How far an activity had come when its recording stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Finished,
    /// It was still going on at `end`. GPU work starts at the earliest moment at which it could have.
    Running,
    /// GPU work that was still behind other work. It has not run, so `start` is `end`.
    Queued,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Finished, Self::Running, Self::Queued];

    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Running => "running",
            Self::Queued => "queued",
        }
    }
}

/// Where GPU work ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub device: u64,
    /// The runtime's stream. The default one is 0.
    pub stream: Option<u64>,
    /// The hardware's queue. Copy engines have none.
    pub queue: Option<u64>,
}

impl Place {
    /// The place that it shares with all work of its stream, or else of its queue.
    #[inline]
    pub fn grouped(self, by_queue: bool) -> Self {
        match self.stream {
            Some(_) if !by_queue => Self {
                queue: None,
                ..self
            },
            _ => Self {
                stream: None,
                ..self
            },
        }
    }

    /// Tells a grouped place from the others of its device.
    pub fn number(self) -> u64 {
        self.stream.or(self.queue).unwrap_or(1 << 30)
    }

    /// Such as `Stream 2`.
    pub fn label(self) -> String {
        match (self.stream, self.queue) {
            (Some(0), _) => "Default stream".into(),
            (Some(stream), _) => format!("Stream {stream}"),
            (None, Some(queue)) => format!("Queue {queue}"),
            (None, None) => "Copies".into(),
        }
    }
}

impl<'a> Activity<'a> {
    /// A finished activity with no thread and no ids.
    #[inline]
    pub fn new(name: &'a str, start: u64, end: u64, detail: Detail<'a>) -> Self {
        Self {
            name,
            start,
            end,
            thread: 0,
            correlation: 0,
            range: 0,
            state: State::Finished,
            stack: 0,
            detail,
        }
    }

    #[inline]
    pub fn duration(&self) -> u64 {
        self.end - self.start
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.state == State::Finished
    }

    /// For a kernel, a copy or a fill, which is what keeps a GPU busy.
    #[inline]
    pub fn work(&self) -> Option<&'a Work> {
        match self.detail {
            Detail::Kernel(work, _) | Detail::Copy(work, _) | Detail::Fill(work, _) => Some(work),
            Detail::Range(_)
            | Detail::Call(_)
            | Detail::GraphLaunch(_)
            | Detail::Allocation(_)
            | Detail::Barrier(_)
            | Detail::DriverEvent(_)
            | Detail::Overhead
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => None,
        }
    }

    /// What a copy or a fill moved, whether or not a kernel did it.
    #[inline]
    pub fn transfer(&self) -> Option<&'a Transfer> {
        if let Detail::Kernel(_, dispatch) = self.detail {
            dispatch.transfer
        } else if let Detail::Copy(_, transfer) | Detail::Fill(_, transfer) = self.detail {
            Some(transfer)
        } else {
            None
        }
    }

    /// `None` for what was not on a GPU.
    #[inline]
    pub fn place(&self) -> Option<Place> {
        if let Detail::Barrier(&place) | Detail::Projection(&Projection { place, .. }) = self.detail
        {
            return Some(place);
        }
        self.work().map(|work| work.place)
    }

    /// The id of the call around this call, or of the range around this range.
    #[inline]
    pub fn parent(&self) -> u64 {
        if let Detail::Call(call) = self.detail {
            call.parent
        } else if let Detail::Range(_) = self.detail {
            self.range
        } else {
            0
        }
    }

    /// Its correlation id, except that GPU work has that of the runtime's call that launched it.
    #[inline]
    pub fn origin(&self) -> u64 {
        let launch = self.work().map(|work| work.launch);
        launch.filter(|&id| id != 0).unwrap_or(self.correlation)
    }

    /// When GPU work was put on its queue.
    #[inline]
    pub fn queued_at(&self) -> Option<u64> {
        Some(self.start.saturating_sub(self.work()?.queued_for?))
    }

    /// How long finished GPU work was queued before it started.
    #[inline]
    pub fn launch_delay(&self) -> Option<u64> {
        self.work()?.queued_for.filter(|_| self.is_finished())
    }

    /// When it entered its state: its start, or for queued work the moment at which it was queued.
    pub fn since(&self) -> u64 {
        let queued = self.queued_at().filter(|_| self.state == State::Queued);
        queued.unwrap_or(self.start)
    }
}
