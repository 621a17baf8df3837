//! Slots that a thread has taken in a queue, from then until we have dealt with their packets.

use super::services::Services;
use super::{Queue, State};
use crate::completion;
use crate::losses::Loss;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::Ring;
use rocscope_hsa::packet::EMPTY;
use rocscope_sdk_core::Origin;
use std::ops::Range;
use std::sync::atomic::Ordering::Release;
use std::time::Duration;

/// Dropping it may write a retirement record, so it must not be dropped under a lock.
pub struct Reservation {
    /// The first of our slots. They end where `theirs` begins.
    pub ours: u64,
    /// The program's slots that we haven't looked at.
    pub theirs: Range<u64>,
    pub origin: Origin,
    pub services: Services,
    /// The slot that holds the GPU back, and what it will get once all behind it is ready.
    pub gate: Option<(u64, aql_packet_t)>,
    /// For how long the GPU has been kept from a written packet.
    pub waited: Duration,
}

impl Reservation {
    #[inline]
    pub fn new(ours: u64, theirs: Range<u64>, services: Services) -> Self {
        Self {
            ours,
            theirs,
            origin: Origin::current(),
            services,
            gate: None,
            waited: Duration::ZERO,
        }
    }

    /// Without a slot of ours in front, the GPU may take packets before we have seen them.
    #[inline]
    pub fn skip_consumed(&mut self, ring: &Ring) {
        if self.ours == self.theirs.start {
            let start = ring.read_index().clamp(self.theirs.start, self.theirs.end);
            if start != self.ours {
                Loss::OutOfReach.count(start - self.ours);
                (self.ours, self.theirs.start) = (start, start);
            }
        }
    }

    #[inline]
    pub fn is_ready(&self, ring: &Ring) -> bool {
        !self.theirs.is_empty() && ring.holds(self.theirs.start)
    }

    #[inline]
    pub fn open_gate(&mut self, ring: &Ring) {
        if let Some((index, packet)) = self.gate.take() {
            ring.publish(index, &packet);
        }
    }

    /// Lets the remaining packets through untraced.
    #[cold]
    pub fn abandon(&mut self, ring: &Ring) {
        (self.ours..self.theirs.start)
            .rev()
            .for_each(|index| ring.publish(index, &EMPTY));
        self.open_gate(ring);
        Loss::OutOfReach.count(self.theirs.end - self.theirs.start);
    }
}

impl Queue {
    #[inline(always)]
    pub(super) fn reserve(&self, reservation: Reservation) {
        let mut state = self.state.lock();
        state.reservations.push(reservation);
        self.reservations.store(state.reservations.len(), Release);
        drop(state);
        completion::wake();
    }

    #[inline]
    pub(super) fn take_reservation(&self, state: &mut State, position: usize) -> Reservation {
        self.reservations
            .store(state.reservations.len() - 1, Release);
        state.reservations.remove(position)
    }
}
