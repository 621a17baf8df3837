//! The default way of intercepting: a closed slot in front of each reservation.
//!
//! When the program reserves slots we reserve some more, and give it the last ones. The GPU stops
//! at our first slot for as long as that is invalid, whoever rings the doorbell. When the program
//! rings, we rewrite its packets and then fill our slots. The queue's indices are the real ones
//! throughout, so there is no state to reconcile when tracing starts or stops.

use super::rewrite::{Rewrite, Submission};
use super::services::Services;
use super::{Identity, Queue, State, Way};
use crate::completion;
use crate::losses::Loss;
use crate::session::Session;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::Ring;
use rocscope_hsa::packet::EMPTY;
use rocscope_sdk_core::{Origin, thread_id};
use std::ops::Range;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

/// How long a written packet may wait for its doorbell, and a reservation for room in the ring.
pub const PATIENCE: Duration = Duration::from_secs(1);

pub struct Reservation {
    /// The first of our slots. They end where `theirs` begins.
    pub ours: u64,
    /// The program's slots that we haven't looked at.
    pub theirs: Range<u64>,
    pub origin: Origin,
    pub services: Services,
    /// For how long the first packet has been ready.
    waited: Duration,
}

impl Reservation {
    #[inline]
    pub fn new(ours: u64, theirs: Range<u64>, services: Services) -> Self {
        Self {
            ours,
            theirs,
            origin: Origin::current(),
            services,
            waited: Duration::ZERO,
        }
    }

    /// Without a slot of ours in front, the GPU may take packets before we have seen them.
    #[inline]
    fn skip_consumed(&mut self, ring: &Ring) {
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

    /// Lets the remaining packets through untraced.
    #[cold]
    fn abandon(&self, ring: &Ring) {
        (self.ours..self.theirs.start)
            .rev()
            .for_each(|index| ring.publish(index, &EMPTY));
        Loss::OutOfReach.count(self.theirs.end - self.theirs.start);
    }
}

/// How many slots to take for ourselves when the program asks for `count`.
#[inline]
pub fn extra_slots(ring: &Ring, count: u64, services: Services) -> u64 {
    // One is enough to hold a whole batch back, but services need room around every packet.
    let wanted = match services.room() as u64 {
        0 => 1,
        room => count.saturating_mul(room + 1),
    };
    // The GPU can't pass our slots, so all must fit in the ring at once, with one to spare.
    let fits = |extra: u64| count.saturating_add(extra) < ring.size();
    let extra = if fits(wanted) { wanted } else { fits(1).into() };
    if has_room(ring, count, extra) || wait_for_room(ring, count, extra) {
        extra
    } else {
        0
    }
}

/// A program may check for room before it reserves, and then write without looking again. If there
/// isn't even room for its own packets, it is of the kind that waits afterwards.
#[inline]
fn has_room(ring: &Ring, count: u64, extra: u64) -> bool {
    let read = ring.read_index();
    let free = ring
        .size()
        .saturating_sub(ring.write_index().wrapping_sub(read));
    free >= count + extra || free < count
}

#[cold]
fn wait_for_room(ring: &Ring, count: u64, extra: u64) -> bool {
    let began = Instant::now();
    while !has_room(ring, count, extra) {
        if began.elapsed() > PATIENCE {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

impl Queue {
    #[inline]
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
            let reservation = self.take_reservation(&mut state, position);
            let has_more = for_others || state.reservations.iter().any(is_own);
            let identity = state.identity;
            drop(state);

            let mut admission = Admission {
                ring,
                reservation,
                gate: None,
                is_interrupted: true,
            };
            if !for_others {
                // The doorbell may be a traced call of its own.
                admission.reservation.origin = Origin::current();
            }
            admission.run(session, self, identity);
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
            if !reservation.is_ready(&ring) {
                return reservation.theirs.is_empty();
            }
            reservation.waited += elapsed;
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

/// A reservation whose packets are being rewritten. Dropping it opens the gate, also when a tool's
/// exception passes through.
struct Admission {
    ring: Ring,
    reservation: Reservation,
    /// The first slot, and what it will hold once everything behind it is ready.
    gate: Option<(u64, aql_packet_t)>,
    is_interrupted: bool,
}

impl Admission {
    #[inline]
    fn run(mut self, session: &'static Session, queue: &'static Queue, identity: Identity) {
        loop {
            let Reservation {
                ours,
                theirs,
                origin,
                services,
                ..
            } = &self.reservation;
            let room = match theirs.end - theirs.start {
                1 => theirs.start - ours,
                left => (theirs.start - ours).div_ceil(left),
            };
            let submission = Submission {
                session,
                queue,
                identity,
                services: *services,
                index: theirs.start,
                room: room as usize,
                is_held: room > 0 || self.gate.is_some(),
            };
            let packet = self.ring.packet(theirs.start);
            // SAFETY: the program has submitted this packet.
            let rewrite = unsafe { submission.rewrite(&packet, origin) };
            self.place(&packet, &rewrite, room);
            if !self.reservation.is_ready(&self.ring) {
                break;
            }
        }
        self.is_interrupted = false;
        let Reservation {
            ours,
            theirs,
            services,
            ..
        } = &self.reservation;
        if !theirs.is_empty() {
            // The program rings for a long batch piece by piece.
            let origin = self.reservation.origin.clone();
            queue.reserve(Reservation {
                origin,
                ..Reservation::new(*ours, theirs.clone(), *services)
            });
        }
    }

    /// Fills the next `room + 1` slots with empty packets, the additions and the packet.
    #[inline]
    fn place(&mut self, packet: &aql_packet_t, rewrite: &Rewrite, room: u64) {
        let index = self.reservation.theirs.start;
        let destination = self.reservation.ours + room - rewrite.after.len() as u64;
        if destination != index {
            self.ring.withdraw(index);
        }
        for _ in rewrite.added() as u64..room {
            self.write(&EMPTY);
        }
        rewrite.before.iter().for_each(|added| self.write(added));
        if destination == index {
            rewrite
                .signal
                .inspect(|&signal| self.ring.set_signal(index, signal));
            self.reservation.ours += 1;
        } else {
            self.write(&rewrite.applied_to(packet));
        }
        rewrite.after.iter().for_each(|added| self.write(added));
        self.reservation.theirs.start += 1;
    }

    #[inline]
    fn write(&mut self, packet: &aql_packet_t) {
        let index = self.reservation.ours;
        self.reservation.ours += 1;
        match self.gate {
            None => self.gate = Some((index, *packet)),
            Some(_) => self.ring.publish(index, packet),
        }
    }
}

impl Drop for Admission {
    #[inline]
    fn drop(&mut self) {
        if self.is_interrupted {
            self.reservation.abandon(&self.ring);
        }
        if let Some((index, packet)) = &self.gate {
            self.ring.publish(*index, packet);
        }
    }
}
