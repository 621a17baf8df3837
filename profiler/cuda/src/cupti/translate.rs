//! Turns CUPTI's records into ours.

use rocscope_abi::sdk::*;
use rocscope_format::{Call, Dispatch, LossCause, Overhead, OverheadKind, Role, StreamTransfer};
use rocscope_recorder_core::output::Output;
use rocscope_recorder_core::problem;
use rocscope_session::{TraceKind, TraceKinds};

use super::devices::{Devices, HOST};
use super::functions::{FunctionNames, Functions};
use super::join::{Destination, Joiner, PartialCall};
use super::kernels::Kernels;
use super::record::RawRecord;
use crate::layout::*;
use crate::range_ids;

/// The kinds of record that CUPTI must make. Calls are always among them, as work has no thread without.
pub fn kinds_to_enable(wanted: TraceKinds) -> impl Iterator<Item = u32> {
    let has_calls = wanted.has(TraceKind::HipRuntime) || wanted.has(TraceKind::HsaCore);
    let groups: [(bool, &[u32]); 4] = [
        (true, &[DEVICE, EXTERNAL, RUNTIME, DRIVER, OVERHEAD]),
        (wanted.has(TraceKind::Kernels), &[KERNEL]),
        (wanted.has(TraceKind::Copies), &[COPY, PEER_COPY, FILL]),
        (has_calls, &[WAIT, EVENT]),
    ];
    let groups = groups.into_iter().filter(|group| group.0);
    groups.flat_map(|group| group.1.iter().copied())
}

pub struct Translator {
    output: &'static Output,
    runtime: Functions,
    driver: Functions,
    devices: Devices,
    kernels: Kernels,
    pub joiner: Joiner,
    dispatches: u64,
    unknown_kinds: Vec<u32>,
}

impl Translator {
    pub fn new(names: FunctionNames, output: &'static Output) -> Self {
        Self {
            output,
            runtime: Functions::describe(names, RUNTIME_DOMAIN, output),
            driver: Functions::describe(names, DRIVER_DOMAIN, output),
            devices: Devices::new(output),
            kernels: Kernels::default(),
            joiner: Joiner::default(),
            dispatches: 0,
            unknown_kinds: Vec::new(),
        }
    }

    #[inline]
    pub fn translate(&mut self, record: RawRecord, to: &Destination) {
        let finished = match record.kind() {
            RUNTIME | DRIVER => self.call(record, to),
            KERNEL => self.kernel(record, to),
            COPY | PEER_COPY | FILL => self.transfer(record, to),
            OVERHEAD => return overhead(record, to),
            WAIT => return self.streams(record, [WAIT_CORRELATION, WAIT_STREAM, WAIT_EVENT]),
            EVENT => return self.streams(record, [EVENT_CORRELATION, EVENT_STREAM, EVENT_ID]),
            EXTERNAL => return self.external_id(record),
            DEVICE => return self.devices.add(record, self.output),
            kind => return self.unknown(kind),
        };
        if finished.is_none() {
            self.output.store.count_lost(1, LossCause::Unfinished);
        }
    }

    #[inline]
    fn call(&mut self, record: RawRecord, to: &Destination) -> Option<()> {
        let (start, duration) = record.times(CALL_START, CALL_END)?;
        let (operation, id) = (record.u32(CALL_FUNCTION), record.u32(CALL_CORRELATION));
        let (thread, result) = (record.u32(CALL_THREAD), record.u32(CALL_RESULT));
        if let Some(facts) = self.joiner.facts(id) {
            (facts.thread, facts.start) = (thread, start);
        }
        let records = |kind| self.output.records(kind);
        let (kind, role, is_wanted) = if record.kind() == RUNTIME {
            (
                Call::CUDA_RUNTIME,
                self.runtime.role(operation),
                records(TraceKind::HipRuntime),
            )
        } else {
            // Triton and NVIDIA's libraries launch through the driver, where HIP has only its runtime.
            let role = self.driver.role(operation);
            let is_wanted = records(TraceKind::HsaCore)
                || role != Role::Other && records(TraceKind::HipRuntime);
            (Call::CUDA_DRIVER, role, is_wanted)
        };
        let awaits_effect = match role {
            _ if result != 0 => false,
            Role::Other | Role::WaitDevice => false,
            Role::Launch => records(TraceKind::Kernels),
            Role::Copy | Role::Fill => records(TraceKind::Copies),
            Role::WaitStream | Role::WaitEvent | Role::StreamWaitsForEvent | Role::RecordEvent => {
                true
            }
        };
        let call = PartialCall {
            kind,
            operation,
            thread,
            id,
            role,
            start,
            duration,
            result,
            awaits_effect,
        };
        if is_wanted {
            self.joiner.add_call(call, to);
        }
        Some(())
    }

    /// Tells the call of its work, and returns that work's place in `graph`.
    #[inline]
    fn note_work(&mut self, call: u32, stream: u32, bytes: u64, graph: u32) -> u64 {
        let Some(facts) = self.joiner.facts(call) else {
            return 0;
        };
        if !facts.has_effect {
            (facts.stream, facts.has_effect) = (stream, true);
        }
        if graph == 0 {
            facts.bytes = facts.bytes.saturating_add(bytes);
            return 0;
        }
        facts.nodes += 1;
        u64::from(facts.nodes) - 1
    }

    #[inline]
    fn kernel(&mut self, record: RawRecord, to: &Destination) -> Option<()> {
        let (start, duration) = record.times(KERNEL_START, KERNEL_END)?;
        let [call, stream, graph] =
            [KERNEL_CORRELATION, KERNEL_STREAM, KERNEL_GRAPH].map(|at| record.u32(at));
        let block = |axis: usize| record.u32(KERNEL_BLOCK + 4 * axis);
        // CUDA counts blocks, and recordings count work-items.
        let grid = |axis: usize| {
            record
                .u32(KERNEL_GRID + 4 * axis)
                .saturating_mul(block(axis))
        };
        self.dispatches += 1;
        let dispatch = Dispatch {
            id: self.dispatches,
            kernel: self.kernels.id(record, self.output),
            call: call.into(),
            agent: self.devices.agent(record.u32(KERNEL_DEVICE), self.output),
            queue: stream.into(),
            stream: stream.into(),
            grid: [0, 1, 2].map(grid),
            workgroup: [0, 1, 2].map(block),
            private_segment_size: record.u32(KERNEL_LOCAL),
            group_segment_size: record
                .u32(KERNEL_STATIC_SHARED)
                .saturating_add(record.u32(KERNEL_DYNAMIC_SHARED)),
            start,
            duration,
            graph: graph.into(),
            graph_node: self.note_work(call, stream, 0, graph),
            ..Dispatch::default()
        };
        self.joiner.add_dispatch(dispatch, to);
        Some(())
    }

    fn transfer(&mut self, record: RawRecord, to: &Destination) -> Option<()> {
        let (start, duration) = record.times(TRANSFER_START, TRANSFER_END)?;
        let mut agent_at = |offset| self.devices.agent(record.u32(offset), self.output);
        let agent = agent_at(TRANSFER_DEVICE);
        let (offsets, (source_agent, destination_agent)) = match record.kind() {
            FILL => ([FILL_CORRELATION, FILL_GRAPH], (0, agent)),
            PEER_COPY => (
                [PEER_CORRELATION, PEER_GRAPH],
                (agent_at(PEER_SOURCE), agent_at(PEER_DESTINATION)),
            ),
            _ => ([COPY_CORRELATION, COPY_GRAPH], ends_of_copy(record, agent)),
        };
        let direction = match (source_agent, destination_agent) {
            (0, _) => ROCPROFILER_MEMORY_COPY_NONE,
            (HOST, HOST) => ROCPROFILER_MEMORY_COPY_HOST_TO_HOST,
            (HOST, _) => ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
            (_, HOST) => ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
            _ => ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
        };
        let [call, graph] = offsets.map(|at| record.u32(at));
        let (stream, bytes) = (record.u32(TRANSFER_STREAM), record.u64(TRANSFER_BYTES));
        let transfer = StreamTransfer {
            is_fill: record.kind() == FILL,
            direction: direction as u32,
            call: call.into(),
            agent,
            stream: stream.into(),
            source_agent,
            destination_agent,
            bytes,
            graph: graph.into(),
            graph_node: self.note_work(call, stream, bytes, graph),
            start,
            duration,
            ..StreamTransfer::default()
        };
        self.joiner.add_transfer(transfer, to);
        Some(())
    }

    /// The stream and the event that a call waited for or recorded.
    fn streams(&mut self, record: RawRecord, offsets: [usize; 3]) {
        let [call, stream, event] = offsets.map(|at| record.u32(at));
        if let Some(facts) = self.joiner.facts(call) {
            facts.stream = if stream == NO_ID { 0 } else { stream };
            // Events count from 0, which in a recording means none.
            facts.event = event.wrapping_add(1);
            facts.has_effect = true;
        }
    }

    /// One for each kind of id comes just before the call. A program may push ids of our kind too.
    fn external_id(&mut self, record: RawRecord) {
        let id = record.u64(EXTERNAL_ID);
        let Some(facts) = self.joiner.facts(record.u32(EXTERNAL_CORRELATION)) else {
            return;
        };
        if record.u32(EXTERNAL_KIND) == OUR_EXTERNAL_KIND && range_ids::is_given_out(id) {
            facts.range = id;
        } else if facts.external == 0 {
            facts.external = id;
        }
    }

    #[cold]
    fn unknown(&mut self, kind: u32) {
        if !self.unknown_kinds.contains(&kind) {
            self.unknown_kinds.push(kind);
            let text = format!("CUPTI's records of kind {kind} are unknown, and were left out");
            problem::report(&self.output.session.folder, &text);
        }
    }
}

/// The source and the destination, or zeros.
fn ends_of_copy(record: RawRecord, gpu: u64) -> (u64, u64) {
    match record.bytes(COPY_DIRECTION) {
        [HOST_TO_DEVICE | HOST_TO_ARRAY] => (HOST, gpu),
        [DEVICE_TO_HOST | ARRAY_TO_HOST] => (gpu, HOST),
        [ARRAY_TO_ARRAY | ARRAY_TO_DEVICE | DEVICE_TO_ARRAY | DEVICE_TO_DEVICE] => (gpu, gpu),
        [HOST_TO_HOST] => (HOST, HOST),
        _ => (0, 0),
    }
}

fn overhead(record: RawRecord, to: &Destination) {
    let times = record.times(OVERHEAD_START, OVERHEAD_END);
    let Some((start, duration)) =
        times.filter(|&(start, duration)| to.windows.meet(start, start + duration))
    else {
        return;
    };
    let kind = match record.u32(OVERHEAD_KIND) {
        FLUSHING => OverheadKind::Flush,
        COMPILING | LOADING_MODULE | LOADING_FUNCTION => OverheadKind::LoadCode,
        COMMANDS_FULL => OverheadKind::QueueFull,
        _ => OverheadKind::Cupti,
    };
    let thread = match record.u32(OVERHEAD_OBJECT) {
        THREAD_OBJECT => record.u32(OVERHEAD_THREAD),
        _ => std::process::id(),
    };
    to.recorder.write(&Overhead {
        kind,
        thread,
        start,
        duration,
    });
}
