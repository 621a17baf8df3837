//! Internal correlation ids: who takes one, who inherits it, and when it retires.

use crate::delivery::Identity;
use crate::ids::{self, IdBlock};
use crate::thread::{Shared, Thread};
use crate::{Audience, Domain};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;
use std::cell::Cell;
use std::sync::Arc;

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
            id: ids::next(),
            ancestor,
            waiting,
            shared: None,
        }
    }

    /// A new id that no call or range holds.
    fn unheld(ancestor: u64) -> Self {
        let mut scope = Self::new(ancestor);
        scope.shared = Retirement::shared(scope.id, std::mem::take(&mut scope.waiting));
        scope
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

impl Retirement {
    #[inline(always)]
    fn shared(id: u64, waiting: u64) -> Option<Arc<Self>> {
        (waiting != 0).then(|| Arc::new(Self { id, waiting }))
    }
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

    #[inline(always)]
    fn share(&self) -> Scope {
        let id = self.id.get();
        let shared = (self.shared.take()).or_else(|| Retirement::shared(id, self.waiting.take()));
        Scope {
            id,
            ancestor: self.ancestor.get(),
            waiting: 0,
            shared: shared.inspect(|shared| self.shared.set(Some(shared.clone()))),
        }
    }
}

/// Calls nest, and so do ranges, but a range may begin or end inside a call. So each has its own
/// place, and the later id of the two is the thread's current one.
#[derive(Default)]
pub(crate) struct Scopes {
    pub call: Innermost,
    pub range: Innermost,
    /// The innermost range that has an id and nothing else. Whoever takes those keeps their stack.
    bare: Cell<u64>,
    block: IdBlock,
}

/// Makes a new id the thread's current one while it lives, and so also until an exception passes through.
pub(crate) struct CallScope {
    innermost: &'static Innermost,
    outer: Scope,
}

impl CallScope {
    #[inline(always)]
    pub fn open(thread: &'static Thread) -> (Self, Identity) {
        let (scope, innermost) = (Scope::new(thread.scopes.current_id()), &thread.scopes.call);
        let identity = Identity::of(&scope, thread.shared().id());
        let outer = innermost.replace(scope);
        (Self { innermost, outer }, identity)
    }

    /// What dropping it does, without the call that the compiler makes of that.
    #[inline(always)]
    pub fn close(self) {
        std::mem::ManuallyDrop::new(self).restore();
    }

    #[inline(always)]
    fn restore(&mut self) {
        self.innermost
            .replace(std::mem::take(&mut self.outer))
            .close();
    }
}

impl Drop for CallScope {
    fn drop(&mut self) {
        self.restore();
    }
}

/// The same for a call of the sink's. No id retires while there are such calls, so nothing else changes.
pub struct BareCallScope {
    innermost: &'static Innermost,
    outer_id: u64,
    outer_ancestor: u64,
}

impl BareCallScope {
    /// `None` for a thread's first event.
    #[inline(always)]
    pub fn open() -> Option<(Self, Identity)> {
        let thread = Thread::near()?;
        let (innermost, identity) = (
            &thread.scopes.call,
            Identity {
                ancestor: thread.scopes.current_id(),
                id: ids::next(),
                thread_id: thread.shared().id(),
            },
        );
        let scope = Self {
            innermost,
            outer_id: innermost.id.replace(identity.id),
            outer_ancestor: innermost.ancestor.replace(identity.ancestor),
        };
        Some((scope, identity))
    }
}

impl Drop for BareCallScope {
    #[inline(always)]
    fn drop(&mut self) {
        self.innermost.id.set(self.outer_id);
        self.innermost.ancestor.set(self.outer_ancestor);
    }
}

/// A thread's ranges, as far as correlation knows them.
#[derive(Clone, Copy)]
pub struct OpenRanges(&'static Scopes);

impl OpenRanges {
    /// `None` for a thread that has had no event.
    #[inline(always)]
    pub fn of_this_thread() -> Option<Self> {
        Some(Self(&Thread::existing()?.scopes))
    }

    /// For a range that begins. `None` when memory has run out.
    #[inline(always)]
    pub fn current() -> Option<Self> {
        Some(Self(&Thread::current()?.scopes))
    }

    #[inline(always)]
    pub fn has_traced(self) -> bool {
        self.0.range.id.get() != 0
    }

    #[inline(always)]
    pub fn has_bare(self) -> bool {
        self.0.bare.get() != 0
    }

    #[inline(always)]
    pub fn new_bare_id(self) -> u64 {
        // An id must be later than those around it.
        let is_nested = self.0.call.id.get() | self.0.range.id.get() != 0;
        self.0.block.take(is_nested)
    }

    #[inline(always)]
    pub fn set_innermost_bare(self, id: u64) {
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

    #[inline(always)]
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
        innermost.share()
    }

    /// For scopes that will never end here. Their ids don't retire.
    pub fn abandon(&self) {
        self.bare.set(0);
        self.block.forget();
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

/// Keeps an id from retiring. The default holds none.
#[derive(Default)]
pub struct IdHold {
    _retirement: Option<Arc<Retirement>>,
}

impl Origin {
    /// This thread and its innermost traced call or range. Outside any, the id is 0.
    #[inline(always)]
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
        origin.scope = Scope::unheld(origin.scope.id);
        origin
    }

    /// This origin if it has an id, and otherwise the same with a fresh one.
    #[inline(always)]
    pub fn with_id(self) -> Self {
        match self.scope.id {
            0 => Self {
                scope: Scope::unheld(0),
                ..self
            },
            _ => self,
        }
    }

    pub fn id(&self) -> u64 {
        self.scope.id
    }

    /// The only part whose drop does anything, for a holder that must put that off.
    #[inline(always)]
    pub fn into_hold(self) -> IdHold {
        IdHold {
            _retirement: self.scope.shared,
        }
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
