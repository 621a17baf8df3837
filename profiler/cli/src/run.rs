//! Runs a program under the recorder, once for each job, and writes its outputs.

use std::ffi::OsString;
use std::io::stdout;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use rocscope_session::{Plan, Rank};

use crate::launch::{Launcher, cannot_run};
use crate::options::{self, Settings};
use crate::session::Job;
use crate::signals::Signals;
use crate::{attach, output, plan, print_to, say, status};

pub fn profile(given: &Settings, program: &[OsString]) -> Result<ExitStatus> {
    let jobs = jobs(given)?;
    let signals = Signals::hold();
    if let [settings] = &jobs[..] {
        if settings.has("attach") {
            ensure!(
                program.is_empty(),
                "--attach traces a running process, and takes no program"
            );
            return attach::attach(settings, &signals);
        }
        return run(settings, program, &signals);
    }
    ensure!(
        !jobs.iter().any(|settings| settings.has("attach")),
        "--attach takes one job"
    );
    for (settings, number) in jobs.iter().zip(1..) {
        let ended = run(settings, program, &signals)?;
        ensure!(
            ended.success(),
            "job {number} of {} failed ({ended})",
            jobs.len()
        );
    }
    Ok(status(true))
}

/// All jobs are checked before the first one runs.
fn jobs(given: &Settings) -> Result<Vec<Settings>> {
    let from_file = given
        .text("input")
        .map(|path| options::read_jobs(Path::new(path)))
        .transpose()?;
    let from_file = from_file.unwrap_or_else(|| vec![Settings::default()]);
    let several = from_file.len() > 1;
    let complete = |(job, number)| {
        let mut settings = given.with_job(job)?.with_environment()?;
        settings.refuse_unsupported()?;
        plan::resolve(&mut settings);
        plan::plan(&settings)?;
        if several {
            let folder = format!(
                "{}/pass_{number}",
                settings.text("output-directory").unwrap_or(".")
            );
            settings.set("output-directory", [folder]);
        }
        output::prepare(&mut settings)?;
        Ok(settings)
    };
    from_file.into_iter().zip(1..).map(complete).collect()
}

fn run(settings: &Settings, program: &[OsString], signals: &Signals) -> Result<ExitStatus> {
    let (plan, launcher) = (plan::plan(settings)?, Launcher::new(settings, program)?);
    let supervise = |mut command: Command| {
        signals.restore_in(&mut command);
        let mut child = command.spawn().with_context(|| cannot_run(&command))?;
        anyhow::Ok(signals.forward_to(&mut child)?)
    };
    let rank = Rank::of_this_process(plan.rank_variables.as_ref());
    if rank.is_some_and(|own| !settings.selects("profile-mpi-ranks", own.rank)) {
        return supervise(launcher.into_command());
    }
    let mut launcher = launcher.on_our_libraries(settings)?;
    if settings.is_on("echo") {
        print_to(stdout(), format!("{:?}\n", launcher.into_command()));
        return Ok(status(true));
    }
    let job = Job::create(settings, &plan)?;
    let ran = launcher
        .record_into(&job.session.folder, settings)
        .and_then(|()| {
            let command = launcher.into_command();
            match settings.text("log-level") {
                Some("env") => say!("{command:?}"),
                Some("config") => say!("{:#}", settings.to_json()),
                _ => {}
            }
            if settings.is_on("paused") {
                say!(
                    "paused; record with `rocscope ctl {} start`",
                    std::process::id()
                );
            }
            job.serving_requests(|| supervise(command))
        });
    let ended = ran.inspect_err(|_| job.remove())?;
    report_triggers(&job, &plan);
    let written = job.conclude(signals);
    Ok(match written {
        _ if !ended.success() => ended,
        (_, Some(signal)) => ExitStatus::from_raw(signal),
        (complete, None) => status(complete),
    })
}

fn report_triggers(job: &Job, plan: &Plan) {
    let control = job.session.control;
    if let Some(reason) =
        plan::never_fired(&plan.trigger).filter(|_| control.windows.load(Relaxed) == 0)
    {
        say!("the trigger never fired: {reason}");
    }
    if let Some(slow) = plan
        .slow_range
        .as_ref()
        .filter(|_| control.dumps.load(Relaxed) == 0)
    {
        say!(
            "--dump-on-range never fired: no range `{}` took that long",
            String::from_utf8_lossy(&slow.text)
        );
    }
}
