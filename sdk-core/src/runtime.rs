//! The runtimes' function tables: keeping them, and telling services and tools about them.

use crate::foreign::TableNotice;
use crate::tool::{self, Tool};
use crate::{Audience, Data, Domain, Operation, Result, TracedEvent, service};
use rocscope_abi::sdk::*;
use rocscope_sync::{Registry, warn, warn_once};
use std::ffi::CStr;
use std::process;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

const MAX_TABLES: usize = 1024;
/// No process has this id.
const SET_UP: u32 = u32::MAX;

static TABLES: Registry<RegisteredTable, MAX_TABLES> = Registry::new();
static WATCHERS: Registry<Watcher, { u64::BITS as usize }> = Registry::new();

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Runtime {
    Hsa,
    Hip,
    HipCompiler,
    Roctx,
    Rccl,
    Rocdecode,
    Rocjpeg,
    Rocshmem,
    Hipfile,
}

struct Facts {
    runtime: Runtime,
    registers_as: &'static CStr,
    tables: &'static [rocprofiler_intercept_table_t],
    initialization: rocprofiler_runtime_initialization_operation_t,
}

#[rustfmt::skip]
const FACTS: [Facts; 9] = {
    const fn facts(
        runtime: Runtime,
        registers_as: &'static CStr,
        initialization: rocprofiler_runtime_initialization_operation_t,
        tables: &'static [rocprofiler_intercept_table_t],
    ) -> Facts {
        Facts { runtime, registers_as, tables, initialization }
    }
    [
        facts(Runtime::Hsa, c"hsa", ROCPROFILER_RUNTIME_INITIALIZATION_HSA, &[ROCPROFILER_HSA_TABLE]),
        facts(Runtime::Hip, c"hip", ROCPROFILER_RUNTIME_INITIALIZATION_HIP, &[ROCPROFILER_HIP_RUNTIME_TABLE]),
        facts(Runtime::HipCompiler, c"hip_compiler", ROCPROFILER_RUNTIME_INITIALIZATION_NONE, &[ROCPROFILER_HIP_COMPILER_TABLE]),
        facts(Runtime::Roctx, c"roctx", ROCPROFILER_RUNTIME_INITIALIZATION_MARKER,
            &[ROCPROFILER_MARKER_CORE_TABLE, ROCPROFILER_MARKER_CONTROL_TABLE, ROCPROFILER_MARKER_NAME_TABLE]),
        facts(Runtime::Rccl, c"rccl", ROCPROFILER_RUNTIME_INITIALIZATION_RCCL, &[ROCPROFILER_RCCL_TABLE]),
        facts(Runtime::Rocdecode, c"rocdecode", ROCPROFILER_RUNTIME_INITIALIZATION_ROCDECODE, &[ROCPROFILER_ROCDECODE_TABLE]),
        facts(Runtime::Rocjpeg, c"rocjpeg", ROCPROFILER_RUNTIME_INITIALIZATION_ROCJPEG, &[ROCPROFILER_ROCJPEG_TABLE]),
        facts(Runtime::Rocshmem, c"rocshmem", ROCPROFILER_RUNTIME_INITIALIZATION_ROCSHMEM, &[ROCPROFILER_ROCSHMEM_TABLE]),
        facts(Runtime::Hipfile, c"hipFile", ROCPROFILER_RUNTIME_INITIALIZATION_HIPFILE, &[ROCPROFILER_HIPFILE_TABLE]),
    ]
};

/// What one runtime registered.
pub struct RegisteredTable {
    pub runtime: Runtime,
    pub version: u64,
    pub instance: u64,
    /// None is null. roctx has three, in the order core, control, name; the others one.
    pub pointers: Vec<Data>,
    facts: &'static Facts,
    current: AtomicBool,
    /// The process that is handing the table to services and tools, or 0 before that and `SET_UP` after.
    setting_up_in: AtomicU32,
    /// The subscribers that have heard of the runtime's initialisation.
    announced_to: AtomicU64,
    /// The watchers that have seen the table.
    shown_to: AtomicU64,
}

impl RegisteredTable {
    pub fn name(&self) -> &'static CStr {
        self.facts.registers_as
    }

    /// True for the first caller, and again in a child that was forked before that one had finished.
    fn claim_set_up(&self) -> bool {
        let process = process::id();
        let claim = |holder| (holder != SET_UP && holder != process).then_some(process);
        self.setting_up_in
            .fetch_update(AcqRel, Acquire, claim)
            .is_ok()
    }
}

/// A tool's wish to wrap tables itself.
struct Watcher {
    bit: u64,
    tool: Option<&'static Tool>,
    kinds: i32,
    notice: TableNotice,
}

/// The tables of the runtimes that are running.
pub fn tables() -> impl Iterator<Item = &'static RegisteredTable> {
    TABLES.iter().filter(|table| table.current.load(Acquire))
}

/// Takes a runtime's tables. One that has come before has no effect.
pub fn table_arrived(name: &CStr, version: u64, instance: u64, pointers: &[Data]) -> Result {
    let facts = FACTS
        .iter()
        .find(|facts| facts.registers_as == name)
        .ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
    let Some(pointers) = pointers
        .get(..facts.tables.len())
        .filter(|all| all.iter().all(|table| !table.0.is_null()))
    else {
        warn!(
            "{} registered fewer than its {} tables, and is not traced",
            name.to_string_lossy(),
            facts.tables.len()
        );
        return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    };
    let is_same = |known: &RegisteredTable| {
        // ROCr reuses its table when it restarts. Register counts the runs, and `OnLoad` says 0.
        known.current.load(Acquire)
            && known.pointers == pointers
            && (known.instance >= instance || known.runtime != Runtime::Hsa)
    };
    let new = |_| RegisteredTable {
        runtime: facts.runtime,
        version,
        instance,
        pointers: pointers.to_vec(),
        facts,
        current: AtomicBool::new(true),
        setting_up_in: AtomicU32::new(0),
        announced_to: AtomicU64::new(0),
        shown_to: AtomicU64::new(0),
    };
    let Some((table, _)) = TABLES.find_or_add(is_same, new) else {
        warn_once!(
            "runtimes have registered over {MAX_TABLES} times: the later ones are not traced"
        );
        return Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
    };
    if table.claim_set_up() {
        let replaced =
            tables().filter(|known| known.pointers == pointers && !std::ptr::eq(*known, table));
        replaced.for_each(|known| known.current.store(false, Release));
        service::each(|service| service.table_arrived(table));
        service::subscriptions_changed();
        tool::finalize_before_later_destructors();
        table.introduce();
        table.setting_up_in.store(SET_UP, Release);
    }
    Ok(())
}

pub fn hsa_unloading() {
    service::each(service::Service::hsa_unloading);
    tables()
        .filter(|table| table.runtime == Runtime::Hsa)
        .for_each(|table| table.current.store(false, Release));
}

/// Shows a tool each table of `kinds`, or of every kind if that is 0. Unknown bits match nothing.
pub fn watch_tables(kinds: i32, notice: TableNotice) -> Result {
    tool::not_yet_initialized()?;
    let tool = tool::being_configured().ok();
    WATCHERS
        .add(|index| Watcher {
            bit: 1 << index,
            tool,
            kinds,
            notice,
        })
        .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
    Ok(())
}

/// Tells new tools about the runtimes that started before them.
pub(crate) fn introduce_all() {
    tables().for_each(RegisteredTable::introduce);
}

impl RegisteredTable {
    fn introduce(&self) {
        if self.facts.initialization != ROCPROFILER_RUNTIME_INITIALIZATION_NONE {
            announce(
                self.facts.initialization,
                self.version,
                self.instance,
                &self.announced_to,
            );
        }
        for watcher in WATCHERS
            .iter()
            .filter(|watcher| watcher.tool.is_none_or(Tool::is_running))
        {
            if self.shown_to.fetch_or(watcher.bit, AcqRel) & watcher.bit != 0 {
                continue;
            }
            for (&kind, &table) in self.facts.tables.iter().zip(&self.pointers) {
                if watcher.kinds == 0 || watcher.kinds & kind as i32 != 0 {
                    watcher
                        .notice
                        .call(kind, self.version, self.instance, table);
                }
            }
        }
    }
}

/// Reports a runtime's initialisation to the listeners that aren't yet in `announced_to`. A service
/// calls this for a runtime that has no table; the word starts as 0.
pub fn announce(
    runtime: rocprofiler_runtime_initialization_operation_t,
    version: u64,
    instance: u64,
    announced_to: &AtomicU64,
) {
    type Payload = rocprofiler_callback_tracing_runtime_initialization_data_t;
    type Record = rocprofiler_buffer_tracing_runtime_initialization_record_t;

    let operation = runtime as Operation;
    let mut audience = Audience::of(Domain::RuntimeInitialization, operation);
    audience.members &= !announced_to.fetch_or(audience.members, AcqRel);
    if audience.is_empty() {
        return;
    }
    let mut event = TracedEvent::notice(audience);
    let mut payload = Payload {
        size: size_of::<Payload>() as u64,
        version,
        instance,
    };
    event.callback(operation, ROCPROFILER_CALLBACK_PHASE_NONE, &mut payload);
    let timestamp = crate::now();
    event.record(operation, |stamp| Record {
        size: size_of::<Record>() as u64,
        kind: stamp.kind,
        operation: runtime,
        correlation_id: stamp.correlation_id,
        thread_id: stamp.thread_id,
        timestamp,
        version,
        instance,
    });
}
