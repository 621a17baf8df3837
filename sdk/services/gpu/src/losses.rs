//! Counting work that went by without a record, and saying so once, when the process ends.

pub use rocscope_abi::hsa::GpuLoss;

use rocscope_sync::warn;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static COUNTS: [AtomicU64; GpuLoss::ALL.len()] = [const { AtomicU64::new(0) }; _];
static WATCHER: OnceLock<extern "C" fn(u32, u64)> = OnceLock::new();

#[cold]
pub fn count(cause: GpuLoss, amount: u64) {
    if let Some(count) = COUNTS.get(cause as usize).filter(|_| amount != 0) {
        count.fetch_add(amount, Relaxed);
        WATCHER
            .get()
            .inspect(|watcher| watcher(cause as u32, amount));
    }
}

pub extern "C" fn watch(watcher: extern "C" fn(u32, u64)) -> bool {
    WATCHER.set(watcher).is_ok()
}

fn losses() -> impl Iterator<Item = (GpuLoss, u64)> {
    let counts = GpuLoss::ALL
        .into_iter()
        .zip(COUNTS.iter().map(|count| count.load(Relaxed)));
    counts.filter(|&(cause, count)| cause.is_loss() && count != 0)
}

pub extern "C" fn total() -> u64 {
    losses().map(|(_, count)| count).sum()
}

pub fn report() {
    if WATCHER.get().is_none() {
        losses().for_each(|(cause, count)| warn!("{}: {count}", cause.description()));
    }
}

pub fn forked() {
    COUNTS.iter().for_each(|count| count.store(0, Relaxed));
}
