//! The system calls that the standard library lacks. All of the command's `unsafe` is here.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, mem, ptr};

#[derive(Clone, Copy)]
pub struct SignalSet(libc::sigset_t);

/// A signal that was taken from the pending ones.
#[derive(Clone, Copy)]
pub struct Received {
    pub number: c_int,
    /// 0 for the kernel, and for a sender outside our pid namespace.
    pub sender: u32,
    /// What `sigqueue` sent with it.
    value: Option<usize>,
}

impl SignalSet {
    pub fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: a zeroed set is a valid place for these functions to write.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&raw mut set);
            for signal in signals {
                libc::sigaddset(&raw mut set, signal);
            }
            Self(set)
        }
    }

    /// Returns the mask that this thread had before.
    fn change_mask(&self, how: c_int) -> Self {
        let mut before = Self::of([]);
        // SAFETY: both sets outlive the call.
        unsafe { libc::pthread_sigmask(how, &raw const self.0, &raw mut before.0) };
        before
    }

    pub fn block(&self) {
        self.change_mask(libc::SIG_BLOCK);
    }

    pub fn unblock(&self) {
        self.change_mask(libc::SIG_UNBLOCK);
    }

    /// Waits for one of these signals, which must be blocked. May return early.
    pub fn take(&self, limit: Option<Duration>) -> Option<Received> {
        let limit = limit.map(|time| libc::timespec {
            tv_sec: time.as_secs() as libc::time_t,
            tv_nsec: time.subsec_nanos().into(),
        });
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: all pointers outlive the call, and the fields that are read are plain integers.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            let number = libc::sigtimedwait(&raw const self.0, &raw mut info, limit);
            let has_sender = matches!(
                info.si_code,
                libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL
            );
            (number > 0).then(|| Received {
                number,
                sender: if has_sender { info.si_pid() as u32 } else { 0 },
                value: (info.si_code == libc::SI_QUEUE).then(|| info.si_value().sival_ptr.addr()),
            })
        }
    }
}

impl Received {
    pub fn send_to(self, pid: u32) {
        let Some(value) = self.value else {
            return send(pid, self.number);
        };
        let value = libc::sigval {
            sival_ptr: ptr::without_provenance_mut(value),
        };
        // SAFETY: the value is only carried.
        unsafe { libc::sigqueue(pid.cast_signed(), self.number, value) };
    }
}

pub fn send(pid: u32, signal: c_int) {
    // SAFETY: no memory is involved.
    unsafe { libc::kill(pid.cast_signed(), signal) };
}

pub fn is_pending(signal: c_int) -> bool {
    let mut pending = SignalSet::of([]).0;
    // SAFETY: the set outlives both calls.
    unsafe {
        libc::sigpending(&raw mut pending) == 0
            && libc::sigismember(&raw const pending, signal) == 1
    }
}

pub fn set_default_action(signal: c_int) {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Lets `signal` act on this process now, and blocks it again if the process lives on.
pub fn suffer(signal: c_int) {
    // SAFETY: no memory is involved.
    unsafe { libc::raise(signal) };
    SignalSet::of([signal]).unblock();
    SignalSet::of([signal]).block();
}

pub fn forbid_core_dump() {
    // SAFETY: no memory is involved.
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
}

pub fn set_process_name(name: &CStr) {
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

pub fn is_in_our_process_group(pid: u32) -> bool {
    // SAFETY: no memory is involved.
    unsafe { libc::getpgid(pid.cast_signed()) == libc::getpgrp() }
}

/// The kernel's `struct sigaction`, which starts with the handler. glibc's functions refuse the
/// two signals that it keeps for itself, and those are inherited like any other.
type KernelAction = [usize; 4];
const SIGNAL_COUNT: usize = 64;

fn swap_action(signal: usize, new: Option<&KernelAction>) -> KernelAction {
    let (new, mut old) = (new.map_or(ptr::null(), ptr::from_ref), [0; 4]);
    // SAFETY: both structures outlive the call, and callers install no handler.
    unsafe {
        libc::syscall(
            libc::SYS_rt_sigaction,
            signal,
            new,
            &raw mut old,
            SIGNAL_COUNT / 8,
        )
    };
    old
}

/// What this process was started with. Rust's runtime changes some of it before `main`: it ignores
/// SIGPIPE, and opens the standard streams that are closed.
#[derive(Clone, Copy)]
struct Inherited {
    mask: SignalSet,
    ignored: [bool; SIGNAL_COUNT],
    closed_streams: [bool; 3],
}

fn inherited() -> &'static Inherited {
    static INHERITED: OnceLock<Inherited> = OnceLock::new();
    INHERITED.get_or_init(|| Inherited {
        mask: SignalSet::of([]).change_mask(libc::SIG_BLOCK),
        ignored: std::array::from_fn(|index| swap_action(index + 1, None)[0] == libc::SIG_IGN),
        // SAFETY: no memory is involved.
        closed_streams: [0, 1, 2].map(|stream| unsafe { libc::fcntl(stream, libc::F_GETFD) } < 0),
    })
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn note_what_was_inherited() {
        inherited();
    }
}

pub fn was_ignored(signal: c_int) -> bool {
    inherited().ignored[signal as usize - 1]
}

/// Has `command` start with the signal settings and the closed streams that we were started with.
pub fn pass_on_inheritance(command: &mut Command) {
    let inherited = *inherited();
    let restore = move || {
        for (ignored, signal) in inherited.ignored.into_iter().zip(1..) {
            let handler = if ignored {
                libc::SIG_IGN
            } else {
                libc::SIG_DFL
            };
            // Setting an action can discard a pending signal.
            if swap_action(signal, None)[0] != handler {
                swap_action(signal, Some(&[handler, 0, 0, 0]));
            }
        }
        for (_, stream) in (inherited.closed_streams.into_iter().zip(0..)).filter(|it| it.0) {
            // SAFETY: it is the runtime's stand-in, which nothing owns.
            unsafe { libc::close(stream) };
        }
        inherited.mask.change_mask(libc::SIG_SETMASK);
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(restore) };
}

/// Has the kernel kill `command`'s process when the thread that starts it ends.
pub fn kill_with_us(command: &mut Command) {
    let parent = std::process::id();
    let arrange = move || {
        // SAFETY: no memory is involved.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        if std::os::unix::process::parent_id() != parent {
            send(std::process::id(), libc::SIGKILL);
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(arrange) };
}

/// The effective user and group.
pub fn own_ids() -> (u32, u32) {
    // SAFETY: no memory is involved.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// Gives up root's rights for good.
pub fn become_user(user: u32, group: u32) -> io::Result<()> {
    // SAFETY: the only pointer is an empty list.
    let changed = unsafe {
        libc::setgroups(0, ptr::null()) == 0 && libc::setgid(group) == 0 && libc::setuid(user) == 0
    };
    changed.then_some(()).ok_or_else(io::Error::last_os_error)
}

/// The magic number of the file system that holds `path`.
pub fn file_system(path: &Path) -> Option<u32> {
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path is a C string, and a zeroed structure is a valid place for the answer.
    unsafe {
        let mut about: libc::statfs = mem::zeroed();
        (libc::statfs(path.as_ptr(), &raw mut about) == 0).then_some(about.f_type as u32)
    }
}

/// The present local time, as `strftime` formats it.
pub fn local_time(format: &str) -> String {
    let (format, mut text) = (CString::new(format).unwrap_or_default(), [0u8; 256]);
    // SAFETY: every pointer is to a local of the right type, and `strftime` keeps to the buffer's length.
    let len = unsafe {
        let (now, mut parts) = (libc::time(ptr::null_mut()), mem::zeroed());
        libc::localtime_r(&raw const now, &raw mut parts);
        libc::strftime(
            text.as_mut_ptr().cast(),
            text.len(),
            format.as_ptr(),
            &raw const parts,
        )
    };
    String::from_utf8_lossy(&text[..len]).into_owned()
}

/// SQLite's count of its memory has one lock, which would serialise conversions. Call it before any thread starts.
pub fn stop_sqlites_memory_statistics() {
    // SAFETY: this option takes an `int`, and nothing uses SQLite yet.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int) };
}
