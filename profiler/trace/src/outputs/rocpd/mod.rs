//! The rocpd database.

mod database;
mod info;

use std::ffi::CStr;
use std::hash::BuildHasher;
use std::{fs, io};

use rocscope_abi::sdk::*;
use rocscope_format as format;
use rusqlite::{Connection, OpenFlags, Result};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::describe::{self, object};
use crate::model::{Activity, Detail, Identity, Kernel, Process, Trace, arguments, demangle};
use crate::support::files::Files;
use crate::support::text::{Json, put};
use database::{Database, insert};

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    let path = files.path("results.db")?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // Made here, so that a refusal has the system's reason. The absolute path cannot pass for a URI.
    fs::File::create_new(&path)?;
    let connection =
        Connection::open_with_flags(path.canonicalize()?, flags).map_err(io::Error::other)?;
    let guid = trace.identities().next().map(guid).unwrap_or_default();
    let mut database = Database::create(&connection, guid).map_err(|error| {
        // Without its tables it is of no use.
        let _ = fs::remove_file(&path);
        io::Error::other(error)
    })?;
    let (mut hostnames, mut events) = (FxHashMap::default(), 0);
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
        let mut rows = Rows::new(
            &mut database,
            &process,
            describe::node_ids(&machine_id).0,
            events,
        );
        rows.describe_process(&machine_id)
            .map_err(io::Error::other)?;
        process.activities(|activity| rows.add(activity).map_err(io::Error::other))?;
        events = rows.events;
    }
    database.finish().map_err(io::Error::other)
}

/// A version 7 UUID, from the time at which the process started and from who it was.
fn guid(identity: &Identity) -> String {
    let milliseconds = identity.booted.unwrap_or(0).wrapping_add(identity.start) / 1_000_000;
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
    events: u64,
    threads: FxHashSet<u32>,
    lines: FxHashSet<(&'static str, u64)>,
    /// The strings that name a kind and an operation.
    operations: FxHashMap<(u32, u32), (u64, u64)>,
    tracks: FxHashMap<(u32, u64), u64>,
    /// C++ types, by their mangled names.
    types: FxHashMap<&'static CStr, String>,
    message: Vec<u8>,
}

impl<'r, 'c> Rows<'r, 'c> {
    fn new(
        database: &'r mut Database<'c>,
        process: &'r Process<'r>,
        node: u64,
        events: u64,
    ) -> Self {
        Self {
            database,
            process,
            node,
            pid: process.unique(process.identity.pid.into()),
            events,
            threads: FxHashSet::default(),
            lines: FxHashSet::default(),
            operations: FxHashMap::default(),
            tracks: FxHashMap::default(),
            types: FxHashMap::default(),
            message: Vec::new(),
        }
    }

    fn agent(&self, handle: u64) -> Option<u64> {
        self.process
            .agent(handle)
            .map(|agent| self.process.unique(agent.node()))
    }

    fn add(&mut self, activity: &Activity) -> Result<()> {
        if activity.domain().is_none() {
            return Ok(());
        }
        let (category, name) = self.operation(activity.operation())?;
        self.add_event(activity, category)?;
        if let Detail::Call(call) = activity.detail {
            self.add_arguments(call)?;
        }
        let thread = self.thread(activity.thread)?;
        match activity.detail {
            Detail::Kernel(dispatch, kernel) => {
                self.add_kernel(activity, thread, dispatch, kernel)?
            }
            Detail::Copy(copy) => self.add_copy(activity, thread, name, copy)?,
            Detail::Allocation(_) | Detail::Scratch(_) => self.add_allocation(activity, thread)?,
            Detail::Range(range) if range.kind == format::RangeKind::Mark => {
                let track = self.track(activity.thread, thread, category)?;
                insert!(
                    self.database,
                    sample {
                        track_id: track,
                        timestamp: activity.start,
                        event_id: self.events
                    }
                )?;
            }
            _ => insert!(
                self.database,
                region {
                    nid: self.node,
                    pid: self.pid,
                    tid: thread,
                    start: activity.start,
                    end: activity.end,
                    name_id: name,
                    event_id: self.events,
                }
            )?,
        }
        self.database.end_record()
    }

    fn operation(&mut self, operation: (u32, u32)) -> Result<(u64, u64)> {
        if let Some(&strings) = self.operations.get(&operation) {
            return Ok(strings);
        }
        let category = self.database.string(self.process.kind_name(operation.0))?;
        let name = self
            .database
            .string(self.process.operation_name(operation))?;
        self.operations.insert(operation, (category, name));
        Ok((category, name))
    }

    fn add_event(&mut self, activity: &Activity, category: u64) -> Result<()> {
        self.events += 1;
        self.message.clear();
        let (out, message) = (&mut self.message, Json(activity.name));
        match (activity.detail, activity.unfinished) {
            (Detail::Range(_), false) => put!(out, object! { message: message }),
            (Detail::Range(_), true) => put!(out, object! { message: message, unfinished: "true" }),
            (_, false) => put!(out, "{}"),
            (_, true) => put!(out, object! { unfinished: "true" }),
        }
        insert!(
            self.database,
            event {
                id: self.events,
                category_id: category,
                stack_id: activity.correlation,
                parent_stack_id: if activity.is_gpu_work() {
                    activity.correlation
                } else {
                    activity.ancestor()
                },
                correlation_id: 0u64,
                extdata: str::from_utf8(&self.message).expect("only text was appended"),
            }
        )
    }

    fn add_arguments(&mut self, call: &format::Call) -> Result<()> {
        let mut positions = 0u64..;
        arguments::each_argument(call, |argument, value| {
            let mangled = argument.c_type.mangled();
            let c_type = self.types.entry(mangled).or_insert_with(|| {
                demangle(&mangled.to_string_lossy()).unwrap_or_else(|| argument.c_type.to_string())
            });
            insert!(
                self.database,
                arg {
                    event_id: self.events,
                    position: positions.next(),
                    type: c_type.as_str(),
                    name: argument.name.to_str().ok(),
                    value: value,
                }
            )
        })
    }

    fn track(&mut self, thread: u32, thread_row: u64, name: u64) -> Result<u64> {
        if let Some(&id) = self.tracks.get(&(thread, name)) {
            return Ok(id);
        }
        let id = self.process.unique(self.tracks.len() as u64 + 1);
        self.tracks.insert((thread, name), id);
        insert!(
            self.database,
            track {
                id: id,
                nid: self.node,
                pid: self.pid,
                tid: thread_row,
                name_id: name
            }
        )?;
        Ok(id)
    }

    fn add_kernel(
        &mut self,
        activity: &Activity,
        thread: u64,
        dispatch: &format::Dispatch,
        kernel: &Kernel,
    ) -> Result<()> {
        if !self.process.kernels.contains_key(&dispatch.kernel) {
            self.describe_kernel(dispatch.kernel, kernel)?;
        }
        let region = self
            .database
            .string(self.process.new_name(activity).unwrap_or(""))?;
        let (queue, stream) = (self.queue(dispatch.queue)?, self.stream(dispatch.stream)?);
        insert!(
            self.database,
            kernel_dispatch {
                nid: self.node,
                pid: self.pid,
                tid: thread,
                agent_id: self.agent(dispatch.agent).unwrap_or(u64::MAX),
                kernel_id: self.process.unique(dispatch.kernel),
                dispatch_id: dispatch.id,
                queue_id: queue,
                stream_id: stream,
                start: activity.start,
                end: activity.end,
                private_segment_size: dispatch.private_segment_size,
                group_segment_size: dispatch.group_segment_size,
                workgroup_size_x: dispatch.workgroup[0],
                workgroup_size_y: dispatch.workgroup[1],
                workgroup_size_z: dispatch.workgroup[2],
                grid_size_x: dispatch.grid[0],
                grid_size_y: dispatch.grid[1],
                grid_size_z: dispatch.grid[2],
                region_name_id: region,
                event_id: self.events,
            }
        )
    }

    fn add_copy(
        &mut self,
        activity: &Activity,
        thread: u64,
        name: u64,
        copy: &format::MemoryCopy,
    ) -> Result<()> {
        let stream = self.stream(copy.stream)?;
        insert!(
            self.database,
            memory_copy {
                nid: self.node,
                pid: self.pid,
                tid: thread,
                start: activity.start,
                end: activity.end,
                name_id: name,
                dst_agent_id: self.agent(copy.destination_agent),
                dst_address: copy.destination_address,
                src_agent_id: self.agent(copy.source_agent),
                src_address: copy.source_address,
                size: copy.bytes,
                stream_id: stream,
                event_id: self.events,
            }
        )
    }

    fn add_allocation(&mut self, activity: &Activity, thread: u64) -> Result<()> {
        let (action, level, agent, address, bytes, queue, stream, extdata) = match activity.detail {
            Detail::Allocation(it) => {
                let (action, level) =
                    match rocprofiler_memory_allocation_operation_t::from_raw(it.operation) {
                        Some(ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE) => ("ALLOC", "VIRTUAL"),
                        Some(ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE) => ("FREE", "VIRTUAL"),
                        Some(ROCPROFILER_MEMORY_ALLOCATION_FREE) => ("FREE", "REAL"),
                        _ => ("ALLOC", "REAL"),
                    };
                (
                    action,
                    level,
                    it.agent,
                    it.address,
                    it.bytes,
                    0,
                    it.stream,
                    "{}".to_owned(),
                )
            }
            Detail::Scratch(it) => {
                let action = match rocprofiler_scratch_memory_operation_t::from_raw(it.operation) {
                    Some(ROCPROFILER_SCRATCH_MEMORY_FREE) => "FREE",
                    Some(ROCPROFILER_SCRATCH_MEMORY_ASYNC_RECLAIM) => "RECLAIM",
                    _ => "ALLOC",
                };
                let extdata = format!("{{\"flags\":\"{}\"}}", it.flags);
                (
                    action, "SCRATCH", it.agent, 0, it.bytes, it.queue, 0, extdata,
                )
            }
            _ => return Ok(()),
        };
        let (queue, stream) = (self.queue(queue)?, self.stream(stream)?);
        insert!(self.database, memory_allocate {
            nid: self.node,
            pid: self.pid,
            tid: thread,
            agent_id: self.agent(agent),
            type: action,
            level: level,
            start: activity.start,
            end: activity.end,
            address: address,
            size: bytes,
            queue_id: queue,
            stream_id: stream,
            event_id: self.events,
            extdata: extdata.as_str(),
        })
    }
}
