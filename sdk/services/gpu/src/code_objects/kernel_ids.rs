//! From the kernel object in a packet to its kernel's id, usually without a lock.

use rocscope_sync::Lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const CACHE_SLOTS: u64 = 4096;
/// Kernel objects are this far apart, at the least.
const ALIGNMENT: u64 = 64;

static IDS: Lock<BTreeMap<u64, u64>> = Lock::new(BTreeMap::new());
/// Each word is 0, or holds a tag above an id. Written only under the lock.
static CACHE: [AtomicU64; CACHE_SLOTS as usize] = [const { AtomicU64::new(0) }; _];

/// The object's slot, and the rest of its address.
#[inline]
#[expect(clippy::indexing_slicing, reason = "the index is a remainder")]
fn place(object: u64) -> (&'static AtomicU64, u64) {
    let key = object / ALIGNMENT;
    (&CACHE[(key % CACHE_SLOTS) as usize], key / CACHE_SLOTS)
}

/// 0 for an object that no executable holds.
#[inline]
pub fn of(object: u64) -> u64 {
    let (slot, tag) = place(object);
    match slot.load(Relaxed) {
        word if word != 0 && word >> 32 == tag => word & u64::from(u32::MAX),
        _ => look_up(object),
    }
}

#[cold]
fn look_up(object: u64) -> u64 {
    let ids = IDS.lock();
    let Some(&id) = ids.get(&object) else {
        return 0;
    };
    let (slot, tag) = place(object);
    if (tag | id) >> 32 == 0 {
        slot.store(tag << 32 | id, Relaxed);
    }
    id
}

pub fn insert(object: u64, id: u64) {
    let mut ids = IDS.lock();
    if ids.insert(object, id).is_some() {
        place(object).0.store(0, Relaxed);
    }
}

/// Another kernel may have been loaded at the address since.
pub fn remove(object: u64, id: u64) {
    let mut ids = IDS.lock();
    if ids.get(&object) == Some(&id) {
        ids.remove(&object);
        place(object).0.store(0, Relaxed);
    }
}

pub fn clear() {
    let mut ids = IDS.lock();
    for object in std::mem::take(&mut *ids).into_keys() {
        place(object).0.store(0, Relaxed);
    }
}
