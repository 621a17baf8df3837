//! Sorts recordings into the runs that made them.

use std::collections::{BTreeMap, HashSet};

use super::{Identity, Source};
use crate::run_id::RunId;

/// The runs, the latest first. The ranks of a parallel job are one run, though each had its own `rocscope`.
pub fn group<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Vec<Vec<&'a Source>> {
    let mut sessions = BTreeMap::<_, Vec<&Source>>::new();
    for source in sources {
        let process = &source.process;
        // Without a number, the process group is the best sign of having been started together.
        let group = (process.run == RunId::default()).then_some((
            &process.hostname,
            process.group_id,
            process.rank,
        ));
        sessions
            .entry((process.run, group))
            .or_default()
            .push(source);
    }
    let mut sessions: Vec<_> = sessions.into_values().collect();
    sessions.sort_by_key(|session| {
        std::cmp::Reverse(session.iter().map(|source| source.wall_start).max())
    });
    let mut runs: Vec<(Vec<&Source>, HashSet<u32>)> = Vec::new();
    for session in sessions {
        let ranks: HashSet<_> = session
            .iter()
            .filter_map(|source| source.process.rank)
            .collect();
        let lacks_these_ranks = |(run, present): &&mut (Vec<&Source>, HashSet<u32>)| {
            job_of(run).is_some_and(|job| Some(job) == job_of(&session))
                && present.is_disjoint(&ranks)
        };
        match runs.iter_mut().find(lacks_these_ranks) {
            Some((run, present)) => {
                run.extend(session);
                present.extend(ranks);
            }
            None => runs.push((session, ranks)),
        }
    }
    runs.into_iter().map(|(run, _)| run).collect()
}

/// What the ranks of one parallel job agree on.
fn job_of<'a>(sources: &[&'a Source]) -> Option<(u64, u32, &'a [u8])> {
    let is_rank = |process: &&Identity| process.rank.is_some() && process.world_size != 1;
    let process = sources.iter().map(|source| &source.process).find(is_rank)?;
    Some((process.run.launch(), process.world_size, &process.job))
}

pub fn is_parallel(run: &[&Source]) -> bool {
    job_of(run).is_some()
}
