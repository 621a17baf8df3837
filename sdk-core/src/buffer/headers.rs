//! The array of record headers that a buffer callback gets. The records stay where they were written.

use rocscope_abi::sdk::*;
use rocscope_sync::queue::{Batch, RECORD_ALIGN};

type Header = rocprofiler_record_header_t;

/// When memory has run out, a batch is delivered in lists of this length.
const SHORT_LIST: usize = 64;

/// How every record of the ABI begins.
#[repr(C)]
struct Prefix {
    size: u64,
    kind: u32,
}

fn headers_of(run: *mut [u8]) -> impl Iterator<Item = Header> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        if offset + size_of::<Prefix>() > run.len() {
            return None;
        }
        let record = run.cast::<u8>().wrapping_add(offset);
        // SAFETY: a run is whole, aligned records, and this one's prefix lies inside it.
        let Prefix { size, kind } = unsafe { record.cast::<Prefix>().read() };
        offset += (size as usize)
            .clamp(size_of::<Prefix>(), run.len())
            .next_multiple_of(RECORD_ALIGN);
        Some(Header {
            category: ROCPROFILER_BUFFER_CATEGORY_TRACING as u32,
            kind,
            payload: record.cast(),
        })
    })
}

pub fn count(run: *mut [u8]) -> u64 {
    headers_of(run).count() as u64
}

/// Space that is kept from one delivery to the next.
#[derive(Default)]
pub struct Headers {
    headers: Vec<Header>,
    list: Vec<*mut Header>,
}

impl Headers {
    /// Gives `deliver` the whole batch, as one list unless memory has run out. No list is empty.
    pub fn for_each_list(&mut self, batch: &Batch, mut deliver: impl FnMut(&mut [*mut Header])) {
        if self.fill(batch).is_some() {
            if !self.list.is_empty() {
                deliver(&mut self.list);
            }
            return;
        }
        let mut records = batch.runs().flat_map(headers_of).peekable();
        while let Some(&first) = records.peek() {
            let mut headers = [first; SHORT_LIST];
            let length = headers
                .iter_mut()
                .zip(&mut records)
                .map(|(place, header)| *place = header)
                .count();
            let mut list = headers.each_mut().map(std::ptr::from_mut);
            deliver(list.get_mut(..length).unwrap_or_default());
        }
    }

    fn fill(&mut self, batch: &Batch) -> Option<()> {
        self.headers.clear();
        self.list.clear();
        for run in batch.runs() {
            self.headers
                .try_reserve(run.len() / size_of::<Prefix>())
                .ok()?;
            self.headers.extend(headers_of(run));
        }
        self.list.try_reserve(self.headers.len()).ok()?;
        self.list
            .extend(self.headers.iter_mut().map(std::ptr::from_mut));
        Some(())
    }
}
