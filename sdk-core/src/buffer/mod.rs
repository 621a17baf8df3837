//! Buffers: where records wait until a callback thread hands them to their tool.

mod callback_thread;
mod headers;

pub use callback_thread::CallbackThread;
pub(crate) use callback_thread::{defer_until_callback_ends, in_buffer_callback};

use crate::context::Context;
use crate::foreign::BufferCallback;
use crate::tool::{self, Tool};
use crate::{Result, service, subscriber};
use headers::Headers;
use rocscope_abi::sdk::*;
use rocscope_sync::queue::{Consumer, Limits, RecordQueue};
use rocscope_sync::{Registry, warn};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Far from zero and from other handles, so that a mix-up is refused.
const FIRST_HANDLE: u64 = 0x5c02_0001;
/// AMD's buffers are whole pages, and tools count on the room.
const SIZE_UNIT: usize = 4096;

static BUFFERS: Registry<Buffer, 256> = Registry::new();

pub struct Buffer {
    pub(crate) queue: RecordQueue,
    id: rocprofiler_buffer_id_t,
    context: &'static Context,
    callback: BufferCallback,
    lossless: bool,
    thread: AtomicUsize,
    /// Each request for a delivery takes a number. A delivery serves all numbers taken before it began.
    requested: AtomicU64,
    served: AtomicU64,
    delivering: AtomicBool,
    destroyed: AtomicBool,
    drops_told: AtomicU64,
}

impl Buffer {
    pub fn create(
        context: &'static Context,
        size: usize,
        watermark: usize,
        policy: u32,
        callback: BufferCallback,
    ) -> Result<&'static Self> {
        let lossless = match rocprofiler_buffer_policy_t::from_raw(policy) {
            Some(ROCPROFILER_BUFFER_POLICY_LOSSLESS) => true,
            Some(ROCPROFILER_BUFFER_POLICY_DISCARD | ROCPROFILER_BUFFER_POLICY_NONE) => false,
            _ => return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
        };
        let capacity = size
            .checked_next_multiple_of(SIZE_UNIT)
            .filter(|&capacity| capacity > 0 && capacity <= isize::MAX as usize);
        let Some(capacity) = capacity.filter(|_| !callback.is_null()) else {
            return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
        };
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
            context,
            callback,
            lossless,
            thread: AtomicUsize::new(0),
            requested: AtomicU64::new(0),
            served: AtomicU64::new(0),
            delivering: AtomicBool::new(false),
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

    pub fn assign(&self, thread: &CallbackThread) -> Result {
        tool::being_configured()?;
        self.thread.store(thread.index, SeqCst);
        Ok(())
    }

    /// Returns once the tool has seen every record of the work that had finished.
    pub fn flush(&'static self) -> Result {
        // A service may have to wait for a thread that is waiting for this callback to make room.
        if self.context.tool.is_open() && !in_buffer_callback() {
            service::all().for_each(service::Service::settle);
        }
        self.thread().deliver_and_wait(self)
    }

    /// Delivers what is left, first.
    pub fn destroy(&'static self) -> Result {
        self.flush()?;
        self.destroyed.store(true, SeqCst);
        subscriber::all().for_each(|subscriber| subscriber.forget(self));
        self.thread().deliver_and_wait(self)
    }

    pub(crate) fn count_lost(&self, records: u64) {
        self.queue.count_dropped(records);
    }

    fn thread(&self) -> &'static CallbackThread {
        CallbackThread::at(self.thread.load(Relaxed))
    }

    fn take_number(&self) -> u64 {
        self.requested.fetch_add(1, SeqCst) + 1
    }

    fn is_wanted(&self) -> bool {
        self.requested.load(SeqCst) > self.served.load(SeqCst)
    }

    /// Hands the waiting records to the tool, on this thread. False if that is happening already.
    fn deliver(&self, headers: &mut Headers) -> bool {
        struct Delivering<'a>(&'a Buffer, u64);
        impl Drop for Delivering<'_> {
            fn drop(&mut self) {
                self.0.served.fetch_max(self.1, SeqCst);
                self.0.delivering.store(false, SeqCst);
                callback_thread::delivery_ended();
            }
        }

        if self.delivering.swap(true, SeqCst) {
            return false;
        }
        let _delivering = Delivering(self, self.requested.load(SeqCst));
        let batch = self.queue.take();
        headers.for_each_list(&batch, |list| {
            if self.context.tool.takes_records() {
                let dropped = self.queue.dropped();
                self.drops_told.store(dropped, Relaxed);
                self.callback
                    .call(self.context.id(), self.id, list, dropped);
            } else {
                self.count_lost(list.len() as u64);
            }
        });
        true
    }
}

impl Consumer for Buffer {
    fn request_drain(&self) {
        self.take_number();
        self.thread().wake();
    }

    fn may_be_awaited(&self) -> bool {
        self.thread().may_be_awaited()
    }
}

fn of_tool(tool: &Tool) -> impl Iterator<Item = &'static Buffer> {
    BUFFERS
        .iter()
        .filter(move |buffer| std::ptr::eq(buffer.context.tool, tool))
}

/// Starts the threads that a new tool's buffers need, so that no traced call has to.
pub(crate) fn start_threads(tool: &Tool) {
    of_tool(tool).for_each(|buffer| _ = buffer.thread().ensure_started());
}

/// Delivers the last records of a tool. False if one of its callbacks didn't return in time.
pub(crate) fn drain(tool: &Tool) -> bool {
    let mut drained = true;
    for buffer in of_tool(tool) {
        if !(drained && buffer.thread().deliver_and_wait(buffer).is_ok()) {
            // A callback that is calling `exit` will never return, but is no reason to wait.
            drained &= in_buffer_callback();
            buffer.count_lost(buffer.queue.count_waiting(headers::count));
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
    for buffer in BUFFERS.iter() {
        if in_buffer_callback() {
            // Leaked: the callback that forked is still reading records, which may lie in these chunks.
            std::mem::forget(buffer.queue.take());
        }
        buffer.queue.clear();
        buffer.served.store(buffer.requested.load(SeqCst), SeqCst);
        buffer.delivering.store(false, SeqCst);
        buffer.drops_told.store(0, Relaxed);
    }
    callback_thread::forked();
}
