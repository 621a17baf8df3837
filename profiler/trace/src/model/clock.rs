//! Puts the recordings of several hosts on one clock.

use rustc_hash::FxHashMap;

use super::Identity;

/// Recordings of one host that disagree by more about when it booted do not share a clock.
const SAME_BOOT: u64 = 1_000_000_000;

/// What to add to each recording's times.
///
/// Each host counts from its boot, and its clock pairs say when that was in real time. The trace
/// counts from the earliest boot. Processes of one host get the same shift, so that the error in
/// reading two clocks cannot reorder their events.
pub fn shifts<'a>(identities: impl Iterator<Item = &'a Identity>) -> Vec<u64> {
    let mut hosts = FxHashMap::default();
    let boots: Vec<Option<u64>> = identities
        .map(|identity| {
            let own = identity.booted?;
            let host = (&identity.hostname, &identity.machine_id);
            let shared = *hosts.entry(host).or_insert(own);
            Some(if own.abs_diff(shared) < SAME_BOOT {
                shared
            } else {
                own
            })
        })
        .collect();
    let earliest = boots.iter().flatten().copied().min().unwrap_or(0);
    let shift = |boot: &Option<u64>| boot.map_or(0, |boot| boot - earliest);
    boots.iter().map(shift).collect()
}
