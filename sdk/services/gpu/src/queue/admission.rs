//! Laying a reservation's packets, and ours, into the ring behind its gate.

use super::reservation::Reservation;
use super::rewrite::{Rewrite, Submission};
use super::{Identity, Queue};
use crate::session::Session;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::Ring;
use rocscope_hsa::packet::EMPTY;

/// A reservation whose packets are being rewritten. Dropping it opens the gate, also when a tool's
/// exception passes through.
pub struct Admission<'a> {
    ring: Ring,
    reservation: &'a mut Reservation,
    is_done: bool,
}

impl<'a> Admission<'a> {
    /// The reservation's first packet must be ready.
    #[inline]
    pub fn new(ring: Ring, reservation: &'a mut Reservation) -> Self {
        Self {
            ring,
            reservation,
            is_done: false,
        }
    }

    #[inline]
    pub fn run(mut self, session: &'static Session, queue: &'static Queue, identity: Identity) {
        loop {
            let Reservation {
                ours,
                theirs,
                origin,
                services,
                ..
            } = &*self.reservation;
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
                is_held: room > 0 || self.reservation.gate.is_some(),
            };
            let packet = self.ring.packet(theirs.start);
            // SAFETY: the program has submitted this packet.
            let rewrite = unsafe { submission.rewrite(&packet, origin) };
            self.place(&packet, &rewrite, room);
            if !self.reservation.is_ready(&self.ring) {
                break;
            }
        }
        self.is_done = true;
        if !self.reservation.theirs.is_empty() {
            queue.reserve(self.rest());
        }
    }

    /// For a batch that the program writes and rings for piece by piece.
    #[cold]
    fn rest(&mut self) -> Reservation {
        let Reservation {
            ours,
            theirs,
            origin,
            services,
            gate,
            ..
        } = &mut *self.reservation;
        let last = *ours - 1;
        // With no slot of ours left, this piece's last packet holds the GPU back from the next.
        let next_gate = match gate {
            Some((index, _)) if *index == last => gate.take(),
            Some(_) if *ours == theirs.start => {
                let packet = self.ring.packet(last);
                self.ring.withdraw(last);
                Some((last, packet))
            }
            _ => None,
        };
        Reservation {
            origin: origin.clone(),
            gate: next_gate,
            ..Reservation::new(*ours, theirs.clone(), *services)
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
        match self.reservation.gate {
            None => self.reservation.gate = Some((index, *packet)),
            Some(_) => self.ring.publish(index, packet),
        }
    }
}

impl Drop for Admission<'_> {
    #[inline]
    fn drop(&mut self) {
        match self.is_done {
            true => self.reservation.open_gate(&self.ring),
            false => self.reservation.abandon(&self.ring),
        }
    }
}
