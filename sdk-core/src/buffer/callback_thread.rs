//! The threads on which buffer callbacks run, as tools know them.

use super::Buffer;
use crate::{Result, tool};
use rocscope_abi::sdk::*;
use rocscope_sync::delivery::DeliveryThread;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const MAX_THREADS: usize = 256;

/// The first serves the buffers that no tool has assigned.
static THREADS: [DeliveryThread; MAX_THREADS] = [const { DeliveryThread::new() }; _];
static CREATED: AtomicUsize = AtomicUsize::new(1);

#[derive(Clone, Copy)]
pub struct CallbackThread(pub(super) usize);

impl CallbackThread {
    pub fn create() -> Result<Self> {
        tool::not_yet_initialized()?;
        let index = CREATED.fetch_update(SeqCst, SeqCst, |created| {
            (created < MAX_THREADS).then_some(created + 1)
        });
        index
            .ok()
            .map(Self)
            .filter(|thread| thread.get().ensure_started::<Buffer>())
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    }

    pub fn find(id: rocprofiler_callback_thread_t) -> Result<Self> {
        (id.handle < CREATED.load(SeqCst) as u64)
            .then_some(Self(id.handle as usize))
            .ok_or(ROCPROFILER_STATUS_ERROR_THREAD_NOT_FOUND)
    }

    pub fn id(self) -> rocprofiler_callback_thread_t {
        rocprofiler_callback_thread_t {
            handle: self.0 as u64,
        }
    }

    pub(super) fn get(self) -> &'static DeliveryThread {
        let [default, ..] = &THREADS;
        THREADS.get(self.0).unwrap_or(default)
    }
}

pub(super) fn forked() {
    THREADS
        .iter()
        .take(CREATED.load(SeqCst))
        .for_each(DeliveryThread::forked);
}
