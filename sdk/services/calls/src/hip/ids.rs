//! Numbers for HIP's handles, which are addresses that HIP uses again and again.

use std::collections::BTreeMap;

use rocscope_sync::memory;

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Numbered {
    pub handle: u64,
    pub id: u64,
}

/// Counts from 1, and never gives a number twice.
pub struct HandleNumbers {
    living: BTreeMap<u64, u64>,
    last: u64,
}

impl HandleNumbers {
    pub const fn new() -> Self {
        Self {
            living: BTreeMap::new(),
            last: 0,
        }
    }

    pub fn fresh(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    pub fn add(&mut self, handle: u64) -> Numbered {
        let id = self.fresh();
        if memory::is_short() {
            // The object will get another number when it is next used, but not a dead one's.
            self.living.remove(&handle);
        } else {
            self.living.insert(handle, id);
        }
        Numbered { handle, id }
    }

    /// The second result is true for a handle that was made before anybody watched.
    pub fn find_or_add(&mut self, handle: u64) -> (Numbered, bool) {
        match self.living.get(&handle) {
            Some(&id) => (Numbered { handle, id }, false),
            None => (self.add(handle), true),
        }
    }

    /// Leaves alone a new object that another thread has made at the same address meanwhile.
    pub fn remove(&mut self, gone: Numbered) {
        if self.living.get(&gone.handle) == Some(&gone.id) {
            self.living.remove(&gone.handle);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_removal_spares_the_next_owner_of_the_address() {
        let mut ids = HandleNumbers::new();
        let first = ids.add(0x1000);
        let second = ids.add(0x1000);
        ids.remove(first);
        assert_eq!(ids.find_or_add(0x1000), (second, false));
        ids.remove(second);
        let (third, is_new) = ids.find_or_add(0x1000);
        assert_eq!((third.id, is_new), (3, true));
    }
}
