//! Writing many records of one category to a buffer.

use super::Buffer;
use super::entries::Entry;
use crate::sink;
use crate::thread::Thread;
use rocscope_abi::bridge::Sink;
use rocscope_abi::sdk::*;
use rocscope_sync::delivery;

pub struct BufferWriter {
    pub(super) buffer: &'static Buffer,
    pub(super) thread: &'static Thread,
    pub(super) category: rocprofiler_buffer_category_t,
}

impl BufferWriter {
    /// The record is delivered after this thread's earlier ones, or counted as dropped.
    #[inline(always)]
    pub fn write<R: Copy>(&self, kind: u32, record: R) {
        let entry = Entry::new(self.category, kind, record);
        (self.buffer.queue).push(&self.thread.writer, entry, &self.buffer);
    }

    /// If the buffer is the sink's, runs `give` as its callback for `count` records, with the count of
    /// dropped ones. That spares them the queue and the other thread. Returns whether it is.
    pub fn give_to_sink(&self, count: usize, give: impl FnOnce(&Sink, u64)) -> bool {
        let buffer = self.buffer;
        let Some(sink) = sink::get().filter(|sink| buffer.callback.is(sink.stands_for.samples))
        else {
            return false;
        };
        delivery::as_callback(buffer, || buffer.tell(count, |dropped| give(sink, dropped)));
        true
    }
}
