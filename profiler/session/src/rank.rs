//! A process's place in a parallel job, from the variables that launchers set.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Slurm's come last: under `mpirun` inside an allocation they number the launcher's daemons.
const VARIABLES: [(&str, &str); 8] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MPI_RANKID", "MPI_NRANKS"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("MPI_RANK", "MPI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rank {
    pub rank: u32,
    /// 0 if the launcher does not say.
    pub world_size: u32,
}

impl Rank {
    /// `None` outside a parallel job. `named` replaces the launchers' variables.
    pub fn of_this_process(named: Option<&(Vec<u8>, Vec<u8>)>) -> Option<Self> {
        let number = |name: &[u8]| {
            std::env::var(OsStr::from_bytes(name))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        let read = |rank: &[u8], size: &[u8]| {
            Some(Self {
                rank: number(rank)?,
                world_size: number(size).unwrap_or(0),
            })
        };
        match named {
            Some((rank, size)) => read(rank, size),
            None => (VARIABLES.iter())
                .filter_map(|(rank, size)| read(rank.as_bytes(), size.as_bytes()))
                .min_by_key(|found| found.world_size == 0),
        }
    }
}
