//! `rocscope --attach`: traces a process whose recorder has been waiting for a session.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::stdin;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rocscope_session::{Command, Control, MAILBOX_NAME, Mailbox, Phase, map_shared};

use crate::control::{become_owner_of, stop, wait_until};
use crate::options::{Settings, Switch};
use crate::output::Identity;
use crate::procfs::{self, Family};
use crate::session::{Aftermath, Job};
use crate::signals::{self, Signals};
use crate::{plan, say, status};

pub fn attach(pid: u32, settings: &Settings, signals: &Signals) -> Result<ExitStatus> {
    become_owner_of(pid)?;
    let mut family = Family::new(pid, BTreeSet::new());
    let is_wanted = |member: &&u32| **member == pid || settings.attach_children != Switch::Off;
    let mut targets = Vec::new();
    for &pid in family.present_members().iter().filter(is_wanted) {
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
    let has_joined = |pid: &u32| {
        control
            .members()
            .any(|member| member.pid.load(Relaxed) == *pid)
    };
    let is_alive = |pid: &u32| fs::read_link(procfs::executable(*pid)).is_ok();
    let succeeded = Some(Identity::expected(&job.session.plan, Vec::new()));
    let mut aftermath = Aftermath {
        succeeded,
        ..Aftermath::default()
    };
    for pid in targets
        .iter()
        .map(|target| target.0)
        .filter(|pid| !has_joined(pid) && is_alive(pid))
    {
        say!("process {pid} does not answer, and is not traced: it may be stopped");
        aftermath.untraced.reported.insert(pid);
    }
    let duration = settings.attach_duration_msec.map(Duration::from_millis);
    say!(
        "attached to {} process(es){}",
        attached(),
        if duration.is_none() {
            "; press Enter or Ctrl-C to detach"
        } else {
            ""
        }
    );
    job.attending(|| {
        wait_to_detach(control, duration, signals);
        stop(control);
        control.send(Command::Detach);
        wait_until(|| control.members().next().is_none());
        Ok(())
    })?;
    Ok(status(job.conclude(signals, &aftermath).0))
}

fn wait_to_detach(control: &Control, duration: Option<Duration>, signals: &Signals) {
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
