//! The code object at each address.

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

/// The default stands for an address outside all code objects, which so stays as it is, with the id 0.
#[derive(Clone, Copy, Default)]
pub struct Code {
    pub id: u64,
    pub base: u64,
    bytes: u64,
}

impl Code {
    #[inline(always)]
    pub fn has(self, address: u64) -> bool {
        address.wrapping_sub(self.base) < self.bytes
    }
}

/// Remembers the code object of the last address, which spares most samples the lock and the search.
#[derive(Default)]
pub struct CodeFinder(Code);

impl CodeFinder {
    pub fn find(&mut self, address: u64) -> Code {
        if !self.0.has(address) {
            let code = LOADED_CODE.lock();
            let below = code.0.range(..=address).next_back();
            let found = below.map(|(&base, &CodeRange { id, bytes, .. })| Code { id, base, bytes });
            self.0 = found.filter(|it| it.has(address)).unwrap_or_default();
        }
        self.0
    }
}

pub fn forked() {
    LOADED_CODE.lock().0.clear();
}
