//! A process started with `ROCP_TOOL_ATTACH=1` waits here, asleep, for `rocscope --attach`.

use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rocscope_session::{MAILBOX_NAME, Mailbox, Session, TraceKinds, map_shared};
use rocscope_sync::{Lock, thread, warn};

use crate::capture;
use crate::recorder::Recorder;
use crate::services::{self, Listening};

/// How soon recording stops if the `rocscope` that attached is killed.
const SUPERVISOR_CHECK: Duration = Duration::from_secs(1);

static WAITING: AtomicBool = AtomicBool::new(false);
/// The mailbox's descriptor and inode.
static MAILBOX: Lock<Option<(i32, u64)>> = Lock::new(None);

pub fn is_waiting() -> bool {
    WAITING.load(Relaxed)
}

pub fn wait_for_sessions() {
    WAITING.store(true, Relaxed);
    // What the session will ask for is not known yet, and contexts can only be made now.
    services::configure(TraceKinds::ALL);
    open_mailbox();
}

/// A forked child is not attached to, and gets a mailbox of its own.
pub fn wait_again_in_child() {
    services::want(Listening {
        domains: TraceKinds::NONE,
        barriers: false,
        serialized: false,
    });
    services::apply();
    let parents = MAILBOX.lock().take();
    // The program may have closed the descriptor and used its number again.
    if let Some((descriptor, inode)) = parents
        && std::fs::metadata(format!("/proc/self/fd/{descriptor}"))
            .is_ok_and(|file| file.ino() == inode)
    {
        // SAFETY: it is still the mailbox's.
        unsafe { libc::close(descriptor) };
    }
    open_mailbox();
}

fn open_mailbox() {
    let open = || -> io::Result<()> {
        // SAFETY: the name is a C string, and a descriptor that comes back is ours.
        let file = unsafe {
            match libc::memfd_create(MAILBOX_NAME.as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.set_len(size_of::<Mailbox>() as u64)?;
        let (mailbox, inode) = (map_shared(&file)?, file.metadata()?.ino());
        thread::spawn(c"rocscope-attach", || serve(mailbox))?;
        *MAILBOX.lock() = Some((file.into_raw_fd(), inode));
        Ok(())
    };
    if let Err(error) = open() {
        warn!("this process cannot be attached to: {error}");
    }
}

fn serve(mailbox: &Mailbox) {
    let mut served = 0;
    loop {
        mailbox.posted.wait(served, None);
        if std::mem::replace(&mut served, mailbox.posted.get()) == served {
            continue;
        }
        if let Some(session) = crate::open_session(&mailbox.path()) {
            let supervised = || Session::is_supervised(&session.folder);
            capture::follow_session(
                Recorder::start(session, None),
                Some(SUPERVISOR_CHECK),
                supervised,
            );
            Recorder::finish();
        }
    }
}
