//! The entries in a buffer's queue, and the array of headers that a callback gets for them. The
//! records stay where they were written.

#![expect(unsafe_code, reason = "entries are read in place")]

use rocscope_abi::sdk::*;
use rocscope_sync::memory;
use rocscope_sync::queue::{Batch, RECORD_ALIGN};

type Header = rocprofiler_record_header_t;

/// When memory has run out, a batch is delivered in lists of this length.
const SHORT_LIST: usize = 64;
const PREFETCH_BYTES: usize = 2048;

/// How every entry begins. A tracing record begins so by itself, with its `size` and `kind`, and is
/// the whole entry. A record of another category follows its prefix.
#[derive(Clone, Copy)]
#[repr(C)]
struct Prefix {
    /// The entry's bytes in the lower half. The upper has the category plus 1, or 0 in a tracing record.
    length_and_category: u64,
    kind: u32,
}

/// An entry for a record of any layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry<R> {
    prefix: Prefix,
    record: R,
}

impl<R> Entry<R> {
    #[inline(always)]
    pub fn new(category: rocprofiler_buffer_category_t, kind: u32, record: R) -> Self {
        const { assert!(size_of::<Self>() <= u32::MAX as usize) };
        let length_and_category = (category as u64 + 1) << 32 | size_of::<Self>() as u64;
        Self {
            prefix: Prefix {
                length_and_category,
                kind,
            },
            record,
        }
    }
}

fn headers_of(run: *mut [u8]) -> impl Iterator<Item = Header> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        if offset + size_of::<Prefix>() > run.len() {
            return None;
        }
        let entry = run.cast::<u8>().wrapping_add(offset);
        // Each entry says where the next is, and all are in the cache of the core that wrote them.
        memory::prefetch(entry.wrapping_add(PREFETCH_BYTES).cast::<[u8; 128]>());
        // SAFETY: a run is whole, aligned entries, and this one's prefix lies inside it.
        let Prefix {
            length_and_category,
            kind,
        } = unsafe { entry.cast::<Prefix>().read() };
        offset += (length_and_category as u32 as usize)
            .max(size_of::<Prefix>())
            .next_multiple_of(RECORD_ALIGN);
        let (category, record) = match (length_and_category >> 32) as u32 {
            0 => (ROCPROFILER_BUFFER_CATEGORY_TRACING as u32, entry),
            tagged => (tagged - 1, entry.wrapping_add(size_of::<Prefix>())),
        };
        Some(Header {
            category,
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
            memory::try_reserve(&mut self.headers, run.len() / size_of::<Prefix>()).then_some(())?;
            self.headers.extend(headers_of(run));
        }
        memory::try_reserve(&mut self.list, self.headers.len()).then_some(())?;
        self.list
            .extend(self.headers.iter_mut().map(std::ptr::from_mut));
        Some(())
    }
}
