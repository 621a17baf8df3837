//! The live state of a session, which all of its processes map.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use rocscope_format::{LOSS_CAUSES, Loss, Summary};

use crate::shared::{Shared, SharedFutex, process_exists};

const MAX_MEMBERS: usize = 1024;

/// Where a process is in capturing a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Idle,
    /// The window has opened, and tracing is being switched on.
    Preparing,
    Running,
    /// The window has closed, and work that was launched inside it is still on a GPU.
    WaitingForGpu,
    /// The work has finished, and the window is being stored.
    WaitingForResults,
}

/// What `rocscope ctl` and `--attach` tell the recorders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Stop = 0,
    Start = 1,
    /// Stop without waiting for the GPU.
    Abort = 2,
    /// Abort, and leave the session.
    Detach = 3,
}

impl Command {
    const COUNT: u32 = 4;

    /// The command in a value of [`Control::command`].
    pub fn of(word: u32) -> Self {
        match word % Self::COUNT {
            0 => Self::Stop,
            1 => Self::Start,
            2 => Self::Abort,
            _ => Self::Detach,
        }
    }
}

/// One traced process, as `rocscope ctl` sees it.
#[repr(C)]
pub struct Member {
    /// 0 while the place is free.
    pub pid: AtomicU32,
    /// A plain integer, since another process can leave any bytes here.
    phase: AtomicU32,
    /// How many windows it has opened.
    pub windows: AtomicU32,
    /// The value of [`Control::command`] that it last acted on.
    pub obeyed: AtomicU32,
}

impl Member {
    pub fn phase(&self) -> Phase {
        use Phase::*;
        let phases = [Idle, Preparing, Running, WaitingForGpu, WaitingForResults];
        phases
            .get(self.phase.load(Acquire) as usize)
            .copied()
            .unwrap_or_default()
    }

    pub fn set_phase(&self, phase: Phase) {
        self.phase.store(phase as u32, Release);
    }

    fn is_alive(&self) -> bool {
        process_exists(self.pid.load(Acquire))
    }
}

#[repr(C)]
pub struct Control {
    /// The latest [`Command`], and a count that makes a repeated one a change.
    pub command: SharedFutex,
    /// Raised when a recorder wants outputs now: its last window is complete, or a range was slow.
    pub outputs_wanted: SharedFutex,
    /// Flight recorders overwrite nothing before this time, so that a dump can read them.
    pub frozen_until: AtomicU64,
    /// Events that were left out for that reason.
    pub skipped_for_dumps: AtomicU64,
    /// The losses of processes that have no recording to count them in, as in a [`Summary`].
    pub lost_events: AtomicU64,
    pub loss_errno: AtomicU64,
    pub lost_by_cause: [AtomicU64; LOSS_CAUSES],
    /// How many recordings have been created.
    pub recordings: AtomicU64,
    /// When a [`Watcher`](crate::Watcher) last saw that every unsealed recording was live.
    pub(crate) watched_at: AtomicU64,
    /// How many windows were opened in all processes, and how many of them the size limit ended.
    pub windows: AtomicU64,
    pub windows_cut_short: AtomicU64,
    pub dumps: AtomicU64,
    /// How many processes have a window open that the others follow.
    shared_windows: AtomicU64,
    members: [Member; MAX_MEMBERS],
}

#[expect(unsafe_code)]
// SAFETY: `repr(C)`, and atomic integers only.
unsafe impl Shared for Control {}

impl Control {
    /// How long a dump may hold the rings still. A dump that dies must not stop them for good.
    const FREEZE_NS: u64 = 10_000_000_000;

    /// A range that is always slow must not fill the disk.
    pub const MAX_AUTOMATIC_DUMPS: u32 = 16;

    /// Returns the value that members show in [`Member::obeyed`] once they have acted.
    pub fn send(&self, command: Command) -> u32 {
        let next = |word: u32| (word | (Command::COUNT - 1)).wrapping_add(1) + command as u32;
        self.command.update(next)
    }

    /// Tells the other processes that this one's window has opened, or closed.
    pub fn share_window(&self, is_open: bool) {
        match is_open {
            true => self.shared_windows.fetch_add(1, Release),
            false => self.shared_windows.fetch_sub(1, Release),
        };
        // Whichever command it is, it only wakes them.
        self.send(Command::Stop);
    }

    pub fn shared_windows(&self) -> u64 {
        self.shared_windows.load(Acquire)
    }

    /// What processes lost while they had no recording.
    pub fn losses(&self) -> impl Iterator<Item = Loss> {
        let summary = Summary {
            lost_events: self.lost_events.load(Relaxed),
            loss_errno: self.loss_errno.load(Relaxed),
            lost_by_cause: self
                .lost_by_cause
                .each_ref()
                .map(|count| count.load(Relaxed)),
            ..Summary::default()
        };
        summary.losses()
    }

    pub fn freeze(&self, now: u64) {
        self.frozen_until.store(now + Self::FREEZE_NS, Relaxed);
    }

    /// Freezes the rings and has `rocscope` dump them, unless the allowance for such dumps is used up.
    pub fn ask_for_dump(&self, now: u64) {
        if self.outputs_wanted.get() < Self::MAX_AUTOMATIC_DUMPS {
            self.freeze(now);
            self.outputs_wanted.raise();
        }
    }

    /// Finds a place for a process: the one that it had before `exec`, or a free one.
    pub fn join(&self, pid: u32) -> Option<&Member> {
        let take = |member: &&Member| {
            let holder = member.pid.load(Acquire);
            !member.is_alive()
                && member
                    .pid
                    .compare_exchange(holder, pid, Acquire, Relaxed)
                    .is_ok()
        };
        let own = self
            .members
            .iter()
            .find(|member| member.pid.load(Acquire) == pid);
        let member = own.or_else(|| self.members.iter().find(take))?;
        member.set_phase(Phase::Idle);
        member.windows.store(0, Relaxed);
        Some(member)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_alive())
    }
}
