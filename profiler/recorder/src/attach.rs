//! A process started with `ROCP_TOOL_ATTACH=1` waits here, asleep, for `rocscope --attach`.

use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rocscope_recorder_core::source::Listening;
use rocscope_session::{MAILBOX_NAME, Mailbox, Session, TraceKinds, map_shared};
use rocscope_sync::{Lock, contain, thread, warn};

use crate::recorder::{self, Recorder};
use crate::source::SdkSource;
use crate::switches;
use crate::{availability, callbacks, counters, kinds, sys};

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
    Recorder::prepare_for_attachments();
    // What the session will ask for is not known yet, and contexts can only be made now.
    counters::subscribe();
    callbacks::subscribe(TraceKinds(!kinds::FROM_THE_START.0), &[], true);
    open_mailbox();
}

/// A forked child is not attached to, and gets a mailbox of its own.
pub fn wait_again_in_child() {
    switches::want(Listening::default());
    switches::apply();
    let parents = MAILBOX.lock().take();
    parents.inspect(|&(descriptor, inode)| sys::close_if_unchanged(descriptor, inode));
    open_mailbox();
}

fn open_mailbox() {
    let open = || -> io::Result<()> {
        let file = sys::memory_file(MAILBOX_NAME)?;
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
        contain(|| recorder::open_session(&mailbox.path()).map(record_into));
    }
}

fn record_into(session: Session) {
    availability::report_too_late_to_attach(&session);
    counters::prepare(&session);
    let folder = session.folder.clone();
    Recorder::record_and_free(&SdkSource, session, |recorder| {
        (recorder.capture)
            .follow_session(Some(SUPERVISOR_CHECK), || Session::is_supervised(&folder));
    });
    counters::release();
}
