//! The HIP_GRAPH kind: the life and the launches of executable graphs.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rocscope_abi::sdk::*;
use rocscope_gpu::{count_dispatches, thread_dispatches};
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, TracedEvent, now, service};
use rocscope_sync::Lock;

use super::ids::{HandleNumbers, Numbered};
use super::request::{GraphRequest, NewHandle};

type GraphOperation = rocprofiler_hip_graph_operation_t;
type Payload = rocprofiler_callback_tracing_hip_graph_data_t;
type Record = rocprofiler_buffer_tracing_hip_graph_record_t;

const CREATE: GraphOperation = ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_CREATE;
const DESTROY: GraphOperation = ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_DESTROY;
const LAUNCH: GraphOperation = ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_LAUNCH;

static NUMBERS: Lock<HandleNumbers> = Lock::new(HandleNumbers::new());

pub fn operation_name(operation: Operation) -> Option<&'static CStr> {
    service::short_name(GraphOperation::from_raw(operation)?.name(), "ROCPROFILER_")
}

/// Has kernels counted while launches are traced.
pub fn update() {
    static COUNTING: AtomicBool = AtomicBool::new(false);
    // Another thread may be doing the opposite. Whoever switches last looks again.
    let mut traced = launches_are_traced();
    if COUNTING.load(SeqCst) == traced {
        return;
    }
    loop {
        COUNTING.store(traced, SeqCst);
        count_dispatches(traced);
        if (launches_are_traced(), COUNTING.load(SeqCst)) == (traced, traced) {
            return;
        }
        traced = launches_are_traced();
    }
}

#[inline(always)]
pub fn launches_are_traced() -> bool {
    !audience(LAUNCH).is_empty()
}

/// What a call in progress is doing to a graph.
#[expect(clippy::large_enum_variant, reason = "a launch must not allocate")]
pub enum GraphStep {
    Create(NewHandle),
    Destroy { graph: Numbered, was_unknown: bool },
    Launch(Launch),
}

impl GraphStep {
    pub fn begin(request: GraphRequest) -> Self {
        match request {
            GraphRequest::Create(handle) => Self::Create(handle),
            GraphRequest::Destroy(handle) => {
                let (graph, was_unknown) = NUMBERS.lock().find_or_add(handle);
                Self::Destroy { graph, was_unknown }
            }
            GraphRequest::Launch(handle) => Self::Launch(Launch::begin(handle)),
        }
    }

    pub fn end(&mut self, succeeded: bool) {
        match *self {
            Self::Create(handle) if succeeded => {
                if let Some(handle) = handle.get() {
                    let graph = NUMBERS.lock().add(handle);
                    announce(CREATE, graph);
                }
            }
            Self::Destroy {
                graph,
                was_unknown: true,
            } => NUMBERS.lock().remove(graph),
            Self::Destroy { graph, .. } if succeeded => destroyed(graph),
            Self::Launch(ref mut launch) => launch.end(succeeded),
            Self::Create(_) | Self::Destroy { .. } => {}
        }
    }
}

pub struct Launch {
    graph: Numbered,
    /// The graph was made before anybody watched, or is no graph at all.
    was_unknown: bool,
    event: TracedEvent,
    earlier_dispatches: u64,
    start: u64,
}

impl Launch {
    fn begin(handle: u64) -> Self {
        let (graph, was_unknown) = NUMBERS.lock().find_or_add(handle);
        if was_unknown {
            announce(CREATE, graph);
        }
        let mut event = event(LAUNCH);
        call_back(&mut event, LAUNCH, ROCPROFILER_CALLBACK_PHASE_ENTER, graph);
        Self {
            graph,
            was_unknown,
            event,
            earlier_dispatches: thread_dispatches().count,
            start: now(),
        }
    }

    fn end(&mut self, succeeded: bool) {
        let end = now();
        let dispatches = thread_dispatches();
        let count = dispatches.count - self.earlier_dispatches;
        call_back(
            &mut self.event,
            LAUNCH,
            ROCPROFILER_CALLBACK_PHASE_EXIT,
            self.graph,
        );
        if succeeded {
            self.event.record(LAUNCH as Operation, |stamp| Record {
                size: size_of::<Record>() as u64,
                kind: stamp.kind,
                operation: LAUNCH,
                correlation_id: stamp.correlation_id,
                thread_id: stamp.thread_id,
                start_timestamp: self.start,
                end_timestamp: end,
                graph_exec_id: rocprofiler_graph_exec_id_t {
                    handle: self.graph.id,
                },
                kernel_dispatch_count: count,
                agent_id: if count > 0 {
                    dispatches.agent_id
                } else {
                    Default::default()
                },
                // A graph may use several queues.
                queue_id: Default::default(),
            });
        } else if self.was_unknown {
            destroyed(self.graph);
        }
    }
}

#[inline(always)]
fn audience(operation: GraphOperation) -> Audience {
    Audience::of(Domain::HipGraph, operation as Operation)
}

/// Shares the id of the call around it, and takes none of its own.
fn event(operation: GraphOperation) -> TracedEvent {
    let origin = Origin::current();
    match origin.id() {
        0 => TracedEvent::notice_with_external_ids(audience(operation)),
        _ => TracedEvent::begin(audience(operation), operation as Operation, origin),
    }
}

fn destroyed(graph: Numbered) {
    NUMBERS.lock().remove(graph);
    announce(DESTROY, graph);
}

fn announce(operation: GraphOperation, graph: Numbered) {
    call_back(
        &mut event(operation),
        operation,
        ROCPROFILER_CALLBACK_PHASE_NONE,
        graph,
    );
}

fn call_back(
    event: &mut TracedEvent,
    operation: GraphOperation,
    phase: rocprofiler_callback_phase_t,
    graph: Numbered,
) {
    let mut payload = Payload {
        size: size_of::<Payload>() as u64,
        graph_exec_id: rocprofiler_graph_exec_id_t { handle: graph.id },
        graph_exec_value: rocprofiler_address_t::new(graph.handle),
    };
    event.callback(operation as Operation, phase, &mut payload);
}
