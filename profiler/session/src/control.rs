//! The live state of a session.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::plan::Plan;
use crate::shared::{Shared, Signal, map_shared};

pub const CONTROL_FILE: &str = "control";

/// Follows the control block, so that a recorder of another build refuses the session.
const BUILD: &str = concat!("rocscope ", env!("CARGO_PKG_VERSION"), "\n");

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
    Stop,
    Start,
    /// Stop without waiting for the GPU.
    Abort,
    /// Abort, and leave the session.
    Detach,
}

impl Command {
    const ALL: [Self; 4] = [Self::Stop, Self::Start, Self::Abort, Self::Detach];
    const COUNT: u32 = Self::ALL.len() as u32;

    /// The command in a value of [`Control::command`].
    pub fn of(word: u32) -> Self {
        Self::ALL[(word % Self::COUNT) as usize]
    }
}

/// One traced process, as `rocscope ctl` sees it.
#[repr(C)]
pub struct Member {
    /// 0 while the place is free.
    pub pid: AtomicU32,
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
        let pid = self.pid.load(Acquire).cast_signed();
        // SAFETY: signal 0 only asks whether the process exists.
        pid > 0 && unsafe { libc::kill(pid, 0) == 0 || *libc::__errno_location() != libc::ESRCH }
    }
}

#[repr(C)]
pub struct Control {
    /// The latest [`Command`], and a count that makes a repeated one a change.
    pub command: Signal,
    /// Raised when a recorder wants outputs now: its last window is complete, or a range was slow.
    pub outputs_wanted: Signal,
    /// Flight recorders overwrite nothing before this time, so that a dump can read them.
    pub frozen_until: AtomicU64,
    /// Events that were left out for that reason.
    pub skipped_for_dumps: AtomicU64,
    /// Events that were lost because their process could not create a recording, and the last reason.
    pub lost_events: AtomicU64,
    pub loss_errno: AtomicU64,
    /// How many windows were opened in all processes, and how many of them the size limit ended.
    pub windows: AtomicU64,
    pub windows_cut_short: AtomicU64,
    pub dumps: AtomicU64,
    members: [Member; MAX_MEMBERS],
}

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

pub struct Session {
    pub folder: PathBuf,
    pub control: &'static Control,
    pub plan: Plan,
}

impl Session {
    /// Makes a session of the empty `folder`. It counts as supervised until this process ends.
    pub fn create(folder: &Path, plan: &Plan) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true).mode(0o600);
        let mut file = options.open(folder.join(CONTROL_FILE))?;
        // Real zeros and no hole, so that a full disk shows now and not as SIGBUS.
        file.write_all(&[&[0; size_of::<Control>()], BUILD.as_bytes(), &plan.encode()].concat())?;
        // The mapping keeps the lock after the descriptor is closed.
        file.lock()?;
        Ok(Self {
            folder: folder.into(),
            control: map_shared(&file)?,
            plan: plan.clone(),
        })
    }

    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(CONTROL_FILE);
        let bytes = std::fs::read(&path)?;
        let plan = (bytes.get(size_of::<Control>()..))
            .and_then(|rest| Plan::decode(rest.strip_prefix(BUILD.as_bytes())?))
            .ok_or_else(|| io::Error::other("it was started by another version of rocscope"))?;
        let control = map_shared(&File::options().read(true).write(true).open(path)?)?;
        Ok(Self {
            folder: folder.into(),
            control,
            plan,
        })
    }

    /// Whether the `rocscope` that created the session in `folder` is still running.
    pub fn is_supervised(folder: &Path) -> bool {
        File::open(folder.join(CONTROL_FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}
