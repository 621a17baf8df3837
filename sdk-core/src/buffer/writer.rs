//! Writing many records of one category to a buffer.

#![expect(unsafe_code, reason = "records of any type are stored as words")]

use super::Buffer;
use super::entries::Entry;
use crate::sink;
use crate::thread::Thread;
use rocscope_abi::sdk::*;
use rocscope_sync::delivery;
use std::mem::MaybeUninit;
use std::ptr;

/// So many records are still in the nearest cache when the sink reads them.
const BATCH: usize = 64;
/// Room for the largest record.
type Slot = MaybeUninit<[u64; 12]>;

pub struct BufferWriter<'a> {
    buffer: &'static Buffer,
    thread: &'static Thread,
    category: rocprofiler_buffer_category_t,
    /// For the sink's buffer. Its records skip the queue and the other thread, which would double their cost.
    batch: Option<&'a mut Batch>,
}

struct Batch {
    records: [(u32, Slot); BATCH],
    len: usize,
}

impl BufferWriter<'_> {
    #[inline(always)]
    pub(super) fn with(
        buffer: &'static Buffer,
        thread: &'static Thread,
        category: rocprofiler_buffer_category_t,
        fill: impl FnOnce(&mut BufferWriter),
    ) {
        let is_sinks = sink::get().is_some_and(|sink| buffer.callback.is(sink.stands_for.samples));
        let mut batch = is_sinks.then(|| Batch {
            records: [(0, Slot::uninit()); _],
            len: 0,
        });
        fill(&mut BufferWriter {
            buffer,
            thread,
            category,
            batch: batch.as_mut(),
        });
        if let Some(batch) = batch.as_mut().filter(|it| it.len > 0) {
            batch.deliver(buffer, category);
        }
    }

    /// The record is delivered after this thread's earlier ones, or counted as dropped.
    #[inline(always)]
    pub fn write<R: Copy>(&mut self, kind: u32, record: R) {
        let fits = size_of::<R>() <= size_of::<Slot>() && align_of::<R>() <= align_of::<Slot>();
        let Some(batch) = self.batch.as_mut().filter(|_| fits) else {
            let entry = Entry::new(self.category, kind, record);
            return (self.buffer.queue).push(&self.thread.writer, entry, &self.buffer);
        };
        if let Some((its_kind, slot)) = batch.records.get_mut(batch.len) {
            *its_kind = kind;
            // SAFETY: it fits.
            unsafe { slot.as_mut_ptr().cast::<R>().write(record) };
        }
        batch.len += 1;
        if batch.len == BATCH {
            batch.deliver(self.buffer, self.category);
        }
    }
}

impl Batch {
    #[inline(never)]
    fn deliver(&mut self, buffer: &'static Buffer, category: rocprofiler_buffer_category_t) {
        let mut headers = self
            .records
            .each_mut()
            .map(|(kind, slot)| rocprofiler_record_header_t {
                category: category as u32,
                kind: *kind,
                payload: slot.as_mut_ptr().cast(),
            });
        let (mut list, len) = (
            headers.each_mut().map(ptr::from_mut),
            std::mem::take(&mut self.len),
        );
        delivery::as_callback(buffer, || {
            buffer.call_back(list.get_mut(..len).unwrap_or_default())
        });
    }
}
