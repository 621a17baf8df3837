//! Converts several sets of outputs at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use rocscope_outputs::{Destination, Format, Input, Options, Outcome, Progress};

use super::set::{progress_bar, show_progress};
use super::{Source, input};

/// Each takes memory and files, and every rank on a host has a `rocscope` of its own.
const MAX_THREADS: usize = 4;
/// Each job has so many steps of the progress bar.
const STEPS: u64 = 1000;

pub struct Job<'a> {
    pub sources: &'a [&'a Source],
    pub destination: Destination,
    /// What `--from` and `--to` count from.
    pub origin: Option<u64>,
}

/// Returns the outcome of each job.
pub fn convert(jobs: &[Job], options: &Options) -> Vec<Outcome> {
    let (bar, total) = (progress_bar("converting"), STEPS * jobs.len() as u64);
    let steps_done = AtomicU64::new(0);
    let run = |input: Input, destination: &Destination, origin| {
        let (mut options, mut own_steps) = (options.clone(), 0);
        options.selection.origin = origin;
        rocscope_outputs::convert(input, destination, &options, &mut |now| {
            let new = (STEPS * now.done / now.total.max(1)).saturating_sub(own_steps);
            own_steps += new;
            let done = steps_done.fetch_add(new, Relaxed) + new;
            show_progress(&bar, Progress { done, total });
        })
    };
    // Imported processes share a spool, and two formats go through others' libraries.
    let is_imported = |job: &Job| job.sources.iter().any(|it| it.imported.is_some());
    let is_foreign = |format: &Format| matches!(format, Format::Otf2 | Format::Att);
    let outcomes = if jobs.iter().any(is_imported) || options.formats.iter().any(is_foreign) {
        let run_here = |job: &Job| run(input(job.sources), &job.destination, job.origin);
        jobs.iter().map(run_here).collect()
    } else {
        let recordings = |job: &Job| Vec::from_iter(job.sources.iter().map(|it| it.recording()));
        let jobs = Vec::from_iter(
            jobs.iter()
                .map(|job| (recordings(job), &job.destination, job.origin)),
        );
        map_in_parallel(&jobs, |(recordings, destination, origin)| {
            let mut input = Input::default();
            recordings.iter().for_each(|it| it.add_to(&mut input));
            run(input, destination, *origin)
        })
    };
    bar.finish_and_clear();
    outcomes
}

/// This thread takes part, and does all if no other can be started.
fn map_in_parallel<T: Sync, R: Send + Sync>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results = Vec::from_iter(items.iter().map(|_| OnceLock::new()));
    let next = AtomicUsize::new(0);
    let work = || {
        while let index = next.fetch_add(1, Relaxed)
            && let Some(item) = items.get(index)
        {
            results[index].get_or_init(|| map(item));
        }
    };
    let processors = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..processors.min(MAX_THREADS).min(items.len()) {
            thread::Builder::new().spawn_scoped(scope, work).ok();
        }
        work();
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}
