//! Who a process was.

/// The little that is kept of every process while another is read.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub pid: u32,
    pub parent_pid: Option<u32>,
    /// `None` outside a parallel job.
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    /// A [`Trace`](crate::Trace) masks the secrets in it.
    pub command: Vec<String>,
    pub start: u64,
    /// When it ended, or its recording did. What was unfinished ends here.
    pub end: u64,
    /// The id of its run in the rocpd database that it comes from.
    pub guid: Option<String>,
    pub hostname: String,
    pub machine_id: String,
    /// `uname`'s system name, release, version and machine.
    pub system: [String; 4],
    /// The real time at which the clock of its source read 0. Hosts are aligned by this.
    pub epoch: Option<u64>,
}

impl Identity {
    /// Such as `train.py (rank 3)`.
    pub fn label(&self) -> String {
        let program = self.command.first().map_or("process", String::as_str);
        let program = program.rsplit('/').next().unwrap_or(program);
        match self.rank {
            Some(rank) => format!("{program} (rank {rank})"),
            None => program.to_owned(),
        }
    }
}
