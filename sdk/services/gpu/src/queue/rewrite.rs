//! Deciding what becomes of one of the program's packets, whichever way it reached us.

use super::serial::TurnSignals;
use super::services::Services;
use super::{Identity, Queue, poller, serial};
use crate::attribution::{self, Submitted};
use crate::completion::{Subject, Work, borrowed};
use crate::dispatch::{self, DirectDispatch, Packet};
use crate::losses::{self, GpuLoss};
use crate::session::HsaSession;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_hsa::packet::{self, Kind, Launch};
use rocscope_hsa::{Interval, Signal};
use rocscope_sdk_core::{Audience, Origin};

/// A packet's circumstances.
pub struct Submission {
    pub session: &'static HsaSession,
    pub queue: &'static Queue,
    pub identity: Identity,
    /// How many packets can be added.
    pub room: usize,
}

/// The default leaves the packet alone.
#[derive(Default)]
pub struct Rewrite {
    /// Replaces the completion signal.
    pub signal: Option<Signal>,
    /// `None` unless a service has heard of the dispatch.
    pub services: Option<Box<Additions>>,
}

/// What services make of a dispatch.
#[derive(Default)]
pub struct Additions {
    pub dispatch_id: u64,
    pub before: Vec<aql_packet_t>,
    pub after: Vec<aql_packet_t>,
    /// Their packets go outside all others.
    pub turn: Option<TurnSignals>,
}

impl Rewrite {
    #[inline]
    pub fn added(&self) -> usize {
        let count = |it: &Additions| {
            it.before.len() + it.after.len() + it.turn.map_or(0, |_| serial::PACKETS)
        };
        self.services.as_deref().map_or(0, count)
    }
}

impl Submission {
    /// Runs tools' code.
    ///
    /// # Safety
    /// The packet is one that the program has submitted, so its signal is null or live.
    #[inline]
    pub unsafe fn rewrite(&self, packet: &aql_packet_t, origin: Origin) -> Rewrite {
        let mut rewrite = Rewrite::default();
        let launch = match packet::kind(packet) {
            Kind::Dispatch(launch) => Some(launch),
            Kind::Barrier => None,
            Kind::Command => return rewrite,
            Kind::Unknown => {
                losses::count(GpuLoss::UnreadablePacket, 1);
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
            None => self.barrier(&origin, theirs, &mut rewrite),
        }
        rewrite
    }

    #[inline]
    fn dispatch(
        &self,
        packet: &aql_packet_t,
        mut origin: Origin,
        launch: Launch,
        theirs: Option<Signal>,
        rewrite: &mut Rewrite,
    ) {
        let (audience, services) = (dispatch::audience(), Services::current());
        if services.count_dispatches() {
            dispatch::count_on_this_thread(&self.identity);
        }
        if audience.is_empty() && !services.touch_dispatches() {
            return;
        }
        if !services.touch_dispatches() && theirs.is_none() && !attribution::is_needed() {
            origin = origin.with_id();
            let (queue, arguments) = (&self.identity, packet::kernel_arguments(packet));
            // SAFETY: they are this packet's.
            let direct =
                unsafe { DirectDispatch::begin(audience, queue, &launch, arguments, &origin) };
            if let Some(direct) = direct {
                let work = Work::new(Subject::Direct(direct));
                rewrite.signal = self.queue.track(self.session, work, None);
                return;
            }
        }
        self.dispatch_for_any(packet, origin, launch, audience, theirs, rewrite);
    }

    #[inline(never)]
    fn dispatch_for_any(
        &self,
        packet: &aql_packet_t,
        origin: Origin,
        launch: Launch,
        audience: Audience,
        theirs: Option<Signal>,
        rewrite: &mut Rewrite,
    ) {
        let submitted = Submitted::Kernel {
            label: packet::label(packet),
            agent: self.identity.agent_id.handle,
        };
        let mut dispatch = Packet::dispatch(self.identity, launch);
        attribution::with_origin(
            submitted,
            origin,
            #[inline(always)]
            |origin| {
                dispatch.begin(origin, audience);
                dispatch.announce(packet::kernel_arguments(packet));
            },
        );
        // A tool may have switched a service on for the very dispatch that it has just heard of.
        dispatch.services = Services::current();
        if dispatch.services.touch_dispatches() {
            rewrite.services = Some(self.ask_services(&dispatch));
        }
        if !dispatch.needs_times() {
            return;
        }
        let work = Work::new(Subject::Packet(dispatch));
        match theirs {
            Some(signal) if signal.value() == 1 => _ = borrowed::watch(signal, work),
            Some(_) if !poller::is_started() => work.lose(GpuLoss::SharedSignal),
            // Other packets will write their times into a shared signal too. So the dispatch gets one
            // of ours, and the host completes the program's. A packet that did so would keep
            // later dispatches from running beside this one.
            _ => rewrite.signal = self.queue.track(self.session, work, theirs),
        }
    }

    #[inline(never)]
    fn ask_services(&self, dispatch: &Packet) -> Box<Additions> {
        let (services, gpu) = (dispatch.services, self.identity.agent_id);
        let mut additions = Box::new(Additions {
            dispatch_id: dispatch.dispatch_id,
            ..Additions::default()
        });
        crate::observer::launched(dispatch);
        if services.room() > self.room {
            losses::count(GpuLoss::NoRoom, 1);
            return additions;
        }
        let described = dispatch.for_services(Interval::default());
        let is_exclusive = services.add_packets(&described, &mut additions);
        if is_exclusive || services.serialize() && serial::is_on(gpu) {
            additions.turn = serial::signals_of(self.session, self.queue, gpu);
        }
        additions
    }

    fn barrier(&self, origin: &Origin, theirs: Option<Signal>, rewrite: &mut Rewrite) {
        let services = Services::current();
        if !services.hear_of_barriers() {
            return;
        }
        let work = Work::new(Subject::Packet(Packet::barrier(
            self.identity,
            origin,
            services,
        )));
        match theirs {
            None => rewrite.signal = self.queue.track(self.session, work, None),
            Some(signal) if signal.value() > 0 => _ = borrowed::watch(signal, work),
            Some(_) => work.lose(GpuLoss::SharedSignal),
        }
    }
}
