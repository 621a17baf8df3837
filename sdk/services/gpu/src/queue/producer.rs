//! What a program's threads do to a queue: reserving slots, and ringing its doorbell.
//!
//! Each thread rewrites its own packets when it rings, so that tools are called on the launching
//! thread and inside the launching call, even where several threads share the queue.

use super::forwarder::{Claimant, Forwarder};
use super::rewrite::{Rewrite, Submission};
use super::services::Services;
use super::{Intake, IntakeGuard, Mechanism, Queue, poller};
use crate::losses::{self, GpuLoss};
use crate::session::HsaSession;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::Ring;
use rocscope_sdk_core::{Origin, thread_id};
use rocscope_sync::contain;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

/// The GPU starts on a large batch while the rest of it is being rewritten.
const PACKETS_PER_DOORBELL: u64 = 64;
/// A program that asks HSA for the read index has the copy in its proxy renewed after so many packets.
const READ_INDEX_INTERVAL: u64 = 16;
/// How long a reservation waits for spare slots while the GPU stands still.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(1);

/// Returns a claimed packet to its queue, also when a tool's exception passes through.
struct Rewriting<'a> {
    session: &'static HsaSession,
    queue: &'static Queue,
    index: u64,
    packet: &'a aql_packet_t,
}

impl Drop for Rewriting<'_> {
    #[cold]
    fn drop(&mut self) {
        let mut intake = self.queue.intake();
        let over = intake.forwarder.as_mut().and_then(|forwarder| {
            let over = forwarder.finish(self.index, &mut { *self.packet }, Rewrite::default());
            forwarder.advance(0);
            forwarder
                .publish()
                .then(|| forwarder.ring(&self.session.runtime));
            over
        });
        drop(intake);
        drop(over);
        poller::wake();
    }
}

impl Queue {
    /// Whether a change of the write index needs more than the change itself.
    #[inline(always)]
    fn needs_note(&self) -> bool {
        Services::is_wanted() || self.mechanism() == Mechanism::Bypassed
    }

    /// In place, moves our write index past the slots that somebody has taken from the hardware's
    /// own, as a kernel may.
    ///
    /// # Safety
    /// The hardware queue is live.
    #[inline]
    pub(super) unsafe fn follow_hardware(&self) {
        // SAFETY: the caller's promise.
        let hardware = unsafe { Ring::write_index_of(self.hardware.load(Relaxed)) }.load(Acquire);
        if hardware > self.write_index.load(Acquire) {
            let missed = hardware.saturating_sub(self.write_index.fetch_max(hardware, AcqRel));
            losses::count(
                GpuLoss::OutOfReach,
                if Services::is_wanted() { missed } else { 0 },
            );
        }
    }

    /// The slots below `end` were taken while nobody wanted their packets.
    #[inline(always)]
    fn note_untraced(&self, end: u64) {
        if self.untraced_below.load(Relaxed) < end {
            self.untraced_below.store(end, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn add(&'static self, write_index: &AtomicU64, count: u64) -> u64 {
        // Adding 0 reads the index, and adding a negative number takes a reservation back.
        if count as i64 > 0 {
            if !self.needs_note() {
                let first = write_index.fetch_add(count, AcqRel);
                self.note_untraced(first.wrapping_add(count));
                return first;
            }
            // A proxy traces slots without a reservation too.
            if self.is_overbooked.load(Relaxed) {
                return write_index.fetch_add(count, AcqRel);
            }
        }
        self.add_and_note(write_index, count)
    }

    #[inline(never)]
    fn add_and_note(&'static self, write_index: &AtomicU64, count: u64) -> u64 {
        let room = match self.mechanism() {
            Mechanism::InPlace if count as i64 > 0 => self.room_for(write_index, count),
            _ => 0,
        };
        let intake = self.intake();
        let spare = room * count;
        let first = write_index
            .fetch_add(spare + count, AcqRel)
            .wrapping_add(spare);
        self.note_move(intake, first, first.wrapping_add(count), room);
        first
    }

    pub(super) fn compare_and_swap(
        &'static self,
        write_index: &AtomicU64,
        old: u64,
        new: u64,
    ) -> u64 {
        // Programs spin on this.
        let found = write_index.load(Acquire);
        if found != old {
            return found;
        }
        let intake = self.intake();
        let swapped = write_index.compare_exchange(old, new, AcqRel, Acquire);
        if swapped.is_ok() {
            self.note_move(intake, old, new, 0);
        }
        swapped.unwrap_or_else(|found| found)
    }

    pub(super) fn store(&'static self, write_index: &AtomicU64, new: u64) {
        let intake = self.intake();
        self.note_move(intake, write_index.swap(new, AcqRel), new, 0);
    }

    /// The write index has gone from `old` to `new`, under the lock.
    #[inline(always)]
    fn note_move(&self, mut intake: IntakeGuard, old: u64, new: u64, room: u64) {
        intake.moves_since_doorbell += 1;
        let moves = intake.moves_since_doorbell;
        let Some(forwarder) = &mut intake.forwarder else {
            return;
        };
        if forwarder.proxy.is_some() && moves > 2 * forwarder.hardware.size() {
            self.is_overbooked.store(true, Relaxed);
        }
        if new < old {
            let gone = forwarder.retract(new);
            self.untraced_below.fetch_min(new, Relaxed);
            drop(intake);
            return drop(gone);
        }
        let is_wanted = old < new && Services::is_wanted() && self.is_traceable();
        if self.mechanism() == Mechanism::Bypassed {
            forwarder.announce(new);
            forwarder.advance(u64::MAX);
            forwarder.publish();
            losses::count(GpuLoss::OutOfReach, if is_wanted { new - old } else { 0 });
        } else if is_wanted || room != 0 {
            let unused = forwarder.reserve(old..new, room, Origin::current());
            drop(intake);
            drop(unused);
        } else {
            self.note_untraced(new);
        }
    }

    /// In place, packets can be added only where the program skips slots. This says how many it
    /// must skip for each of `count`, once the ring has them free.
    #[inline]
    fn room_for(&self, write_index: &AtomicU64, count: u64) -> u64 {
        match Services::current().room() as u64 {
            0 => 0,
            room if self.wait_for_slots(write_index, count.saturating_mul(room + 1)) => room,
            _ => 0,
        }
    }

    /// Gives up on a GPU that stands still, since it may be waiting for this very thread.
    #[cold]
    fn wait_for_slots(&self, write_index: &AtomicU64, slots: u64) -> bool {
        let Some(ring) = self.intake().forwarder.as_ref().map(|it| it.hardware) else {
            return false;
        };
        let (mut read, mut since) = (ring.read_index(), Instant::now());
        // Half the ring stays the program's, which may have checked for room before it reserved.
        let limit = ring.size() / 2;
        while write_index
            .load(Acquire)
            .wrapping_sub(read)
            .saturating_add(slots)
            > limit
        {
            if slots > limit || self.intake().stalled_at == Some(read) {
                return false;
            }
            if ring.read_index() != read {
                (read, since) = (ring.read_index(), Instant::now());
            } else if since.elapsed() > WAIT_FOR_ROOM {
                self.intake().stalled_at = Some(read);
            }
            std::thread::yield_now();
        }
        true
    }

    /// The program has rung, through HSA, for the packet `index`.
    #[inline]
    pub(super) fn ring(&'static self, session: &'static HsaSession, index: u64) {
        let mut intake = self.intake();
        let Intake {
            forwarder: Some(forwarder),
            rings_for_others,
            moves_since_doorbell,
            ..
        } = &mut *intake
        else {
            return;
        };
        *moves_since_doorbell = 0;
        self.is_overbooked.store(false, Relaxed);
        forwarder.announce(self.write_index_of(forwarder));
        if forwarder.proxy.is_none() {
            self.mechanism.store(Mechanism::InPlace, Release);
            if forwarder.was_overtaken() {
                return self.give_up(session, intake);
            }
        }
        // The packet was taken from its own thread, which was only slow.
        *rings_for_others &= index >= forwarder.next();
        if !forwarder.has_reservations() && forwarder.advance(self.untraced_limit()).is_empty() {
            return self.commit(session, intake, true);
        }

        let thread = thread_id();
        let has_reserved = forwarder.has_reserved(thread);
        let others_below = match !has_reserved || *rings_for_others {
            true => index.saturating_add(1),
            false => 0,
        };
        self.forward(
            session,
            intake,
            Claimant {
                thread,
                others_below,
            },
            true,
        );
    }

    /// Slots without a reservation are traced from here on. Their producer bypassed HSA.
    #[inline]
    fn untraced_limit(&self) -> u64 {
        let untraced_below = self.untraced_below.load(Relaxed);
        match Services::is_wanted() && self.is_traceable() {
            true => untraced_below,
            false => u64::MAX,
        }
    }

    /// Rewrites the claimant's packets, and passes on all that can go. Runs tools' code. Returns
    /// whether it claimed any.
    #[inline(never)]
    pub(super) fn forward(
        &'static self,
        session: &'static HsaSession,
        mut intake: IntakeGuard,
        claimant: Claimant,
        has_rung: bool,
    ) -> bool {
        let mut has_claimed = false;
        let mut over = None;
        while let Some(forwarder) = &mut intake.forwarder {
            if forwarder.can_advance() {
                self.advance_and_adopt(forwarder);
            }
            let Some(mut claim) = forwarder.claim(claimant) else {
                break;
            };
            if forwarder.unpublished() >= PACKETS_PER_DOORBELL && forwarder.publish() {
                forwarder.ring(&session.runtime);
            }
            let identity = intake.identity;
            drop(intake);
            drop(over.take());
            has_claimed = true;

            let unwinding = Rewriting {
                session,
                queue: self,
                index: claim.index,
                packet: &claim.packet,
            };
            let submission = Submission {
                session,
                queue: self,
                identity,
                room: claim.room,
            };
            let rewrite = contain(|| {
                let origin = claim.reserver.take().unwrap_or_else(Origin::current);
                // SAFETY: the program has submitted this packet.
                unsafe { submission.rewrite(&claim.packet, origin) }
            });
            let rewrite = rewrite.unwrap_or_default();
            std::mem::forget(unwinding);

            if rewrite.added() != 0 {
                self.has_added.store(true, Release);
            }
            intake = self.intake();
            over = intake
                .forwarder
                .as_mut()
                .and_then(|it| it.finish(claim.index, &mut claim.packet, rewrite));
        }
        self.commit(session, intake, has_rung);
        drop(over);
        has_claimed
    }

    #[inline(never)]
    fn advance_and_adopt(&self, forwarder: &mut Forwarder) {
        let unreserved = forwarder.advance(self.untraced_limit());
        if !unreserved.is_empty() {
            forwarder.adopt_slots(unreserved);
        }
    }

    /// Shows the GPU what is ready, and leaves the rest to the poller.
    #[inline(always)]
    fn commit(&self, session: &HsaSession, mut intake: IntakeGuard, has_rung: bool) {
        let Some(forwarder) = &mut intake.forwarder else {
            return;
        };
        // In place, the doorbell may be for a slot that the GPU was shown before it was written.
        if forwarder.publish() || has_rung && forwarder.proxy.is_none() {
            forwarder.ring(&session.runtime);
        }
        // The GPU keeps writing its read index, so each look at it is a cache miss.
        let is_due =
            !self.asks_for_read_index.load(Relaxed) || forwarder.next() % READ_INDEX_INTERVAL == 0;
        let needs_poller = is_due && self.show_read_index(forwarder) || forwarder.is_behind();
        drop(intake);
        if needs_poller {
            poller::wake();
        }
    }

    /// Puts the read index where a program may read it without HSA. Returns whether such a
    /// program could soon be waiting for it to move.
    #[inline]
    pub(super) fn show_read_index(&self, forwarder: &mut Forwarder) -> bool {
        let read = forwarder.read_index();
        forwarder.proxy.as_ref().is_some_and(|proxy| {
            proxy.set_read_index(read);
            !self.asks_for_read_index.load(Relaxed)
                && forwarder.next().wrapping_sub(read) >= forwarder.hardware.size() / 2
        })
    }

    /// The program's read index, once it differs from the hardware's.
    #[inline(never)]
    pub(super) fn translated_read_index(&self) -> Option<u64> {
        let mut intake = self.intake();
        let forwarder = intake.forwarder.as_mut()?;
        // The program may be waiting for packets that only now have room.
        if let Some(session) = HsaSession::current()
            && forwarder.publish()
        {
            forwarder.ring(&session.runtime);
        }
        Some(forwarder.read_index())
    }

    /// In place, lets everything that has been reserved through untraced.
    #[cold]
    pub(super) fn give_up(&self, session: &HsaSession, mut intake: IntakeGuard) {
        let Some(forwarder) = &mut intake.forwarder else {
            return;
        };
        forwarder.announce(self.write_index_of(forwarder));
        let abandoned = forwarder.give_up();
        self.commit(session, intake, true);
        drop(abandoned);
    }
}
