//! The second way of intercepting: ROCr gives the program a queue in host memory, and shows us each
//! packet on its way to the real one. It can only be chosen when a queue is made.
//!
//! ROCr does that on whichever thread rings next, which may be after the launching call has
//! returned. So a thread rewrites its own packets before it rings, and leaves the result for then.

use super::gate::PATIENCE;
use super::reservation::Reservation;
use super::rewrite::{Rewrite, Submission};
use super::services::Services;
use super::{Queue, State, Way};
use crate::session::Session;
use rocscope_abi::hsa::*;
use rocscope_hsa::Signal;
use rocscope_sdk_core::{Origin, thread_id};
use rocscope_sync::env;
use std::cell::Cell;
use std::ffi::c_void;
use std::time::Instant;
use std::{ptr, slice};

thread_local! {
    /// The queue in which this thread last reserved. Its doorbell looks like any other signal.
    static RESERVED_IN: Cell<Option<(hsa_signal_t, &'static Queue)>> = const { Cell::new(None) };
}

/// A packet that its own thread has taken on.
pub struct Prepared {
    index: u64,
    /// `None` while tools' callbacks run.
    rewrite: Option<Rewrite>,
}

/// The function that makes a queue of this type for interception, if the user has asked for that.
pub fn creator(
    session: &Session,
    queue_type: u32,
) -> Option<slots::hsa_amd_queue_intercept_create> {
    // All cooperative queues of a GPU are one queue, which ROCr's proxy would destroy with itself.
    let is_wanted = env::flag(c"ROCPROFILER_QUEUE_INTERPOSITION") == Some(false)
        && queue_type != HSA_QUEUE_TYPE_COOPERATIVE;
    is_wanted.then(|| {
        session
            .tables
            .original(slots::hsa_amd_queue_intercept_create)
    })?
}

/// # Safety
/// `queue` has just come from [`creator`]'s function.
pub unsafe fn adopt(session: &Session, queue: *const hsa_queue_t, agent: hsa_agent_t) {
    // SAFETY: the queue is a live intercept queue, and entries are never freed.
    unsafe {
        if let Some(entry) = Queue::adopt(session, queue, Some(agent), Way::Intercepted)
            && entry.way() == Way::Intercepted
            && let Some(register) = session
                .tables
                .original(slots::hsa_amd_queue_intercept_register)
        {
            register(queue, intercept, ptr::from_ref(entry).cast_mut().cast());
        }
    }
}

pub fn expect_doorbell(doorbell: hsa_signal_t, queue: &'static Queue) {
    RESERVED_IN.set(Some((doorbell, queue)));
}

#[inline]
pub fn before_store(session: &'static Session, signal: Signal) {
    if let Some((doorbell, queue)) = RESERVED_IN.get()
        && doorbell == signal.handle()
    {
        while !queue.has_no_reservations() && queue.prepare_next(session).is_some() {}
    }
}

unsafe extern "C-unwind" fn intercept(
    packets: *const aql_packet_t,
    count: u64,
    first_index: u64,
    queue: *mut c_void,
    writer: slots::hsa_amd_queue_intercept_packet_writer,
) {
    // SAFETY: ROCr passes the packets, and the entry that `adopt` registered.
    let (packets, queue) = unsafe {
        (
            slice::from_raw_parts(packets, count as usize),
            &*queue.cast::<Queue>(),
        )
    };
    // SAFETY: the writer takes any packets, during this call.
    let write =
        |packets: &[aql_packet_t]| unsafe { writer(packets.as_ptr(), packets.len() as u64) };
    let Some(session) = Session::current() else {
        return write(packets);
    };
    // ROCr wants at most one write for each call when its queue is full.
    let mut rewritten = Vec::new();
    for (packet, index) in packets.iter().zip(first_index..) {
        let rewrite = queue.rewrite_for(session, packet, index);
        let packet = rewrite.applied_to(packet);
        if count == 1 && rewrite.added() == 0 {
            return write(&[packet]);
        }
        rewritten.extend(
            rewrite
                .before
                .into_iter()
                .chain([packet])
                .chain(rewrite.after),
        );
    }
    write(&rewritten);
}

impl Queue {
    /// Rewrites the first packet that this thread has written and ROCr hasn't shown us yet.
    fn prepare_next(&'static self, session: &'static Session) -> Option<()> {
        let thread = thread_id();
        let mut state = self.state.lock();
        let ring = state.ring.filter(|_| self.way() == Way::Intercepted)?;
        let is_due = |it: &Reservation| it.origin.thread_id() == thread && it.is_ready(&ring);
        let position = state.reservations.iter().position(is_due)?;
        let index = state.reservations[position].theirs.start;
        let packet = ring.packet(index);
        let reserver = self.use_slot(&mut state, position, index);
        state.prepared.push(Prepared {
            index,
            rewrite: None,
        });
        let submission = self.submission(session, &state, index);
        drop(state);
        drop(reserver);

        // SAFETY: the program has submitted this packet.
        let rewrite = unsafe { submission.rewrite(&packet, &Origin::current()) };
        let mut state = self.state.lock();
        state
            .prepared
            .iter_mut()
            .find(|it| it.index == index)?
            .rewrite = Some(rewrite);
        Some(())
    }

    fn rewrite_for(
        &'static self,
        session: &'static Session,
        packet: &aql_packet_t,
        index: u64,
    ) -> Rewrite {
        let mut began = None;
        let mut state = self.state.lock();
        while let Some(position) = state.prepared.iter().position(|it| it.index == index) {
            // The other thread's callback may itself be waiting for this queue.
            if state.prepared[position].rewrite.is_some()
                || began.get_or_insert_with(Instant::now).elapsed() > PATIENCE
            {
                return state.prepared.remove(position).rewrite.unwrap_or_default();
            }
            drop(state);
            std::thread::yield_now();
            state = self.state.lock();
        }
        let position = state
            .reservations
            .iter()
            .position(|it| it.theirs.contains(&index));
        let reserver = position.map(|position| self.use_slot(&mut state, position, index));
        let submission = self.submission(session, &state, index);
        drop(state);
        if !submission.services.is_wanted() {
            return Rewrite::default();
        }
        // SAFETY: the program has submitted this packet.
        unsafe { submission.rewrite(packet, &reserver.unwrap_or_else(Origin::current)) }
    }

    /// Takes the slots up to `index` out of a reservation, and returns who made it.
    fn use_slot(&self, state: &mut State, position: usize, index: u64) -> Origin {
        let reservation = &mut state.reservations[position];
        reservation.theirs.start = index + 1;
        match reservation.theirs.is_empty() {
            true => self.take_reservation(state, position).origin,
            false => reservation.origin.clone(),
        }
    }

    fn submission(
        &'static self,
        session: &'static Session,
        state: &State,
        index: u64,
    ) -> Submission {
        Submission {
            session,
            queue: self,
            identity: state.identity,
            services: Services::current(),
            index,
            room: usize::MAX,
            // A rewrite that takes too long is left out.
            is_held: false,
        }
    }
}
