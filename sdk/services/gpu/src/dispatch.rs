//! What tools and queue services are told about a dispatch or a barrier.

use crate::code_objects::kernel_ids;
use crate::completion::Prompt;
use crate::packet_pool::PooledPacket;
use crate::queue::Identity;
use crate::queue::services::Services;
use rocscope_abi::bridge::SinkDispatch;
use rocscope_abi::hsa::rocscope_queue_work_t;
use rocscope_abi::sdk::*;
use rocscope_hsa::Interval;
use rocscope_hsa::packet::Launch;
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, TracedEvent, sink};
use rocscope_sync::{PerThread, ThreadSlot};
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Payload = rocprofiler_callback_tracing_kernel_dispatch_data_t;
type Record = rocprofiler_buffer_tracing_kernel_dispatch_record_t;

const ENQUEUE: Operation = ROCPROFILER_KERNEL_DISPATCH_ENQUEUE as Operation;
const COMPLETE: Operation = ROCPROFILER_KERNEL_DISPATCH_COMPLETE as Operation;

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

#[inline]
pub fn next_id() -> u64 {
    NEXT_ID.load(Relaxed)
}

#[inline]
pub fn audience() -> Audience {
    Audience::of(Domain::KernelDispatch, ENQUEUE)
        .with(Audience::of(Domain::KernelDispatch, COMPLETE))
}

/// The dispatches that a thread has submitted while `count_dispatches` was on.
#[derive(Clone, Copy, Default)]
pub struct ThreadDispatches {
    pub count: u64,
    /// Where the last one went.
    pub agent_id: rocprofiler_agent_id_t,
    pub queue_id: rocprofiler_queue_id_t,
}

#[derive(Default)]
struct Submitted(Cell<ThreadDispatches>);

impl PerThread for Submitted {
    rocscope_sync::per_thread!(Submitted);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }
}

rocscope_sync::thread_word!(mod announced_arguments: u64);

/// Those of the dispatch that is being announced on this thread.
pub extern "C" fn kernel_arguments() -> *const c_void {
    announced_arguments::of_this_thread().get() as _
}

pub fn thread_dispatches() -> ThreadDispatches {
    Submitted::current().map_or_else(ThreadDispatches::default, |it| it.0.get())
}

#[inline]
pub fn count_on_this_thread(queue: &Identity) {
    Submitted::current().inspect(|it| {
        it.0.update(|before| ThreadDispatches {
            count: before.count + 1,
            agent_id: queue.agent_id,
            queue_id: queue.id,
        })
    });
}

pub fn forked() {
    Submitted::pool().forget_other_threads();
}

/// A dispatch that only the [`sink`] has heard of.
pub struct DirectDispatch {
    pub audience: Audience,
    word: u64,
}

impl DirectDispatch {
    /// `None` unless the sink stands for all of `audience`. `origin` has an id.
    ///
    /// # Safety
    /// `arguments` is the address of the kernel's, which the program has just submitted.
    #[inline(always)]
    pub unsafe fn begin(
        audience: Audience,
        queue: &Identity,
        launch: &Launch,
        arguments: u64,
        origin: &Origin,
    ) -> Option<Self> {
        let sink = sink::get().filter(|_| sink::is_all_of(audience))?;
        let dispatch = SinkDispatch {
            thread: origin.thread_id(),
            correlation_id: origin.id(),
            dispatch_id: NEXT_ID.fetch_add(1, Relaxed),
            kernel_id: kernel_ids::of(launch.kernel_object),
            agent_id: queue.agent_id.handle,
            queue_id: queue.id.handle,
            grid: launch.grid,
            workgroup: launch.workgroup,
            private_segment_size: launch.private_segment_size,
            group_segment_size: launch.group_segment_size,
            arguments: arguments as _,
        };
        // SAFETY: the caller's promise.
        let word = unsafe { (sink.begin_dispatch)(&dispatch) };
        Some(Self { audience, word })
    }

    #[inline]
    pub fn complete(&mut self, times: Interval) {
        let word = std::mem::take(&mut self.word);
        // SAFETY: the word is the sink's own, and goes back once.
        sink::get()
            .filter(|_| word != 0)
            .inspect(|sink| unsafe { (sink.end_dispatch)(word, times.start, times.end) });
    }
}

/// A dispatch or a barrier that somebody wants to hear of.
/// With `event` last, making one writes no more than its other fields.
#[repr(C)]
pub struct Packet {
    pub queue: Identity,
    /// `None` for a barrier.
    launch: Option<Launch>,
    pub dispatch_id: u64,
    kernel_id: u64,
    thread_id: u64,
    correlation_id: u64,
    pub services: Services,
    pub event: Option<TracedEvent>,
}

impl Packet {
    pub fn barrier(queue: Identity, origin: &Origin, services: Services) -> PooledPacket {
        PooledPacket::new(|| Self {
            queue,
            launch: None,
            dispatch_id: 0,
            kernel_id: 0,
            thread_id: origin.thread_id(),
            correlation_id: origin.id(),
            services,
            event: None,
        })
    }

    /// [`Self::begin`] gives it its ids.
    #[inline(always)]
    pub fn dispatch(queue: Identity, launch: Launch) -> PooledPacket {
        let kernel_id = kernel_ids::of(launch.kernel_object);
        PooledPacket::new(|| Self {
            queue,
            launch: Some(launch),
            dispatch_id: 0,
            kernel_id,
            thread_id: 0,
            correlation_id: 0,
            services: Services::NONE,
            event: None,
        })
    }

    #[inline(always)]
    pub fn begin(&mut self, origin: Origin, audience: Audience) {
        (self.thread_id, self.correlation_id) = (origin.thread_id(), origin.id());
        if !audience.is_empty() {
            let event = self.event.insert(TracedEvent::idle(Domain::KernelDispatch));
            event.begin_in_place(audience, ENQUEUE, origin);
            self.correlation_id = event.id();
        }
        self.dispatch_id = NEXT_ID.fetch_add(1, Relaxed);
    }

    /// The two ENQUEUE callbacks.
    #[inline]
    pub fn announce(&mut self, arguments: u64) {
        struct Restore(u64);
        impl Drop for Restore {
            fn drop(&mut self) {
                announced_arguments::of_this_thread().set(self.0);
            }
        }

        if let Some(event) = self
            .event
            .as_ref()
            .filter(|event| event.wants_callback(ENQUEUE))
        {
            let (everybody, _restore) = (
                event.audience(),
                Restore(announced_arguments::of_this_thread().replace(arguments)),
            );
            let mut tell = |phase| self.call_back(everybody, ENQUEUE, phase, Interval::default());
            tell(ROCPROFILER_CALLBACK_PHASE_ENTER);
            tell(ROCPROFILER_CALLBACK_PHASE_EXIT);
        }
    }

    #[inline]
    pub fn needs_times(&self) -> bool {
        let wanted =
            |event: &TracedEvent| event.wants_record(COMPLETE) || event.wants_callback(COMPLETE);
        self.event.as_ref().is_some_and(wanted) || self.services.hear_of_dispatches()
    }

    /// Tells the prompt listeners, and returns whether there are others.
    #[inline]
    pub fn complete_for(&mut self, prompt: &Prompt, times: Interval) -> bool {
        self.call_back(
            prompt.dispatches,
            COMPLETE,
            ROCPROFILER_CALLBACK_PHASE_NONE,
            times,
        );
        self.tell_services(self.services.within(prompt.services), times);
        let is_owed = |event: &TracedEvent| {
            event.wants_record(COMPLETE) || !event.audience().without(prompt.dispatches).is_empty()
        };
        self.event.as_ref().is_some_and(is_owed)
            || self.services.without(prompt.services).has_callbacks()
    }

    /// Tells every listener but those in `told`.
    #[inline]
    pub fn complete(&mut self, told: Option<&Prompt>, times: Interval) {
        if let Some(event) = self
            .event
            .as_ref()
            .filter(|event| event.wants_callback(COMPLETE))
        {
            let everybody = event.audience();
            let audience = told.map_or(everybody, |told| everybody.without(told.dispatches));
            self.call_back(audience, COMPLETE, ROCPROFILER_CALLBACK_PHASE_NONE, times);
        }
        if let (Some(event), Some(launch)) = (&self.event, &self.launch) {
            event.record(COMPLETE, |stamp| Record {
                size: size_of::<Record>() as u64,
                kind: stamp.kind,
                operation: ROCPROFILER_KERNEL_DISPATCH_COMPLETE,
                correlation_id: stamp.async_correlation_id(),
                thread_id: stamp.thread_id,
                start_timestamp: times.start,
                end_timestamp: times.end,
                dispatch_info: self.info(launch),
            });
        }
        let services = told.map_or(self.services, |told| self.services.without(told.services));
        self.tell_services(services, times);
    }

    #[inline]
    fn tell_services(&self, services: Services, times: Interval) {
        if services.has_callbacks() {
            services.completed(&self.for_services(times));
        }
    }

    fn call_back(
        &mut self,
        audience: Audience,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        times: Interval,
    ) {
        let Some(launch) = &self.launch else { return };
        let mut payload = Payload {
            size: size_of::<Payload>() as u64,
            start_timestamp: times.start,
            end_timestamp: times.end,
            dispatch_info: self.info(launch),
        };
        if let Some(event) = &mut self.event {
            event.callback_to(audience, operation, phase, &mut payload);
        }
    }

    #[inline]
    fn info(&self, launch: &Launch) -> rocprofiler_kernel_dispatch_info_t {
        let dimensions = |[x, y, z]: [u32; 3]| rocprofiler_dim3_t { x, y, z };
        rocprofiler_kernel_dispatch_info_t {
            size: offset_of!(rocprofiler_kernel_dispatch_info_t, reserved_padding) as u64,
            agent_id: self.queue.agent_id,
            queue_id: self.queue.id,
            kernel_id: self.kernel_id,
            dispatch_id: self.dispatch_id,
            private_segment_size: launch.private_segment_size,
            group_segment_size: launch.group_segment_size,
            workgroup_size: dimensions(launch.workgroup),
            grid_size: dimensions(launch.grid),
            reserved_padding: [0; _],
        }
    }

    pub fn for_services(&self, times: Interval) -> rocscope_queue_work_t {
        rocscope_queue_work_t {
            size: size_of::<rocscope_queue_work_t>() as u64,
            agent_id: self.queue.agent_id.handle,
            queue_id: self.queue.id.handle,
            dispatch_id: self.dispatch_id,
            kernel_id: self.kernel_id,
            thread_id: self.thread_id,
            correlation_id: self.correlation_id,
            start_timestamp: times.start,
            end_timestamp: times.end,
        }
    }
}
