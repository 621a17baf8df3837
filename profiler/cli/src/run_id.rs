//! What tells one run's recordings and outputs from another's.

use std::env;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::time::UNIX_EPOCH;

use rocscope_session::Rank;
use serde::{Deserialize, Serialize};

/// The low bits are random. The high bits name the launch of a parallel job, so that they are the same
/// for its ranks, or are 0. All are 0 in a recording of a release that had no such number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct RunId(pub u64);

const RANDOM_BITS: u32 = 40;

/// The variables that hold the rank, the number of ranks, and the name of the launch.
type Launcher = (&'static str, Option<&'static str>, &'static [&'static str]);

#[rustfmt::skip]
const LAUNCHERS: [Launcher; 4] = [
    ("OMPI_COMM_WORLD_RANK", Some("OMPI_COMM_WORLD_SIZE"), &["PMIX_NAMESPACE"]),
    ("PALS_RANKID", None, &["PALS_APID"]),
    ("FLUX_TASK_RANK", Some("FLUX_JOB_SIZE"), &["FLUX_JOB_ID"]),
    ("SLURM_PROCID", Some("SLURM_STEP_NUM_TASKS"), &["SLURM_JOB_ID", "SLURM_STEP_ID"]),
];

impl RunId {
    /// For a `rocscope` that is itself `rank` of a parallel job, or is not.
    pub fn new(rank: Option<Rank>) -> Self {
        let random = (RandomState::new().hash_one(()) >> (64 - RANDOM_BITS)).max(1);
        Self(rank.and_then(launch).unwrap_or(0) << RANDOM_BITS | random)
    }

    pub fn launch(self) -> u64 {
        self.0 >> RANDOM_BITS
    }
}

/// Only the launcher that gave the rank counts: ranks that were numbered by hand may each have a launch of their own.
fn launch(own: Rank) -> Option<u64> {
    let is =
        |name: &str, number: u32| env::var(name).is_ok_and(|value| value == number.to_string());
    let gave_rank = |(rank, size, _): &&Launcher| {
        is(rank, own.rank) && size.map_or(own.world_size == 0, |size| is(size, own.world_size))
    };
    let (_, _, variables) = LAUNCHERS.iter().find(gave_rank)?;
    let names: Vec<_> = variables.iter().filter_map(env::var_os).collect();
    let mut hasher = DefaultHasher::new();
    names.hash(&mut hasher);
    (!names.is_empty()).then(|| (hasher.finish() >> RANDOM_BITS).max(1))
}

/// Nanoseconds of the real-time clock, which all hosts of a job share.
pub fn wall_clock() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}
