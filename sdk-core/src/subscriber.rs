//! One context's interest in one domain.

use crate::buffer::Buffer;
use crate::context::Context;
use crate::domain::Kinds;
use crate::foreign::TracingCallback;
use crate::tool::Tool;
use crate::{Domain, MAX_OPERATIONS, Operation};
use rocscope_abi::sdk::rocprofiler_context_id_t;
use rocscope_sync::Registry;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Acquire, Ordering::Release};

/// One for each bit of an audience.
type Subscribers = Registry<Subscriber, { u64::BITS as usize }>;

static SUBSCRIBERS: [Subscribers; Domain::ALL.len()] =
    [const { Registry::new() }; Domain::ALL.len()];

/// The ways in which a subscriber wants to hear of an operation.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Roles(u8);

impl Roles {
    pub const CALLBACK: Self = Self(1);
    pub const RECORD: Self = Self(2);
    pub const EXTENDED_RECORD: Self = Self(4);
    pub const ANY_RECORD: Self = Self::RECORD.with(Self::EXTENDED_RECORD);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// Whose code a subscriber's callback is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Tool,
    Service,
}

pub(crate) struct Subscriber {
    pub owner: Owner,
    pub domain: Domain,
    pub kinds: Kinds,
    pub bit: u64,
    pub context: &'static Context,
    pub context_id: rocprofiler_context_id_t,
    pub tool: &'static Tool,
    pub callback: OnceLock<TracingCallback>,
    /// The code of the library that holds the callback.
    pub callback_code: OnceLock<Range<usize>>,
    pub buffer: OnceLock<&'static Buffer>,
    pub extended_buffer: OnceLock<&'static Buffer>,
    roles: [AtomicU8; MAX_OPERATIONS],
}

#[inline(always)]
pub(crate) fn of(domain: Domain) -> &'static Subscribers {
    domain.pick(&SUBSCRIBERS)
}

pub(crate) fn all() -> impl Iterator<Item = &'static Subscriber> {
    SUBSCRIBERS.iter().flat_map(Registry::iter)
}

impl Subscriber {
    pub fn find_or_add(
        context: &'static Context,
        (domain, owner): (Domain, Owner),
    ) -> Option<&'static Self> {
        let new = |index: usize| Self {
            owner,
            domain,
            kinds: domain.kinds(),
            bit: 1 << index,
            context,
            context_id: context.id(),
            tool: context.tool,
            callback: OnceLock::new(),
            callback_code: OnceLock::new(),
            buffer: OnceLock::new(),
            extended_buffer: OnceLock::new(),
            roles: [const { AtomicU8::new(0) }; MAX_OPERATIONS],
        };
        let (subscriber, _) = of(domain).find_or_add(
            |known| std::ptr::eq(known.context, context) && known.owner == owner,
            new,
        )?;
        Some(subscriber)
    }

    #[inline(always)]
    pub fn roles(&self, operation: Operation) -> Roles {
        Roles(
            self.roles
                .get(operation as usize)
                .map_or(0, |roles| roles.load(Acquire)),
        )
    }

    pub fn grant(&self, operation: Operation, role: Roles) {
        if let Some(roles) = self.roles.get(operation as usize) {
            roles.fetch_or(role.0, Release);
        }
    }

    /// Stops the records that go to `buffer`.
    pub fn forget(&self, buffer: &Buffer) {
        for (sink, role) in [
            (&self.buffer, Roles::RECORD),
            (&self.extended_buffer, Roles::EXTENDED_RECORD),
        ] {
            if sink.get().is_some_and(|&sink| std::ptr::eq(sink, buffer)) {
                self.roles
                    .iter()
                    .for_each(|roles| _ = roles.fetch_and(!role.0, Release));
                crate::audience::update(self);
            }
        }
    }
}
