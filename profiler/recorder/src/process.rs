//! The metadata that opens a recording.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::{env, fs, ptr, slice};

use rocscope_abi::sdk::*;
use rocscope_format::{Agent, ClockPair, Encode, KindNames, Process, Tagged};
use rocscope_session::{Plan, Rank};
use rocscope_sync::clock::boottime_ns;

use crate::store::{Errno, Metadata};
use crate::{c_text, catalog, services};

/// Records encoded ahead of time, because the first event may come in a signal handler, where
/// nothing may be allocated.
pub struct Description(Vec<Vec<u8>>);

impl Description {
    pub fn new(plan: &Plan) -> Self {
        let mut records = vec![process(plan)];
        records.extend(services::named_kinds(plan.domains).map(kind_names));
        let (version, size) = (
            ROCPROFILER_AGENT_INFO_VERSION_0,
            size_of::<rocprofiler_agent_v0_t>(),
        );
        // SAFETY: the callback takes this list as its data.
        unsafe {
            rocprofiler_query_available_agents(
                version,
                Some(add_agents),
                size,
                (&raw mut records).cast(),
            )
        };
        Self(records)
    }

    pub fn write(&self, out: &mut Metadata, plan: &Plan) -> Result<(), Errno> {
        self.0
            .iter()
            .filter_map(|record| Tagged::of(record))
            .try_for_each(|record| out.write(&record))?;
        out.write(&clock_pair())?;
        catalog::write_all(out, plan)
    }
}

pub fn clock_pair() -> ClockPair {
    let before = boottime_ns();
    let realtime = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u64;
    ClockPair {
        boottime: before.midpoint(boottime_ns()),
        realtime,
    }
}

fn process(plan: &Plan) -> Vec<u8> {
    let read = |path| fs::read(path).unwrap_or_default();
    // SAFETY: the structure is plain characters, and `uname` ends each field with a zero.
    let system = unsafe {
        let mut system: libc::utsname = std::mem::zeroed();
        libc::uname(&raw mut system);
        system
    };
    // SAFETY: as above; the fields outlive the record.
    let field = |name: &[c_char]| unsafe { c_text(name.as_ptr()) };
    // SAFETY: these calls have no preconditions.
    let (group, session) = unsafe { (libc::getpgrp(), libc::getsid(0)) };
    let place = Rank::of_this_process(plan.rank_variables.as_ref());
    let Rank { rank, world_size } = place.unwrap_or_default();
    Process {
        pid: std::process::id(),
        parent_pid: std::os::unix::process::parent_id(),
        group_id: group.cast_unsigned(),
        session_id: session.cast_unsigned(),
        start: boottime_ns(),
        hostname: field(&system.nodename),
        machine_id: read("/etc/machine-id").trim_ascii(),
        rank,
        world_size,
        job: &env::var_os("SLURM_JOB_ID").unwrap_or_default().into_vec(),
        working_directory: &env::current_dir()
            .unwrap_or_default()
            .into_os_string()
            .into_vec(),
        command: &read("/proc/self/cmdline"),
        environment: &if plan.save_environment {
            read("/proc/self/environ")
        } else {
            Vec::new()
        },
        system_name: field(&system.sysname),
        system_release: field(&system.release),
        system_version: field(&system.version),
        hardware_name: field(&system.machine),
        has_rank: place.is_some(),
        run: plan.run,
    }
    .to_vec()
}

fn kind_names(kind: rocprofiler_buffer_tracing_kind_t) -> Vec<u8> {
    let name_from = |query: &dyn Fn(*mut *const c_char) -> rocprofiler_status_t| {
        let mut name = ptr::null();
        // SAFETY: the SDK's names are static.
        (query(&raw mut name) == ROCPROFILER_STATUS_SUCCESS).then(|| unsafe { c_text(name) })
    };
    let operation_name = |operation| {
        // SAFETY: the name's place is valid, and its length's is optional.
        name_from(&|name| unsafe {
            rocprofiler_query_buffer_tracing_kind_operation_name(
                kind,
                operation,
                name,
                ptr::null_mut(),
            )
        })
    };
    // SAFETY: as above.
    let kind_name = name_from(&|name| unsafe {
        rocprofiler_query_buffer_tracing_kind_name(kind, name, ptr::null_mut())
    });
    // Some kinds have no operation 0.
    let first = operation_name(0).unwrap_or_default();
    let mut operations = Vec::new();
    for name in [first].into_iter().chain((1..).map_while(operation_name)) {
        operations.extend(name);
        operations.push(0);
    }
    KindNames {
        kind: kind as u32,
        kind_name: kind_name.unwrap_or_default(),
        operations: &operations,
    }
    .to_vec()
}

unsafe extern "C-unwind" fn add_agents(
    _: rocprofiler_agent_version_t,
    agents: *mut *const c_void,
    count: usize,
    records: *mut c_void,
) -> rocprofiler_status_t {
    for index in 0..count {
        // SAFETY: the SDK gives `count` agents of the size asked for, and `records` is the caller's list.
        unsafe {
            let agent = &*agents.add(index).read().cast::<rocprofiler_agent_v0_t>();
            let record = Agent {
                id: agent.id.handle,
                properties: slice::from_raw_parts(ptr::from_ref(agent).cast(), size_of_val(agent)),
                name: c_text(agent.name),
                vendor_name: c_text(agent.vendor_name),
                product_name: c_text(agent.product_name),
                model_name: c_text(agent.model_name),
            };
            (*records.cast::<Vec<Vec<u8>>>()).push(record.to_vec());
        }
    }
    ROCPROFILER_STATUS_SUCCESS
}
