//! Runs a program under the recorder, once for each job, and writes its outputs.

use std::ffi::OsString;
use std::io::stdout;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use rocscope_outputs::Format;
use rocscope_session::{Plan, Rank, TraceKinds};

use crate::counters::{self, EarlierPasses};
use crate::launch::{self, Launcher, cannot_run};
use crate::options::values::PathText;
use crate::options::{self, CounterNames, LogLevel, OutputFormat, Settings};
use crate::output::{Identity, Occasion, Writer};
use crate::procfs::{self, Family};
use crate::run_id::wall_clock;
use crate::session::{Aftermath, Job};
use crate::signals::{Program, Signals};
use crate::untraced::Untraced;
use crate::{attach, masked, nvidia, output, pc_sampling, plan, print_to, say, status, sys};

/// How often the job's processes are looked at: often at first, when most of them start.
const FIRST_LOOK: Duration = Duration::from_millis(5);
const LATER_LOOKS: Duration = Duration::from_millis(100);

pub fn profile(given: &Settings, program: &[OsString]) -> Result<ExitStatus> {
    let mut jobs = jobs(given)?;
    (jobs.iter_mut()).try_for_each(|job| pc_sampling::choose(job, program))?;
    (jobs.iter()).try_for_each(|job| nvidia::refuse_amd_options(job, program))?;
    if let Some(listing) = jobs.iter().find(|job| job.list_avail.is_on()) {
        let listed = counters::listing::list_all(listing)?;
        if program.is_empty() {
            return Ok(listed);
        }
    }
    jobs.iter()
        .try_for_each(crate::thread_trace::check_machine)?;
    let passes = jobs
        .iter()
        .map(counters::plan_passes)
        .collect::<Result<Vec<_>>>()?;
    let signals = Signals::hold();
    if let ([settings], [passes]) = (&jobs[..], &passes[..]) {
        let Some(pid) = settings.attach else {
            return run_passes(settings, passes, program, &signals);
        };
        ensure!(
            program.is_empty(),
            "--attach traces a running process, and takes no program"
        );
        ensure!(
            passes.len() < 2,
            "these counters take {} passes, and --attach has only one run: \
             name fewer, or let pmc_groups take turns",
            passes.len()
        );
        return attach::attach(
            pid.try_into().context("--attach needs a process id")?,
            &Settings {
                pmc: passes.clone(),
                ..settings.clone()
            },
            &signals,
        );
    }
    ensure!(
        jobs.iter().all(|job| job.attach.is_none()),
        "--attach takes one job"
    );
    let started = wall_clock();
    for ((settings, passes), number) in jobs.iter().zip(&passes).zip(1..) {
        let ended = run_passes(settings, passes, program, &signals)?;
        ensure!(
            ended.success(),
            "job {number} of {} failed ({ended})",
            jobs.len()
        );
    }
    if let Some(last) = jobs.last().filter(|last| !last.echo.is_on()) {
        remove_further_passes(last.clone(), jobs.len(), started, program)?;
    }
    Ok(status(true))
}

/// An earlier run may have had more than `count` jobs.
fn remove_further_passes(
    mut settings: Settings,
    count: usize,
    started: u64,
    program: &[OsString],
) -> Result<()> {
    let last = settings
        .output_directory
        .take()
        .map(|it| it.0)
        .unwrap_or_default();
    let Some(stem) = last.strip_suffix(&count.to_string()) else {
        return Ok(());
    };
    let process = expected(&plan::plan(&settings)?, program);
    for folder in (count + 1..)
        .map(|number| format!("{stem}{number}"))
        .take_while(|it| Path::new(it).is_dir())
    {
        settings.output_directory = Some(PathText(folder));
        let occasion = Occasion { started, run: None };
        Writer {
            settings: &settings,
            base: Path::new(""),
            occasion,
        }
        .remove_earlier_outputs(&process)?;
    }
    Ok(())
}

fn expected(plan: &Plan, program: &[OsString]) -> Identity {
    Identity::expected(plan, masked(program.iter().map(|it| it.as_encoded_bytes())))
}

/// All jobs are checked before the first one runs.
fn jobs(given: &Settings) -> Result<Vec<Settings>> {
    let from_file = match &given.input {
        Some(path) => options::read_jobs(Path::new(&path.0))?,
        None => vec![Settings::default()],
    };
    let mut merged = Vec::new();
    for job in from_file {
        let job = given.with_job(job)?;
        let has_default_formats = job.output_format.is_empty();
        let mut job = job.with_environment()?;
        // As in rocprofv3, `ROCPROF_OUTPUT_FORMAT` adds to the default as it does to `-f`.
        if has_default_formats && !job.output_format.is_empty() && job.stream().is_none() {
            let defaults = [OutputFormat::Converted(Format::Rocpd), OutputFormat::Raw];
            job.output_format.extend(defaults);
        }
        match &job.pmc[..] {
            [] => merged.push(job),
            each => merged.extend(each.iter().map(|names| Settings {
                pmc: vec![names.clone()],
                ..job.clone()
            })),
        }
    }
    // As in rocprofv3, a file's only job has a folder too if it has `pmc`.
    let has_folders =
        merged.len() > 1 || given.input.is_some() && merged.iter().any(|job| !job.pmc.is_empty());
    let is_list = given
        .input
        .as_ref()
        .is_some_and(|it| options::is_counter_list(it.0.as_ref()));
    let stem = if is_list { "pmc" } else { "pass" };
    let complete = |(mut settings, number): (Settings, usize)| {
        settings.refuse_unsupported()?;
        plan::resolve(&mut settings);
        plan::plan(&settings)?;
        if has_folders && settings.stream().is_none() {
            let folder = settings.output_directory.as_ref().map_or(".", |it| &it.0);
            settings.output_directory = Some(PathText(format!("{folder}/{stem}_{number}")));
        }
        output::prepare(&mut settings)?;
        Ok(settings)
    };
    merged.into_iter().zip(1..).map(complete).collect()
}

/// What becomes of a run's recordings.
enum Outcome {
    /// They have been taken up for a later run's outputs.
    Consumed,
    Write {
        is_complete: bool,
    },
}

/// Runs the program once for each pass of counters. The last run gives the outputs, and so does one that fails.
fn run_passes(
    settings: &Settings,
    passes: &[CounterNames],
    program: &[OsString],
    signals: &Signals,
) -> Result<ExitStatus> {
    if passes.len() < 2 || settings.echo.is_on() {
        let settings = &Settings {
            pmc: passes.to_vec(),
            ..settings.clone()
        };
        return run(settings, program, signals, |_, _| {
            Ok(Outcome::Write { is_complete: true })
        });
    }
    say!(
        "these counters take {0} passes, so the program runs {0} times",
        passes.len()
    );
    let folder = output::check_folder(settings)?.unwrap_or_else(env::temp_dir);
    let (mut earlier, mut ended) = (EarlierPasses::new(&folder)?, status(true));
    for (names, number) in passes.iter().zip(1..) {
        let settings = Settings {
            pmc: vec![names.clone()],
            ..settings.clone()
        };
        ended = run(&settings, program, signals, |job, ended| {
            let recordings = job.steady_recordings()?;
            let has_problems = !job.session.problems().is_empty();
            if number < passes.len() && ended.success() && !has_problems {
                return earlier.add(&recordings.paths).map(|()| Outcome::Consumed);
            }
            if number < passes.len() {
                say!(
                    "pass {number} of {} failed, so the later ones' counters are missing",
                    passes.len()
                );
            }
            let is_complete = earlier.join_into(&recordings.paths)? && number == passes.len();
            Ok(Outcome::Write { is_complete })
        })?;
        if !ended.success() {
            break;
        }
    }
    Ok(ended)
}

fn run(
    settings: &Settings,
    program: &[OsString],
    signals: &Signals,
    after: impl FnOnce(&Job, ExitStatus) -> Result<Outcome>,
) -> Result<ExitStatus> {
    let (plan, launcher) = (plan::plan(settings)?, Launcher::new(settings, program)?);
    if !settings.echo.is_on() && !traces_anything(&plan)? {
        return Ok(start(launcher.into_command(), signals)?.wait()?);
    }
    let mut launcher = launcher.on_our_libraries(settings)?;
    if settings.echo.is_on() {
        print_to(stdout(), launch::describe(&launcher.into_command()) + "\n");
        return Ok(status(true));
    }
    let job = Job::create(settings, &plan)?;
    let ran = launcher
        .record_into(&job.session.folder, settings)
        .and_then(|()| {
            let command = launcher.into_command();
            match settings.log_level {
                Some(LogLevel::Environment) => say!("{}", launch::describe(&command)),
                Some(LogLevel::Config) => say!("{:#}", settings.to_json()),
                _ => {}
            }
            if settings.paused.is_on() {
                say!(
                    "paused; record with `rocscope ctl {} start`",
                    std::process::id()
                );
            }
            job.attending(|| supervise(command, signals))
        });
    let (ended, mut untraced) = ran.inspect_err(|_| job.remove())?;
    untraced.read_notes(&job.session.folder);
    if let Some(slow) = plan
        .slow_range
        .as_ref()
        .filter(|_| job.session.control.dumps.load(Relaxed) == 0)
    {
        say!(
            "--dump-on-range never fired: no range `{}` took that long",
            String::from_utf8_lossy(&slow.text)
        );
    }
    let is_joined = match after(&job, ended) {
        Ok(Outcome::Consumed) => {
            job.remove();
            return Ok(ended);
        }
        Ok(Outcome::Write { is_complete }) => is_complete,
        Err(error) => {
            say!("cannot join the passes: {error:#}");
            false
        }
    };
    let succeeded = ended.success().then(|| expected(&plan, program));
    Ok(
        match job.conclude(
            signals,
            &Aftermath {
                succeeded,
                untraced,
            },
        ) {
            _ if !ended.success() => ended,
            (_, Some(signal)) => ExitStatus::from_raw(signal),
            (is_complete, None) => status(is_complete && is_joined),
        },
    )
}

fn traces_anything(plan: &Plan) -> Result<bool> {
    if plan.domains == TraceKinds::NONE {
        say!("everything that could be traced is switched off");
        return Ok(false);
    }
    // In a job of one rank, such as a batch script, a launcher inside may give out ranks of its own.
    let own = Rank::of_this_process(plan.rank_variables.as_ref()).filter(|own| own.world_size != 1);
    let Some(Rank { rank, world_size }) = own else {
        return Ok(true);
    };
    ensure!(
        world_size == 0 || (0..world_size).any(|rank| plan.selects_rank(rank)),
        "--profile-mpi-ranks names none of the job's {world_size} ranks"
    );
    Ok(plan.selects_rank(rank))
}

fn start(mut command: Command, signals: &Signals) -> Result<Program> {
    // AMD's command becomes the program, so whoever kills it means the program.
    let name = env::args_os().next().unwrap_or_default();
    if Path::new(&name).ends_with("rocprofv3") {
        sys::kill_with_us(&mut command);
    }
    signals
        .start(&mut command)
        .with_context(|| cannot_run(&command))
}

/// Runs the program, and meanwhile looks for processes that escape the recorder.
fn supervise(command: Command, signals: &Signals) -> Result<(ExitStatus, Untraced)> {
    let (mut untraced, strangers) = (
        Untraced::of_program(command.get_program().as_ref()),
        procfs::all(),
    );
    let program = start(command, signals)?;
    let mut family = Family::new(program.id(), strangers);
    let ended = thread::scope(|scope| {
        let ((_running, stop), untraced) = (mpsc::channel::<()>(), &mut untraced);
        scope.spawn(move || {
            let mut interval = FIRST_LOOK;
            while stop.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                untraced.look_at(&mut family);
                interval = (interval * 5 / 4).min(LATER_LOOKS);
            }
        });
        program.wait()
    });
    Ok((ended?, untraced))
}
