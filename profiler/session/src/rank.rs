//! A process's place in a parallel job, from the variables that launchers set.

use std::ffi::OsStr;
use std::fs;
use std::iter::successors;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

struct Launcher {
    rank: &'static str,
    /// The first of these that is set holds the number of ranks.
    sizes: &'static [&'static str],
}

/// Where several are set at once, the first wins. They are in the order in which they usually nest.
#[rustfmt::skip]
const LAUNCHERS: [Launcher; 11] = [
    Launcher { rank: TORCHRUN_RANK, sizes: &["WORLD_SIZE"] },
    Launcher { rank: "OMPI_COMM_WORLD_RANK", sizes: &["OMPI_COMM_WORLD_SIZE"] },
    Launcher { rank: "MV2_COMM_WORLD_RANK", sizes: &["MV2_COMM_WORLD_SIZE"] },
    Launcher { rank: "PMI_RANK", sizes: &["PMI_SIZE"] },
    Launcher { rank: "PALS_RANKID", sizes: &[] },
    Launcher { rank: "PMIX_RANK", sizes: &[] },
    Launcher { rank: "MPI_RANKID", sizes: &["MPI_NRANKS"] },
    Launcher { rank: "MPI_LOCALRANKID", sizes: &["MPI_LOCALNRANKS"] },
    Launcher { rank: "MPI_RANK", sizes: &["MPI_SIZE"] },
    Launcher { rank: "FLUX_TASK_RANK", sizes: &["FLUX_JOB_SIZE"] },
    Launcher { rank: "SLURM_PROCID", sizes: &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"] },
];

/// So common a name counts only together with its size.
const TORCHRUN_RANK: &str = "RANK";
const MAX_ANCESTORS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rank {
    pub rank: u32,
    /// 0 if the launcher does not say.
    pub world_size: u32,
}

/// Gives the value of a variable.
trait Environment: Fn(&[u8]) -> Option<Vec<u8>> {}
impl<T: Fn(&[u8]) -> Option<Vec<u8>>> Environment for T {}

fn number(environment: &impl Environment, name: &[u8]) -> Option<u32> {
    str::from_utf8(&environment(name)?)
        .ok()?
        .trim()
        .parse()
        .ok()
}

impl Launcher {
    fn read(&self, environment: &impl Environment) -> Option<Rank> {
        let size = (self.sizes.iter()).find_map(|name| number(environment, name.as_bytes()));
        Some(Rank {
            rank: number(environment, self.rank.as_bytes())?,
            world_size: size.or((self.rank != TORCHRUN_RANK).then_some(0))?,
        })
    }
}

impl Rank {
    /// `None` outside a parallel job. `named` replaces the launchers' variables.
    pub fn of_this_process(named: Option<&(Vec<u8>, Vec<u8>)>) -> Option<Self> {
        let own =
            |name: &[u8]| std::env::var_os(OsStr::from_bytes(name)).map(OsStringExt::into_vec);
        match named {
            Some((rank, size)) => Some(Self {
                rank: number(&own, rank)?,
                world_size: number(&own, size).unwrap_or(0),
            }),
            None => innermost(&own, ancestors().map(environment_of)),
        }
    }
}

/// A process inherits the variables of every launcher around it. The innermost one's are those that
/// are the first to differ in its `ancestors`, which are given from the parent upwards.
fn innermost(
    own: &impl Environment,
    ancestors: impl Iterator<Item = impl Environment>,
) -> Option<Rank> {
    let mut found: Vec<_> = (LAUNCHERS.iter())
        .filter_map(|launcher| Some((launcher, launcher.read(own)?)))
        .collect();
    let &(_, first) = found.first()?;
    if found.iter().any(|&(_, rank)| rank != first) {
        for ancestor in ancestors {
            let is_new =
                |&(launcher, rank): &(&Launcher, Rank)| launcher.read(&ancestor) != Some(rank);
            if found.iter().any(is_new) {
                found.retain(is_new);
                break;
            }
        }
    }
    // One launcher may set several kinds of variables, of which only some give the size.
    let &(_, chosen) = found.first()?;
    let mut agreeing = found
        .iter()
        .map(|&(_, it)| it)
        .filter(|it| it.rank == chosen.rank);
    Some(agreeing.find(|it| it.world_size > 0).unwrap_or(chosen))
}

fn ancestors() -> impl Iterator<Item = u32> {
    let parent_of = |pid: &u32| {
        let status = fs::read(format!("/proc/{pid}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        parent.trim().parse().ok()
    };
    let parent = std::iter::once_with(std::os::unix::process::parent_id);
    (parent.flat_map(move |parent| successors(Some(parent), parent_of))).take(MAX_ANCESTORS)
}

/// Empty for another user's process, such as a scheduler's daemon.
fn environment_of(pid: u32) -> impl Environment {
    let entries = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    move |name: &[u8]| {
        let mut entries = entries.split(|&byte| byte == 0);
        entries.find_map(|entry| Some(entry.strip_prefix(name)?.strip_prefix(b"=")?.to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each launcher's variables, from the outermost, and the rank and size that the process gets.
    fn rank_under(launchers: &[&'static str]) -> Option<(u32, u32)> {
        let environment = |depth: usize| {
            let entries: Vec<_> = launchers[..depth]
                .iter()
                .flat_map(|it| it.split(' '))
                .collect();
            move |name: &[u8]| {
                let mut pairs = entries.iter().rev().filter_map(|it| it.split_once('='));
                Some(pairs.find(|it| it.0.as_bytes() == name)?.1.into())
            }
        };
        let ancestors = (0..launchers.len()).rev().map(environment);
        innermost(&environment(launchers.len()), ancestors).map(|it| (it.rank, it.world_size))
    }

    #[test]
    fn the_innermost_launcher_wins_in_any_order() {
        let launchers = [
            ("RANK=5 WORLD_SIZE=16", (5, 16)),
            ("OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4", (3, 4)),
            ("PALS_RANKID=7 PMI_RANK=7 PMI_SIZE=12", (7, 12)),
            ("PMIX_RANK=1", (1, 0)),
            ("FLUX_TASK_RANK=6 FLUX_JOB_SIZE=8", (6, 8)),
            (
                "SLURM_PROCID=1 SLURM_NTASKS=9 SLURM_STEP_NUM_TASKS=2",
                (1, 2),
            ),
        ];
        for (outer, _) in launchers {
            for (inner, expected) in launchers {
                let found = rank_under(&[outer, "SHELL=sh", inner, "SHELL=bash"]);
                assert_eq!(found, Some(expected), "{inner} inside {outer}");
            }
        }
    }

    #[test]
    fn a_size_comes_from_the_same_launcher_and_a_bare_rank_is_none() {
        let srun = "PMIX_RANK=2 SLURM_PROCID=2 SLURM_NTASKS=4";
        assert_eq!(rank_under(&[srun]), Some((2, 4)));
        assert_eq!(rank_under(&["RANK=3"]), None);
        assert_eq!(rank_under(&["RANK=major WORLD_SIZE=2"]), None);
    }
}
