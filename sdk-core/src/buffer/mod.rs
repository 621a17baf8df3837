//! Buffers: where records wait until a callback thread hands them to their tool.

mod callback_thread;
mod entries;
mod writer;

pub use callback_thread::CallbackThread;
pub use writer::BufferWriter;

use crate::context::Context;
use crate::event::thread_or;
use crate::foreign::BufferCallback;
use crate::thread::Thread;
use crate::tool::{self, Tool};
use crate::{Result, internal_thread, service, subscriber};
use entries::Headers;
use rocscope_abi::sdk::*;
use rocscope_sync::delivery::{self, DeliveryThread, Outbox, Requests};
use rocscope_sync::queue::{Consumer, Limits, RecordQueue};
use rocscope_sync::{Registry, warn, warn_once};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Far from zero and from other handles, so that a mix-up is refused.
const FIRST_HANDLE: u64 = 0x5c02_0001;
/// AMD's buffers are whole pages, and tools count on the room.
const SIZE_UNIT: usize = 4096;

static BUFFERS: Registry<Buffer, 256> = Registry::new();

pub struct Buffer {
    pub(crate) queue: RecordQueue<Thread>,
    id: rocprofiler_buffer_id_t,
    tool: &'static Tool,
    /// Only handed back to the callback.
    context: rocprofiler_context_id_t,
    callback: BufferCallback,
    lossless: bool,
    thread: AtomicUsize,
    requests: Requests,
    destroyed: AtomicBool,
    drops_told: AtomicU64,
}

impl Buffer {
    /// As with AMD's, the context need not exist yet, and a null callback throws the records away.
    pub fn create(
        context: rocprofiler_context_id_t,
        size: usize,
        watermark: usize,
        policy: u32,
        callback: BufferCallback,
    ) -> Result<&'static Self> {
        let configuring = tool::being_configured()?;
        let tool = Context::find(context).map_or(configuring, |context| context.tool);
        let lossless = match rocprofiler_buffer_policy_t::from_raw(policy) {
            Some(ROCPROFILER_BUFFER_POLICY_LOSSLESS) => true,
            Some(ROCPROFILER_BUFFER_POLICY_DISCARD | ROCPROFILER_BUFFER_POLICY_NONE) => false,
            _ => return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
        };
        let capacity = size
            .checked_next_multiple_of(SIZE_UNIT)
            .filter(|&capacity| capacity > 0 && capacity <= isize::MAX as usize)
            .ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
        let queue = RecordQueue::new(Limits {
            capacity,
            watermark,
            lossless,
        })
        .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
        let new = |index| Self {
            queue,
            id: rocprofiler_buffer_id_t {
                handle: FIRST_HANDLE + index as u64,
            },
            tool,
            context,
            callback,
            lossless,
            thread: AtomicUsize::new(0),
            requests: Requests::default(),
            destroyed: AtomicBool::new(false),
            drops_told: AtomicU64::new(0),
        };
        BUFFERS
            .add(new)
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }

    pub fn find(id: rocprofiler_buffer_id_t) -> Result<&'static Self> {
        let buffer = BUFFERS.get(id.handle.wrapping_sub(FIRST_HANDLE) as usize);
        buffer
            .filter(|buffer| !buffer.destroyed.load(SeqCst))
            .ok_or(ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND)
    }

    pub fn id(&self) -> rocprofiler_buffer_id_t {
        self.id
    }

    pub fn assign(&self, thread: CallbackThread) {
        self.thread.store(thread.0, SeqCst);
    }

    /// Lets `fill` write about `count` records of another category than tracing, such as counters' values
    /// or samples, unless the buffer takes no more. Its tool's finalisation waits meanwhile.
    #[inline(always)]
    pub fn write(
        &'static self,
        category: rocprofiler_buffer_category_t,
        count: usize,
        fill: impl FnOnce(&BufferWriter),
    ) {
        if let Some(thread) = thread_or(|| self.count_lost(count as u64))
            && let Some(_entered) = self.tool.enter(thread)
            && !self.destroyed.load(Relaxed)
        {
            fill(&BufferWriter {
                buffer: self,
                thread,
                category,
            });
        }
    }

    /// Runs `call_back` for `count` records with the count of dropped ones, unless its tool takes no more.
    fn tell(&self, count: usize, call_back: impl FnOnce(u64)) {
        if self.tool.takes_records() {
            let dropped = self.queue.dropped();
            self.drops_told.store(dropped, Relaxed);
            call_back(dropped);
        } else {
            self.count_lost(count as u64);
        }
    }

    /// Returns once the tool has seen every record of the work that had finished.
    pub fn flush(&'static self) -> Result {
        // A service may have to wait for a thread that is waiting for this callback to make room.
        if self.tool.is_open() && !delivery::in_callback() {
            service::each(service::Service::settle);
        }
        self.deliver_and_wait()
    }

    /// Delivers what is left, first.
    pub fn destroy(&'static self) -> Result {
        self.flush()?;
        self.destroyed.store(true, SeqCst);
        subscriber::all().for_each(|subscriber| subscriber.forget(self));
        self.deliver_and_wait()
    }

    pub fn count_lost(&self, records: u64) {
        self.queue.count_dropped(records);
    }

    /// `BUFFER_BUSY` says that the delivery will happen later.
    fn deliver_and_wait(&'static self) -> Result {
        delivery::flush(self)
            .then_some(())
            .ok_or(ROCPROFILER_STATUS_ERROR_BUFFER_BUSY)
    }
}

impl Outbox for Buffer {
    type Scratch = Headers;
    type Writers = Thread;

    fn all() -> impl Iterator<Item = &'static Self> {
        BUFFERS.iter()
    }

    fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
        internal_thread::spawn(c"rocscope-buffer", work).inspect_err(|error| {
            warn_once!(
                "can't start a thread for buffer callbacks ({}): records wait for a flush",
                error.kind()
            )
        })
    }

    fn queue(&self) -> &RecordQueue<Thread> {
        &self.queue
    }

    fn requests(&self) -> &Requests {
        &self.requests
    }

    fn thread(&self) -> &'static DeliveryThread {
        CallbackThread(self.thread.load(Relaxed)).get()
    }

    fn deliver(&self, headers: &mut Headers) {
        let batch = self.queue.take();
        headers.for_each_list(&batch, |list| {
            self.tell(list.len(), |dropped| {
                self.callback.call(self.context, self.id, list, dropped)
            })
        });
    }
}

impl Consumer for &'static Buffer {
    fn request_drain(&self) {
        delivery::request(*self);
    }

    fn may_be_awaited(&self) -> bool {
        self.thread().may_be_awaited()
    }
}

pub(crate) fn of_tool(tool: &Tool) -> impl Iterator<Item = &'static Buffer> {
    BUFFERS
        .iter()
        .filter(move |buffer| std::ptr::eq(buffer.tool, tool))
}

/// Starts the threads that a new tool's buffers need, so that no traced call has to.
pub(crate) fn start_threads(tool: &Tool) {
    of_tool(tool).for_each(|buffer| _ = buffer.thread().ensure_started::<Buffer>());
}

/// Delivers the last records of a tool. False if one of its callbacks didn't return in time.
pub(crate) fn drain(tool: &Tool) -> bool {
    let mut drained = true;
    for buffer in of_tool(tool) {
        if !(drained && buffer.deliver_and_wait().is_ok()) {
            // A callback that is calling `exit` will never return, but is no reason to wait.
            drained &= delivery::in_callback();
            buffer.count_lost(buffer.queue.count_waiting(entries::count));
        }
    }
    drained
}

/// Tells the user of losses that the tool didn't ask for, or hasn't seen.
pub(crate) fn report_losses(tool: &Tool) {
    let unexpected = |buffer: &Buffer| {
        buffer.queue.dropped()
            - if buffer.lossless {
                0
            } else {
                buffer.drops_told.load(Relaxed)
            }
    };
    let lost: u64 = of_tool(tool).map(unexpected).sum();
    if lost > 0 {
        warn!(
            "{lost} records for the tool in {} were dropped",
            tool.path()
        );
    }
}

pub(crate) fn forked() {
    delivery::forked::<Buffer>();
    callback_thread::forked();
    BUFFERS
        .iter()
        .for_each(|buffer| buffer.drops_told.store(0, Relaxed));
}
