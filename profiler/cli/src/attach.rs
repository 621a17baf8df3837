//! `rocscope --attach`: traces a process whose recorder has been waiting for a session.

use std::fs::{self, File};
use std::io::stdin;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rocscope_session::{Command, MAILBOX_NAME, Mailbox, Phase, map_shared};

use crate::control::{become_owner_of, stop, wait_until};
use crate::options::Settings;
use crate::session::{self, Job};
use crate::signals::{self, Signals};
use crate::{plan, say, status};

pub fn attach(settings: &Settings, signals: &Signals) -> Result<ExitStatus> {
    let pid = settings
        .number("attach")
        .and_then(|pid| u32::try_from(pid).ok())
        .context("--attach needs a process id")?;
    become_owner_of(pid)?;
    let mut targets = Vec::new();
    for pid in if settings.is_off("attach-children") {
        vec![pid]
    } else {
        family(pid)
    } {
        targets.extend(mailbox(pid)?.map(|mailbox| (pid, mailbox)));
    }
    if targets.is_empty() {
        bail!(
            "process {pid} is not ready to be attached to: start it with \
             `ROCP_TOOL_ATTACH=1 rocscope exec -- PROGRAM`, and attach once it uses ROCm or roctx"
        );
    }
    let job = Job::create(settings, &plan::plan(settings)?)?;
    let control = job.session.control;
    control.send(Command::Start);
    targets
        .iter()
        .for_each(|(_, mailbox)| mailbox.post(job.session.folder.as_os_str().as_bytes()));
    let attached = || {
        control
            .members()
            .filter(|member| member.phase() == Phase::Running)
            .count()
    };
    if !wait_until(|| attached() == targets.len()) && control.windows.load(Relaxed) == 0 {
        job.remove();
        bail!(
            "process {pid} does not answer: it may be stopped, or in a container where {} is out of sight",
            job.session.folder.display()
        );
    }
    let duration = settings
        .number("attach-duration-msec")
        .map(Duration::from_millis);
    say!(
        "attached to {} process(es){}",
        attached(),
        if duration.is_none() {
            "; press Enter or Ctrl-C to detach"
        } else {
            ""
        }
    );
    let entered = Arc::new(AtomicBool::new(false));
    if duration.is_none() {
        let entered = Arc::clone(&entered);
        thread::spawn(move || {
            // In the background, reading the terminal would stop us.
            signals::turn_into_error(libc::SIGTTIN);
            entered.store(
                stdin()
                    .read_line(&mut String::new())
                    .is_ok_and(|read| read > 0),
                Relaxed,
            )
        });
    }
    let began = Instant::now();
    let left = || {
        duration.map_or(Duration::MAX, |duration| {
            duration.saturating_sub(began.elapsed())
        })
    };
    while !entered.load(Relaxed) && !left().is_zero() && control.members().next().is_some() {
        if signals.asked_to_end(left().min(Duration::from_millis(100))) {
            break;
        }
    }
    stop(control);
    control.send(Command::Detach);
    wait_until(|| control.members().next().is_none());
    let recordings: Vec<_> = session::recordings_in(&job.session.folder)?
        .iter()
        .flat_map(|path| File::options().write(true).open(path))
        .collect();
    let (complete, _) = job.conclude(signals);
    recordings.iter().for_each(free_if_removed);
    Ok(status(complete))
}

/// The process keeps parts of its recording mapped, which would hold all of its space until it ends.
/// Holes leave those mappings valid, as cutting the file would not.
fn free_if_removed(recording: &File) {
    if let Some(file) = recording.metadata().ok().filter(|file| file.nlink() == 0) {
        let punch = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: no memory is involved.
        unsafe { libc::fallocate(recording.as_raw_fd(), punch, 0, file.len().cast_signed()) };
    }
}

/// The process and its descendants.
fn family(pid: u32) -> Vec<u32> {
    let parent_of = |entry: fs::DirEntry| {
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold anything.
        let after_name =
            String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next()?).into_owned();
        Some((
            entry.file_name().to_str()?.parse().ok()?,
            after_name.split_whitespace().nth(1)?.parse::<u32>().ok()?,
        ))
    };
    let processes: Vec<(u32, u32)> = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(parent_of)
        .collect();
    let (mut family, mut next) = (vec![pid], 0);
    while let Some(&parent) = family.get(next) {
        family.extend(
            processes
                .iter()
                .filter(|process| process.1 == parent && process.0 != pid)
                .map(|process| process.0),
        );
        next += 1;
    }
    family
}

/// The mapping keeps a lock on it, so that only one `rocscope` attaches at a time.
fn mailbox(pid: u32) -> Result<Option<&'static Mailbox>> {
    let is_mailbox = |path: &std::path::PathBuf| {
        let target = fs::read_link(path).unwrap_or_default();
        target
            .as_os_str()
            .as_bytes()
            .strip_prefix(b"/memfd:")
            .is_some_and(|name| name.starts_with(MAILBOX_NAME.to_bytes()))
    };
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten()
        .flatten();
    let Some(path) = descriptors.map(|entry| entry.path()).find(is_mailbox) else {
        return Ok(None);
    };
    let file = File::options()
        .read(true)
        .write(true)
        .open(path)
        .with_context(|| format!("cannot reach process {pid}"))?;
    file.try_lock()
        .ok()
        .with_context(|| format!("another rocscope is attached to process {pid}"))?;
    Ok(Some(map_shared(&file)?))
}
