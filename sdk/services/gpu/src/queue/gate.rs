//! The default way of intercepting: a closed slot in front of each reservation.
//!
//! When the program reserves slots we reserve some more, and give it the last ones. The GPU stops
//! at our first slot for as long as that is invalid, whoever rings the doorbell. When the program
//! rings, we rewrite its packets and then fill our slots. The queue's indices are the real ones
//! throughout, so there is no state to reconcile when tracing starts or stops.

use super::admission::Admission;
use super::reservation::Reservation;
use super::services::Services;
use super::{Queue, Way};
use crate::losses::Loss;
use crate::session::Session;
use rocscope_hsa::Ring;
use rocscope_sdk_core::{Origin, thread_id};
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

/// How long a written packet may wait for its doorbell, and a reservation for the GPU to move.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// How long the end of one piece of a batch may wait for the next piece.
const PATIENCE_WITHIN_BATCH: Duration = Duration::from_millis(20);

/// Gates go only into the first half of a ring, so they never take more than a quarter of it. They
/// also need free slots: a program may check for room before it reserves, and not look again.
#[inline]
fn has_room(ring: &Ring, slots: u64) -> bool {
    let read = ring.read_index();
    let used = ring.write_index().wrapping_sub(read);
    used <= ring.size() / 2 && used + slots <= ring.size()
}

impl Queue {
    /// How many slots to take for ourselves when the program asks for `count`.
    #[inline]
    pub(super) fn extra_slots(&self, ring: &Ring, count: u64, services: Services) -> u64 {
        // One is enough to hold a whole batch back, but services need room around every packet.
        let wanted = match services.room() as u64 {
            0 => 1,
            room => count.saturating_mul(room + 1),
        };
        // The GPU can't pass our slots, so all must fit in the ring at once, with one to spare.
        let fits = |extra: u64| count.saturating_add(extra) < ring.size();
        let extra = if fits(wanted) { wanted } else { fits(1).into() };
        let slots = count + extra;
        if extra != 0 && (has_room(ring, slots) || self.wait_for_room(ring, slots)) {
            extra
        } else {
            0
        }
    }

    /// Gives up on a GPU that stands still, since it may be waiting for this very thread. What it
    /// has yet to run then keeps it from new packets, in place of a gate.
    #[cold]
    fn wait_for_room(&self, ring: &Ring, slots: u64) -> bool {
        let (mut read, mut since) = (ring.read_index(), Instant::now());
        if self.state.lock().stalled_at == Some(read) {
            return false;
        }
        while !has_room(ring, slots) {
            if ring.read_index() != read {
                (read, since) = (ring.read_index(), Instant::now());
            } else if since.elapsed() > PATIENCE {
                self.state.lock().stalled_at = Some(read);
                return false;
            }
            std::thread::yield_now();
        }
        true
    }

    /// Rewrites the packets that a doorbell is about to announce, and opens their gates.
    ///
    /// Each thread does its own, so that tools are called on the launching thread. Only a thread
    /// that has reserved nothing can be ringing for others.
    #[inline(never)]
    pub(super) fn admit(&'static self, session: &'static Session) {
        let thread = thread_id();
        let is_own = |reservation: &Reservation| reservation.origin.thread_id() == thread;
        let mut for_others = None;
        loop {
            let mut state = self.state.lock();
            let Some(ring) = state.ring else { return };
            state.has_rung = true;
            let for_others = *for_others.get_or_insert(!state.reservations.iter().any(is_own));
            let is_due = |reservation: &mut Reservation| {
                (for_others || is_own(reservation)) && {
                    reservation.skip_consumed(&ring);
                    reservation.is_ready(&ring)
                }
            };
            let Some(position) = state.reservations.iter_mut().position(is_due) else {
                return;
            };
            let mut reservation = self.take_reservation(&mut state, position);
            let has_more = for_others || state.reservations.iter().any(is_own);
            let identity = state.identity;
            drop(state);

            if !for_others {
                // The doorbell may be a traced call of its own.
                reservation.origin = Origin::current();
            }
            Admission::new(ring, &mut reservation).run(session, self, identity);
            if !has_more {
                return;
            }
        }
    }

    /// Keeps a program going whose doorbell we never see. `elapsed` is the time since the last call.
    pub fn open_forgotten_gates(&self, session: &Session, elapsed: Duration) {
        if self.has_no_reservations() || self.way() == Way::Intercepted {
            return;
        }
        let Some(held) = session.hold() else { return };
        let mut state = self.state.lock();
        let Some(ring) = state.ring else { return };
        let has_rung = state.has_rung;
        let is_over = |reservation: &mut Reservation| {
            reservation.skip_consumed(&ring);
            let is_ready = reservation.is_ready(&ring);
            if is_ready || reservation.gate.is_some() {
                reservation.waited += elapsed;
            }
            if !is_ready {
                if reservation.waited >= PATIENCE_WITHIN_BATCH {
                    reservation.open_gate(&ring);
                }
                return reservation.theirs.is_empty();
            }
            if reservation.waited < PATIENCE {
                return false;
            }
            reservation.abandon(&ring);
            if !has_rung && self.way() == Way::Gated {
                self.set_way(Way::Unreadable);
                Loss::UnreadableQueue.count(1);
            }
            true
        };
        let over: Vec<_> = state.reservations.extract_if(.., is_over).collect();
        self.reservations.store(state.reservations.len(), Release);
        drop((state, held));
        drop(over);
    }
}
