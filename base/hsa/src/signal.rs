//! A signal's memory, which the host and the GPU's firmware share.

use crate::Interval;
use rocscope_abi::hsa::{AMD_SIGNAL_KIND_DOORBELL, amd_signal_t, hsa_queue_t, hsa_signal_t};
use rocscope_sync::memory;
use std::mem::offset_of;
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Signal(NonZeroU64);

impl Signal {
    /// `None` for the null handle.
    ///
    /// # Safety
    /// The handle is null or a live signal's, and the result isn't used after it is destroyed.
    #[inline]
    pub unsafe fn new(signal: hsa_signal_t) -> Option<Self> {
        NonZeroU64::new(signal.handle).map(Self)
    }

    #[inline]
    pub fn handle(self) -> hsa_signal_t {
        hsa_signal_t {
            handle: self.0.get(),
        }
    }

    #[inline]
    fn field(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: the signal is live, and the offset is that of an aligned 64-bit field.
        unsafe { AtomicU64::from_ptr((self.0.get() as usize + offset) as *mut u64) }
    }

    #[inline]
    pub fn value(self) -> i64 {
        self.field(offset_of!(amd_signal_t, value)).load(Acquire) as i64
    }

    /// For a thread that will soon read and [reset](Self::reset) it.
    #[inline]
    pub fn prefetch(self) {
        memory::prefetch_for_writing(self.field(offset_of!(amd_signal_t, value)));
    }

    /// What the firmware last wrote here, in the GPU's ticks.
    #[inline]
    pub fn ticks(self) -> Interval {
        Interval {
            start: self.field(offset_of!(amd_signal_t, start_ts)).load(Relaxed),
            end: self.field(offset_of!(amd_signal_t, end_ts)).load(Relaxed),
        }
    }

    /// Readies a signal of ours for another use. No host thread is woken.
    #[inline]
    pub fn reset(self, value: i64) {
        self.field(offset_of!(amd_signal_t, end_ts))
            .store(0, Relaxed);
        self.field(offset_of!(amd_signal_t, value))
            .store(value as u64, Release);
    }

    #[inline]
    pub fn set_ticks(self, ticks: Interval) {
        self.field(offset_of!(amd_signal_t, start_ts))
            .store(ticks.start, Relaxed);
        self.field(offset_of!(amd_signal_t, end_ts))
            .store(ticks.end, Relaxed);
    }

    /// The hardware queue or the proxy whose doorbell this is. Null for an ordinary signal.
    #[inline]
    pub fn queue(self) -> *const hsa_queue_t {
        self.field(offset_of!(amd_signal_t, queue_ptr))
            .load(Relaxed) as _
    }

    pub(crate) fn set_queue(self, queue: *const hsa_queue_t) {
        self.field(offset_of!(amd_signal_t, queue_ptr))
            .store(queue as u64, Release);
    }

    #[inline]
    pub(crate) fn is_hardware_doorbell(self) -> bool {
        self.field(offset_of!(amd_signal_t, kind)).load(Relaxed) as i64 == AMD_SIGNAL_KIND_DOORBELL
    }

    pub(crate) fn swap(self, value: i64) -> i64 {
        self.field(offset_of!(amd_signal_t, value))
            .swap(value as u64, AcqRel) as i64
    }
}
