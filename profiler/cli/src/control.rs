//! `rocscope ctl`: acts on a running job through its session's folder, which only its owner can enter.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use rocscope_session::{CONTROL_FILE, Command, Control, Phase, SESSION_VARIABLE, Trigger};

use crate::procfs::{self, Environment};
use crate::session::{Job, has_session_name};
use crate::{print_to, say, signals, status, sys};

pub fn act(pid: u32, action: &str) -> Result<ExitStatus> {
    signals::turn_into_error(libc::SIGXFSZ);
    become_owner_of(pid)?;
    let folder = session_of(pid).with_context(|| {
        format!("process {pid} does not run under rocscope; start it with `rocscope --paused -- PROGRAM`")
    })?;
    let job = Job::open(&folder)?;
    let control = job.session.control;
    ensure!(
        matches!(action, "status" | "dump") || job.session.plan.trigger == Trigger::Commands,
        "this job follows its own trigger; `{action}` needs one that was started with `rocscope --paused`"
    );
    match action {
        "status" => print_to(io::stdout(), describe(&job)),
        "start" => ensure!(
            command(control, Command::Start),
            "not every process has started recording yet"
        ),
        "stop" => stop(control),
        "abort" => drop(command(control, Command::Abort)),
        _ => {}
    }
    if matches!(action, "status" | "start") {
        return Ok(status(true));
    }
    let written = job.write_outputs(false)?;
    if written.processes == 0 {
        say!("nothing has been recorded yet");
    }
    Ok(status(written.is_complete()))
}

/// Closes the window, and gives up on its GPU work if that takes too long.
pub fn stop(control: &Control) {
    if !command(control, Command::Stop) {
        say!("the GPU has not finished the window's work, which is written as unfinished");
        command(control, Command::Abort);
    }
}

/// Returns whether every process has carried it out in time.
pub fn command(control: &Control, command: Command) -> bool {
    let sent = control.send(command);
    let goal = if command == Command::Start {
        Phase::Running
    } else {
        Phase::Idle
    };
    wait_until(|| {
        control
            .members()
            .all(|member| member.obeyed.load(Acquire) == sent && member.phase() == goal)
    })
}

pub fn wait_until(condition: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + rocscope_sync::env::wait_limit();
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}

/// Root acts as the process's owner, so that it never opens with its own rights what that user names.
pub fn become_owner_of(pid: u32) -> Result<()> {
    let process = fs::metadata(format!("/proc/{pid}"))
        .ok()
        .with_context(|| format!("there is no process {pid}"))?;
    let (own, _) = sys::own_ids();
    ensure!(
        own == process.uid() || own == 0 && sys::become_user(process.uid(), process.gid()).is_ok(),
        "process {pid} belongs to another user; only its owner or root may control it"
    );
    Ok(())
}

/// `rocscope` and every process that records have the session mapped. Their children have its name.
fn session_of(pid: u32) -> Option<PathBuf> {
    let files = procfs::mapped_files(pid);
    let mapped = files
        .iter()
        .filter(|file| file.ends_with(CONTROL_FILE))
        .filter_map(|file| file.parent());
    let named = Environment::of(pid)
        .ok()
        .and_then(|it| it.get(SESSION_VARIABLE.to_bytes()));
    let mut folders = mapped.map(Path::to_owned).chain(named.map(PathBuf::from));
    folders.find(|folder| has_session_name(folder))
}

fn describe(job: &Job) -> String {
    let (control, plan) = (job.session.control, &job.session.plan);
    let mut text = format!("recordings: {}\n", job.session.folder.display());
    if let Some(bytes) = plan.ring_bytes {
        writeln!(
            text,
            "flight recorder: {} KiB a process, {} dump(s)",
            bytes >> 10,
            control.dumps.load(Relaxed)
        )
        .ok();
    }
    for member in control.members() {
        let phase = match member.phase() {
            Phase::Idle => "idle",
            Phase::Preparing => "preparing",
            Phase::Running => "running",
            Phase::WaitingForGpu => "waiting for the GPU",
            Phase::WaitingForResults => "waiting for results",
        };
        writeln!(
            text,
            "process {}: {phase}, {} window(s)",
            member.pid.load(Relaxed),
            member.windows.load(Relaxed)
        )
        .ok();
    }
    if control.members().next().is_none() {
        text += "no process is using ROCm or roctx yet\n";
    }
    text
}
