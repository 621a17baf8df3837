//! A pool's records, from the threads that write them to the tool's buffer.

use std::ffi::CStr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use rocscope_abi::roctracer::{ROCTRACER_STATUS_ERROR, activity_record_t};
use rocscope_sync::delivery::{self, DeliveryThread, Outbox, Requests};
use rocscope_sync::queue::{Consumer, Limits, RecordQueue};
use rocscope_sync::{Lock, PerThread, Registry, thread, warn};

use super::buffer::Buffer;
use super::entry::{Entry, entries};
use crate::error::{self, Result};
use crate::thread::Thread;

/// A burst this large doesn't make the program wait for the tool, however small its buffer.
const MIN_CAPACITY: usize = 1 << 20;

static POOLS: Registry<Pool, 256> = Registry::new();
static EXITING: AtomicBool = AtomicBool::new(false);

/// Is never freed, because a thread may be about to write to it. A closed pool serves again.
pub struct Pool {
    queue: RecordQueue<Thread>,
    watermark: usize,
    in_use: AtomicBool,
    /// What the tool knows it by, or 0.
    pub(super) handle: AtomicUsize,
    buffer: Lock<Option<Buffer>>,
    /// Starts when it is first needed.
    thread: DeliveryThread,
    requests: Requests,
    closing: AtomicBool,
    losses_reported: AtomicU64,
}

impl Pool {
    /// A closed pool that fits the buffer, or else a new one.
    pub(super) fn claim(buffer: Buffer) -> Option<&'static Self> {
        // Rounding makes it likely that a closed pool fits.
        let watermark = 1usize << buffer.size().checked_ilog2()?;
        let closed = POOLS
            .iter()
            .find(|pool| pool.watermark == watermark && !pool.in_use.swap(true, SeqCst));
        let pool = closed.or_else(|| {
            let capacity = watermark.saturating_mul(2).max(MIN_CAPACITY);
            let queue = RecordQueue::new(Limits {
                capacity,
                watermark,
                lossless: true,
            })?;
            POOLS.add(|_| Self {
                queue,
                watermark,
                in_use: AtomicBool::new(true),
                handle: AtomicUsize::new(0),
                buffer: Lock::new(None),
                thread: DeliveryThread::new(),
                requests: Requests::default(),
                closing: AtomicBool::new(false),
                losses_reported: AtomicU64::new(0),
            })
        })?;
        *pool.buffer.lock() = Some(buffer);
        Some(pool)
    }

    #[inline]
    pub fn write_call(&'static self, thread: &Thread, record: activity_record_t) {
        let external_id = thread.external_ids.top();
        let entry = Entry {
            record,
            external_id: external_id.unwrap_or(0),
            has_external_id: external_id.is_some(),
            name_bytes: 0,
        };
        self.queue.push(&thread.writer, entry, &self);
    }

    pub fn write_work(&'static self, record: activity_record_t, kernel_name: Option<&CStr>) {
        let name = kernel_name.map(CStr::to_bytes_with_nul).unwrap_or_default();
        let entry = Entry {
            record,
            external_id: 0,
            has_external_id: false,
            name_bytes: name.len() as u32,
        };
        match Thread::current() {
            Some(thread) => self
                .queue
                .push_with_tail(&thread.writer, entry, name, &self),
            None => self.count_lost(1),
        }
    }

    pub fn count_lost(&self, records: u64) {
        self.queue.count_dropped(records);
    }

    /// From inside a callback this only asks, since the records can't come before it returns.
    pub fn flush(&'static self) -> Result {
        // The caller may be a library constructor, so no thread is started for nothing.
        if !self.thread.is_running() && self.waiting() == 0 && delivery::deliver_here(self) {
            return Ok(());
        }
        self.thread.allow_retry();
        if delivery::in_callback() && self.thread.ensure_started::<Self>() {
            delivery::request(self);
        } else if !delivery::flush(self) && !delivery::in_callback() {
            return Err(error::fail(
                ROCTRACER_STATUS_ERROR,
                format_args!("the pool's callback has not returned"),
            ));
        }
        Ok(())
    }

    /// The delivering thread frees the buffer, because only it knows when the callback is done with it.
    pub fn close(&'static self) -> Result {
        self.closing.store(true, SeqCst);
        self.flush()
    }

    fn waiting(&self) -> u64 {
        // SAFETY: the queue lends each run for the call.
        let count = |run| unsafe { entries(run) }.count() as u64;
        self.queue.count_waiting(count)
    }
}

impl Outbox for Pool {
    type Scratch = ();
    type Writers = Thread;

    fn all() -> impl Iterator<Item = &'static Self> {
        POOLS.iter()
    }

    fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
        thread::spawn(c"roctracer-pool", work)
    }

    fn queue(&self) -> &RecordQueue<Thread> {
        &self.queue
    }

    fn requests(&self) -> &Requests {
        &self.requests
    }

    fn thread(&'static self) -> &'static DeliveryThread {
        &self.thread
    }

    fn deliver(&self, (): &mut ()) {
        let closing = self.closing.swap(false, SeqCst);
        let batch = self.queue.take();
        let open = *self.buffer.lock();
        if let Some(mut open) = open {
            // SAFETY: the batch is this pool's, and outlives the call.
            open.deliver(batch.runs().flat_map(|run| unsafe { entries(run) }));
            *self.buffer.lock() = Some(open);
        }
        drop(batch);
        let lost = self.queue.dropped();
        if lost > self.losses_reported.swap(lost, SeqCst) {
            warn!(
                "a roctracer pool has lost {lost} records, for want of memory or as its callback was stuck"
            );
        }
        if closing {
            let closed = self.buffer.lock().take();
            closed.inspect(|closed| closed.free());
            self.queue.clear();
            self.losses_reported.store(0, SeqCst);
            self.in_use.store(false, SeqCst);
        }
    }
}

impl Consumer for &'static Pool {
    fn request_drain(&self) {
        if !is_exiting() {
            self.thread.allow_retry();
            delivery::request(*self);
        }
    }

    fn may_be_awaited(&self) -> bool {
        self.thread.may_be_awaited() && !is_exiting()
    }
}

/// From then on the tool's objects may be gone, so records reach it only when it asks for them.
pub fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}

pub fn deliver_at_exit() {
    EXITING.store(true, SeqCst);
    for pool in POOLS.iter() {
        let Some(buffer) = *pool.buffer.lock() else {
            continue;
        };
        let left = pool.waiting();
        if buffer.outlives_main() {
            let _ = pool.flush();
        } else if left > 0 {
            warn!(
                "{left} roctracer records wait at exit, when calling their tool unasked is unsafe: flush the pool sooner"
            );
        }
    }
}

pub fn forked() {
    delivery::forked::<Pool>();
    POOLS
        .iter()
        .for_each(|pool| pool.losses_reported.store(0, SeqCst));
}
