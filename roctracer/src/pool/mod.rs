//! Pools, which carry activity records to a tool.
//!
//! Each thread appends to a lane of its own. The pool's thread copies from the lanes to the tool's
//! buffer and calls the tool, so the program shares no lock with it.

mod buffer;
mod delivery;
mod handles;

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use rocscope_abi::roctracer::activity_record_t;
use rocscope_sync::queue::{Limits, RecordQueue};
use rocscope_sync::{Lock, PerThread};

use crate::thread::Thread;
use buffer::Buffer;
use delivery::Courier;
pub use handles::{all, default_handle, find, open, replace_default, retire};

/// Is never freed, because a thread may be about to write to it. A closed pool serves again.
pub struct Pool {
    queue: RecordQueue,
    watermark: usize,
    in_use: AtomicBool,
    /// What the tool knows it by, or 0.
    handle: AtomicUsize,
    buffer: Lock<Option<Buffer>>,
    courier: Courier,
}

/// A record in a lane. The kernel's name follows it.
#[derive(Clone, Copy)]
struct Entry {
    record: activity_record_t,
    external_id: u64,
    has_external_id: bool,
    /// With the terminator, or 0.
    name_bytes: u32,
}

/// A burst this large doesn't make the program wait for the tool, however small its buffer.
const MIN_CAPACITY: usize = 1 << 20;

impl Pool {
    fn queue(watermark: usize) -> Option<RecordQueue> {
        RecordQueue::new(Limits {
            capacity: watermark.saturating_mul(2).max(MIN_CAPACITY),
            watermark,
            lossless: true,
        })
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
        self.queue.push(&thread.slot, entry, &self);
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
            Some(thread) => self.queue.push_with_tail(&thread.slot, entry, name, &self),
            None => self.count_lost(1),
        }
    }

    pub fn count_lost(&self, records: u64) {
        self.queue.count_dropped(records);
    }
}

/// The entries in a run of a lane, each with its kernel's name.
///
/// # Safety
/// `run` comes from a pool's queue, and outlives the result.
unsafe fn entries<'a>(run: *mut [u8]) -> impl Iterator<Item = (Entry, &'a [u8])> {
    let (start, mut offset) = (run.cast::<u8>(), 0);
    std::iter::from_fn(move || {
        // SAFETY: a run holds whole entries, aligned, each followed by its name.
        (offset < run.len()).then(|| unsafe {
            let entry = start.add(offset).cast::<Entry>().read();
            offset += size_of::<Entry>();
            let name = std::slice::from_raw_parts(start.add(offset), entry.name_bytes as usize);
            offset += name
                .len()
                .next_multiple_of(rocscope_sync::queue::RECORD_ALIGN);
            (entry, name)
        })
    })
}
