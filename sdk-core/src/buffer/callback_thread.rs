//! The threads on which buffer callbacks run. They sleep until a delivery is asked for.

use super::headers::Headers;
use super::{BUFFERS, Buffer};
use crate::{Result, internal_thread, tool};
use rocscope_abi::sdk::*;
use rocscope_sync::{Notifier, env, warn_once};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const MAX_THREADS: usize = 256;

/// The first serves the buffers that no tool has assigned.
static THREADS: [CallbackThread; MAX_THREADS] = {
    let mut threads = [const { CallbackThread::new() }; MAX_THREADS];
    let (mut rest, mut index) = (threads.as_mut_slice(), 0);
    while let [thread, later @ ..] = rest {
        (thread.index, rest, index) = (index, later, index + 1);
    }
    threads
};
static CREATED: AtomicUsize = AtomicUsize::new(1);
static DELIVERY_ENDED: Notifier = Notifier::new();

thread_local! {
    /// The callback thread whose work this thread is doing.
    static SERVING: Cell<Option<&'static CallbackThread>> = const { Cell::new(None) };
    static STANDING_IN: Cell<Option<&'static CallbackThread>> = const { Cell::new(None) };
    static AFTER_CALLBACK: Cell<Option<fn()>> = const { Cell::new(None) };
}

pub struct CallbackThread {
    pub(super) index: usize,
    started: AtomicBool,
    could_not_start: AtomicBool,
    /// Whether a new thread may begin its work.
    released: AtomicBool,
    /// Set while one of its callbacks waits for another callback thread.
    waiting: AtomicBool,
    work: Notifier,
}

pub(crate) fn in_buffer_callback() -> bool {
    SERVING.get().is_some()
}

/// Runs `work` when the buffer callback that this thread is in has returned.
pub(crate) fn defer_until_callback_ends(work: fn()) {
    AFTER_CALLBACK.set(Some(work));
}

pub(super) fn delivery_ended() {
    DELIVERY_ENDED.notify_all();
}

pub(super) fn forked() {
    SERVING.set(None);
    for thread in THREADS.iter().take(CREATED.load(SeqCst)) {
        [&thread.started, &thread.could_not_start, &thread.waiting]
            .iter()
            .for_each(|flag| flag.store(false, SeqCst));
    }
}

impl CallbackThread {
    const fn new() -> Self {
        Self {
            index: 0,
            started: AtomicBool::new(false),
            could_not_start: AtomicBool::new(false),
            released: AtomicBool::new(false),
            waiting: AtomicBool::new(false),
            work: Notifier::new(),
        }
    }

    pub fn create() -> Result<&'static Self> {
        tool::being_configured()?;
        let index = CREATED.fetch_update(SeqCst, SeqCst, |created| {
            (created < MAX_THREADS).then_some(created + 1)
        });
        index
            .ok()
            .map(Self::at)
            .filter(|thread| thread.ensure_started())
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }

    pub fn find(id: rocprofiler_callback_thread_t) -> Result<&'static Self> {
        let created = THREADS.get(..CREATED.load(SeqCst)).unwrap_or_default();
        created
            .get(id.handle as usize)
            .ok_or(ROCPROFILER_STATUS_ERROR_THREAD_NOT_FOUND)
    }

    pub fn id(&self) -> rocprofiler_callback_thread_t {
        rocprofiler_callback_thread_t {
            handle: self.index as u64,
        }
    }

    pub(super) fn at(index: usize) -> &'static Self {
        let [default, ..] = &THREADS;
        THREADS.get(index).unwrap_or(default)
    }

    /// Whether the calling thread may wait for this one to make room.
    pub(super) fn may_be_awaited(&self) -> bool {
        SERVING.get().or(STANDING_IN.get()).is_none() && !self.could_not_start()
    }

    fn could_not_start(&self) -> bool {
        self.could_not_start.load(SeqCst)
    }

    pub(super) fn ensure_started(&'static self) -> bool {
        if !self.started.swap(true, SeqCst) {
            self.start();
        }
        !self.could_not_start()
    }

    /// Tools hear of the new thread and may flush then, so this one stands in until they have returned.
    #[cold]
    fn start(&'static self) {
        struct Starting(&'static CallbackThread, bool);
        impl Drop for Starting {
            fn drop(&mut self) {
                self.0.could_not_start.store(!self.1, SeqCst);
                self.0.released.store(true, SeqCst);
                self.0.work.notify_all();
                DELIVERY_ENDED.notify_all();
            }
        }

        self.released.store(false, SeqCst);
        let mut starting = Starting(self, false);
        match self.standing_in(|| internal_thread::spawn(c"rocscope-buffer", move || self.run())) {
            Ok(()) => starting.1 = true,
            Err(error) => warn_once!(
                "can't start a thread for buffer callbacks ({}): records wait for a flush",
                error.kind()
            ),
        }
    }

    /// Runs `work`, outside any callback, on a thread that must make this one's deliveries itself.
    fn standing_in<T>(&'static self, work: impl FnOnce() -> T) -> T {
        crate::scoped::with(&STANDING_IN, Some(self), work)
    }

    pub(super) fn wake(&'static self) {
        if self.ensure_started() {
            self.work.notify_all();
        }
    }

    fn run(&'static self) {
        /// A callback may end the thread. The next request then starts another.
        struct Running(&'static CallbackThread);
        impl Drop for Running {
            fn drop(&mut self) {
                self.0.started.store(false, SeqCst);
            }
        }

        let _running = Running(self);
        self.work.wait(|| self.released.load(SeqCst));
        let mut headers = Headers::default();
        let wanted = || {
            BUFFERS
                .iter()
                .filter(|buffer| std::ptr::eq(buffer.thread(), self) && buffer.is_wanted())
        };
        // In a child forked by a callback, this thread has been replaced.
        let process = std::process::id();
        while process == std::process::id() {
            self.work.wait(|| wanted().next().is_some());
            wanted().for_each(|buffer| _ = self.serve(buffer, &mut headers));
        }
    }

    /// Does this callback thread's work on the calling thread.
    fn serve(&'static self, buffer: &Buffer, headers: &mut Headers) -> bool {
        struct Serving(Option<&'static CallbackThread>);
        impl Drop for Serving {
            fn drop(&mut self) {
                SERVING.set(self.0);
            }
        }

        let serving = Serving(SERVING.replace(Some(self)));
        let delivered = buffer.deliver(headers);
        drop(serving);
        if !in_buffer_callback()
            && let Some(work) = AFTER_CALLBACK.take()
        {
            self.standing_in(work);
        }
        delivered
    }

    /// `BUFFER_BUSY` says that the delivery will happen later: waiting would deadlock, or took too long.
    pub(super) fn deliver_and_wait(&'static self, buffer: &'static Buffer) -> Result {
        let number = buffer.take_number();
        let is_served = || buffer.served.load(SeqCst) >= number;
        let own = SERVING.get().or(STANDING_IN.get());
        let done = if own.is_some_and(|own| std::ptr::eq(own, self)) {
            self.serve(buffer, &mut Headers::default())
        } else if let Some(own) = own {
            own.waiting.store(true, SeqCst);
            self.wake();
            let done = !self.waiting.load(SeqCst) && self.wait_for(buffer, is_served);
            own.waiting.store(false, SeqCst);
            done
        } else {
            self.wake();
            self.wait_for(buffer, is_served)
        };
        done.then_some(())
            .ok_or(ROCPROFILER_STATUS_ERROR_BUFFER_BUSY)
    }

    fn wait_for(&'static self, buffer: &Buffer, is_served: impl Fn() -> bool) -> bool {
        DELIVERY_ENDED.wait_for(env::wait_limit(), || {
            is_served() || (!self.ensure_started() && self.serve(buffer, &mut Headers::default()))
        })
    }
}
