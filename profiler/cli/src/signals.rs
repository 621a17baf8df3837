//! `rocscope` stands between the user and the program, so signals pass through it and it ends as the
//! program ended.

use std::ffi::c_int;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{io, mem, ptr};

use libc::*;

use crate::say;

/// The signals that would end `rocscope`, and that somebody may mean for the program.
const FORWARDED: [c_int; 12] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGPROF, SIGVTALRM,
    SIGPWR, SIGWINCH,
];
const ENDING: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: a zeroed set is a valid place for these functions to write.
    unsafe {
        let mut set = mem::zeroed();
        sigemptyset(&raw mut set);
        for signal in signals {
            sigaddset(&raw mut set, signal);
        }
        set
    }
}

fn awaited() -> impl Iterator<Item = c_int> {
    FORWARDED
        .into_iter()
        .chain(SIGRTMIN()..=SIGRTMAX())
        .chain([SIGCHLD])
}

fn next(set: &sigset_t, limit: Option<Duration>) -> Option<siginfo_t> {
    let limit = limit.map(|time| timespec {
        tv_sec: time.as_secs() as time_t,
        tv_nsec: time.subsec_nanos().into(),
    });
    // SAFETY: the set, the place for the answer and the limit outlive the call.
    unsafe {
        let mut info = mem::zeroed();
        (sigtimedwait(
            set,
            &raw mut info,
            limit.as_ref().map_or(ptr::null(), ptr::from_ref),
        ) > 0)
            .then_some(info)
    }
}

/// Blocks `signal` on this thread, so that the call which would raise it fails instead.
pub fn turn_into_error(signal: c_int) {
    // SAFETY: the set outlives the call.
    unsafe { pthread_sigmask(SIG_BLOCK, &set_of([signal]), ptr::null_mut()) };
}

/// Proof that signals wait to be asked for. Make it before any thread starts.
pub struct Signals {
    inherited_mask: sigset_t,
    inherited_child_action: sighandler_t,
}

impl Signals {
    pub fn hold() -> Self {
        let mut inherited_mask = set_of([]);
        // SAFETY: the sets outlive the call, and no handler is installed.
        let inherited_child_action = unsafe {
            pthread_sigmask(
                SIG_BLOCK,
                &set_of(awaited().chain([SIGXFSZ])),
                &raw mut inherited_mask,
            );
            // If it were ignored, the kernel would discard the program's status.
            signal(SIGCHLD, SIG_DFL)
        };
        Self {
            inherited_mask,
            inherited_child_action,
        }
    }

    /// Has `command` start with the signal settings that `rocscope` was given.
    pub fn restore_in(&self, command: &mut Command) {
        let (mask, child_action) = (self.inherited_mask, self.inherited_child_action);
        let restore = move || {
            // SAFETY: the mask outlives the call, and the action is the default or to ignore.
            unsafe {
                signal(SIGCHLD, child_action);
                sigprocmask(SIG_SETMASK, &raw const mask, ptr::null_mut());
            }
            Ok(())
        };
        // SAFETY: both calls are async-signal-safe.
        unsafe { command.pre_exec(restore) };
    }

    /// Passes signals on to `child` until it ends.
    pub fn forward_to(&self, child: &mut Child) -> io::Result<ExitStatus> {
        let (set, pid) = (set_of(awaited()), child.id().cast_signed());
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let Some(info) = next(&set, None).filter(|info| info.si_signo != SIGCHLD) else {
                continue;
            };
            // SAFETY: none of these calls takes a pointer, and the sender is set for all but the kernel's signals.
            unsafe {
                let has_it_already = match info.si_code {
                    // The terminal signals the whole process group, but hangs up on its leader alone.
                    SI_KERNEL => {
                        info.si_signo != SIGALRM
                            && !(info.si_signo == SIGHUP && getsid(0) == getpid())
                    }
                    _ => info.si_pid() == pid,
                };
                if !has_it_already {
                    kill(pid, info.si_signo);
                }
            }
        }
    }

    /// Whether somebody asked `rocscope` to end within `limit`.
    pub fn asked_to_end(&self, limit: Duration) -> bool {
        next(&set_of(ENDING), Some(limit)).is_some()
    }

    /// Runs `work`, which one signal does not interrupt and a second one does. Also returns the first.
    pub fn shield<T: Send>(
        &self,
        recovery: &str,
        work: impl FnOnce() -> T + Send,
    ) -> (T, Option<c_int>) {
        // What ended the program may have been sent to us too, and is no request to skip its outputs.
        while next(&set_of(ENDING), Some(Duration::ZERO)).is_some() {}
        let (set, mut first) = (set_of(ENDING.into_iter().chain([SIGCHLD])), None);
        let done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                done.store(true, SeqCst);
                // SAFETY: no pointer is involved.
                unsafe { kill(getpid(), SIGCHLD) };
                result
            });
            while !done.load(SeqCst) {
                let Some(info) = next(&set, None).filter(|info| info.si_signo != SIGCHLD) else {
                    continue;
                };
                if first.replace(info.si_signo).is_some() {
                    say!("interrupted; {recovery}");
                    exit_like(ExitStatus::from_raw(info.si_signo));
                }
                say!("still writing the outputs; interrupt again to stop");
            }
            (
                worker
                    .join()
                    .flatten()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                first,
            )
        })
    }
}

/// Ends this process with the same exit code or by the same signal.
pub fn exit_like(status: ExitStatus) -> ! {
    if let Some(fatal) = status.signal() {
        // SAFETY: the set outlives the call, and no handler is installed.
        unsafe {
            // Our core would replace the program's.
            prctl(PR_SET_DUMPABLE, 0);
            signal(fatal, SIG_DFL);
            pthread_sigmask(SIG_UNBLOCK, &set_of([fatal]), ptr::null_mut());
            raise(fatal);
        }
    }
    std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
