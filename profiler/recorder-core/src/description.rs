//! The metadata that opens a recording.

use std::os::unix::ffi::OsStringExt;
use std::{env, fs};

use rocscope_format::{ClockPair, Encode, Process, Tagged};
use rocscope_session::{Plan, Rank};
use rocscope_sync::clock::boottime_ns;

use crate::catalog;
use crate::source::EventSource;
use crate::store::Metadata;
use crate::sys::{self, Errno};

pub struct Description {
    /// Encoded ahead of time, because the first event may come in a signal handler, where nothing may
    /// be allocated.
    records: Vec<Vec<u8>>,
    pub gpus: Vec<u64>,
}

impl Description {
    pub fn new(source: &dyn EventSource, plan: &Plan, start: u64) -> Self {
        let mut description = Self {
            records: vec![process(plan, start)],
            gpus: Vec::new(),
        };
        source.describe(plan, &mut description);
        description
    }

    pub fn add(&mut self, record: &impl Encode) {
        self.records.push(record.to_vec());
    }

    pub fn is_gpu(&self, agent: u64) -> bool {
        self.gpus.contains(&agent)
    }

    pub fn write(&self, out: &mut Metadata, plan: &Plan) -> Result<(), Errno> {
        (self.records.iter())
            .filter_map(|record| Tagged::of(record))
            .try_for_each(|record| out.write(&record))?;
        out.write(&clock_pair())?;
        catalog::write_all(out, plan)
    }
}

pub fn clock_pair() -> ClockPair {
    let before = boottime_ns();
    let realtime = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    ClockPair {
        boottime: before.midpoint(boottime_ns()),
        realtime: realtime.as_nanos() as u64,
    }
}

fn process(plan: &Plan, start: u64) -> Vec<u8> {
    let read = |path| fs::read(path).unwrap_or_default();
    let [
        hostname,
        system_name,
        system_release,
        system_version,
        hardware_name,
    ] = &sys::uname();
    let (group_id, session_id) = sys::process_group_and_session();
    let place = Rank::of_this_process(plan.rank_variables.as_ref());
    let Rank { rank, world_size } = place.unwrap_or_default();
    let environment = plan.save_environment.then(|| read("/proc/self/environ"));
    Process {
        pid: std::process::id(),
        parent_pid: std::os::unix::process::parent_id(),
        group_id,
        session_id,
        start,
        hostname,
        machine_id: read("/etc/machine-id").trim_ascii(),
        rank,
        world_size,
        job: &env::var_os("SLURM_JOB_ID").unwrap_or_default().into_vec(),
        working_directory: &env::current_dir()
            .unwrap_or_default()
            .into_os_string()
            .into_vec(),
        command: &read("/proc/self/cmdline"),
        environment: &environment.unwrap_or_default(),
        system_name,
        system_release,
        system_version,
        hardware_name,
        has_rank: place.is_some(),
        run: plan.run,
    }
    .to_vec()
}
