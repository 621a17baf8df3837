//! Puts the processes of several hosts on one clock.

use rustc_hash::FxHashMap;

use crate::Identity;

/// Processes of one host whose epochs differ by more do not share a clock.
const SAME_BOOT: u64 = 1_000_000_000;

/// The real time at which the trace's clock reads 0, and what to add to each process's times.
///
/// The trace counts from the earliest epoch. Processes of one host get the same shift, so that the
/// error in reading two clocks cannot reorder their events.
pub fn align<'a>(identities: impl Iterator<Item = &'a Identity>) -> (u64, Vec<u64>) {
    let mut hosts = FxHashMap::default();
    let epochs: Vec<Option<u64>> = identities
        .map(|identity| {
            let own = identity.epoch?;
            let host = (&identity.hostname, &identity.machine_id);
            let shared = *hosts.entry(host).or_insert(own);
            Some(if own.abs_diff(shared) < SAME_BOOT {
                shared
            } else {
                own
            })
        })
        .collect();
    let earliest = epochs.iter().flatten().copied().min().unwrap_or(0);
    let shift = |epoch: &Option<u64>| epoch.map_or(0, |epoch| epoch - earliest);
    (earliest, epochs.iter().map(shift).collect())
}
