//! The pool's thread, and how others ask it to deliver.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_abi::roctracer::ROCTRACER_STATUS_ERROR;
use rocscope_sync::queue::Consumer;
use rocscope_sync::{Notifier, env, thread, warn};

use super::{Pool, entries};
use crate::error::{self, Result};
use crate::lifetime;

#[derive(Default)]
pub struct Courier {
    /// Whether some thread has the job of delivering. The pool's own starts when it is first needed.
    on_duty: AtomicBool,
    requested: AtomicU64,
    served: AtomicU64,
    closing: AtomicBool,
    losses_reported: AtomicU64,
    bell: Notifier,
}

thread_local! {
    static SERVING: Cell<*const Pool> = const { Cell::new(ptr::null()) };
}

/// The job of delivering. Given up when dropped, as when a callback ends its thread.
struct Duty(&'static Pool);

impl Drop for Duty {
    fn drop(&mut self) {
        self.0.courier.on_duty.store(false, SeqCst);
        self.0.courier.bell.notify_all();
    }
}

impl Duty {
    fn serve(&self) {
        let Pool {
            queue,
            buffer,
            courier,
            ..
        } = self.0;
        let outer = SERVING.replace(self.0);
        let request = courier.requested.load(SeqCst);
        let closing = courier.closing.swap(false, SeqCst);
        let batch = queue.take();
        let open = *buffer.lock();
        if let Some(mut open) = open {
            // SAFETY: the batch is this pool's, and outlives the call.
            open.deliver(batch.runs().flat_map(|run| unsafe { entries(run) }));
            *buffer.lock() = Some(open);
        }
        drop(batch);
        let lost = queue.dropped();
        if lost > courier.losses_reported.swap(lost, SeqCst) {
            warn!(
                "a roctracer pool has lost {lost} records, for want of memory or as its callback was stuck"
            );
        }
        if closing {
            let closed = buffer.lock().take();
            closed.inspect(|closed| closed.free());
            self.0.discard_records();
            self.0.in_use.store(false, SeqCst);
        }
        SERVING.set(outer);
        courier.served.store(request, SeqCst);
        courier.bell.notify_all();
    }
}

impl Consumer for &'static Pool {
    fn request_drain(&self) {
        if !lifetime::is_exiting() {
            self.request();
        }
    }

    fn may_be_awaited(&self) -> bool {
        self.courier.on_duty.load(SeqCst) && !Pool::is_delivering_here() && !lifetime::is_exiting()
    }
}

impl Pool {
    pub fn is_delivering_here() -> bool {
        !SERVING.get().is_null()
    }

    fn take_duty(&'static self) -> Option<Duty> {
        (!self.courier.on_duty.swap(true, SeqCst)).then(|| Duty(self))
    }

    fn request(&'static self) -> u64 {
        let courier = &self.courier;
        let request = courier.requested.fetch_add(1, SeqCst) + 1;
        if let Some(duty) = self.take_duty() {
            // If this fails the duty is dropped, and a flush does the work itself.
            let _ = thread::spawn(c"roctracer-pool", move || {
                loop {
                    courier
                        .bell
                        .wait(|| courier.served.load(SeqCst) < courier.requested.load(SeqCst));
                    duty.serve();
                }
            });
        }
        courier.bell.notify_all();
        request
    }

    /// From inside a callback this only asks, since the records can't come before it returns.
    pub fn flush(&'static self) -> Result {
        // The caller may be a library constructor, so no thread is started for nothing.
        if self.waiting() == 0
            && let Some(duty) = self.take_duty()
        {
            duty.serve();
            return Ok(());
        }
        let request = self.request();
        let is_served = || self.courier.served.load(SeqCst) >= request;
        let serve_if_nobody_will = || {
            self.take_duty().inspect(Duty::serve);
            is_served()
        };
        if Self::is_delivering_here()
            || self
                .courier
                .bell
                .wait_for(env::wait_limit(), || is_served() || serve_if_nobody_will())
        {
            return Ok(());
        }
        Err(error::fail(
            ROCTRACER_STATUS_ERROR,
            format_args!("the pool's callback has not returned"),
        ))
    }

    /// The delivering thread frees the buffer, because only it knows when the callback is done with it.
    pub fn close(&'static self) -> Result {
        self.courier.closing.store(true, SeqCst);
        self.flush()
    }

    /// A child delivers only its own records, on a thread of its own.
    pub fn forget_parent(&self) {
        if !ptr::eq(SERVING.get(), self) {
            self.courier.on_duty.store(false, SeqCst);
            self.discard_records();
        }
    }

    fn discard_records(&self) {
        self.queue.clear();
        self.courier.losses_reported.store(0, SeqCst);
    }

    fn waiting(&self) -> u64 {
        // SAFETY: the queue lends each run for the call.
        let count = |run| unsafe { entries(run) }.count() as u64;
        self.queue.count_waiting(count)
    }

    pub fn deliver_leftovers(&'static self) {
        let Some(buffer) = *self.buffer.lock() else {
            return;
        };
        let left = self.waiting();
        if buffer.outlives_main() {
            let _ = self.flush();
        } else if left > 0 {
            warn!(
                "{left} roctracer records wait at exit, when calling their tool unasked is unsafe: flush the pool sooner"
            );
        }
    }
}
