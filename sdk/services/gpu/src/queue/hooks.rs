//! The wrappers of HSA's functions for queue indices and for storing to signals.

use super::{Mechanism, Queue};
use crate::completion::borrowed;
use crate::session::{HsaSession, LAYER};
use crate::variants::{variant, variants};
use rocscope_abi::hsa::*;
use rocscope_hsa::{HsaTables, Ring, Signal, SlotHook};
use rocscope_sync::memory;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

variants!(STORE_SIGNAL, wrap_store_signal, store_signal:
    hsa_signal_store_relaxed hsa_signal_store_screlease
    hsa_signal_silent_store_relaxed hsa_signal_silent_store_screlease; 0 1 2 3);
variants!(ADD_INDEX, wrap_add_index, add_index:
    hsa_queue_add_write_index_scacq_screl hsa_queue_add_write_index_scacquire
    hsa_queue_add_write_index_relaxed hsa_queue_add_write_index_screlease; 0 1 2 3);
variants!(CAS_INDEX, wrap_cas_index, cas_index:
    hsa_queue_cas_write_index_scacq_screl hsa_queue_cas_write_index_scacquire
    hsa_queue_cas_write_index_relaxed hsa_queue_cas_write_index_screlease; 0 1 2 3);
variants!(STORE_INDEX, wrap_store_index, store_index:
    hsa_queue_store_write_index_relaxed hsa_queue_store_write_index_screlease; 0 1);
variants!(LOAD_WRITE_INDEX, wrap_load_write_index, load_write_index:
    hsa_queue_load_write_index_scacquire hsa_queue_load_write_index_relaxed; 0 1);
variants!(LOAD_READ_INDEX, wrap_load_read_index, load_read_index:
    hsa_queue_load_read_index_scacquire hsa_queue_load_read_index_relaxed; 0 1);

static DESTROY_SIGNAL: SlotHook<slots::hsa_signal_destroy> =
    SlotHook::new(slots::hsa_signal_destroy);

pub fn watch(tables: &HsaTables) {
    DESTROY_SIGNAL.install(tables, LAYER, destroy_signal);
    wrap_store_signal(tables);
    wrap_load_read_index(tables);
    wrap_load_write_index(tables);
    wrap_add_index(tables);
    wrap_cas_index(tables);
    wrap_store_index(tables);
}

/// The queue's entry, and the write index that the program sees.
///
/// # Safety
/// `queue` lives for `'a`.
#[inline(always)]
unsafe fn write_index<'a>(queue: *const hsa_queue_t) -> Option<(&'static Queue, &'a AtomicU64)> {
    // SAFETY: the queue is live, and a proxy has a whole descriptor.
    unsafe {
        let entry = Queue::forwarded(queue)?;
        Some(match entry.mechanism() {
            Mechanism::Proxy => {
                // The GPU polls that line, and the doorbell will soon write it.
                memory::prefetch_for_writing(Ring::write_index_of(entry.hardware.load(Relaxed)));
                (entry, Ring::write_index_of(queue))
            }
            _ => {
                entry.follow_hardware();
                (entry, &entry.write_index)
            }
        })
    }
}

unsafe extern "C-unwind" fn add_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
    count: u64,
) -> u64 {
    // SAFETY: the arguments are the program's.
    unsafe {
        match write_index(queue) {
            Some((entry, index)) => entry.add(index, count),
            None => variant::<VARIANT, _, _>(&ADD_INDEX).next()(queue, count),
        }
    }
}

unsafe extern "C-unwind" fn cas_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
    old: u64,
    new: u64,
) -> u64 {
    // SAFETY: the arguments are the program's.
    unsafe {
        match write_index(queue) {
            Some((entry, index)) => entry.compare_and_swap(index, old, new),
            None => variant::<VARIANT, _, _>(&CAS_INDEX).next()(queue, old, new),
        }
    }
}

unsafe extern "C-unwind" fn store_index<const VARIANT: usize>(queue: *const hsa_queue_t, new: u64) {
    // SAFETY: the arguments are the program's.
    unsafe {
        match write_index(queue) {
            Some((entry, index)) => entry.store(index, new),
            None => variant::<VARIANT, _, _>(&STORE_INDEX).next()(queue, new),
        }
    }
}

unsafe extern "C-unwind" fn load_write_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
) -> u64 {
    // SAFETY: the argument is the program's.
    unsafe {
        match write_index(queue) {
            Some((_, index)) => index.load(Acquire),
            None => variant::<VARIANT, _, _>(&LOAD_WRITE_INDEX).next()(queue),
        }
    }
}

unsafe extern "C-unwind" fn load_read_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
) -> u64 {
    let Some(entry) = Queue::find(queue).filter(|it| it.mechanism() == Mechanism::Proxy) else {
        // SAFETY: the argument is the program's.
        return unsafe { variant::<VARIANT, _, _>(&LOAD_READ_INDEX).next()(queue) };
    };
    if !entry.asks_for_read_index.load(Relaxed) {
        entry.asks_for_read_index.store(true, Relaxed);
    }
    // SAFETY: the hardware queue lives as long as its proxy.
    let read = unsafe { Ring::read_index_of(entry.hardware.load(Relaxed)) }.load(Acquire);
    match entry.has_added.load(Acquire) {
        true => entry.translated_read_index().unwrap_or(read),
        false => read,
    }
}

unsafe extern "C-unwind" fn store_signal<const VARIANT: usize>(handle: hsa_signal_t, value: i64) {
    // SAFETY: the argument is the program's.
    if let Some((signal, session)) = unsafe { Signal::new(handle) }.zip(HsaSession::current()) {
        if signal.queue().is_null() {
            borrowed::end_if_finished(session, signal);
        } else if let Some(entry) = Queue::find(signal.queue())
            && entry.mechanism() != Mechanism::None
        {
            return entry.ring(session, value as u64);
        }
    }
    // SAFETY: the arguments are the program's.
    unsafe { variant::<VARIANT, _, _>(&STORE_SIGNAL).next()(handle, value) };
}

unsafe extern "C-unwind" fn destroy_signal(handle: hsa_signal_t) -> hsa_status_t {
    // SAFETY: the argument is the program's. The signal is read only if we know it.
    unsafe {
        if let (true, Some(session), Some(signal)) =
            (borrowed::any(), HsaSession::current(), Signal::new(handle))
        {
            borrowed::before_destruction(session, signal);
        }
        DESTROY_SIGNAL.next()(handle)
    }
}
