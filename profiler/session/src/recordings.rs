//! Notices when a recording's process ends, and seals the recording.
//!
//! A process holds an exclusive lock on its recording through a mapping, so the kernel drops the lock
//! when the process dies or calls `exec`, whoever its parent is.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rocscope_format::{EXTENSION, Ending, Record, Recording, Section};
use rocscope_sync::clock::boottime_ns;

use crate::session::Session;

/// How late a death is noticed. Each live process adds a little, so that watching stays cheap.
const INTERVAL: Duration = Duration::from_millis(10);
const INTERVAL_PER_PROCESS: Duration = Duration::from_micros(200);
/// After so long without a look, the time of a death that is found is not known.
const UNWATCHED_NS: u64 = 1_000_000_000;

#[derive(PartialEq)]
enum State {
    /// It is being created, or its process died in doing so.
    Empty,
    Live,
    Ended,
}

impl Session {
    pub fn recordings(&self) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
        Ok(paths)
    }

    /// Gives `recording` its end and its checksums, unless its process can still write to it.
    /// Returns false in that case.
    pub fn seal_if_ended(&self, recording: &Path) -> io::Result<bool> {
        Ok(self.look_at(recording)? != State::Live)
    }

    fn look_at(&self, recording: &Path) -> io::Result<State> {
        let file = File::open(recording)?;
        // The process takes its lock before it writes, and must not find ours in its way.
        if file.metadata()?.len() == 0 {
            return Ok(State::Empty);
        }
        match file.try_lock_shared() {
            Err(TryLockError::WouldBlock) => return Ok(State::Live),
            result => result?,
        }
        let (now, watched_at) = (boottime_ns(), self.control.watched_at.load(Relaxed));
        let (ending, end) = match now.checked_sub(watched_at) {
            Some(..=UNWATCHED_NS) if Self::is_supervised(&self.folder) => (Ending::Died, now),
            _ => (Ending::LastSeen, watched_at),
        };
        let end = end.min(start_of_next_image(recording).unwrap_or(end));
        // Other threads and commands may be here too.
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        // A recording that cannot be sealed is as readable as before, and its reader names any fault.
        rocscope_format::seal(recording, ending, end).ok();
        Ok(State::Ended)
    }
}

/// When the program that replaced this recording's by `exec` began to record.
fn start_of_next_image(recording: &Path) -> Option<u64> {
    let (pid, image) = recording.file_stem()?.to_str()?.split_once('-')?;
    let name = format!(
        "{pid}-{}.{EXTENSION}",
        image.parse::<u64>().ok()?.checked_add(1)?
    );
    let (next, mut buffer) = (
        Recording::open(recording.with_file_name(name)).ok()?,
        Vec::new(),
    );
    let first = next.chunks(Section::Metadata).first()?;
    let Record::Process(process) = next.load(first, &mut buffer).ok()?.next()? else {
        return None;
    };
    Some(process.start)
}

/// Seals each recording of a session as its process ends, until it is dropped.
pub struct Watcher(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Watcher {
    pub fn start(session: &Session) -> io::Result<Self> {
        let (session, (stop, stopped)) = (session.clone(), mpsc::channel());
        let thread = thread::Builder::new().spawn(move || watch(&session, &stopped))?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn watch(session: &Session, stopped: &mpsc::Receiver<()>) {
    let (mut known, mut live, mut created) = (HashSet::new(), Vec::new(), 0);
    let mut is_last = false;
    loop {
        let (now, count) = (boottime_ns(), session.control.recordings.load(Acquire));
        if count != created
            && let Ok(paths) = session.recordings()
        {
            live.extend(paths.into_iter().filter(|path| known.insert(path.clone())));
            created = count;
        }
        live.retain(|path| !matches!(session.look_at(path), Ok(State::Ended)));
        session.control.watched_at.store(now, Relaxed);
        if is_last {
            return;
        }
        let interval = INTERVAL + INTERVAL_PER_PROCESS * live.len() as u32;
        is_last = stopped.recv_timeout(interval) != Err(RecvTimeoutError::Timeout);
    }
}
