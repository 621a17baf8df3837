//! Deciding what becomes of one of the program's packets, whichever way it reached us.

use super::running::Place;
use super::services::Services;
use super::{Identity, Queue, serial};
use crate::completion::{Subject, Work, borrowed};
use crate::dispatch::{self, Packet};
use crate::losses::Loss;
use crate::session::Session;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::packet::{self, Kind, Launch};
use rocscope_hsa::{Interval, Signal};
use rocscope_sdk_core::Origin;

/// A packet's circumstances.
pub struct Submission {
    pub session: &'static Session,
    pub queue: &'static Queue,
    pub identity: Identity,
    pub services: Services,
    pub index: u64,
    /// How many packets can be added.
    pub room: usize,
    /// Whether the GPU is kept from the packet until it has been rewritten.
    pub is_held: bool,
}

/// The default leaves the packet alone.
#[derive(Default)]
pub struct Rewrite {
    /// Replaces the completion signal.
    pub signal: Option<Signal>,
    pub before: Vec<aql_packet_t>,
    pub after: Vec<aql_packet_t>,
}

impl Rewrite {
    #[inline]
    pub fn added(&self) -> usize {
        self.before.len() + self.after.len()
    }

    pub fn applied_to(&self, packet: &aql_packet_t) -> aql_packet_t {
        let completion_signal = self.signal.map_or(packet.completion_signal, Signal::handle);
        aql_packet_t {
            completion_signal,
            ..*packet
        }
    }
}

impl Submission {
    /// Runs tools' code.
    ///
    /// # Safety
    /// The packet is one that the program has submitted, so its signal is null or live.
    #[inline]
    pub unsafe fn rewrite(&self, packet: &aql_packet_t, origin: &Origin) -> Rewrite {
        let mut rewrite = Rewrite::default();
        let launch = match packet::kind(packet) {
            Kind::Dispatch(launch) => Some(launch),
            Kind::Barrier => None,
            Kind::Command => return rewrite,
            Kind::Unknown => {
                Loss::UnreadablePacket.count(1);
                return rewrite;
            }
        };
        // SAFETY: the program keeps the signal until the packet completes, and we see it destroyed.
        let theirs = unsafe { Signal::new(packet.completion_signal) };
        if let Some(signal) = theirs {
            borrowed::before_reuse(self.session, signal, 1);
        }
        match launch {
            Some(launch) => self.dispatch(packet, origin, launch, theirs, &mut rewrite),
            None if self.services.hear_of_barriers() => {
                self.barrier(packet, origin, theirs, &mut rewrite)
            }
            None => {}
        }
        rewrite
    }

    #[inline]
    fn dispatch(
        &self,
        packet: &aql_packet_t,
        origin: &Origin,
        launch: Launch,
        theirs: Option<Signal>,
        rewrite: &mut Rewrite,
    ) {
        if self.services.count_dispatches() {
            dispatch::count_on_this_thread(&self.identity);
        }
        let audience = dispatch::audience();
        if audience.is_empty() && !self.services.touch_dispatches() {
            return;
        }
        let mut dispatch = Packet::dispatch(self.identity, launch, origin, self.services, audience);
        dispatch.announce();
        if self.services.touch_dispatches() {
            self.add_packets(&dispatch, rewrite);
        }
        if !dispatch.needs_times() {
            return;
        }
        let work = Work::new(Subject::Packet(dispatch));
        match theirs {
            None => rewrite.signal = self.track(packet, work),
            Some(signal) if signal.value() == 1 => _ = borrowed::watch(signal, work),
            // Other packets will write their times into this signal too. So the dispatch gets one
            // of ours, and a packet behind it completes the program's.
            Some(signal) if rewrite.added() < self.room => {
                rewrite.signal = self.track(packet, work);
                if rewrite.signal.is_some() {
                    rewrite
                        .after
                        .insert(0, packet::signal_after_earlier(signal));
                }
            }
            Some(_) => work.lose(Loss::SharedSignal),
        }
    }

    fn add_packets(&self, dispatch: &Packet, rewrite: &mut Rewrite) {
        if self.services.room() > self.room {
            return Loss::OutOfReach.count(1);
        }
        self.services
            .add_packets(&dispatch.for_services(Interval::default()), rewrite);
        if self.services.serialize() {
            serial::surround(self.session, self.queue, self.identity.agent_id, rewrite);
        }
    }

    fn barrier(
        &self,
        packet: &aql_packet_t,
        origin: &Origin,
        theirs: Option<Signal>,
        rewrite: &mut Rewrite,
    ) {
        let barrier = Packet::barrier(self.identity, origin, self.services);
        let work = Work::new(Subject::Packet(barrier));
        match theirs {
            None => rewrite.signal = self.track(packet, work),
            Some(signal) if signal.value() > 0 => _ = borrowed::watch(signal, work),
            Some(_) => work.lose(Loss::SharedSignal),
        }
    }

    #[inline(always)]
    fn track(&self, packet: &aql_packet_t, work: Work) -> Option<Signal> {
        let place = Place {
            index: self.index,
            waits_for_earlier: packet::waits_for_earlier(packet),
            was_held: self.is_held,
        };
        self.queue.track(self.session, place, work)
    }
}
