//! The rocpd database.

mod bulk;
mod database;
mod events;
mod info;

use std::hash::BuildHasher;
use std::{fs, io};

use rocscope_model::{Event, Identity, Process, Trace};
use rusqlite::{Connection, OpenFlags};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Options;
use crate::rocprofv3::describe;
use crate::support::files::Files;
use database::Database;

const FILE: &str = "results.db";

pub fn file_names() -> Vec<String> {
    vec![FILE.into()]
}

pub fn write(trace: &Trace, options: &Options, files: &mut Files) -> io::Result<()> {
    let path = files.path(FILE)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // Made here, so that a refusal has the system's reason. The absolute path cannot pass for a URI.
    let file = fs::File::create_new(&path)?;
    let connection =
        Connection::open_with_flags(path.canonicalize()?, flags).map_err(io::Error::other)?;
    let guid = trace.identities().next().map(guid).unwrap_or_default();
    let mut database =
        Database::create(&connection, &file, guid, trace.sizes().sum()).map_err(|error| {
            // Without its tables it is of no use.
            let _ = fs::remove_file(&path);
            io::Error::other(error)
        })?;
    let mut hostnames = FxHashMap::default();
    for process in trace.processes() {
        // Hosts cloned from one image share their machine id, which the schema forbids.
        let Identity {
            machine_id,
            hostname,
            ..
        } = process.identity;
        let machine_id = match *hostnames.entry(machine_id).or_insert(hostname) == hostname {
            true => machine_id.clone(),
            false => format!("{machine_id}-{hostname}"),
        };
        let mut rows = Rows::new(&mut database, &process, describe::node_ids(&machine_id).0);
        rows.describe_process(&machine_id, options.config())
            .map_err(io::Error::other)?;
        let mut has_work = false;
        process.events(|event| {
            has_work |=
                matches!(event, Event::Activity(it) | Event::Excluded(it) if it.work().is_some());
            match event {
                Event::Activity(activity) => rows.add(activity)?,
                Event::Sample(sample) => rows.add_sample(sample).map_err(io::Error::other)?,
                Event::Excluded(_) => {}
            }
            rows.database.end_record()
        })?;
        if has_work {
            for gpu in rocscope_analysis::gpu_times(&process, &files.scratch_folder())? {
                rows.describe_utilization(&gpu).map_err(io::Error::other)?;
            }
        }
    }
    database.finish()
}

/// A version 7 UUID, from the time at which the process started and from who it was.
fn guid(identity: &Identity) -> String {
    let milliseconds = identity.epoch.unwrap_or(0).wrapping_add(identity.start) / 1_000_000;
    let hash =
        |salt: u8| FxBuildHasher.hash_one((salt, &identity.hostname, identity.pid, identity.start));
    let bits = u128::from(milliseconds) << 80
        | u128::from(0x7000 | hash(0) & 0xfff) << 64
        | u128::from(1 << 63 | hash(1) >> 2);
    let hex = format!("{bits:032x}");
    [0..8, 8..12, 12..16, 16..20, 20..32]
        .map(|part| &hex[part])
        .join("-")
}

/// Writes the rows of one process.
struct Rows<'r, 'c> {
    database: &'r mut Database<'c>,
    process: &'r Process<'r>,
    node: u64,
    pid: u64,
    /// The id of the latest event in the database.
    event: u64,
    threads: FxHashSet<u32>,
    lines: FxHashSet<(&'static str, u64)>,
    /// The strings that name a kind, and its operation if that has a number.
    names: FxHashMap<(u32, Option<u32>), (u64, Option<u64>)>,
    tracks: FxHashMap<(u32, u64), u64>,
    /// C++ types, by their mangled names.
    types: FxHashMap<String, String>,
    /// The `call_stack` and `line_info` of each stack.
    stacks: FxHashMap<u64, [String; 2]>,
    extdata: Vec<u8>,
}

impl<'r, 'c> Rows<'r, 'c> {
    fn new(database: &'r mut Database<'c>, process: &'r Process<'r>, node: u64) -> Self {
        Self {
            database,
            process,
            node,
            pid: process.unique(process.identity.pid.into()),
            event: 0,
            threads: FxHashSet::default(),
            lines: FxHashSet::default(),
            names: FxHashMap::default(),
            stacks: FxHashMap::default(),
            tracks: FxHashMap::default(),
            types: FxHashMap::default(),
            extdata: Vec::new(),
        }
    }

    /// The id of a device's row.
    fn agent(&self, id: u64) -> Option<u64> {
        self.process
            .tables
            .device(id)
            .map(|device| self.process.unique(device.node))
    }
}
