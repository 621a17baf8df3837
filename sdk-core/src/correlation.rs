//! Internal correlation ids: who takes one, who inherits it, and when it retires.

use crate::thread::{Shared, Thread};
use crate::{Audience, Domain};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

/// Ids are dense, so every thread writes this. Nothing else shares its cache line.
#[repr(align(128))]
struct Counter(AtomicU64);

static NEXT_ID: Counter = Counter(AtomicU64::new(1));

/// A thread takes the ids of its bare ranges in blocks of this many, once it has had so many. Outputs
/// of small programs thus have dense ids, and busy threads seldom meet at the counter.
const BLOCK: u64 = 256;
const DENSE_RANGES: u32 = 10_000;

/// The life of one id. The default is no id.
#[derive(Default)]
pub(crate) struct Scope {
    pub id: u64,
    pub ancestor: u64,
    /// Who waits for the retirement, while nothing but this scope holds the id.
    waiting: u64,
    /// Takes over from `waiting` once asynchronous work holds the id too.
    shared: Option<Arc<Retirement>>,
}

impl Scope {
    #[inline(always)]
    pub fn new(ancestor: u64) -> Self {
        let waiting = Audience::of(Domain::CorrelationIdRetirement, 0).members;
        Self {
            id: NEXT_ID.0.fetch_add(1, Relaxed),
            ancestor,
            waiting,
            shared: None,
        }
    }

    fn share(&mut self) -> Self {
        if self.waiting != 0 {
            self.shared = Some(Arc::new(Retirement {
                id: self.id,
                waiting: std::mem::take(&mut self.waiting),
            }));
        }
        Self {
            id: self.id,
            ancestor: self.ancestor,
            waiting: 0,
            shared: self.shared.clone(),
        }
    }

    /// Ends the scope, and retires the id unless other work still holds it.
    #[inline(always)]
    pub fn close(self) {
        #[cold]
        #[inline(never)]
        fn retire(id: u64, waiting: u64, _shared: Option<Arc<Retirement>>) {
            if waiting != 0 {
                drop(Retirement { id, waiting });
            }
        }
        if self.waiting != 0 || self.shared.is_some() {
            retire(self.id, self.waiting, self.shared);
        }
    }
}

/// Writes the retirement record when dropped.
struct Retirement {
    id: u64,
    waiting: u64,
}

impl Drop for Retirement {
    #[inline(never)]
    fn drop(&mut self) {
        let audience = Audience {
            domain: Domain::CorrelationIdRetirement,
            members: self.waiting,
        };
        let Some(thread) = Thread::current() else {
            return audience.count_lost(1);
        };
        let record = rocprofiler_buffer_tracing_correlation_id_retirement_record_t {
            size: size_of::<rocprofiler_buffer_tracing_correlation_id_retirement_record_t>() as u64,
            kind: ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT,
            timestamp: thread.clock.now(),
            internal_correlation_id: self.id,
        };
        for subscriber in audience
            .subscribers()
            .filter(|subscriber| !subscriber.roles(0).is_empty())
        {
            if let (Some(buffer), Some(_entered)) =
                (subscriber.buffer.get(), subscriber.tool.enter(thread))
            {
                buffer.queue.push_trailing(&thread.writer, record, buffer);
            }
        }
    }
}

/// One of a thread's innermost scopes. Those further out are kept by the calls that displaced them.
#[derive(Default)]
pub(crate) struct Innermost {
    id: Cell<u64>,
    ancestor: Cell<u64>,
    waiting: Cell<u64>,
    shared: Cell<Option<Arc<Retirement>>>,
}

impl Innermost {
    #[inline(always)]
    pub fn replace(&self, scope: Scope) -> Scope {
        Scope {
            id: self.id.replace(scope.id),
            ancestor: self.ancestor.replace(scope.ancestor),
            waiting: self.waiting.replace(scope.waiting),
            shared: self.shared.replace(scope.shared),
        }
    }
}

/// Calls nest, and so do ranges, but a range may begin or end inside a call. So each has its own
/// place, and the later id of the two is the thread's current one.
#[derive(Default)]
pub(crate) struct Scopes {
    pub call: Innermost,
    pub range: Innermost,
    /// The innermost [`BareRanges`] id, the rest of its block, and how many the thread has had.
    bare: Cell<u64>,
    next_bare: Cell<u64>,
    bare_left: Cell<u64>,
    bare_count: Cell<u32>,
    is_taking_bare: Cell<bool>,
}

/// This thread's ranges that have an id and nothing else. Whoever takes them keeps their stack.
pub struct BareRanges(&'static Scopes);

impl BareRanges {
    /// `None` if a range needs a [`TracedCall`](crate::TracedCall), so that its id retires.
    #[inline(always)]
    pub fn to_begin() -> Option<Self> {
        let thread = Thread::current()?;
        Audience::of(Domain::CorrelationIdRetirement, 0)
            .is_empty()
            .then_some(Self(&thread.scopes))
    }

    /// `None` if none is open.
    #[inline(always)]
    pub fn to_end() -> Option<Self> {
        let scopes = &Thread::existing()?.scopes;
        (scopes.bare.get() != 0).then_some(Self(scopes))
    }

    #[inline(always)]
    pub fn new_id(&self) -> u64 {
        let scopes = self.0;
        if scopes.is_taking_bare.replace(true) {
            // This is a signal handler that has interrupted the other branch.
            NEXT_ID.0.fetch_add(1, Relaxed)
        } else {
            compiler_fence(SeqCst);
            // An id must be later than those around it.
            if scopes.bare_left.get() == 0 || scopes.call.id.get() | scopes.range.id.get() != 0 {
                self.take_ids();
            }
            scopes.bare_left.update(|left| left.wrapping_sub(1));
            let id = scopes.next_bare.replace(scopes.next_bare.get() + 1);
            compiler_fence(SeqCst);
            scopes.is_taking_bare.set(false);
            id
        }
    }

    #[inline(never)]
    fn take_ids(&self) {
        let scopes = self.0;
        scopes.bare_count.update(|count| count.saturating_add(1));
        let count = if scopes.bare_count.get() > DENSE_RANGES {
            BLOCK
        } else {
            1
        };
        scopes.next_bare.set(NEXT_ID.0.fetch_add(count, Relaxed));
        scopes.bare_left.set(count);
    }

    #[inline(always)]
    pub fn set_innermost(&self, id: u64) {
        self.0.bare.set(id);
    }
}

impl Scopes {
    #[inline(always)]
    pub fn current_id(&self) -> u64 {
        self.call
            .id
            .get()
            .max(self.range.id.get())
            .max(self.bare.get())
    }

    fn share_current(&self) -> Scope {
        let innermost = if self.call.id.get() > self.range.id.get() {
            &self.call
        } else {
            &self.range
        };
        if innermost.id.get() == 0 || innermost.id.get() < self.bare.get() {
            return Scope {
                id: self.bare.get(),
                ..Scope::default()
            };
        }
        let mut scope = innermost.replace(Scope::default());
        let share = scope.share();
        innermost.replace(scope);
        share
    }

    /// For scopes that will never end here. Their ids don't retire.
    pub fn abandon(&self) {
        self.bare.set(0);
        self.bare_left.set(0);
        self.bare_count.set(0);
        std::mem::forget([
            self.call.replace(Scope::default()),
            self.range.replace(Scope::default()),
        ]);
    }
}

/// The thread and the traced call that caused some work. The call's id doesn't retire while a clone lives.
pub struct Origin {
    pub(crate) scope: Scope,
    pub(crate) thread: Option<&'static Shared>,
    pub(crate) thread_id: u64,
}

impl Origin {
    /// This thread and its innermost traced call or range. Outside any, the id is 0.
    #[inline]
    pub fn current() -> Self {
        match Thread::current() {
            Some(thread) => Self {
                scope: thread.scopes.share_current(),
                ..Self::of(thread)
            },
            None => Self {
                scope: Scope::default(),
                thread: None,
                thread_id: rocscope_sync::thread::id(),
            },
        }
    }

    pub(crate) fn of(thread: &'static Thread) -> Self {
        Self {
            scope: Scope::default(),
            thread: Some(thread.shared()),
            thread_id: thread.shared().id(),
        }
    }

    /// This thread with a fresh id, whose ancestor is its innermost traced call or range.
    pub fn nested() -> Self {
        let mut origin = Self::current();
        origin.scope = Scope::new(origin.scope.id).share();
        origin
    }

    /// This origin if it has an id, and otherwise the same with a fresh one.
    pub fn with_id(mut self) -> Self {
        if self.scope.id == 0 {
            self.scope = Scope::new(0).share();
        }
        self
    }

    pub fn id(&self) -> u64 {
        self.scope.id
    }

    pub fn thread_id(&self) -> u64 {
        self.thread_id
    }
}

impl Clone for Origin {
    fn clone(&self) -> Self {
        Self {
            scope: Scope {
                shared: self.scope.shared.clone(),
                ..self.scope
            },
            ..*self
        }
    }
}
