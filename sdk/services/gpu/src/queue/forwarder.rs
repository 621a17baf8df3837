//! Passing a program's packets on to the GPU, in order, whichever thread has dealt with them.
//!
//! The write index that the program sees is never the GPU's. A slot is shown to the GPU only once
//! it holds its final packet, so nothing here can be seen half done. This is the bookkeeping for
//! that: it runs under the queue's lock, and calls no tool.

use super::rewrite::{Additions, Rewrite};
use crate::losses::{self, GpuLoss};
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::packet::EMPTY;
use rocscope_hsa::{HsaRuntime, ProxyQueue, Ring};
use rocscope_sdk_core::{IdHold, Origin};
use std::collections::VecDeque;
use std::hint::cold_path;
use std::ops::Range;

/// Slots that a thread took while packets were wanted, and that we have yet to deal with.
///
/// Dropping it may write a retirement record, so it must not be dropped under a lock.
pub struct Reservation {
    /// Where the forwarder must have got to before these. Below `slots` if there are spare slots.
    start: u64,
    slots: Range<u64>,
    /// How many packets may be added to each of the program's, if that takes spare slots.
    room: u64,
    /// `None` for slots that were taken without HSA, which fall to whoever rings.
    origin: Option<Origin>,
    /// A thread is rewriting the first packet.
    is_claimed: bool,
}

impl Reservation {
    #[inline]
    fn is_of(&self, thread: u64) -> bool {
        self.origin
            .as_ref()
            .is_some_and(|origin| origin.thread_id() == thread)
    }
}

/// A packet that a thread has taken to rewrite. It must come back through [`Forwarder::finish`].
pub struct Claim {
    pub index: u64,
    pub packet: aql_packet_t,
    /// How many packets can be added.
    pub room: usize,
    /// Who reserved the slot, if that is another thread.
    pub reserver: Option<Origin>,
}

/// A rewritten packet that waits for earlier ones.
struct Staged {
    start: u64,
    index: u64,
    packet: aql_packet_t,
    rewrite: Rewrite,
    ends_reservation: bool,
}

/// Whose packets a thread may claim.
#[derive(Clone, Copy)]
pub struct Claimant {
    pub thread: u64,
    /// Those of other threads, below this index.
    pub others_below: u64,
}

pub struct Forwarder {
    pub hardware: Ring,
    /// `None` if the program writes to the hardware's ring.
    pub proxy: Option<ProxyQueue>,
    /// The program's first slot that hasn't been passed on.
    next: u64,
    /// The program's write index at its last doorbell.
    announced: u64,
    /// The hardware's first slot that we haven't filled.
    filled: u64,
    /// The hardware's write index.
    published: u64,
    /// The slots below this are known to be free, which spares a look at the GPU's read index.
    free_below: u64,
    /// Both in the order of their slots.
    reservations: VecDeque<Reservation>,
    staged: VecDeque<Staged>,
    /// What the hardware's ring has no room for yet.
    overflow: VecDeque<aql_packet_t>,
    /// The hardware's indices of the packets that we added and the GPU hasn't taken.
    added: VecDeque<u64>,
    added_and_taken: u64,
    /// For each of the hardware's slots, the last dispatch that a service heard of there.
    dispatch_ids: Vec<u64>,
    /// How many dispatches have been put behind the turnstile.
    turns: u64,
}

impl Forwarder {
    pub fn new(hardware: Ring, proxy: Option<ProxyQueue>) -> Self {
        let index = hardware.write_index();
        Self {
            hardware,
            proxy,
            next: index,
            announced: index,
            filled: index,
            published: index,
            free_below: index,
            reservations: VecDeque::new(),
            staged: VecDeque::new(),
            overflow: VecDeque::new(),
            added: VecDeque::new(),
            added_and_taken: 0,
            dispatch_ids: Vec::new(),
            turns: 0,
        }
    }

    pub fn next(&self) -> u64 {
        self.next
    }

    /// Whether something that the program has rung for hasn't reached the GPU.
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.next < self.announced || !self.overflow.is_empty()
    }

    #[inline]
    pub fn announce(&mut self, write_index: u64) {
        self.announced = write_index;
    }

    /// Notes who has taken `slots`, with `room` spare slots in front for each. Gives `origin` back
    /// if it isn't kept.
    #[inline]
    pub fn reserve(&mut self, slots: Range<u64>, room: u64, origin: Origin) -> Option<Origin> {
        let start = slots.start - room * (slots.end - slots.start);
        // A program may reserve without end and never write.
        let is_full = self.reservations.len() as u64 > 2 * self.hardware.size();
        if let Some(last) = self.reservations.back_mut()
            && (last.slots.end, last.room, room) == (start, 0, 0)
            && (is_full
                || last.is_of(origin.thread_id())
                    && last.origin.as_ref().map(Origin::id) == Some(origin.id()))
        {
            last.slots.end = slots.end;
            return Some(origin);
        }
        self.reservations.push_back(Reservation {
            start,
            slots,
            room,
            origin: Some(origin),
            is_claimed: false,
        });
        None
    }

    /// The program has moved its write index back to `index`.
    #[cold]
    pub fn retract(&mut self, index: u64) -> Vec<Reservation> {
        let is_gone = |last: &Reservation| last.slots.start >= index && !last.is_claimed;
        let mut gone = Vec::new();
        while self.reservations.back().is_some_and(is_gone) {
            gone.extend(self.reservations.pop_back());
        }
        if let Some(last) = self.reservations.back_mut() {
            last.slots.end = index.clamp(last.slots.start + 1, last.slots.end);
        }
        self.announced = self.announced.min(index);
        if self.proxy.is_none() && index < self.next {
            (self.next, self.filled) = (index, index);
            self.publish();
        }
        gone
    }

    #[inline]
    pub fn has_reservations(&self) -> bool {
        !self.reservations.is_empty()
    }

    #[inline]
    pub fn has_reserved(&self, thread: u64) -> bool {
        self.find_reservation(0, |it| it.is_of(thread)).is_some()
    }

    /// The position of the first from `from` on that `matches`. There is usually one in all, for which
    /// setting up the list's iterator would cost most.
    #[inline(always)]
    fn find_reservation(
        &self,
        mut from: usize,
        matches: impl Fn(&Reservation) -> bool,
    ) -> Option<usize> {
        while !matches(self.reservations.get(from)?) {
            from += 1;
        }
        Some(from)
    }

    /// The program's packet, if it has been written. A proxy gives each packet only once.
    #[inline]
    fn take(&self, index: u64) -> Option<aql_packet_t> {
        match &self.proxy {
            Some(proxy) if index.wrapping_sub(self.next) < self.hardware.size() => {
                proxy.take(index)
            }
            Some(_) => None,
            None => self.hardware.fetch(index),
        }
    }

    /// The claimant's first packet, if it has been written.
    #[inline]
    pub fn claim(&mut self, claimant: Claimant) -> Option<Claim> {
        let is_own = |it: &Reservation| it.is_of(claimant.thread);
        let mut from = 0;
        loop {
            let is_due = |it: &Reservation| {
                !it.is_claimed
                    && (is_own(it) || it.origin.is_none() || it.start < claimant.others_below)
            };
            let position = self.find_reservation(from, is_due)?;
            let index = self.reservations.get(position)?.slots.start;
            let packet = (index < self.announced).then(|| self.take(index))?;
            let reservation = self.reservations.get_mut(position)?;
            match packet {
                Some(packet) => {
                    reservation.is_claimed = true;
                    return Some(Claim {
                        index,
                        packet,
                        room: match self.proxy {
                            Some(_) => usize::MAX,
                            None => reservation.room as usize,
                        },
                        reserver: (!is_own(reservation))
                            .then(|| reservation.origin.clone())
                            .flatten(),
                    });
                }
                None if is_own(reservation) => return None,
                None => from = position + 1,
            }
        }
    }

    /// Takes the claimed packet `index` back. The result must not be dropped under a lock.
    #[inline(always)]
    pub fn finish(
        &mut self,
        index: u64,
        packet: &mut aql_packet_t,
        rewrite: Rewrite,
    ) -> Option<IdHold> {
        rewrite
            .signal
            .inspect(|signal| packet.completion_signal = signal.handle());
        let position = self.find_reservation(0, |it| it.slots.start == index)?;
        let reservation = self.reservations.get_mut(position)?;
        let (start, is_over) = (reservation.start, index + 1 == reservation.slots.end);
        (reservation.start, reservation.slots.start) = (index + 1, index + 1);
        reservation.is_claimed = false;
        if start == self.next {
            self.place(index, packet, &rewrite, is_over);
        } else {
            self.stage(Staged {
                start,
                index,
                packet: *packet,
                rewrite,
                ends_reservation: is_over,
            });
        }
        let over = is_over.then(|| super::take_at(&mut self.reservations, position))??;
        over.origin.map(Origin::into_hold)
    }

    #[cold]
    fn stage(&mut self, staged: Staged) {
        let behind = self.staged.partition_point(|it| it.index < staged.index);
        self.staged.insert(behind, staged);
    }

    /// Whether [`Self::advance`] may have anything to do.
    #[inline(always)]
    pub fn can_advance(&self) -> bool {
        let is_reserved = || {
            self.reservations
                .front()
                .is_some_and(|it| it.start <= self.next)
        };
        !self.staged.is_empty() || self.next < self.announced && !is_reserved()
    }

    /// Passes on all that needs no thread's attention. Slots without a reservation go as they are,
    /// if they lie below `untraced_below`. Returns the slots without one at which it stopped.
    #[inline]
    pub fn advance(&mut self, untraced_below: u64) -> Range<u64> {
        loop {
            if self.staged.front().is_some_and(|it| it.start == self.next) {
                self.place_first_staged();
                continue;
            }
            let end = self
                .announced
                .min(self.reservations.front().map_or(u64::MAX, |it| it.start))
                .min(self.staged.front().map_or(u64::MAX, |it| it.start));
            if self.next >= end {
                return end..end;
            }
            if self.proxy.is_none() {
                (self.next, self.filled) = (end, end);
                continue;
            }
            if self.next >= untraced_below {
                return self.next..end;
            }
            let Some(packet) = self.take(self.next) else {
                return end..end;
            };
            self.append(&packet);
            self.next += 1;
        }
    }

    /// Lets any thread claim `slots`, which [`Self::advance`] has just returned.
    #[cold]
    pub fn adopt_slots(&mut self, slots: Range<u64>) {
        self.reservations.push_front(Reservation {
            start: slots.start,
            slots,
            room: 0,
            origin: None,
            is_claimed: false,
        });
    }

    #[inline(never)]
    fn place_first_staged(&mut self) {
        if let Some(it) = self.staged.pop_front() {
            self.place(it.index, &it.packet, &it.rewrite, it.ends_reservation);
        }
    }

    #[inline(always)]
    fn place(
        &mut self,
        index: u64,
        packet: &aql_packet_t,
        rewrite: &Rewrite,
        ends_reservation: bool,
    ) {
        let additions = rewrite.services.as_deref();
        self.next = index + 1;
        if self.proxy.is_none() && self.filled == index {
            rewrite
                .signal
                .inspect(|&signal| self.hardware.set_signal(index, signal));
            additions.inspect(|it| self.note_dispatch(it.dispatch_id));
            self.filled += 1;
            return;
        }
        if self.proxy.is_none() && ends_reservation {
            self.pad_until(index.saturating_sub(rewrite.added() as u64));
        }
        match additions {
            None => self.append(packet),
            Some(additions) => self.append_among(packet, additions),
        }
    }

    #[inline(never)]
    fn append_among(&mut self, packet: &aql_packet_t, additions: &Additions) {
        let entrance = additions.turn.map(|it| it.before(self.turns));
        self.turns += u64::from(entrance.is_some());
        for added in entrance.iter().flatten().chain(&additions.before) {
            self.append_added(added);
        }
        self.note_dispatch(additions.dispatch_id);
        self.append(packet);
        for added in additions
            .after
            .iter()
            .chain(&additions.turn.map(|it| it.after()))
        {
            self.append_added(added);
        }
    }

    /// Fills spare slots that no service has used.
    #[inline(never)]
    fn pad_until(&mut self, end: u64) {
        (self.filled..end).for_each(|index| self.hardware.store(index, &EMPTY));
        self.filled = self.filled.max(end);
    }

    /// Where the next packet will lie in the hardware's ring.
    fn end(&self) -> u64 {
        self.filled + self.overflow.len() as u64
    }

    #[inline(never)]
    fn note_dispatch(&mut self, dispatch_id: u64) {
        let slot = (self.end() % self.hardware.size()) as usize;
        crate::observer::placed(dispatch_id, &self.hardware, slot);
        self.dispatch_ids.resize(self.hardware.size() as usize, 0);
        if let Some(id) = self.dispatch_ids.get_mut(slot) {
            *id = dispatch_id;
        }
    }

    pub fn dispatch_at(&self, index: u64) -> Option<u64> {
        self.dispatch_ids
            .get((index % self.hardware.size()) as usize)
            .copied()
    }

    #[inline]
    fn has_free_slot(&mut self) -> bool {
        if self.filled >= self.free_below {
            self.free_below = self.hardware.read_index() + self.hardware.size();
        }
        self.filled < self.free_below
    }

    #[inline(always)]
    fn append(&mut self, packet: &aql_packet_t) {
        if self.proxy.is_none() || self.overflow.is_empty() && self.has_free_slot() {
            self.hardware.store(self.filled, packet);
            self.filled += 1;
        } else {
            cold_path();
            self.overflow.push_back(*packet);
        }
    }

    fn append_added(&mut self, packet: &aql_packet_t) {
        if self.proxy.is_some() {
            self.added.push_back(self.end());
        }
        self.append(packet);
    }

    /// How far the GPU has got, in the program's indices.
    #[inline]
    pub fn read_index(&mut self) -> u64 {
        let read = self.hardware.read_index();
        while self.added.front().is_some_and(|&index| index < read) {
            self.added.pop_front();
            self.added_and_taken += 1;
        }
        read - self.added_and_taken
    }

    #[inline]
    pub fn unpublished(&self) -> u64 {
        self.filled.wrapping_sub(self.published)
    }

    /// Shows the GPU what has been filled. Returns whether there was anything.
    #[inline(always)]
    pub fn publish(&mut self) -> bool {
        if !self.overflow.is_empty() {
            self.move_overflow();
        }
        let is_news = self.filled != self.published;
        if is_news {
            self.published = self.filled;
            self.hardware.set_write_index(self.filled);
        }
        is_news
    }

    #[cold]
    fn move_overflow(&mut self) {
        while !self.overflow.is_empty() && self.has_free_slot() {
            self.overflow
                .pop_front()
                .inspect(|packet| self.hardware.store(self.filled, packet));
            self.filled += 1;
        }
    }

    #[inline]
    pub fn ring(&self, runtime: &HsaRuntime) {
        if let Some(last) = self.published.checked_sub(1) {
            runtime.store(self.hardware.doorbell(), last as i64);
        }
    }

    /// Whether the GPU, in place, has taken packets that we never showed it.
    #[inline]
    pub fn was_overtaken(&self) -> bool {
        self.proxy.is_none() && self.hardware.read_index() > self.hardware.write_index()
    }

    /// Whether the program, in place, has written the packet that is due.
    pub fn next_is_written(&self) -> bool {
        let due = self.reservations.front().filter(|it| it.start == self.next);
        self.hardware
            .fetch(due.map_or(self.next, |it| it.slots.start))
            .is_some()
    }

    /// In place, lets every announced packet through as it is, and counts those that were wanted.
    #[cold]
    pub fn give_up(&mut self) -> Vec<Reservation> {
        let mut abandoned = Vec::new();
        loop {
            self.advance(u64::MAX);
            let Some(first) = self.reservations.front().filter(|it| !it.is_claimed) else {
                return abandoned;
            };
            let slots = first.slots.clone();
            self.pad_until(slots.start);
            (self.next, self.filled) = (slots.end, slots.end);
            losses::count(GpuLoss::OutOfReach, slots.end - slots.start);
            abandoned.extend(self.reservations.pop_front());
        }
    }
}
