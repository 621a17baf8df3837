//! Work that the GPU has been given, and that somebody is waiting to hear of.

use crate::copies::MemoryCopy;
use crate::dispatch::DirectDispatch;
use crate::losses::{self, GpuLoss};
use crate::packet_pool::PooledPacket;
use crate::queue::services::Services;
use once_cell::race::OnceBox;
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_hsa::Interval;
use rocscope_sdk_core::{Audience, TracedEvent, now};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static ERA: AtomicU32 = AtomicU32::new(0);
static PROMPT: OnceBox<Prompt> = OnceBox::new();

/// The listeners that hear of finished work at once, on whichever thread has found it.
pub struct Prompt {
    pub dispatches: Audience,
    pub copies: Audience,
    pub services: Services,
}

impl Prompt {
    pub fn get() -> Option<&'static Self> {
        PROMPT.get()
    }

    /// False if there are such listeners already.
    pub fn set(self) -> bool {
        PROMPT.set(Box::new(self)).is_ok()
    }
}

/// Separates the work so far, whose era is at most the result, from all later work.
pub fn end_era() -> u32 {
    ERA.fetch_add(1, Relaxed)
}

/// Dropping it may write a retirement record, so it must not be dropped under a lock.
pub struct Work {
    pub subject: Subject,
    pub era: u32,
    /// The host's time just before the GPU could see it.
    pub launched: u64,
    is_prompt_told: bool,
}

pub enum Subject {
    Packet(PooledPacket),
    /// It always has a signal of ours.
    Direct(DirectDispatch),
    /// The copies that one signal stands for.
    Copies(Vec<MemoryCopy>),
}

/// Work that has ended, with its times in nanoseconds or the reason why it has none.
pub type Finished = (Work, Result<Interval, GpuLoss>);

impl Work {
    /// Call it just before the GPU can see the work.
    #[inline(always)]
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            era: ERA.load(Relaxed),
            launched: now(),
            is_prompt_told: false,
        }
    }

    /// For a thread that will soon deliver it.
    #[inline]
    pub fn prefetch(&self) {
        if let Subject::Packet(packet) = &self.subject {
            packet.prefetch();
        }
    }

    /// One for each record that this will give.
    pub fn audiences(&self) -> impl Iterator<Item = Audience> {
        let (packet, copies) = match &self.subject {
            Subject::Packet(packet) => (packet.event.as_ref().map(TracedEvent::audience), &[][..]),
            Subject::Direct(dispatch) => (Some(dispatch.audience), &[][..]),
            Subject::Copies(copies) => (None, &copies[..]),
        };
        packet
            .into_iter()
            .chain(copies.iter().map(|copy| copy.event.audience()))
    }

    /// The GPU whose clock timed it, where that is certain.
    pub fn gpu(&self) -> Option<hsa_agent_t> {
        match &self.subject {
            Subject::Packet(packet) => Some(packet.queue.hsa_agent),
            Subject::Direct(_) => None,
            Subject::Copies(copies) => copies.first()?.only_gpu(),
        }
    }

    /// Returns whether any other listener is left.
    #[inline]
    pub fn deliver_promptly(&mut self, prompt: &Prompt, times: Interval) -> bool {
        self.is_prompt_told = true;
        match &mut self.subject {
            Subject::Packet(packet) => packet.complete_for(prompt, times),
            Subject::Direct(dispatch)
                if dispatch.audience.without(prompt.dispatches).is_empty() =>
            {
                dispatch.complete(times);
                false
            }
            Subject::Direct(_) => true,
            Subject::Copies(copies) => copies.iter_mut().fold(false, |is_left, copy| {
                copy.complete_for(prompt, times) | is_left
            }),
        }
    }

    /// Tells the listeners that haven't been told.
    #[inline]
    pub fn deliver(&mut self, times: Interval) {
        let told = Prompt::get().filter(|_| self.is_prompt_told);
        match &mut self.subject {
            Subject::Packet(packet) => packet.complete(told, times),
            Subject::Direct(dispatch) => dispatch.complete(times),
            Subject::Copies(copies) => copies
                .iter_mut()
                .for_each(|copy| copy.complete(told, times)),
        }
    }

    #[cold]
    pub fn lose(&self, cause: GpuLoss) {
        crate::observer::lost(self);
        self.audiences().for_each(|audience| audience.count_lost(1));
        losses::count(cause, self.audiences().count().max(1) as u64);
    }
}
