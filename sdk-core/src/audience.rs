//! Who listens to an operation right now.

use crate::subscriber::{self, Subscriber};
use crate::{Domain, Operation};
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Release};

/// Operations are numbered below this in every domain.
pub const MAX_OPERATIONS: usize = 1024;

/// For each operation, a bit for each of the domain's subscribers that traces it.
static SUBSCRIBED: [[AtomicU64; MAX_OPERATIONS]; Domain::ALL.len()] =
    [const { [const { AtomicU64::new(0) }; MAX_OPERATIONS] }; Domain::ALL.len()];

/// For each domain, a bit for each subscriber whose context is started. Kept apart from the
/// operations, so that starting and stopping is one store however many there are.
static STARTED: [AtomicU64; Domain::ALL.len()] = [const { AtomicU64::new(0) }; Domain::ALL.len()];

/// A snapshot of some of a domain's subscribers. A context keeps its place in the set for good, so
/// audiences taken at different times can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Audience {
    pub(crate) domain: Domain,
    pub(crate) members: u64,
}

impl Audience {
    pub const fn nobody(domain: Domain) -> Self {
        Self { domain, members: 0 }
    }

    /// The started contexts that trace the operation, by callback or by buffer. Two loads.
    #[inline(always)]
    pub fn of(domain: Domain, operation: Operation) -> Self {
        let started = domain.pick(&STARTED).load(Acquire);
        let subscribed = domain.pick(&SUBSCRIBED).get(operation as usize);
        Self {
            domain,
            members: subscribed.map_or(0, |members| members.load(Acquire) & started),
        }
    }

    /// The contexts that would trace the operation if they were started. Not for the hot path.
    pub fn configured(domain: Domain, operation: Operation) -> Self {
        Self::matching(domain, |subscriber| {
            !subscriber.roles(operation).is_empty() && subscriber.tool.is_open()
        })
    }

    /// Whether [`Self::configured`] has anyone for some operation.
    pub fn is_any_configured(domain: Domain) -> bool {
        let mut open = subscriber::of(domain).iter().filter(|it| it.tool.is_open());
        open.any(|it| (0..MAX_OPERATIONS as Operation).any(|id| !it.roles(id).is_empty()))
    }

    pub(crate) fn matching(domain: Domain, matches: impl Fn(&Subscriber) -> bool) -> Self {
        let chosen = subscriber::of(domain)
            .iter()
            .filter(|subscriber| matches(subscriber));
        Self {
            domain,
            members: chosen.fold(0, |members, subscriber| members | subscriber.bit),
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.members == 0
    }

    #[inline(always)]
    pub fn with(self, other: Self) -> Self {
        Self {
            members: self.members | other.members,
            ..self
        }
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self {
            members: self.members & !other.members,
            ..self
        }
    }

    #[inline(always)]
    pub fn within(self, other: Self) -> Self {
        Self {
            members: self.members & other.members,
            ..self
        }
    }

    /// Without the members whose callback lies in the same library as `function`.
    #[cold]
    #[inline(never)]
    pub fn without_library_of(self, function: usize) -> Self {
        let neighbours = self.subscribers().filter(|subscriber| {
            let code = subscriber.callback_code.get();
            code.is_some_and(|code| code.contains(&function))
        });
        Self {
            members: neighbours.fold(self.members, |left, subscriber| left & !subscriber.bit),
            ..self
        }
    }

    /// Each member as an audience of its own.
    pub fn each(self) -> impl Iterator<Item = Self> {
        self.subscribers().map(move |subscriber| Self {
            members: subscriber.bit,
            ..self
        })
    }

    /// Adds records that could not be made to the `drop_count` of each member's buffer.
    #[cold]
    pub fn count_lost(self, records: u64) {
        let sinks = self
            .subscribers()
            .flat_map(|subscriber| [&subscriber.buffer, &subscriber.extended_buffer]);
        sinks
            .filter_map(|sink| sink.get())
            .for_each(|buffer| buffer.count_lost(records));
    }

    #[inline(always)]
    pub(crate) fn sole_member(self) -> Option<&'static Subscriber> {
        if self.members & self.members.wrapping_sub(1) != 0 {
            return None;
        }
        subscriber::of(self.domain).get(self.members.trailing_zeros() as usize)
    }

    pub(crate) fn subscribers(self) -> impl Iterator<Item = &'static Subscriber> {
        let mut left = self.members;
        std::iter::from_fn(move || {
            let index = std::num::NonZeroU64::new(left)?.trailing_zeros();
            left &= left - 1;
            subscriber::of(self.domain).get(index as usize)
        })
    }
}

/// Makes the audiences agree with the subscriber's roles.
pub(crate) fn update(subscriber: &Subscriber) {
    if subscriber.domain == Domain::CorrelationIdRetirement {
        crate::sink::leave_all_to_callbacks();
    }
    for (operation, members) in (0..).zip(subscriber.domain.pick(&SUBSCRIBED)) {
        // Reading first keeps the pages of unused operations untouched.
        let was_member = members.load(Acquire) & subscriber.bit != 0;
        match (was_member, !subscriber.roles(operation).is_empty()) {
            (false, true) => _ = members.fetch_or(subscriber.bit, Release),
            (true, false) => _ = members.fetch_and(!subscriber.bit, Release),
            (false, false) | (true, true) => {}
        }
    }
}

/// Lets a subscriber hear what it has subscribed to, or nothing. One thread at a time may call this.
pub(crate) fn switch(subscriber: &Subscriber, on: bool) {
    let started = subscriber.domain.pick(&STARTED);
    let others = started.load(Acquire) & !subscriber.bit;
    started.store(if on { others | subscriber.bit } else { others }, Release);
}
