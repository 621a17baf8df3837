//! The code object at each address.

use rocscope_abi::sdk::rocprofiler_pc_t;
use rocscope_sync::Lock;
use std::collections::BTreeMap;

/// By their first addresses.
pub static LOADED_CODE: Lock<CodeRanges> = Lock::new(CodeRanges(BTreeMap::new()));

pub struct CodeRanges(BTreeMap<u64, CodeRange>);

struct CodeRange {
    id: u64,
    bytes: u64,
    /// The number of the collector's first pass that finds all its samples.
    unloaded_before: Option<u64>,
}

impl CodeRanges {
    pub fn load(&mut self, id: u64, base: u64, bytes: u64) {
        let range = CodeRange {
            id,
            bytes,
            unloaded_before: None,
        };
        self.0.insert(base, range);
    }

    pub fn unload(&mut self, id: u64, base: u64, next_pass: u64) {
        if let Some(range) = self.0.get_mut(&base).filter(|it| it.id == id) {
            range.unloaded_before = Some(next_pass);
        }
    }

    pub fn end_pass(&mut self, pass: u64) {
        (self.0).retain(|_, it| it.unloaded_before.is_none_or(|last| last > pass));
    }
}

/// Remembers the code object of the last address, which spares most samples the lock and the search.
#[derive(Default)]
pub struct CodeFinder {
    id: u64,
    base: u64,
    bytes: u64,
}

impl CodeFinder {
    /// An address outside all of them stays as it is, with the id 0.
    #[inline(always)]
    pub fn find(&mut self, address: u64) -> rocprofiler_pc_t {
        if address.wrapping_sub(self.base) >= self.bytes {
            *self = Self::around(address).unwrap_or_default();
        }
        rocprofiler_pc_t {
            code_object_id: self.id,
            code_object_offset: address - self.base,
        }
    }

    #[cold]
    #[inline(never)]
    fn around(address: u64) -> Option<Self> {
        let code = LOADED_CODE.lock();
        let (&base, &CodeRange { id, bytes, .. }) = code.0.range(..=address).next_back()?;
        (address - base < bytes).then_some(Self { id, base, bytes })
    }
}

pub fn forked() {
    LOADED_CODE.lock().0.clear();
}
