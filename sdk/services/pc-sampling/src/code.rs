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

    /// An address outside all of them stays as it is, with the id 0.
    #[inline]
    pub fn find(&self, address: u64) -> rocprofiler_pc_t {
        let below = self.0.range(..=address).next_back();
        let around = below.filter(|&(base, range)| address - base < range.bytes);
        let (base, code_object_id) = around.map_or((0, 0), |(&base, range)| (base, range.id));
        rocprofiler_pc_t {
            code_object_id,
            code_object_offset: address - base,
        }
    }
}

pub fn forked() {
    LOADED_CODE.lock().0.clear();
}
