//! The dispatch that a sample belongs to.
//!
//! A sample names only a queue and a slot of its ring. The slot may have had several dispatches since
//! the last fetch, and be given to another while its kernel still runs, so their times decide.

use rocscope_abi::sdk::rocprofiler_async_correlation_id_t;
use rocscope_hsa::Interval;
use rocscope_sdk_core::Origin;
use rocscope_sync::Lock;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::hint::cold_path;
use std::mem;
use std::ops::Range;

/// How far apart ROCr's conversions of one moment can be, when it compares the clocks in between.
const JITTER_NS: u64 = 10_000;

pub static DISPATCHES: Lock<Dispatches> = Lock::new(Dispatches::new());

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RingSlot {
    pub agent: u64,
    pub doorbell: u32,
    pub slot: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DispatchIds {
    pub dispatch: u64,
    pub correlation: rocprofiler_async_correlation_id_t,
}

/// A dispatch that has had a slot.
struct Occupant {
    ids: DispatchIds,
    /// `None` until its end has been seen.
    times: Option<Interval>,
}

struct Tracked {
    ids: DispatchIds,
    place: RingSlot,
    /// Keeps its correlation id from retiring before its last sample.
    origin: Option<Origin>,
}

pub struct Dispatches {
    by_id: BTreeMap<u64, Tracked>,
    /// The oldest first.
    by_slot: BTreeMap<RingSlot, SmallVec<[Occupant; 1]>>,
    /// The ids of those that have ended since the collector last took this.
    pub ended: Vec<u64>,
}

impl Dispatches {
    const fn new() -> Self {
        Self {
            by_id: BTreeMap::new(),
            by_slot: BTreeMap::new(),
            ended: Vec::new(),
        }
    }

    pub fn add(&mut self, ids: DispatchIds, agent: u64) {
        let place = RingSlot {
            agent,
            ..RingSlot::default()
        };
        let origin = None;
        self.by_id
            .insert(ids.dispatch, Tracked { ids, place, origin });
    }

    /// Gives `origin` back if it isn't kept, since it must not be dropped under a lock.
    pub fn hold(&mut self, id: u64, origin: Origin) -> Option<Origin> {
        match self.by_id.get_mut(&id) {
            Some(tracked) => tracked.origin.replace(origin),
            None => Some(origin),
        }
    }

    pub fn place(&mut self, id: u64, doorbell: u32, slot: u32) {
        if let Some(Tracked { ids, place, .. }) = self.by_id.get_mut(&id) {
            (place.doorbell, place.slot) = (doorbell, slot);
            let occupant = Occupant {
                ids: *ids,
                times: None,
            };
            self.by_slot.entry(*place).or_default().push(occupant);
        }
    }

    pub fn end(&mut self, id: u64, times: Interval) {
        let Some(tracked) = self.by_id.get(&id) else {
            return;
        };
        let mut occupants = self.by_slot.get_mut(&tracked.place).into_iter().flatten();
        if let Some(occupant) = occupants.find(|it| it.ids.dispatch == id) {
            occupant.times = Some(times);
        }
        self.ended.push(id);
    }

    pub fn has_any_on(&self, agent: u64) -> bool {
        let first = RingSlot {
            agent,
            ..RingSlot::default()
        };
        let next = self.by_slot.range(first..).next();
        next.is_some_and(|(place, _)| place.agent == agent)
    }

    /// The ids are 0 for an unknown dispatch. The error is the best guess, where the end of a
    /// dispatch that has yet to be seen would decide.
    fn find(&self, place: RingSlot, time: u64) -> Result<Tenure, DispatchIds> {
        let occupants = self.by_slot.get(&place).map_or(&[][..], |it| it);
        let (mut from, tenure) = (0, |ids, times| Ok(Tenure { ids, place, times }));
        for [this, next] in occupants.array_windows() {
            let own = this.times.ok_or(this.ids)?;
            let (end, doubt) = match next.times {
                Some(next) => (own.end.max(own.end.midpoint(next.start)), 0),
                None => (own.end, JITTER_NS),
            };
            if time < end {
                return tenure(this.ids, from..end);
            } else if time - end < doubt {
                return Err(this.ids);
            }
            from = from.max(end + doubt);
        }
        let last = occupants.last().map(|it| it.ids);
        tenure(last.unwrap_or_default(), from..u64::MAX)
    }

    /// Forgets a dispatch whose samples have all been fetched, unless some in its slot `are_undecided`.
    pub fn retire(&mut self, id: u64, are_undecided: impl Fn(&RingSlot) -> bool) -> Option<Origin> {
        let place = self.by_id.get(&id)?.place;
        if are_undecided(&place) {
            self.ended.push(id);
            return None;
        }
        if let Some(occupants) = self.by_slot.get_mut(&place) {
            occupants.retain(|it| it.ids.dispatch != id);
            if occupants.is_empty() {
                self.by_slot.remove(&place);
            }
        }
        self.by_id.remove(&id)?.origin
    }
}

/// The times at which a slot's samples are one dispatch's.
#[derive(Default)]
pub struct Tenure {
    pub ids: DispatchIds,
    place: RingSlot,
    pub times: Range<u64>,
}

/// Remembers a few answers, which spares most samples the lock and the search. It serves only one GPU's
/// samples, and those that were fetched before it was made, since slots get new dispatches.
#[derive(Default)]
pub struct DispatchFinder([Tenure; 8]);

impl DispatchFinder {
    /// The error is a guess, which a later pass may better.
    #[inline(always)]
    pub fn find(&mut self, place: RingSlot, time: u64) -> Result<&Tenure, DispatchIds> {
        // Kernels that run at once are in different queues, or in neighbouring slots.
        let index = place.doorbell.wrapping_add(place.slot) as usize % self.0.len();
        let known = self.0.get_mut(index).ok_or_else(DispatchIds::default)?;
        let is_same = (known.place.doorbell, known.place.slot) == (place.doorbell, place.slot);
        if !is_same || !known.times.contains(&time) {
            cold_path();
            *known = look_up(place, time)?;
        }
        Ok(known)
    }
}

#[inline(never)]
fn look_up(place: RingSlot, time: u64) -> Result<Tenure, DispatchIds> {
    DISPATCHES.lock().find(place, time)
}

/// The result holds correlation ids, so it must not be dropped under a lock.
pub fn take_all() -> Dispatches {
    mem::replace(&mut DISPATCHES.lock(), Dispatches::new())
}

pub fn forked() {
    mem::forget(take_all());
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLACE: RingSlot = RingSlot {
        agent: 1,
        doorbell: 2,
        slot: 3,
    };

    fn in_one_slot(times: &[Option<(u64, u64)>]) -> Dispatches {
        let mut all = Dispatches::new();
        for (dispatch, &times) in (1..).zip(times) {
            let ids = DispatchIds {
                dispatch,
                ..DispatchIds::default()
            };
            all.add(ids, PLACE.agent);
            all.place(dispatch, PLACE.doorbell, PLACE.slot);
            times.inspect(|&(start, end)| all.end(dispatch, Interval { start, end }));
        }
        all
    }

    fn owner(all: &Dispatches, time: u64) -> Option<u64> {
        all.find(PLACE, time).ok().map(|it| it.ids.dispatch)
    }

    #[test]
    fn times_tell_the_users_of_a_slot_apart() {
        let all = in_one_slot(&[Some((100, 200)), Some((400, 500)), None]);
        let owners = [90, 199, 250, 390, 499, 505, 500 + JITTER_NS].map(|time| owner(&all, time));
        assert_eq!(
            owners,
            [Some(1), Some(1), Some(1), Some(2), Some(2), None, Some(3)]
        );
    }

    #[test]
    fn an_answer_holds_for_just_the_times_that_it_names() {
        let all = in_one_slot(&[Some((100, 200)), Some((400, 500)), None]);
        let times = |time| all.find(PLACE, time).unwrap().times;
        let last = 500 + JITTER_NS;
        assert_eq!(
            [0, 300, last].map(times),
            [0..300, 300..500, last..u64::MAX]
        );
        assert_eq!(
            [299, 499, last - 1].map(|it| owner(&all, it)),
            [Some(1), Some(2), None]
        );
    }

    #[test]
    fn a_sample_waits_for_the_end_of_a_kernel_whose_slot_was_reused() {
        let mut all = in_one_slot(&[None, None]);
        assert_eq!(owner(&all, 150), None);
        all.end(
            1,
            Interval {
                start: 100,
                end: 200,
            },
        );
        assert!(all.retire(1, |_| true).is_none());
        assert_eq!(owner(&all, 150), Some(1));
        all.retire(1, |_| false);
        assert_eq!(owner(&all, 150), Some(2));
    }
}
